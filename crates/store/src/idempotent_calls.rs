//! The replies to calls that came with an `Idempotency-Key`. They are sealed, since many hold a secret.

use std::time::Duration;

use pombo_core::keyring::Compression;

use crate::{Db, Result};

pub const KEYS_LAST: Duration = Duration::from_hours(12);
/// A call that has had no reply for this long has lost its process.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);
/// No tenant can have this name.
const OWNER: &str = "_calls";

pub struct Call<'a> {
    pub key: &'a [u8],
    /// Any name of the tenant that the call is about, whose deletion removes the reply.
    pub tenant: Option<&'a str>,
    pub body: &'a [u8],
}

pub enum Claim {
    /// The caller is to make the call, and then to keep its reply or to release it.
    Granted,
    UnderWay,
    Answered {
        status: u16,
        reply: Vec<u8>,
        is_same_body: bool,
    },
}

impl Db {
    /// Also clears away some of the expired.
    pub async fn claim_call(&mut self, call: &Call<'_>) -> Result<Claim> {
        let sql = "
            WITH cleared AS (
                DELETE FROM idempotent_calls WHERE key = ANY (ARRAY(
                    SELECT key FROM idempotent_calls WHERE started_at < now() - $4 * interval '1 s' AND key <> $1
                    LIMIT 100 FOR UPDATE SKIP LOCKED))
            )
            INSERT INTO idempotent_calls AS c (key, tenant, body_hash, started_at)
            VALUES ($1, coalesce((SELECT id FROM tenants WHERE svix_id = $2 OR svix_uid = $2 LIMIT 1), $2), $3, now())
            ON CONFLICT (key) DO UPDATE SET body_hash = $3, started_at = now(), status = NULL, reply = NULL
            WHERE c.started_at < now() - CASE WHEN c.status IS NULL THEN $5 ELSE $4 END * interval '1 s'";
        let body_hash = self.keyring.hash(OWNER, call.body);
        let [lasts, abandoned] = [KEYS_LAST, ABANDONED_AFTER].map(|time| time.as_secs_f64());
        if self.execute(sql, &[&call.key, &call.tenant, &body_hash, &lasts, &abandoned]).await? == 1 {
            return Ok(Claim::Granted);
        }
        let sql = "SELECT * FROM idempotent_calls WHERE key = $1 AND status IS NOT NULL";
        let Some(row) = self.optional(sql, &[&call.key]).await? else { return Ok(Claim::UnderWay) };
        Ok(Claim::Answered {
            status: row.get::<_, i16>("status") as u16,
            reply: self.keyring.open(OWNER, row.get("reply"))?,
            is_same_body: row.get::<_, i64>("body_hash") == body_hash,
        })
    }

    pub async fn keep_reply(&mut self, key: &[u8], status: u16, reply: &[u8]) -> Result<()> {
        let sealed = self.keyring.seal(OWNER, reply, Compression::None);
        let sql = "UPDATE idempotent_calls SET status = $2, reply = $3 WHERE key = $1";
        self.execute(sql, &[&key, &(status as i16), &sealed]).await.map(drop)
    }

    pub async fn release_call(&mut self, key: &[u8]) -> Result<()> {
        self.execute("DELETE FROM idempotent_calls WHERE key = $1", &[&key]).await.map(drop)
    }
}
