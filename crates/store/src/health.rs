//! Stores what workers learn about endpoints from their answers. `pombo_core::health` has the rules.

use pombo_core::delivery::FIRST_PROBE_AFTER;
use pombo_core::health::{Change, FailureStreak, Tally};
use pombo_core::{EndpointKey, Json, TenantId};

use crate::audit::NewAuditEntry;
use crate::notices::ENDPOINT_NOTICE;
use crate::param::{column, millis};
use crate::{Db, Result, Store};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EndpointChange {
    pub tenant: TenantId,
    pub endpoint: EndpointKey,
    /// The revision whose answer caused the change. A later revision may have another URL, and is not changed.
    pub revision: i32,
    pub change: Change,
}

impl Store {
    /// Applies changes to one tenant's endpoints. If none of them changes anything, the tenant keeps its version.
    pub async fn change_conditions(&self, tenant: &TenantId, changes: &[EndpointChange]) -> Result<()> {
        let mut db = self.begin().await?;
        db.touch_tenant(tenant).await?;
        let mut has_changed = false;
        for change in changes {
            has_changed |= db.change_condition(change).await?;
        }
        if has_changed { db.commit().await } else { Ok(()) }
    }

    /// Adds one worker's tallies, which are in key order, to the statistics and the failure streaks. For each
    /// endpoint that has now failed for too long, returns the change that disables it.
    pub async fn report_tallies(
        &self,
        tallies: &[(EndpointKey, Tally)],
    ) -> Result<Vec<Option<EndpointChange>>> {
        let mut db = self.begin().await?;
        db.add_statistics(tallies).await?;
        let overdue = db.update_streaks(tallies).await?;
        db.commit().await?;
        Ok(overdue)
    }
}

impl Db {
    async fn add_statistics(&mut self, tallies: &[(EndpointKey, Tally)]) -> Result<()> {
        let sql = "
            INSERT INTO endpoint_stats AS s (endpoint, minute, succeeded, failed, total_ms, max_ms)
            SELECT key, date_trunc('minute', now()), succeeded, failed, total_ms, max_ms
            FROM unnest($1, $2, $3, $4, $5) t (key, succeeded, failed, total_ms, max_ms)
            ON CONFLICT (endpoint, minute) DO UPDATE
            SET succeeded = s.succeeded + excluded.succeeded, failed = s.failed + excluded.failed,
                total_ms = s.total_ms + excluded.total_ms, max_ms = greatest(s.max_ms, excluded.max_ms)";
        self.execute(
            sql,
            &[
                &column(tallies, |(key, _)| *key),
                &column(tallies, |(_, tally)| tally.succeeded),
                &column(tallies, |(_, tally)| tally.failed),
                &column(tallies, |(_, tally)| millis(tally.total_time)),
                &column(tallies, |(_, tally)| millis(tally.longest_time).min(i32::MAX.into())),
            ],
        )
        .await?;
        Ok(())
    }

    async fn update_streaks(
        &mut self,
        tallies: &[(EndpointKey, Tally)],
    ) -> Result<Vec<Option<EndpointChange>>> {
        // A healthy endpoint that has only succeeded is neither locked nor written.
        let sql = "
            SELECT t.n, e.tenant, e.revision, e.failure_streak, e.failing_since, e.failing,
                   e.disabled_at IS NOT NULL AS is_disabled, now()
            FROM unnest($1, $2) WITH ORDINALITY t (key, has_failed, n) JOIN endpoints e USING (key)
            WHERE e.deleted_at IS NULL AND (t.has_failed OR e.failure_streak > 0)
            ORDER BY key FOR NO KEY UPDATE OF e";
        let keys = column(tallies, |(key, _)| *key);
        let has_failed = column(tallies, |(_, tally)| tally.failures_since_success > 0);
        let mut updates = Vec::new();
        let mut overdue = vec![None; tallies.len()];
        for row in self.all(sql, &[&keys, &has_failed]).await? {
            let index = row.get::<_, i64>("n") as usize - 1;
            let (endpoint, tally) = &tallies[index];
            let now = row.get("now");
            let before = FailureStreak {
                failures: row.get("failure_streak"),
                since: row.get("failing_since"),
                is_failing: row.get("failing"),
            };
            let after = before.after(tally, now);
            updates.push(StreakUpdate { endpoint: *endpoint, was_failing: before.is_failing, streak: after });

            let is_disabled: bool = row.get("is_disabled");
            if !is_disabled && tally.disable_after.is_some_and(|limit| after.has_lasted(limit, now)) {
                overdue[index] = Some(EndpointChange {
                    tenant: row.get("tenant"),
                    endpoint: *endpoint,
                    revision: row.get("revision"),
                    change: Change::DisableAsFailing,
                });
            }
        }
        if !updates.is_empty() {
            self.save_streaks(&updates).await?;
        }
        Ok(overdue)
    }

