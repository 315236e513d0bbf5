//! Inbound connections, for the people who manage them.

use pombo_core::{TenantId, Time};
use tokio_postgres::Row;

use crate::{Db, Result};

pub struct StoredConnection {
    pub id: String,
    pub name: String,
    pub secret: String,
    pub created_at: Time,
}

impl Db {
    pub async fn insert_connection(
        &mut self,
        tenant: &TenantId,
        connection: &StoredConnection,
    ) -> Result<()> {
        let StoredConnection { id, name, secret, created_at } = connection;
        let sql =
            "INSERT INTO connections (id, tenant, name, secret, created_at) VALUES ($1, $2, $3, $4, $5)";
        let secret = self.vault.seal(tenant, secret);
        self.execute(sql, &[id, tenant, name, &secret, created_at]).await.map(drop)
    }

    pub async fn connection_of(&mut self, tenant: &TenantId, id: &str) -> Result<Option<StoredConnection>> {
        let row =
            self.optional("SELECT * FROM connections WHERE tenant = $1 AND id = $2", &[tenant, &id]).await?;
        row.map(|row| self.stored_connection(tenant, &row)).transpose()
    }

    /// Newest first, which is the order of the ids.
    pub async fn connections(
        &mut self,
        tenant: &TenantId,
        before: Option<String>,
        limit: i64,
    ) -> Result<Vec<StoredConnection>> {
        let sql = "SELECT * FROM connections WHERE tenant = $1 AND ($2 IS NULL OR id < $2) ORDER BY id DESC LIMIT $3";
        let rows = self.all(sql, &[tenant, &before, &limit]).await?;
        rows.iter().map(|row| self.stored_connection(tenant, row)).collect()
    }

    /// Returns whether there was one.
    pub async fn delete_connection(&mut self, tenant: &TenantId, id: &str) -> Result<()> {
        self.execute("DELETE FROM connections WHERE tenant = $1 AND id = $2", &[tenant, &id]).await.map(drop)
    }

    fn stored_connection(&self, tenant: &TenantId, row: &Row) -> Result<StoredConnection> {
        Ok(StoredConnection {
            id: row.get("id"),
            name: row.get("name"),
            secret: self.vault.open(tenant, row.get("secret"))?,
            created_at: row.get("created_at"),
        })
    }
}
