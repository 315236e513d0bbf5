//! Looks up the credentials that a request shows.

use pombo_core::TenantId;

use crate::{Db, Result};

pub struct KeyHolder {
    pub id: String,
    pub role: String,
    pub tenant: Option<TenantId>,
}

pub struct SessionHolder {
    pub tenant: TenantId,
    pub user: String,
    pub role: String,
    pub locale: Option<String>,
    pub feature_flags: Vec<String>,
}

pub struct InboundConnection {
    pub tenant: TenantId,
    /// The tenant's own, if it names one.
    pub profile: Option<String>,
    pub secret: String,
}

impl Db {
    pub async fn key_holder(&mut self, hash: &[u8]) -> Result<Option<KeyHolder>> {
        let row = self.optional("SELECT id, role, tenant FROM api_keys WHERE hash = $1", &[&hash]).await?;
        Ok(row.map(|row| KeyHolder { id: row.get("id"), role: row.get("role"), tenant: row.get("tenant") }))
    }

    pub async fn session_holder(&mut self, hash: &[u8]) -> Result<Option<SessionHolder>> {
        let sql = "SELECT * FROM portal_sessions WHERE hash = $1 AND expires_at > now()";
        Ok(self.optional(sql, &[&hash]).await?.map(|row| SessionHolder {
            tenant: row.get("tenant"),
            user: row.get("user_name"),
            role: row.get("role"),
            locale: row.get("locale"),
            feature_flags: row.get("feature_flags"),
        }))
    }

    /// The tenant and the id of the endpoint that has this pull token.
    pub async fn pull_token_holder(&mut self, hash: &[u8]) -> Result<Option<(TenantId, String)>> {
        let sql = "SELECT tenant, id FROM endpoints WHERE pull_token_hash = $1 AND deleted_at IS NULL";
        Ok(self.optional(sql, &[&hash]).await?.map(|row| (row.get("tenant"), row.get("id"))))
    }

    pub async fn inbound_connection(&mut self, id: &str) -> Result<Option<InboundConnection>> {
        let sql = "SELECT c.tenant, t.profile, c.secret FROM connections c JOIN tenants t ON t.id = c.tenant
                   WHERE c.id = $1";
        let Some(row) = self.optional(sql, &[&id]).await? else { return Ok(None) };
        let tenant = row.get("tenant");
        let secret = self.vault.open(&tenant, row.get("secret"))?;
        Ok(Some(InboundConnection { tenant, profile: row.get("profile"), secret }))
    }
}
