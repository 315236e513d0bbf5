//! Adds workers' tallies to the endpoints' statistics and failure streaks. `pombo_core::health` has the rules.

use std::collections::HashSet;

use pombo_core::health::{Change, FailureStreak, Tally};
use pombo_core::{EndpointKey, TenantId, Time};

use crate::conditions::EndpointChange;
use crate::mail::alerts::raise_alerts;
use crate::notices::ENDPOINT_NOTICE;
use crate::param::{column, millis};
use crate::{Db, Result};

/// What one tally makes of an endpoint's streak.
struct StreakUpdate {
    /// The tally's index.
    index: usize,
    endpoint: EndpointKey,
    before: FailureStreak,
    after: FailureStreak,
    disabling: Option<EndpointChange>,
}

impl Db {
    /// Adds one worker's tallies, in key order, to the failure streaks. For each endpoint that has now failed for too
    /// long, returns the change that disables it.
    ///
    /// A streak is read without a lock, and written only if it is still the same. A lock that spanned both would
    /// stop every paced claim of the endpoint if this worker froze in between.
    pub async fn add_to_streaks(
        &mut self,
        tallies: &[(EndpointKey, Tally)],
    ) -> Result<Vec<Option<EndpointChange>>> {
        let mut disablings = vec![None; tallies.len()];
        let mut unsaved = Vec::from_iter(0..tallies.len());
        while !unsaved.is_empty() {
            let updates = self.plan_streaks(tallies, &unsaved).await?;
            let saved = self.save_streaks(&updates).await?;
            unsaved.clear();
            for update in updates {
                if saved.contains(&update.endpoint) {
                    disablings[update.index] = update.disabling;
                } else {
                    unsaved.push(update.index);
                }
            }
        }
        Ok(disablings)
    }

    pub async fn add_statistics(&mut self, tallies: &[(EndpointKey, Tally)]) -> Result<()> {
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

    /// Works out the new streaks for the tallies with these indexes. A healthy endpoint that has only succeeded gets
    /// no update.
    async fn plan_streaks(
        &mut self,
        tallies: &[(EndpointKey, Tally)],
        indexes: &[usize],
    ) -> Result<Vec<StreakUpdate>> {
        let sql = "
            SELECT t.n, e.tenant, e.revision, e.failure_streak, e.failing_since, e.failing,
                   e.disabled_at IS NOT NULL AS is_disabled, now()
            FROM unnest($1, $2) WITH ORDINALITY t (key, has_failed, n) JOIN endpoints e USING (key)
            WHERE e.deleted_at IS NULL AND (t.has_failed OR e.failure_streak > 0)";
        let keys = column(indexes, |index| tallies[*index].0);
        let has_failed = column(indexes, |index| tallies[*index].1.failures_since_success > 0);
        let rows = self.all(sql, &[&keys, &has_failed]).await?;
        Ok(column(&rows, |row| {
            let index = indexes[row.get::<_, i64>("n") as usize - 1];
            let (endpoint, tally) = &tallies[index];
            let now: Time = row.get("now");
            let before = FailureStreak {
                failures: row.get("failure_streak"),
                since: row.get("failing_since"),
                is_failing: row.get("failing"),
            };
            let after = before.after(tally, now);
            let is_disabled: bool = row.get("is_disabled");
            let is_overdue = tally.disable_after.is_some_and(|limit| after.has_lasted(limit, now));
            let disabling = (is_overdue && !is_disabled).then(|| EndpointChange {
                tenant: row.get("tenant"),
                endpoint: *endpoint,
                revision: row.get("revision"),
                change: Change::DisableAsFailing,
            });
            StreakUpdate { index, endpoint: *endpoint, before, after, disabling }
        }))
    }

    /// Saves the streaks that nobody has changed since they were read, and returns their endpoints. Raises a notice
    /// and alerts for each endpoint that has begun or ceased to be failing.
    async fn save_streaks(&mut self, updates: &[StreakUpdate]) -> Result<HashSet<EndpointKey>> {
        if updates.is_empty() {
            return Ok(HashSet::new());
        }
        // A disabled endpoint stays so, whatever a late answer or a test event makes of its streak.
        let raise_alerts = raise_alerts(
            "SELECT key, CASE WHEN failing THEN 'failing' ELSE 'recovered' END AS alert
             FROM e WHERE failing <> was_failing AND disabled_at IS NULL",
        );
        let sql = format!(
            "WITH unchanged AS (
                 SELECT u.* FROM unnest($1, $2, $3, $4, $5, $6) u (key, old_failures, was_failing, failures, since, failing)
                 JOIN endpoints e USING (key)
                 WHERE (e.failure_streak, e.failing) = (u.old_failures, u.was_failing)
                 ORDER BY key FOR NO KEY UPDATE OF e
             ), e AS (
                 UPDATE endpoints e SET failure_streak = u.failures, failing_since = u.since, failing = u.failing
                 FROM unchanged u WHERE e.key = u.key
                 RETURNING e.*, u.was_failing
             ), noticed AS (
                 INSERT INTO notices (type, data)
                 SELECT CASE WHEN failing THEN 'pombo.endpoint.failing' ELSE 'pombo.endpoint.recovered' END,
                        {ENDPOINT_NOTICE}
                 FROM e WHERE failing <> was_failing AND tenant <> $7
             ), alerted AS ({raise_alerts})
             SELECT key FROM e"
        );
        let rows = self
            .all(
                &sql,
                &[
                    &column(updates, |update| update.endpoint),
                    &column(updates, |update| update.before.failures),
                    &column(updates, |update| update.before.is_failing),
                    &column(updates, |update| update.after.failures),
                    &column(updates, |update| update.after.since),
                    &column(updates, |update| update.after.is_failing),
                    &TenantId::platform(),
                ],
            )
            .await?;
        Ok(rows.iter().map(|row| row.get("key")).collect())
    }
}
