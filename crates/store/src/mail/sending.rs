//! Whose mail is due, and what became of it. A sender leases a recipient, and keeps no lock while it sends.

use std::time::Duration;

use super::Recipient;
use super::recipients::RECIPIENT_COLUMNS;
use crate::param::millis;
use crate::{Db, Result};

/// Each `recipient` for whom something waits, and `since` when. An alert waits two seconds, so that endpoints which fail
/// together share a mail, and the attempt that caused it is in the log.
const WAITING: &str = "(
    SELECT recipient, min(since) AS since
    FROM (SELECT key AS recipient, typed_at AS since FROM recipients WHERE confirmation_due
          UNION ALL
          SELECT recipient, waiting_since + interval '2 s' FROM alert_subscriptions WHERE alert IS NOT NULL) due
    GROUP BY recipient)";

/// When the mail of the recipient `r`, who is `w` of [`WAITING`], may go out. Each mail of alerts spends an hour, and
/// three may be spent ahead. So four can go out at once, as for an endpoint that fails, recovers, fails and is disabled,
/// and then one an hour.
const DUE_AT: &str = "greatest(w.since, r.spent_until - interval '3 h')";
const SPEND: &str = "spent_until = greatest(spent_until, now()) + interval '1 h'";

/// The sole right to send to a recipient, for a time.
pub struct MailClaim {
    pub recipient: Recipient,
    /// How many tries in a row have failed.
    pub failures: i32,
    generation: i64,
}

pub struct MailBacklog {
    /// For how long the oldest mail has been due, leaving out the refused.
    pub overdue_seconds: f64,
    /// Recipients whose address the mail server refuses.
    pub refused: i64,
}

impl Db {
    /// Takes the recipient who has waited longest since their last try, so that one who fails goes behind the others.
    pub async fn claim_mail(&mut self, lease: Duration) -> Result<Option<MailClaim>> {
        let sql = format!(
            "UPDATE recipients r SET not_before = now() + $1 * interval '1 ms', generation = generation + 1
             FROM tenants t
             WHERE t.id = r.tenant AND r.key = (
                 SELECT r.key FROM {WAITING} w JOIN recipients r ON r.key = w.recipient
                 WHERE greatest({DUE_AT}, r.not_before) <= now()
                 ORDER BY greatest({DUE_AT}, r.not_before) LIMIT 1 FOR NO KEY UPDATE OF r SKIP LOCKED)
             RETURNING {RECIPIENT_COLUMNS}, r.failures, r.generation"
        );
        let Some(row) = self.optional(&sql, &[&millis(lease)]).await? else { return Ok(None) };
        let recipient = self.recipient_in(&row)?;
        Ok(Some(MailClaim { recipient, failures: row.get("failures"), generation: row.get("generation") }))
    }

    /// Returns false if the lease has passed to another sender.
    pub async fn renew_mail_claim(&mut self, claim: &MailClaim, lease: Duration) -> Result<bool> {
        let sql = "UPDATE recipients SET not_before = now() + $3 * interval '1 ms' WHERE key = $1 AND generation = $2";
        Ok(self.execute(sql, &[&claim.recipient.key, &claim.generation, &millis(lease)]).await? > 0)
    }

    pub async fn record_confirmation_sent(&mut self, claim: &MailClaim) -> Result<()> {
        self.end_claim(claim, "confirmation_due = false, confirmation_sent_at = now()").await
    }

    pub async fn record_alerts_sent(&mut self, claim: &MailClaim) -> Result<()> {
        self.end_claim(claim, &format!("alerted_at = now(), {SPEND}")).await
    }

    /// For when there was nothing to say after all, or nobody to say it to.
    pub async fn record_mail_dropped(&mut self, claim: &MailClaim) -> Result<()> {
        // A confirmation that has become due since the claim is still to be sent.
        let has_confirmation = claim.recipient.confirmation_due;
        self.end_claim(claim, &format!("confirmation_due = confirmation_due AND NOT {has_confirmation}"))
            .await
    }

    /// Does nothing if the lease has passed to another sender.
    pub async fn record_mail_failed(
        &mut self,
        claim: &MailClaim,
        is_refused: bool,
        wait: Duration,
    ) -> Result<()> {
        let sql = "UPDATE recipients
                   SET failures = failures + 1, generation = generation + 1, not_before = now() + $4 * interval '1 ms',
                       refused_since = CASE WHEN $3 THEN coalesce(refused_since, now()) END
                   WHERE key = $1 AND generation = $2";
        self.execute(sql, &[&claim.recipient.key, &claim.generation, &is_refused, &millis(wait)])
            .await
            .map(drop)
    }

    /// What happened is recorded in any case, but a lease that has passed to another sender is left to it.
    async fn end_claim(&mut self, claim: &MailClaim, set: &str) -> Result<()> {
        let sql = format!(
            "UPDATE recipients
             SET {set}, failures = 0, refused_since = NULL, generation = greatest(generation, $2 + 1),
                 not_before = CASE WHEN generation = $2 THEN now() ELSE not_before END
             WHERE key = $1"
        );
        self.execute(&sql, &[&claim.recipient.key, &claim.generation]).await.map(drop)
    }

    /// Nothing is overdue while mail is off.
    pub async fn mail_backlog(&mut self) -> Result<MailBacklog> {
        let sql = format!(
            "SELECT greatest(extract(epoch FROM now() - min({DUE_AT}) FILTER (WHERE refused_since IS NULL)), 0)::float8,
                    count(refused_since)
             FROM {WAITING} w JOIN recipients r ON r.key = w.recipient
             WHERE (SELECT mail_off_since IS NULL FROM fleet)"
        );
        let row = self.one(&sql, &[]).await?;
        Ok(MailBacklog { overdue_seconds: row.get(0), refused: row.get(1) })
    }
}
