//! Raises the versions by which caches learn of a change.

use pombo_core::TenantId;
use pombo_core::catalogue::{Catalogue, Schema};

use crate::{Db, Result, Store};

impl Store {
    /// Follows the commit of a change to a tenant, or of a key's revocation. Whoever remembers those also forgets them
    /// after a while, so a failure here only makes that late.
    pub async fn raise_directory_version(&self) {
        if let Err(error) =
            async { self.db().await?.execute("SELECT nextval('directory_version')", &[]).await }.await
        {
            tracing::warn!(%error, "could not tell other processes of a change");
        }
    }

    pub async fn directory_version(&self) -> Result<i64> {
        Ok(self.db().await?.one("SELECT last_value FROM directory_version", &[]).await?.get(0))
    }
}

impl Db {
    /// Creates the tenant if it is new or was deleted, raises its version and locks it until the transaction ends. Call this before
    /// changing anything that the tenant cache reads.
    pub async fn touch_tenant(&mut self, tenant: &TenantId) -> Result<()> {
        let sql = "INSERT INTO tenants AS t (id) VALUES ($1) ON CONFLICT (id) DO UPDATE
                   SET version = t.version + 1, deleted_at = NULL,
                       created_at = CASE WHEN t.deleted_at IS NULL THEN t.created_at ELSE now() END";
        self.execute(sql, &[tenant]).await.map(drop)
    }

    /// Raises every tenant's version at once, for a change to the fleet's pause or to the schemas of event types.
    pub async fn touch_fleet(&mut self) -> Result<()> {
        self.execute("UPDATE fleet SET version = version + 1", &[]).await.map(drop)
    }

    /// The enforced schemas, and the fleet's version at which they were read.
    pub async fn catalogue(&mut self) -> Result<(i64, Catalogue)> {
        let sql = "SELECT f.version, t.name, t.schema
                   FROM fleet f LEFT JOIN event_types t ON t.schema IS NOT NULL AND t.enforce_schema";
        let rows = self.all(sql, &[]).await?;
        let schemas =
            (rows.iter().filter_map(|row| Some((row.get::<_, Option<String>>("name")?, row.get("schema")))))
                .map(|(name, schema)| (name, Schema::compile(&schema)))
                .collect();
        Ok((rows[0].get("version"), Catalogue(schemas)))
    }
}
