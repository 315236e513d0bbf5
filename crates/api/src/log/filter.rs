//! The filters that events and deliveries share.

use pombo_access::{Need, Principal, Problem};
use pombo_core::delivery::Status;
use pombo_core::ids::check_name;
use pombo_core::pattern::Subscription;
use pombo_core::tenant::Plan;
use pombo_core::{Invalid, TenantId, Time};
use pombo_store::Db;
use pombo_store::log::Search;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::Api;
use crate::tenants::visible_types;

const MOST_TYPES: i64 = 1000;
const SUGGESTED_TYPES: i64 = 100;

/// Every filter that is given must hold.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogFilter {
    /// An event's id.
    pub event: Option<String>,
    /// The same as `event`.
    pub id: Option<String>,
    /// An event type, or a pattern such as `order.*`. Where the other filters rarely hold for it, a page can be short
    /// or empty and yet have a `next`.
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    /// An endpoint's id.
    pub endpoint: Option<String>,
    /// A delivery's status.
    #[param(inline)]
    pub status: Option<Status>,
    /// Accepted at this time or later.
    #[param(inline)]
    pub since: Option<Time>,
    /// Accepted before this time.
    #[param(inline)]
    pub until: Option<Time>,
}

impl LogFilter {
    /// The types that the filter asks for and `plan` shows, where that is not all.
    pub(super) async fn types(
        &self,
        db: &mut Db,
        tenant: &TenantId,
        plan: &Plan,
    ) -> Result<Option<Vec<String>>, Problem> {
        let wanted = self.subscription()?;
        let prefix = match self.event_type.as_deref().map(|pattern| (pattern, pattern.split_once('*'))) {
            None if plan.allows_all() => return Ok(None),
            None => "",
            Some((name, None)) => {
                return Ok(Some(Vec::from_iter(plan.allows(name).then(|| name.to_owned()))));
            }
            Some((_, Some((prefix, _)))) => prefix,
        };
        let mut types = db.types_in_log(tenant, prefix, MOST_TYPES + 1).await?;
        if types.len() as i64 > MOST_TYPES {
            let message =
                format!("the log has over {MOST_TYPES} types to choose from; give one, or more of its start");
            return Err(Invalid::new("type", message).into());
        }
        types.retain(|name| wanted.includes(name) && plan.allows(name));
        Ok(Some(types))
    }

    pub(super) fn subscription(&self) -> Result<Subscription, Invalid> {
        self.event_type
            .as_deref()
            .map_or(Ok(Subscription::default()), |pattern| Subscription::one("type", pattern))
    }

    pub(super) fn search<'a>(&'a self, event_types: Option<&'a [String]>) -> Result<Search<'a>, Invalid> {
        Ok(Search {
            event: name("event", self.event.as_deref())?.or(name("id", self.id.as_deref())?),
            event_types,
            endpoint: name("endpoint", self.endpoint.as_deref())?,
            status: self.status,
            since: self.since,
            until: self.until,
        })
    }
}

impl Api {
    /// The types of a tenant's events, to suggest for a filter.
    pub async fn types_in_log(&self, who: &Principal, tenant: &TenantId) -> Result<Vec<String>, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let mut db = self.store.snapshot().await?;
        let plan = visible_types(&mut db, who).await?;
        let mut types = db.types_in_log(tenant, "", SUGGESTED_TYPES).await?;
        types.retain(|name| plan.allows(name));
        Ok(types)
    }
}

fn name<'a>(field: &str, name: Option<&'a str>) -> Result<Option<&'a str>, Invalid> {
    if let Some(name) = name {
        check_name(field, name)?;
    }
    Ok(name)
}
