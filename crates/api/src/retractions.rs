//! Retractions: stopping what a faulty publisher sent.

use std::time::{Duration, Instant};

use axum::Json as Reply;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use pombo_access::extract::{JsonBody, Path, Query};
use pombo_access::{Need, Principal, Problem};
use pombo_core::pattern::Subscription;
use pombo_core::{Invalid, Json, Stamp, TenantId, Time};
use pombo_store::retraction::{Retraction, RetractionEstimate, Scope};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::audit::audit;
use crate::fields::not_null;
use crate::scope::check_id;
use crate::{Api, Page, Paging};

/// How long the call itself works at a retraction, so that it takes effect also while no worker runs.
const WORK_FOR: Duration = Duration::from_secs(5);
const COUNT_FOR: Duration = Duration::from_secs(20);

/// Which events to stop, by their time of acceptance.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRetraction {
    /// This time or later.
    pub since: Time,
    /// Before this time. By default, and at the latest, now.
    pub until: Option<Time>,
    /// Left out, every tenant.
    #[serde(default, deserialize_with = "not_null")]
    #[schema(nullable = false)]
    pub tenant: Option<String>,
    /// A name, or a pattern such as `order.*`. Left out, every type.
    #[serde(rename = "type", default, deserialize_with = "not_null")]
    #[schema(nullable = false)]
    pub event_type: Option<String>,
    /// Counts the events, and stops none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
}

impl NewRetraction {
    fn scope(&self, who: &Principal) -> Result<Scope, Problem> {
        let tenant = self.tenant.as_deref().map(TenantId::customer).transpose()?;
        who.require(Need::Administer, tenant.as_ref())?;
        if let Some(pattern) = &self.event_type {
            Subscription::one("type", pattern)?;
        }
        let since = Stamp::from(self.since.max(Time::EPOCH));
        let until = self.until.map_or(Stamp::MAX, Stamp::from).min(Stamp::next());
        if since >= until {
            return Err(Invalid::new("since", "must be in the past, and before `until`").into());
        }
        Ok(Scope { tenant, event_type: self.event_type.clone(), since, until })
    }
}

impl Api {
    pub async fn estimate_retraction(
        &self,
        who: &Principal,
        new: &NewRetraction,
    ) -> Result<RetractionEstimate, Problem> {
        Ok(self.store.estimate_retraction(&new.scope(who)?, COUNT_FOR).await?)
    }

    pub async fn retract(&self, who: &Principal, new: &NewRetraction) -> Result<Retraction, Problem> {
        let scope = new.scope(who)?;
        let mut db = self.store.begin().await?;
        let id = db.start_retraction(&scope).await?;
        // A tenant's users read its audit log, and the type may be none of their plan's.
        let event_type = scope.event_type.as_ref().filter(|_| scope.tenant.is_none());
        let detail = json!({"since": scope.since.time(), "until": scope.until.time(), "type": event_type});
        audit(&mut db, who, scope.tenant.as_ref(), "retraction.started", Some(&id), Some(Json::of(&detail)))
            .await?;
        db.commit().await?;
        if let Err(error) = self.work_at_retraction(&id).await {
            tracing::warn!(%error, id, "could not finish a retraction; workers will");
        }
        self.retraction(who, &id).await
    }

    async fn work_at_retraction(&self, id: &str) -> Result<(), pombo_store::Error> {
        let began = Instant::now();
        while began.elapsed() < WORK_FOR {
            let mut db = self.store.begin().await?;
            if !db.advance_retraction(Some(id)).await? {
                break;
            }
            db.commit().await?;
        }
        Ok(())
    }

    pub async fn retraction(&self, who: &Principal, id: &str) -> Result<Retraction, Problem> {
        let tenant = readable_tenant(who)?;
        let id = Some(check_id("retraction", id)?);
        self.store
            .db()
            .await?
            .retractions(tenant, id, None, 1)
            .await?
            .pop()
            .ok_or_else(|| Problem::not_found("retraction"))
    }

    pub async fn retractions(&self, who: &Principal, paging: &Paging) -> Result<Page<Retraction>, Problem> {
        let tenant = readable_tenant(who)?;
        let before: Option<String> = paging.after()?;
        let found =
            self.store.db().await?.retractions(tenant, None, before.as_deref(), paging.rows()?).await?;
        Ok(paging.page(found, |retraction| retraction.id.clone()))
    }
}

/// The tenant whose retractions `who` may read, or `None` for all. Customers see only the mark on each event.
fn readable_tenant(who: &Principal) -> Result<Option<&TenantId>, Problem> {
    let tenant = who.tenant.as_ref();
    who.require(if tenant.is_some() { Need::Administer } else { Need::Read }, tenant)?;
    Ok(tenant)
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(create_retraction, list_retractions)).routes(routes!(get_retraction))
}

/// Stop the events that a faulty publisher sent
///
/// Their waiting deliveries are canceled, and no resend or replay brings them back. One that no endpoint has received
/// gives its id up to an event with other data. This cannot be undone.
#[utoipa::path(post, path = "/v1/retractions", tag = "Events", request_body = NewRetraction,
    responses((status = 202, body = Retraction), (status = 200, description = "A dry run", body = RetractionEstimate)))]
async fn create_retraction(
    State(api): State<Api>,
    who: Principal,
    JsonBody(new): JsonBody<NewRetraction>,
) -> Result<Response, Problem> {
    if new.dry_run {
        return Ok(Reply(api.estimate_retraction(&who, &new).await?).into_response());
    }
    Ok((StatusCode::ACCEPTED, Reply(api.retract(&who, &new).await?)).into_response())
}

/// List the retractions
#[utoipa::path(get, path = "/v1/retractions", tag = "Events", params(Paging),
    responses((status = 200, body = Page<Retraction>)))]
async fn list_retractions(
    State(api): State<Api>,
    who: Principal,
    Query(paging): Query<Paging>,
) -> Result<Reply<Page<Retraction>>, Problem> {
    api.retractions(&who, &paging).await.map(Reply)
}

/// Get a retraction, with its progress
#[utoipa::path(get, path = "/v1/retractions/{id}", tag = "Events", responses((status = 200, body = Retraction)))]
async fn get_retraction(
    State(api): State<Api>,
    who: Principal,
    Path(id): Path<String>,
) -> Result<Reply<Retraction>, Problem> {
    api.retraction(&who, &id).await.map(Reply)
}
