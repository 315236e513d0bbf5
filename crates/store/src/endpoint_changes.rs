//! Writes endpoints. Each change belongs in a transaction that began with [`Db::touch_tenant`].

use pombo_core::endpoint::{Kind, Record};
use pombo_core::{EndpointKey, Json, TenantId};

use crate::db::Measured;
use crate::functions::with_schema;
use crate::{Db, Result};

impl Db {
    pub async fn endpoint_count(&mut self, tenant: &TenantId) -> Result<i64> {
        let sql = "SELECT count(*) FROM endpoints WHERE tenant = $1 AND deleted_at IS NULL";
        Ok(self.one(sql, &[tenant]).await?.get(0))
    }

    /// What the present settings, URLs and credentials of a tenant's endpoints take together.
    pub async fn configuration_bytes(&mut self, tenant: &TenantId) -> Result<i64> {
        // An import asks after each endpoint that it adds, so only those since the last answer are read.
        let (after, bytes) = match self.measured.take() {
            Some(earlier) if earlier.tenant == *tenant => (earlier.up_to, earlier.bytes),
            _ => (EndpointKey(0), 0),
        };
        // Statistics from during an import, or after its dry run, call both tables empty. A join then pairs all rows.
        let sql = "SELECT coalesce(max(e.key), $2), $3 + coalesce(sum(length(e.credentials) + (
                       SELECT length(r.settings) + length(r.url) FROM endpoint_revisions r
                       WHERE (r.endpoint, r.revision) = (e.key, e.revision))), 0)
                   FROM endpoints e WHERE e.tenant = $1 AND e.key > $2 AND e.deleted_at IS NULL";
        let row = self.one(sql, &[tenant, &after, &bytes]).await?;
        self.measured = Some(Measured { tenant: tenant.clone(), up_to: row.get(0), bytes: row.get(1) });
        Ok(row.get(1))
    }

    /// Returns the key that the row gets. The record's is not read.
    pub async fn insert_endpoint(&mut self, record: &Record) -> Result<EndpointKey> {
        let Record { tenant, id, settings, condition, .. } = record;
        let credentials = self.vault.seal(tenant, &record.credentials);
        let sql =
            "INSERT INTO endpoints (tenant, id, revision, profile, paced, credentials, paused, unverified, pulled, uid)
                   VALUES ($1, $2, 0, $3, $4, $5, $6, $7, $8, $9) RETURNING key";
        let row = self
            .one(
                sql,
                &[
                    tenant,
                    id,
                    &settings.profile,
                    &settings.is_paced(),
                    &credentials,
                    &condition.paused,
                    &condition.unverified,
                    &(settings.kind == Kind::Pull),
                    &settings.uid,
                ],
            )
            .await?;
        self.add_revision(row.get(0), record).await?;
        Ok(row.get(0))
    }

    /// Stores what differs between two forms of an endpoint, and forgets what no longer applies to it.
    pub async fn update_endpoint(&mut self, old: &Record, new: &Record) -> Result<()> {
        let Record { key, tenant, settings, condition, .. } = new;
        self.measured = None;
        let is_moved = new.is_moved_from(old);
        let is_resumed =
            (old.condition.paused && !condition.paused) || (old.condition.disabled && !condition.disabled);
        if is_moved || Json::of(&old.settings) != Json::of(settings) {
            self.add_revision(*key, new).await?;
        }
        self.execute(
            "UPDATE endpoints
             SET profile = $2, paced = $3, credentials = $4, paused = $5, new_secret_last = $6, unverified = $7,
                 pulled = $8, pull_token_hash = CASE WHEN $8 THEN pull_token_hash END, uid = $9, updated_at = now()
             WHERE key = $1",
            &[
                key,
                &settings.profile,
                &settings.is_paced(),
                &self.vault.seal(tenant, &new.credentials),
                &condition.paused,
                &condition.new_secret_last,
                &condition.unverified,
                &(settings.kind == Kind::Pull), &settings.uid,
            ],
        )
        .await?;
        if old.settings.kind == Kind::Pull && settings.kind != Kind::Pull {
            self.end_leases(*key).await?;
        }
        if old.settings.rate() != settings.rate() {
            self.execute("UPDATE paces SET next_start = NULL WHERE endpoint = $1", &[key]).await?;
        }
        if is_resumed {
            let sql = "UPDATE endpoints SET resumed_at = now(), disabled_at = NULL, disabled_reason = NULL
                       WHERE key = $1";
            self.execute(sql, &[key]).await?;
        }
        if is_resumed || is_moved {
            let sql = "UPDATE endpoints
                       SET circuit_opened_at = NULL, next_probe_at = NULL, held_until = NULL,
                           failure_streak = 0, failing_since = NULL, failing = false
                       WHERE key = $1";
            self.execute(sql, &[key]).await?;
        }
        Ok(())
    }

    /// Replaces the token with which a pull endpoint's receiver calls.
    pub async fn set_pull_token(&mut self, key: EndpointKey, hash: &[u8]) -> Result<()> {
        self.execute("UPDATE endpoints SET pull_token_hash = $2 WHERE key = $1", &[&key, &hash])
            .await
            .map(drop)
    }

    /// Puts back what a pull endpoint's receiver has leased, which could otherwise take hours.
    pub async fn end_leases(&mut self, key: EndpointKey) -> Result<()> {
        let sql = "UPDATE waiting
                   SET place = 'held', generation = generation + 1,
                       due_at = functions.held_due_at(manual => manual, due_at => now())
                   WHERE endpoint = $1 AND place IN ('leased', 'paced')";
        self.execute(&with_schema(sql), &[&key]).await.map(drop)
    }

    /// Lifts what the receiver's own answers have put in the way of its deliveries: a disabling, an open circuit and a
    /// `Retry-After`. Only a success ends its failure streak.
    pub async fn trust_again(&mut self, key: EndpointKey) -> Result<()> {
        let sql = "UPDATE endpoints
                   SET disabled_at = NULL, disabled_reason = NULL, circuit_opened_at = NULL, next_probe_at = NULL,
                       held_until = NULL, resumed_at = now(),
                       failing_since = CASE WHEN disabled_at IS NULL THEN failing_since ELSE now() END
                   WHERE key = $1";
        self.execute(sql, &[&key]).await.map(drop)
    }

    async fn add_revision(&mut self, key: EndpointKey, record: &Record) -> Result<()> {
        let url = self.vault.seal(&record.tenant, &record.url);
        let sql =
            "WITH next AS (UPDATE endpoints SET revision = revision + 1 WHERE key = $1 RETURNING revision)
                   INSERT INTO endpoint_revisions (endpoint, revision, url, settings)
                   SELECT $1, revision, $2, $3 FROM next";
        self.execute(sql, &[&key, &url, &Json::of(&record.settings)]).await.map(drop)
    }

    /// The row and its revisions stay, for the log.
    pub async fn delete_endpoint(&mut self, key: EndpointKey) -> Result<()> {
        self.measured = None;
        let sql = "UPDATE endpoints SET deleted_at = now(), credentials = NULL, pulled = false,
                                        pull_token_hash = NULL, uid = NULL
                   WHERE key = $1";
        self.execute(sql, &[&key]).await.map(drop)
    }
}
