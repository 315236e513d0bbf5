//! Tenants, and the pause of a tenant or of the fleet.

use pombo_core::tenant::Plan;
use pombo_core::{Invalid, Json, TenantId, Time};
use serde::{Deserialize, Serialize};
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::bookmark::bounds;
use crate::{Bookmark, Db, Result};

/// One customer of the platform.
#[derive(Clone, Serialize, ToSchema)]
#[schema(as = Tenant)]
pub struct StoredTenant {
    pub id: TenantId,
    pub name: Option<String>,
    /// The profile of its new endpoints and of its connections. Null for the installation's default.
    pub profile: Option<String>,
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Json>,
    /// The language of its mail, where the person who gave the address had none.
    pub locale: Option<String>,
    /// Null for the installation's limit of 1,000.
    pub max_endpoints: Option<i32>,
    /// The types that it may see and receive, as names or patterns. Null for all.
    pub event_types: Option<Vec<String>>,
    /// A new or changed URL gets nothing until it has answered a challenge.
    pub verify_urls: bool,
    /// By `POST /v1/pause` for this tenant. The fleet's pause is apart from it.
    pub paused: bool,
    pub created_at: Time,
    #[serde(skip)]
    pub updated_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub svix: Option<Application>,
}

/// A tenant as Svix's API knows it. Without this, the tenant's own id stands for both names.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Application {
    pub id: String,
    pub uid: Option<String>,
    /// Only kept and shown.
    #[schema(minimum = 1)]
    pub throttle_rate: Option<i32>,
}

impl StoredTenant {
    pub fn plan(&self) -> Result<Plan, Invalid> {
        Plan::new(self.event_types.as_deref())
    }
}

pub(crate) fn stored_tenant(row: &Row) -> StoredTenant {
    let application =
        |id| Application { id, uid: row.get("svix_uid"), throttle_rate: row.get("svix_throttle_rate") };
    StoredTenant {
        id: row.get("id"),
        name: row.get("name"),
        profile: row.get("profile"),
        metadata: row.get("metadata"),
        locale: row.get("locale"),
        max_endpoints: row.get("max_endpoints"),
        event_types: row.get("event_types"),
        verify_urls: row.get("verify_urls"),
        paused: row.get("paused"),
        created_at: row.get("created_at"),
        updated_at: row.get::<_, Option<_>>("updated_at").unwrap_or(row.get("created_at")),
        svix: row.get::<_, Option<_>>("svix_id").map(application),
    }
}

impl Db {
    pub async fn tenant(&mut self, id: &TenantId) -> Result<Option<StoredTenant>> {
        let sql = "SELECT * FROM tenants WHERE id = $1 AND deleted_at IS NULL";
        Ok(self.optional(sql, &[id]).await?.as_ref().map(stored_tenant))
    }

    pub async fn tenants(&mut self, before: Option<Bookmark>, limit: i64) -> Result<Vec<StoredTenant>> {
        let (created_at, id) = bounds(before);
        let sql = "SELECT * FROM tenants WHERE (created_at, id) < ($1, $2) AND deleted_at IS NULL
                   ORDER BY created_at DESC, id DESC LIMIT $3";
        Ok(self.all(sql, &[&created_at, &id, &limit]).await?.iter().map(stored_tenant).collect())
    }

    /// Like [`Self::tenants`], oldest first.
    pub async fn oldest_tenants(&mut self, after: Option<Bookmark>, limit: i64) -> Result<Vec<StoredTenant>> {
        let (created_at, id) =
            after.map_or((Time::EPOCH, String::new()), |after| (after.created_at, after.name));
        let sql = "SELECT * FROM tenants WHERE (created_at, id) > ($1, $2) AND deleted_at IS NULL
                   ORDER BY created_at, id LIMIT $3";
        Ok(self.all(sql, &[&created_at, &id, &limit]).await?.iter().map(stored_tenant).collect())
    }

    /// The tenant that Svix's API knows by this id or uid.
    pub async fn tenant_named(&mut self, name: &str) -> Result<Option<StoredTenant>> {
        let sql =
            "SELECT * FROM tenants WHERE svix_id = $1 UNION ALL SELECT * FROM tenants WHERE svix_uid = $1
                   UNION ALL SELECT * FROM tenants
                   WHERE id = $1 AND svix_id IS NULL AND deleted_at IS NULL AND id <> '_platform' LIMIT 1";
        Ok(self.optional(sql, &[&name]).await?.as_ref().map(stored_tenant))
    }

    /// Creates the tenant if it is new or was deleted, and leaves a known one's version alone.
    pub async fn register_tenant(&mut self, id: &TenantId) -> Result<()> {
        // To touch a known tenant would wait for any change to it that is under way.
        if self.tenant(id).await?.is_none() {
            self.touch_tenant(id).await?;
        }
        Ok(())
    }

    /// Follows [`Db::touch_tenant`]. A tenant that stops verifying URLs has none left that waits for that.
    pub async fn update_tenant(&mut self, tenant: &StoredTenant) -> Result<()> {
        let sql = "
            WITH released AS (
                UPDATE endpoints SET unverified = false, resumed_at = now() WHERE tenant = $1 AND unverified AND NOT $8
            )
            UPDATE tenants
            SET name = $2, profile = $3, metadata = $4, locale = $5, max_endpoints = $6, event_types = $7,
                verify_urls = $8, svix_id = $9, svix_uid = $10, svix_throttle_rate = $11, updated_at = now()
            WHERE id = $1";
        let StoredTenant {
            id, name, profile, metadata, locale, max_endpoints, event_types, verify_urls, ..
        } = tenant;
        let svix = tenant.svix.as_ref();
        let (svix_id, uid) = (svix.map(|it| &it.id), svix.and_then(|it| it.uid.as_ref()));
        let rate = svix.and_then(|it| it.throttle_rate);
        self.execute(
            sql,
            &[
                id,
                name,
                profile,
                metadata,
                locale,
                max_endpoints,
                event_types,
                verify_urls,
                &svix_id,
                &uid,
                &rate,
            ],
        )
        .await
        .map(drop)
    }

    /// Pauses or resumes a tenant, or with `None` the fleet. Follows [`Db::touch_tenant`] or [`Db::touch_fleet`].
    pub async fn set_paused(&mut self, tenant: Option<&TenantId>, paused: bool) -> Result<()> {
        const SET: &str =
            "SET paused = $1, resumed_at = CASE WHEN paused AND NOT $1 THEN now() ELSE resumed_at END";
        match tenant {
            Some(tenant) => {
                self.execute(&format!("UPDATE tenants {SET} WHERE id = $2"), &[&paused, tenant]).await?
            }
            None => self.execute(&format!("UPDATE fleet {SET}"), &[&paused]).await?,
        };
        Ok(())
    }

    pub async fn is_fleet_paused(&mut self) -> Result<bool> {
        Ok(self.one("SELECT paused FROM fleet", &[]).await?.get(0))
    }
}
