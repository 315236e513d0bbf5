//! Portal sessions. Tokens and links are stored only as their hashes.

use std::time::Duration;

use pombo_core::{TenantId, Time};

use crate::credentials::SessionHolder;
use crate::{Db, Result};

impl Db {
    /// Returns when it expires, or `None` if the key that makes it has just been revoked. It also clears away some
    /// of the expired, so they need no chore of their own.
    pub async fn insert_session(
        &mut self,
        holder: &SessionHolder,
        key_id: Option<&str>,
        hash: &[u8],
        link_hash: &[u8],
        lifetime: Duration,
    ) -> Result<Option<Time>> {
        let sql = "
            WITH cleared AS (
                DELETE FROM portal_sessions WHERE hash = ANY (ARRAY(
                    SELECT hash FROM portal_sessions WHERE expires_at < now() LIMIT 1000 FOR UPDATE SKIP LOCKED))
            )
            INSERT INTO portal_sessions (hash, link_hash, tenant, user_name, role, locale, key_id, expires_at,
                                         feature_flags)
            SELECT $1, $2, $3, $4, $5, $6, $7, now() + $8 * interval '1 s', $9
            WHERE $7 IS NULL OR EXISTS (SELECT FROM api_keys WHERE id = $7 FOR KEY SHARE) RETURNING expires_at";
        let SessionHolder { tenant, user, role, locale, feature_flags } = holder;
        let seconds = lifetime.as_secs_f64();
        let row = self
            .optional(sql, &[&hash, &link_hash, tenant, user, role, locale, &key_id, &seconds, feature_flags])
            .await?;
        Ok(row.map(|row| row.get(0)))
    }

    /// Uses up a link, and opens another session for the same user. Returns when that one expires, or `None` if
    /// the link is unknown, used or expired.
    pub async fn redeem_link(
        &mut self,
        link_hash: &[u8],
        hash: &[u8],
        lifetime: Duration,
    ) -> Result<Option<Time>> {
        let sql = "
            WITH used AS (
                UPDATE portal_sessions SET link_hash = NULL WHERE link_hash = $1 AND expires_at > now() RETURNING *
            )
            INSERT INTO portal_sessions (hash, tenant, user_name, role, locale, key_id, feature_flags, expires_at)
            SELECT $2, tenant, user_name, role, locale, key_id, feature_flags, now() + $3 * interval '1 s' FROM used
            RETURNING expires_at";
        Ok(self.optional(sql, &[&link_hash, &hash, &lifetime.as_secs_f64()]).await?.map(|row| row.get(0)))
    }

    /// Returns when it expires, and clears away the expired.
    pub async fn insert_sign_in(&mut self, hash: &[u8], key_hash: &[u8], lifetime: Duration) -> Result<Time> {
        let sql = "WITH cleared AS (DELETE FROM sign_ins WHERE expires_at < now())
                   INSERT INTO sign_ins VALUES ($1, $2, now() + $3 * interval '1 s') RETURNING expires_at";
        Ok(self.one(sql, &[&hash, &key_hash, &lifetime.as_secs_f64()]).await?.get(0))
    }

    /// The hash of the key that a sign-in stands for, while it lasts.
    pub async fn signed_in_key(&mut self, hash: &[u8]) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT key_hash FROM sign_ins WHERE hash = $1 AND expires_at > now()";
        Ok(self.optional(sql, &[&hash]).await?.map(|row| row.get(0)))
    }

    /// Ends the sessions and the unused links of some of a tenant's users, or with `None` of all. Returns the
    /// user of each.
    pub async fn delete_sessions(
        &mut self,
        tenant: &TenantId,
        users: Option<&[String]>,
    ) -> Result<Vec<String>> {
        let sql = "DELETE FROM portal_sessions WHERE tenant = $1 AND ($2 IS NULL OR user_name = ANY ($2))
                   RETURNING user_name";
        let mut ended = self.all(sql, &[tenant, &users]).await?;
        // The statement runs twice. The first run waits for a link that is being redeemed, and only the second sees the
        // session that the link opened.
        ended.extend(self.all(sql, &[tenant, &users]).await?);
        Ok(ended.iter().map(|row| row.get(0)).collect())
    }

    /// Ends a session or a sign-in.
    pub async fn delete_session(&mut self, hash: &[u8]) -> Result<()> {
        let sql = "WITH sign_in AS (DELETE FROM sign_ins WHERE hash = $1)
                   DELETE FROM portal_sessions WHERE hash = $1";
        self.execute(sql, &[&hash]).await.map(drop)
    }
}
