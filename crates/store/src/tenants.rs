//! Tenants, and the pause of a tenant or of the fleet.

use pombo_core::{TenantId, Time};
use serde::Serialize;
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::bookmark::bounds;
use crate::{Bookmark, Db, Result};

/// One customer of the platform.
#[derive(Serialize, ToSchema)]
#[schema(as = Tenant)]
pub struct StoredTenant {
    pub id: TenantId,
    pub name: Option<String>,
    /// The profile of its new endpoints and of its connections. Null for the installation's default.
    pub profile: Option<String>,
    /// By `POST /v1/pause` for this tenant. The fleet's pause is apart from it.
    pub paused: bool,
    pub created_at: Time,
}

pub(crate) fn stored_tenant(row: &Row) -> StoredTenant {
    StoredTenant {
        id: row.get("id"),
        name: row.get("name"),
        profile: row.get("profile"),
        paused: row.get("paused"),
        created_at: row.get("created_at"),
    }
}

impl Db {
    pub async fn tenant(&mut self, id: &TenantId) -> Result<Option<StoredTenant>> {
        Ok(self.optional("SELECT * FROM tenants WHERE id = $1", &[id]).await?.as_ref().map(stored_tenant))
    }

    pub async fn tenants(&mut self, before: Option<Bookmark>, limit: i64) -> Result<Vec<StoredTenant>> {
        let (created_at, id) = bounds(before);
        let sql = "SELECT * FROM tenants WHERE (created_at, id) < ($1, $2)
                   ORDER BY created_at DESC, id DESC LIMIT $3";
        Ok(self.all(sql, &[&created_at, &id, &limit]).await?.iter().map(stored_tenant).collect())
    }

    /// Creates the tenant if it is new, and leaves a known one's version alone.
    pub async fn register_tenant(&mut self, id: &TenantId) -> Result<()> {
        // The conflict clause alone would wait for any change to the tenant that is under way.
        let sql = "INSERT INTO tenants (id) SELECT $1 WHERE NOT EXISTS (SELECT FROM tenants WHERE id = $1)
                   ON CONFLICT DO NOTHING";
        self.execute(sql, &[id]).await.map(drop)
    }

    /// Follows [`Db::touch_tenant`].
    pub async fn update_tenant(
        &mut self,
        id: &TenantId,
        name: Option<&str>,
        profile: Option<&str>,
    ) -> Result<StoredTenant> {
        let sql = "UPDATE tenants SET name = $2, profile = $3 WHERE id = $1 RETURNING *";
        Ok(stored_tenant(&self.one(sql, &[id, &name, &profile]).await?))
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
