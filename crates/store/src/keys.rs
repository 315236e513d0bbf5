//! API keys, which are stored only as their hashes.

use pombo_core::{TenantId, Time};
use serde::Serialize;
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::{Db, Result};

#[derive(Serialize, ToSchema)]
pub struct ApiKey {
    pub id: String,
    pub name: String,
    /// `admin`, `manager`, `publisher` or `viewer`.
    pub role: String,
    /// Null for a key that reaches every tenant.
    pub tenant: Option<TenantId>,
    pub created_at: Time,
}

fn api_key(row: &Row) -> ApiKey {
    ApiKey {
        id: row.get("id"),
        name: row.get("name"),
        role: row.get("role"),
        tenant: row.get("tenant"),
        created_at: row.get("created_at"),
    }
}

impl Db {
    pub async fn insert_key(&mut self, key: &ApiKey, hash: &[u8]) -> Result<()> {
        let sql =
            "INSERT INTO api_keys (id, hash, name, role, tenant, created_at) VALUES ($1, $2, $3, $4, $5, $6)";
        self.execute(sql, &[&key.id, &hash, &key.name, &key.role, &key.tenant, &key.created_at])
            .await
            .map(drop)
    }

    /// Newest first, which is the order of the ids.
    pub async fn keys(
        &mut self,
        tenant: Option<&TenantId>,
        before: Option<String>,
        limit: i64,
    ) -> Result<Vec<ApiKey>> {
        let sql = "SELECT * FROM api_keys WHERE ($1 IS NULL OR id < $1) AND ($3 IS NULL OR tenant = $3)
                   ORDER BY id DESC LIMIT $2";
        Ok(self.all(sql, &[&before, &limit, &tenant]).await?.iter().map(api_key).collect())
    }

    pub async fn delete_key(&mut self, id: &str) -> Result<Option<ApiKey>> {
        Ok(self
            .optional("DELETE FROM api_keys WHERE id = $1 RETURNING *", &[&id])
            .await?
            .as_ref()
            .map(api_key))
    }
}
