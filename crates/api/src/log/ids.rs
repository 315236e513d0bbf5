//! Finds an event by its id or by a delivery's, for an operator who does not know the tenant.

use axum::Json as Reply;
use axum::extract::State;
use percent_encoding::percent_decode_str;
use pombo_access::extract::Query;
use pombo_access::{Need, Principal, Problem};
use pombo_core::ids::check_name;
use pombo_core::{DeliveryKey, Stamp, TenantId, Time};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::{Api, Page, Paging};

#[derive(Serialize, ToSchema)]
pub struct IdMatch {
    #[serde(skip)]
    stamp: Stamp,
    pub tenant: TenantId,
    /// The event's id.
    pub event: String,
    #[serde(rename = "type")]
    pub event_type: String,
    pub accepted_at: Time,
    /// Only where a delivery's id was given.
    pub delivery: Option<String>,
}

/// The event ids that a pasted text can stand for: itself, and what it was before a signature's header escaped it.
pub(super) fn readings(text: &str) -> Vec<String> {
    let text = text.trim();
    // A `+` is what the libraries that write queries make of a space.
    let unquoted = text.trim_matches(['"', '\'', '+']);
    let mut ids =
        vec![text.to_owned(), unquoted.to_owned(), percent_decode_str(unquoted).decode_utf8_lossy().into()];
    ids.dedup();
    ids.retain(|id| check_name("", id).is_ok());
    ids
}

impl Api {
    /// Tenants choose their own ids, so many can have the same one.
    pub async fn find_id(
        &self,
        who: &Principal,
        text: &str,
        paging: &Paging,
    ) -> Result<Page<IdMatch>, Problem> {
        who.require(Need::Read, None)?;
        let before = paging.after()?.map_or(Stamp::MAX, Stamp);
        let ids = readings(text);
        let mut db = self.store.snapshot().await?;
        let events = db.events_with_ids(&ids, before, paging.rows()?).await?;
        let mut found = Vec::from_iter(events.into_iter().map(|header| IdMatch {
            stamp: header.stamp,
            accepted_at: header.stamp.time(),
            tenant: header.tenant,
            event: header.id,
            event_type: header.event_type,
            delivery: None,
        }));
        if let Some(key) =
            ids.iter().find_map(|id| id.parse::<DeliveryKey>().ok()).filter(|key| key.stamp < before)
            && let Some(tenant) = db.tenant_of_delivery(key).await?
            && let Some(logged) = db.deliveries(&tenant, &[key]).await?.pop()
        {
            found.push(IdMatch {
                stamp: key.stamp,
                accepted_at: key.stamp.time(),
                tenant,
                event: logged.event_id,
                event_type: logged.event_type,
                delivery: Some(key.to_string()),
            });
        }
        found.sort_unstable_by_key(|each| std::cmp::Reverse(each.stamp));
        Ok(paging.page(found, |each| each.stamp.0))
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(find_id))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Id {
    /// The whole id of an event or of a delivery, as stored or as a receiver saw it.
    q: String,
}

/// Find an id among every tenant's events and deliveries
#[utoipa::path(get, path = "/v1/search", tag = "Operations", params(Id, Paging),
    responses((status = 200, body = Page<IdMatch>)))]
async fn find_id(
    State(api): State<Api>,
    who: Principal,
    Query(Id { q }): Query<Id>,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<IdMatch>>, Problem> {
    api.find_id(&who, &q, &paging).await.map(Reply)
}