    /// Also raises a notice for each endpoint that has begun or ceased to be failing.
    async fn save_streaks(&mut self, updates: &[StreakUpdate]) -> Result<()> {
        let sql = format!(
            "WITH e AS (
                 UPDATE endpoints e SET failure_streak = u.failures, failing_since = u.since, failing = u.failing
                 FROM unnest($1, $2, $3, $4, $5) u (key, failures, since, failing, was_failing)
                 WHERE e.key = u.key
                 RETURNING e.*, u.was_failing
             )
             INSERT INTO notices (type, data)
             SELECT CASE WHEN failing THEN 'pombo.endpoint.failing' ELSE 'pombo.endpoint.recovered' END,
                    {ENDPOINT_NOTICE}
             FROM e WHERE failing <> was_failing AND tenant <> $6"
        );
        self.execute(
            &sql,
            &[
                &column(updates, |update| update.endpoint),
                &column(updates, |update| update.streak.failures),
                &column(updates, |update| update.streak.since),
                &column(updates, |update| update.streak.is_failing),
                &column(updates, |update| update.was_failing),
                &TenantId::platform(),
            ],
        )
        .await?;
        Ok(())
    }

    /// Returns whether anything changed.
    async fn change_condition(&mut self, each: &EndpointChange) -> Result<bool> {
        let Update { set, only_if, value } = Update::of(each.change);
        let sql = format!(
            "UPDATE endpoints e SET {set} WHERE key = $1 AND revision = $2 AND deleted_at IS NULL AND {only_if}
             RETURNING id, {ENDPOINT_NOTICE}"
        );
        let Some(row) = self.optional(&sql, &[&each.endpoint, &each.revision, &value]).await? else {
            return Ok(false);
        };
        if matches!(each.change, Change::DisableAsGone | Change::DisableAsFailing) {
            let detail: Json = row.get(1);
            self.notify(&each.tenant, "pombo.endpoint.disabled", &detail).await?;
            self.audit(NewAuditEntry {
                tenant: Some(&each.tenant),
                actor: "pombo",
                action: "endpoint.disabled",
                target: Some(row.get(0)),
                detail: Some(detail),
            })
            .await?;
        }
        Ok(true)
    }
}

struct StreakUpdate {
    endpoint: EndpointKey,
    was_failing: bool,
    streak: FailureStreak,
}

/// A [`Change`] as parts of an `UPDATE` of the endpoint `e`, in which `value` is `$3`.
struct Update {
    set: &'static str,
    only_if: &'static str,
    value: i64,
}

impl Update {
    fn of(change: Change) -> Self {
        match change {
            // The margin spares the tenant a new version for each of many requests that got the same answer.
            Change::HoldFor(wait) => Self {
                set: "held_until = now() + $3 * interval '1 ms'",
                only_if: "(held_until > now() + $3 * interval '1 ms' - interval '100 ms') IS NOT TRUE",
                value: millis(wait),
            },
            // A lone delivery has no others to protect, and would never reach the end of its schedule.
            Change::OpenCircuit => Self {
                set: "circuit_opened_at = now(), next_probe_at = now() + $3 * interval '1 ms'",
                only_if: "circuit_opened_at IS NULL AND EXISTS (SELECT FROM waiting WHERE endpoint = e.key OFFSET 1)",
                value: millis(FIRST_PROBE_AFTER),
            },
            Change::CloseCircuit => Self {
                set: "circuit_opened_at = NULL, resumed_at = now()",
                only_if: "circuit_opened_at IS NOT NULL",
                value: 0,
            },
            Change::DisableAsGone => Self {
                set: "disabled_at = now(), disabled_reason = 'gone'",
                only_if: "disabled_at IS NULL",
                value: 0,
            },
            Change::DisableAsFailing => Self {
                set: "disabled_at = now(), disabled_reason = 'failing'",
                only_if: "disabled_at IS NULL",
                value: 0,
            },
            Change::SignWithNewSecretLast(is_last) => Self {
                set: "new_secret_last = ($3 = 1)",
                only_if: "new_secret_last <> ($3 = 1)",
                value: i64::from(is_last),
            },
        }
    }
}
