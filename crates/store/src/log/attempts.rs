//! A delivery's attempts, each with what it takes to rebuild its request.

use pombo_core::delivery::{Cause, Trigger};
use pombo_core::endpoint::{Credentials, Settings};
use pombo_core::profile::Definition;
use pombo_core::{DeliveryKey, EndpointKey, Stamp, TenantId, Time, json};
use serde::Serialize;
use tokio_postgres::Row;
use url::Url;

use crate::reply::Reply;
use crate::{Db, Result};

pub struct LoggedAttempt {
    /// From 1, by time.
    pub number: i64,
    pub at: Time,
    pub trigger: Trigger,
    pub duration_ms: i32,
    pub status_code: Option<i16>,
    pub cause: Option<Cause>,
    pub error: Option<String>,
    pub response: Option<Vec<u8>>,
    pub truncated: bool,
    pub signature: String,
    /// The events of the request, if it was a batch.
    pub batch: Option<Vec<Stamp>>,
    pub revision: Revision,
    /// The endpoint's present ones, since earlier ones are not kept.
    pub credentials: Credentials,
}

/// The endpoint and its profile, as they were at an attempt.
pub struct Revision {
    pub url: Option<Url>,
    pub settings: Settings,
    pub profile: Definition,
}

#[derive(Serialize)]
pub struct FailedAttempt {
    pub delivery_id: String,
    pub status_code: Option<i16>,
    pub cause: Cause,
}

impl Db {
    /// Attempts are indexed by event and not by time, so this looks among those of the newest events that were tried.
    pub async fn latest_failure(&mut self, endpoint: EndpointKey) -> Result<Option<FailedAttempt>> {
        let sql = "
            SELECT * FROM (SELECT stamp, at, status_code, cause FROM attempts
                           WHERE endpoint = $1 ORDER BY stamp DESC, at DESC LIMIT 1000) newest
            WHERE cause IS NOT NULL ORDER BY at DESC LIMIT 1";
        Ok(self.optional(sql, &[&endpoint]).await?.map(|row| FailedAttempt {
            delivery_id: DeliveryKey { stamp: row.get("stamp"), endpoint }.to_string(),
            status_code: row.get("status_code"),
            cause: row.get("cause"),
        }))
    }

    /// The `latest` attempts, oldest first.
    pub async fn attempts(
        &mut self,
        tenant: &TenantId,
        key: DeliveryKey,
        latest: i64,
    ) -> Result<Vec<LoggedAttempt>> {
        let sql = "
            SELECT a.*, r.url, r.settings, p.definition, e.credentials, b.stamps AS batch,
                   coalesce(b.signature, a.signature) AS whole_signature, coalesce(b.reply, a.reply) AS whole_reply
            FROM (SELECT *, row_number() OVER (ORDER BY at) AS number FROM logged_attempts
                  WHERE endpoint = $2 AND stamp = $3 ORDER BY at DESC LIMIT $4) a
            JOIN endpoints e ON e.key = a.endpoint AND e.tenant = $1
            JOIN endpoint_revisions r ON (r.endpoint, r.revision) = (a.endpoint, a.revision)
            JOIN profile_revisions p ON p.fingerprint = a.profile
            LEFT JOIN LATERAL (SELECT * FROM batches b
                               WHERE (b.endpoint, b.at) = (a.endpoint, a.at) AND a.stamp = ANY (b.stamps)
                               LIMIT 1) b ON true
            ORDER BY a.at";
        let rows = self.all(sql, &[tenant, &key.endpoint, &key.stamp, &latest]).await?;
        rows.iter().map(|row| self.attempt(tenant, row)).collect()
    }

    fn attempt(&self, tenant: &TenantId, row: &Row) -> Result<LoggedAttempt> {
        let credentials: Option<&[u8]> = row.get("credentials");
        let credentials = credentials.map(|sealed| self.vault.open(tenant, sealed)).transpose()?;
        let reply =
            row.get::<_, Option<_>>("whole_reply").map(|stored| Reply::open(stored, tenant, &self.keyring));
        let (response, quoting_error) = match reply.transpose()? {
            Some(reply) => (Some(reply.response.into()), reply.error),
            // Release 0.1.0 kept a response as it came.
            None => (row.get("response"), None),
        };
        Ok(LoggedAttempt {
            number: row.get("number"),
            at: row.get("at"),
            trigger: row.get("trigger"),
            duration_ms: row.get("duration_ms"),
            status_code: row.get("status_code"),
            cause: row.get("cause"),
            error: quoting_error.or(row.get("error")),
            response,
            truncated: row.get("truncated"),
            signature: row.get("whole_signature"),
            batch: row.get("batch"),
            credentials: credentials.unwrap_or_default(),
            revision: Revision {
                url: self.vault.open(tenant, row.get("url"))?,
                settings: json::decode(row.get("settings"))?,
                profile: json::decode(row.get("definition"))?,
            },
        })
    }

    /// Removes what the receiver said in one attempt, and so in each of its batch. The caller has checked whose it is.
    pub async fn erase_response(&mut self, key: DeliveryKey, at: Time) -> Result<()> {
        // Release 0.1.0 kept a response, and the error that quotes a redirect, as they came.
        let sql = "
            WITH success AS (UPDATE deliveries SET reply = NULL WHERE (endpoint, stamp, at) = ($1, $2, $3)),
                 batch AS (UPDATE batches SET reply = NULL WHERE (endpoint, at) = ($1, $3) AND $2 = ANY (stamps))
            UPDATE attempts SET reply = NULL, response = NULL, error = CASE WHEN cause <> 'redirect' THEN error END
            WHERE (endpoint, stamp, at) = ($1, $2, $3)";
        self.execute(sql, &[&key.endpoint, &key.stamp, &at]).await.map(drop)
    }
}
