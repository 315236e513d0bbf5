//! Erasure of one event, of every event that names a person, or of a whole tenant's.

use std::time::Duration;

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use pombo_access::extract::JsonBody;
use pombo_access::{Need, Principal, Problem};
use pombo_core::ids::{check_label, check_name};
use pombo_core::{Invalid, Json, TenantId};
use pombo_store::erasure::Erased;
use pombo_store::parked::Erasing;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Api;
use crate::audit::audit;
use crate::log::{AttemptAt, find_delivery, find_event};
use crate::scope::TenantPath;

/// How long the call waits for packs to be written again without what it has erased.
const PACKS_WITHIN: Duration = Duration::from_secs(3);

/// Takes exactly one of its fields.
#[derive(Clone, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewErasure {
    /// An event's id.
    pub event: Option<String>,
    /// Every event that has this among its `subjects`.
    pub subject: Option<String>,
    /// Every event of the tenant, and the notices that came in through its connections.
    pub all: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Erasure {
    /// How many events this call has erased so far.
    pub erased: u64,
    /// If false, workers erase the rest in the background, also across restarts.
    pub finished: bool,
    /// How many broker messages it deleted that had not become events, such as rejected ones.
    pub messages: u64,
}

impl Api {
    pub async fn erase(
        &self,
        who: &Principal,
        tenant: &TenantId,
        new: &NewErasure,
    ) -> Result<Erasure, Problem> {
        who.require(Need::Administer, Some(tenant))?;
        let mut db = self.store.begin().await?;
        let which = match (&new.event, &new.subject, new.all) {
            (Some(id), None, false) => {
                check_name("event", id)?;
                Erasing::Event(id)
            }
            (None, Some(subject), false) => {
                check_label("subject", subject)?;
                Erasing::Subject(subject)
            }
            (None, None, true) => Erasing::All,
            _ => {
                return Err(Invalid::new("", "give exactly one of `event`, `subject` and `all: true`").into());
            }
        };
        let messages = db.erase_parked(tenant, which).await?;
        let (action, parts) = match which {
            Erasing::Event(id) if messages > 0 && db.event_stamp(tenant, id).await?.is_none() => {
                ("event.erased", Vec::new())
            }
            Erasing::Event(id) => {
                let mut stamps = db.retracted_namesakes(tenant, id).await?;
                stamps.push(find_event(&mut db, who, tenant, id).await?.stamp);
                (
                    "event.erased",
                    vec![Erased { events: db.erase_events(tenant, &stamps).await?, finished: true }],
                )
            }
            Erasing::Subject(subject) => {
                ("subject.erased", vec![db.start_erasure(tenant, Some(subject)).await?])
            }
            Erasing::All => {
                let inbound = db.start_erasure(&TenantId::platform(), Some(tenant.as_str())).await?;
                ("tenant.erased", vec![inbound, db.start_erasure(tenant, None).await?])
            }
        };
        let erased = parts.iter().map(|part| part.events).sum();
        let mut finished = parts.iter().all(|part| part.finished);
        let detail = Json::of(&json!({"events": erased, "messages": messages, "more": !finished}));
        audit(&mut db, who, Some(tenant), action, new.event.as_deref(), Some(detail)).await?;
        db.commit().await?;

        finished = finished && self.store.remove_erased_remains(tenant, PACKS_WITHIN).await;
        if new.all {
            finished =
                finished && self.store.remove_erased_remains(&TenantId::platform(), PACKS_WITHIN).await;
        }
        Ok(Erasure { erased, finished, messages })
    }

    /// Removes the response of one attempt, and leaves its event.
    pub async fn erase_response(
        &self,
        who: &Principal,
        tenant: &TenantId,
        of: &AttemptAt,
    ) -> Result<(), Problem> {
        who.require(Need::Administer, Some(tenant))?;
        let id = of.delivery.to_string();
        let mut db = self.store.begin().await?;
        find_delivery(&mut db, who, tenant, &id).await?;
        db.erase_response(of.delivery, of.attempt.at).await?;
        audit(&mut db, who, Some(tenant), "delivery.response_erased", Some(&id), None).await?;
        Ok(db.commit().await?)
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(create_erasure))
}

/// Erase events
///
/// Their waiting deliveries are canceled, and their payloads and responses go. Ids, types, times and statuses stay.
/// Rejected messages that name the same event, person or tenant are deleted. Events that are accepted later are not affected.
#[utoipa::path(post, path = "/v1/tenants/{tenant}/erasures", tag = "Events", request_body = NewErasure,
    responses((status = 202, body = Erasure)))]
async fn create_erasure(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    JsonBody(new): JsonBody<NewErasure>,
) -> Result<(StatusCode, Reply<Erasure>), Problem> {
    Ok((StatusCode::ACCEPTED, Reply(api.erase(&who, &tenant, &new).await?)))
}
