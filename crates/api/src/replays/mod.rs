//! Bulk replay, for an endpoint, a tenant or the fleet. These calls only record the job, which workers advance.

mod routes;

use pombo_access::{Code, Need, Principal, Problem};
use pombo_core::delivery::Selection;
use pombo_core::{Invalid, Json, TenantId, Time};
use pombo_store::Db;
use pombo_store::replay::{NewReplay, Replay};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

pub(crate) use routes::routes;

use crate::audit::audit;
use crate::scope::{check_id, find_endpoint, find_tenant};
use crate::{Api, Page, Paging};

/// How many replays of one tenant may be running before its own people can start no more.
const MAX_RUNNING: i64 = 100;

/// Which events to send again, by their time of acceptance. Erased, retracted and test events are left out.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplayRange {
    /// This time or later. By default, as far back as events are kept.
    pub since: Option<Time>,
    /// Before this time. By default, and at the latest, now.
    pub until: Option<Time>,
    /// By default, `failed`.
    pub only: Option<Selection>,
}

#[derive(Clone, Copy)]
pub enum ReplayTarget<'a> {
    Endpoint(&'a TenantId, &'a str),
    Tenant(&'a TenantId),
    Fleet,
}

impl Api {
    pub async fn start_replay(
        &self,
        who: &Principal,
        target: ReplayTarget<'_>,
        range: ReplayRange,
    ) -> Result<Replay, Problem> {
        let (tenant, endpoint_id) = match target {
            ReplayTarget::Endpoint(tenant, id) => (Some(tenant), Some(id)),
            ReplayTarget::Tenant(tenant) => (Some(tenant), None),
            ReplayTarget::Fleet => (None, None),
        };
        who.require(need(endpoint_id), tenant)?;
        let mut db = self.store.begin().await?;
        match target {
            ReplayTarget::Endpoint(tenant, id) => {
                find_endpoint(&mut db, tenant, id).await?;
            }
            ReplayTarget::Tenant(tenant) => {
                find_tenant(&mut db, tenant).await?;
            }
            ReplayTarget::Fleet => {}
        }
        let id = insert_replay(&mut db, who, tenant, endpoint_id, range).await?;
        let mut detail = json!(range);
        detail["endpoint_id"] = endpoint_id.into();
        audit(&mut db, who, tenant, "replay.started", Some(&id), Some(Json::of(&detail))).await?;
        let replay = find_replay(&mut db, tenant, &id).await?;
        db.commit().await?;
        Ok(replay)
    }

    /// For a receiver that has been fixed: enables its endpoint, closes the circuit, and replays what has failed. The
    /// replay also counts what was held meanwhile. A pause stays.
    pub async fn recover(
        &self,
        who: &Principal,
        tenant: &TenantId,
        endpoint: &str,
        since: Option<Time>,
    ) -> Result<Replay, Problem> {
        let mut db = self.begin_change(who, Need::Manage, tenant).await?;
        let key = find_endpoint(&mut db, tenant, endpoint).await?.key;
        let range = ReplayRange { since, ..ReplayRange::default() };
        let id = insert_replay(&mut db, who, Some(tenant), Some(endpoint), range).await?;
        db.follow_held(&id).await?;
        db.trust_again(key).await?;
        let detail = Json::of(&json!({"replay": id, "since": since}));
        audit(&mut db, who, Some(tenant), "endpoint.recovery_started", Some(endpoint), Some(detail)).await?;
        let replay = find_replay(&mut db, Some(tenant), &id).await?;
        db.commit().await?;
        Ok(replay)
    }

    /// In this call and the two below, a `tenant` of `None` reaches the fleet's replays and every tenant's.
    pub async fn replay(
        &self,
        who: &Principal,
        tenant: Option<&TenantId>,
        id: &str,
    ) -> Result<Replay, Problem> {
        who.require(Need::Read, tenant)?;
        find_replay(&mut self.store.db().await?, tenant, id).await
    }

    pub async fn replays(
        &self,
        who: &Principal,
        tenant: Option<&TenantId>,
        paging: &Paging,
    ) -> Result<Page<Replay>, Problem> {
        who.require(Need::Read, tenant)?;
        let before: Option<String> = paging.after()?;
        let replays = self.store.db().await?.replays(tenant, before.as_deref(), paging.rows()?).await?;
        Ok(paging.page(replays, |replay| replay.id.clone()))
    }

    pub async fn cancel_replay(
        &self,
        who: &Principal,
        tenant: Option<&TenantId>,
        id: &str,
    ) -> Result<Replay, Problem> {
        who.require(Need::Manage, tenant)?;
        let mut db = self.store.begin().await?;
        let replay = find_replay(&mut db, tenant, id).await?;
        who.require(need(replay.endpoint_id.as_deref()), tenant)?;
        if db.cancel_replay(id).await? {
            audit(&mut db, who, replay.tenant.as_ref(), "replay.canceled", Some(id), None).await?;
        }
        let replay = find_replay(&mut db, tenant, id).await?;
        db.commit().await?;
        Ok(replay)
    }
}

/// Returns its id.
async fn insert_replay(
    db: &mut Db,
    who: &Principal,
    tenant: Option<&TenantId>,
    endpoint_id: Option<&str>,
    range: ReplayRange,
) -> Result<String, Problem> {
    if range.since.zip(range.until).is_some_and(|(since, until)| since >= until) {
        return Err(Invalid::new("since", "must be before `until`").into());
    }
    if let Some(tenant) = &who.tenant
        && db.running_replays(tenant).await? >= MAX_RUNNING
    {
        let detail = format!("{MAX_RUNNING} replays are running already; cancel one, or wait");
        return Err(Problem::of(Code::LimitReached, detail));
    }
    let only = range.only.unwrap_or(Selection::Failed);
    let now = Time::now();
    let until = range.until.unwrap_or(now).clamp(Time::EPOCH, now);
    Ok(db.start_replay(NewReplay { tenant, endpoint_id, only, since: range.since, until }).await?)
}

/// A replay that is wider than one endpoint is the platform's to start and to stop.
fn need(endpoint_id: Option<&str>) -> Need {
    if endpoint_id.is_some() { Need::Manage } else { Need::Administer }
}

async fn find_replay(db: &mut Db, tenant: Option<&TenantId>, id: &str) -> Result<Replay, Problem> {
    db.replay(tenant, check_id("replay", id)?).await?.ok_or_else(|| Problem::not_found("replay"))
}
