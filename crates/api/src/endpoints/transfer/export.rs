//! Gives out every tenant and endpoint, a page at a time.

use std::collections::BTreeMap;
use std::str::FromStr;

use pombo_access::{Need, Principal, Problem};
use pombo_core::Json;

use super::line::Line;
use crate::audit::audit;
use crate::{Api, Page, Paging};

/// The last line of a page. It travels as hex, since an id can hold any visible character.
#[derive(Default)]
struct Cursor {
    tenant: String,
    id: String,
}

impl FromStr for Cursor {
    type Err = ();

    fn from_str(cursor: &str) -> Result<Self, ()> {
        let text = String::from_utf8(hex::decode(cursor).map_err(drop)?).map_err(drop)?;
        let (tenant, id) = text.split_once(' ').filter(|_| !text.contains('\0')).ok_or(())?;
        Ok(Self { tenant: tenant.to_owned(), id: id.to_owned() })
    }
}

impl Api {
    pub(super) async fn export(&self, who: &Principal, paging: &Paging) -> Result<Page<Json>, Problem> {
        who.require(Need::Administer, None)?;
        let after: Cursor = paging.after()?.unwrap_or_default();
        let mut db = self.store.db().await?;
        let found = db.export((&after.tenant, &after.id), paging.rows()?).await?;
        let mut page = paging.page(found, |(tenant, record)| {
            hex::encode(format!("{tenant} {}", record.as_ref().map_or("", |record| &record.id)))
        });

        let oldest_version = db.version_names().await?.into_iter().next();
        for record in page.data.iter_mut().filter_map(|(_, record)| record.as_mut()) {
            // With no version, an import would take the endpoint for a new one, and pin it to the newest.
            record.settings.version = record.settings.version.take().or(oldest_version.clone());
            Self::keep_confirmed_emails(&mut db, record).await?;
        }
        let tenants = db.tenants_by_id(&Vec::from_iter(page.data.iter().map(|(tenant, _)| tenant))).await?;
        let mut data = Vec::new();
        for (tenant, record) in &page.data {
            if let Some(tenant) = tenants.get(tenant) {
                data.extend(Line::write(tenant, record.as_ref())?);
            }
        }
        let revealed = page.data.iter().filter(|(_, record)| record.is_some()).count();
        let detail = Json::of(&BTreeMap::from([("endpoints", revealed)]));
        audit(&mut db, who, None, "endpoints.exported", None, Some(detail)).await?;
        Ok(Page { data, next: page.next })
    }
}
