//! What each tenant has used each day, for billing.

use std::fmt::{self, Display};
use std::str::FromStr;

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::extract::Query;
use pombo_access::{Need, Principal, Problem};
use pombo_core::{Invalid, TenantId, Time};
use pombo_store::usage::Usage;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::{Api, Page, Paging};

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UsageQuery {
    /// The first day, such as `2026-10-01`, or a time in it. Days are in UTC.
    #[param(example = "2026-10-01")]
    pub since: Option<String>,
    /// The day after the last. A time later than midnight includes its day.
    #[param(example = "2026-11-01")]
    pub until: Option<String>,
    /// Left out, every tenant, or the one that the key is confined to.
    pub tenant: Option<String>,
}

/// A place in the list.
struct DayAndTenant(String, String);

impl Display for DayAndTenant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

impl FromStr for DayAndTenant {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        text.split_once('.').map(|(day, tenant)| Self(day.to_owned(), tenant.to_owned())).ok_or(())
    }
}

fn day_or_time(field: &str, text: &str) -> Result<Time, Invalid> {
    let time = format!("{text}T00:00:00Z").parse().or_else(|_| text.parse());
    time.map_err(|_| Invalid::new(field, "must be a day such as 2026-10-01, or a time with its offset"))
}

impl Api {
    pub async fn usage(
        &self,
        who: &Principal,
        query: &UsageQuery,
        paging: &Paging,
    ) -> Result<Page<Usage>, Problem> {
        let tenant = query.tenant.as_deref().map(TenantId::customer).transpose()?.or(who.tenant.clone());
        who.require(Need::Read, tenant.as_ref())?;
        let since = query.since.as_deref().map_or(Ok(Time::EPOCH), |text| day_or_time("since", text))?;
        let until = query.until.as_deref().map(|text| day_or_time("until", text)).transpose()?;
        if until.is_some_and(|until| since >= until) {
            return Err(
                Invalid::new("since", "must be before `until`, which is the day after the last").into()
            );
        }
        let cursor: Option<DayAndTenant> = paging.after()?;
        let after = match &cursor {
            Some(DayAndTenant(day, tenant)) => Some((day_or_time("cursor", day)?, tenant.as_str())),
            None => None,
        };
        let range = (since, until.unwrap_or_else(Time::now));
        let days = self.store.db().await?.usage(tenant.as_ref(), range, after, paging.rows()?).await?;
        Ok(paging.page(days, |usage| DayAndTenant(usage.day.clone(), usage.tenant.to_string())))
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(list_usage))
}

/// List what each tenant used each day
///
/// The counts are exact and up to date, and outlive the retention, endpoints and tenants. A day with no use is left out.
#[utoipa::path(get, path = "/v1/usage", tag = "Tenants", params(UsageQuery, Paging),
    responses((status = 200, body = Page<Usage>)))]
async fn list_usage(
    State(api): State<Api>,
    who: Principal,
    Query(query): Query<UsageQuery>,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<Usage>>, Problem> {
    api.usage(&who, &query, &paging).await.map(Reply)
}
