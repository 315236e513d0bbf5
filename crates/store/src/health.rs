//! What workers learn about endpoints from their answers.

use std::time::Duration;

use pombo_core::{EndpointKey, Json, TenantId};

use crate::audit::NewAuditEntry;
use crate::notices::ENDPOINT_NOTICE;
use crate::param::{column, millis};
use crate::{Db, Result, Store};

/// Failures in a row after which an endpoint is `failing`.
const FAILING_STREAK: i64 = 5;

/// One endpoint's attempts on one worker, since that worker last reported.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub succeeded: i64,
    pub failed: i64,
    pub total: Duration,
    pub longest: Duration,
    /// The failures since the last success.
    pub streak: i64,
    /// One of those exhausted its delivery.
    pub exhausted: bool,
    pub disable_after: Option<Duration>,
}

/// A change to how an endpoint is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    HoldFor(Duration),
    OpenCircuit,
    CloseCircuit,
    DisableAsGone,
    DisableAsFailing,
    SignWithNewSecretLast(bool),
}

/// A change, and the revision whose answer caused it. It does not apply to a later one, which may have another URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reaction {
    pub tenant: TenantId,
    pub endpoint: EndpointKey,
    pub revision: i32,
    pub change: Change,
}

impl Store {
    /// Applies one tenant's reactions. Those that would change nothing do not raise its version.
    pub async fn react(&self, tenant: &TenantId, reactions: &[Reaction]) -> Result<()> {
        let mut db = self.begin().await?;
        db.touch_tenant(tenant).await?;
        let mut changed = false;
        for reaction in reactions {
            changed |= db.apply(reaction).await?;
        }
        if changed { db.commit().await } else { Ok(()) }
    }

    /// Adds to the statistics and the failure streaks, and raises the notices that follow. `tallies` are in key
    /// order. Returns the endpoints that have now failed for too long.
    pub async fn report(&self, tallies: &[(EndpointKey, Tally)]) -> Result<Vec<Reaction>> {
        let sql = format!(
            "WITH tally AS (
                 SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8)
                      t (key, succeeded, failed, total_ms, max_ms, streak, exhausted, disable_after_ms)
             ), counted AS (
                 INSERT INTO endpoint_stats AS s
                 SELECT key, date_trunc('minute', now()), succeeded, failed, total_ms, max_ms FROM tally
                 ON CONFLICT (endpoint, minute) DO UPDATE
                 SET succeeded = s.succeeded + excluded.succeeded, failed = s.failed + excluded.failed,
                     total_ms = s.total_ms + excluded.total_ms, max_ms = greatest(s.max_ms, excluded.max_ms)
             ), locked AS (
                 SELECT t.*, e.failing AS was_failing,
                        t.streak + CASE WHEN t.succeeded > 0 THEN 0 ELSE e.failure_streak END AS whole_streak
                 FROM tally t JOIN endpoints e USING (key)
                 WHERE e.deleted_at IS NULL AND (t.streak > 0 OR e.failure_streak > 0)
                 ORDER BY key FOR NO KEY UPDATE OF e
             ), e AS (
                 UPDATE endpoints e
                 SET failure_streak = t.whole_streak,
                     failing = t.whole_streak >= $9 OR t.exhausted OR (t.was_failing AND t.succeeded = 0),
                     failing_since = CASE WHEN t.streak = 0 THEN NULL WHEN t.succeeded > 0 THEN now()
                                          ELSE coalesce(e.failing_since, now()) END
                 FROM locked t WHERE e.key = t.key
                 RETURNING e.*, t.was_failing, t.disable_after_ms
             ), noticed AS (
                 INSERT INTO notices (type, data)
                 SELECT CASE WHEN failing THEN 'pombo.endpoint.failing' ELSE 'pombo.endpoint.recovered' END,
                        {ENDPOINT_NOTICE}
                 FROM e WHERE failing <> was_failing AND tenant <> '_platform'
             )
             SELECT tenant, key, revision FROM e
             WHERE failing AND disabled_at IS NULL AND failing_since < now() - disable_after_ms * interval '1 ms'"
        );
        let rows = (self.db().await?)
            .all(
                &sql,
                &[
                    &column(tallies, |(key, _)| *key),
                    &column(tallies, |(_, tally)| tally.succeeded),
                    &column(tallies, |(_, tally)| tally.failed),
                    &column(tallies, |(_, tally)| millis(tally.total)),
                    &column(tallies, |(_, tally)| millis(tally.longest).min(i32::MAX.into())),
                    &column(tallies, |(_, tally)| tally.streak),
                    &column(tallies, |(_, tally)| tally.exhausted),
                    &column(tallies, |(_, tally)| tally.disable_after.map(millis)),
                    &FAILING_STREAK,
                ],
            )
            .await?;
        let change = Change::DisableAsFailing;
        let overdue = |row: &tokio_postgres::Row| Reaction {
            tenant: row.get(0),
            endpoint: row.get(1),
            revision: row.get(2),
            change,
        };
        Ok(rows.iter().map(overdue).collect())
    }
}

impl Db {
    async fn apply(&mut self, reaction: &Reaction) -> Result<bool> {
        // `$3` is the one value that a change can carry.
        let (set, unless_done, value) = match reaction.change {
            Change::HoldFor(wait) => (
                "held_until = now() + $3 * interval '1 ms'",
                "(held_until > now() + $3 * interval '1 ms' - interval '100 ms') IS NOT TRUE",
                millis(wait),
            ),
            // A lone delivery has no others to protect, and would never reach the end of its schedule.
            Change::OpenCircuit => (
                "circuit_opened_at = now(), next_probe_at = now() + interval '2 s'",
                "circuit_opened_at IS NULL AND EXISTS (SELECT FROM waiting WHERE endpoint = e.key OFFSET 1)",
                0,
            ),
            Change::CloseCircuit => {
                ("circuit_opened_at = NULL, resumed_at = now()", "circuit_opened_at IS NOT NULL", 0)
            }
            Change::DisableAsGone => {
                ("disabled_at = now(), disabled_reason = 'gone'", "disabled_at IS NULL", 0)
            }
            Change::DisableAsFailing => {
                ("disabled_at = now(), disabled_reason = 'failing'", "disabled_at IS NULL", 0)
            }
            Change::SignWithNewSecretLast(last) => {
                ("new_secret_last = ($3 = 1)", "new_secret_last <> ($3 = 1)", i64::from(last))
            }
        };
        let sql = format!(
            "UPDATE endpoints e SET {set} WHERE key = $1 AND revision = $2 AND deleted_at IS NULL AND {unless_done}
             RETURNING id, {ENDPOINT_NOTICE}"
        );
        let Some(row) = self.optional(&sql, &[&reaction.endpoint, &reaction.revision, &value]).await? else {
            return Ok(false);
        };
        if matches!(reaction.change, Change::DisableAsGone | Change::DisableAsFailing) {
            let tenant = Some(&reaction.tenant);
            let detail = row.get::<_, Json>(1);
            self.notify(&reaction.tenant, "pombo.endpoint.disabled", &detail).await?;
            let action = "endpoint.disabled";
            let target = Some(row.get(0));
            self.audit(NewAuditEntry { tenant, actor: "pombo", action, target, detail: Some(detail) })
                .await?;
        }
        Ok(true)
    }
}
