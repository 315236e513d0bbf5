//! The outbox of notices to the platform.

use pombo_core::{Json, TenantId};

use crate::{Db, Result};

/// The data of a notice about the endpoint `e`.
pub(crate) const ENDPOINT_NOTICE: &str = "convert_to(json_build_object('tenant', e.tenant, 'endpoint_id', e.id, \
    'failures', e.failure_streak, 'disabled_reason', e.disabled_reason)::text, 'UTF8')";

pub struct Notice {
    pub position: i64,
    pub id: String,
    pub event_type: String,
    pub data: Json,
}

impl Db {
    /// Does nothing about the platform's own endpoints, so that a notice never causes another.
    pub async fn notify(&mut self, about: &TenantId, event_type: &str, data: &Json) -> Result<()> {
        if !about.is_platform() {
            self.execute("INSERT INTO notices (type, data) VALUES ($1, $2)", &[&event_type, data]).await?;
        }
        Ok(())
    }

    pub async fn oldest_notices(&mut self, most: i64) -> Result<Vec<Notice>> {
        let rows = self
            .all("SELECT position, id, type, data FROM notices ORDER BY position LIMIT $1", &[&most])
            .await?;
        let notice = |row: &tokio_postgres::Row| Notice {
            position: row.get(0),
            id: row.get(1),
            event_type: row.get(2),
            data: row.get(3),
        };
        Ok(rows.iter().map(notice).collect())
    }

    pub async fn delete_notices(&mut self, positions: &[i64]) -> Result<()> {
        self.execute("DELETE FROM notices WHERE position = ANY ($1)", &[&positions]).await.map(drop)
    }
}
