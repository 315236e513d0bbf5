//! Sends the mail that is due. Any number of processes can run this at once.

use std::sync::Arc;
use std::time::Duration;

use pombo_core::Time;
use pombo_store::mail::{Alert, MailClaim};
use pombo_store::{Result, Store, retry_outages};
use pombo_tasks::{Supervisor, every, retry_forever};
use prometheus::{IntCounterVec, Opts, Registry};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::compose::Letterhead;
use crate::digest::Digest;
use crate::smtp::{Failure, Smtp};

const POLL_EVERY: Duration = Duration::from_secs(1);
const ANNOUNCE_EVERY: Duration = Duration::from_secs(10);
const MOST_AT_ONCE: u32 = 8;
const LEASE: Duration = Duration::from_secs(30);
const RENEW_EVERY: Duration = Duration::from_secs(5);
/// A mail that is still under way this long after the stop is left to its lease.
const FINISH_WITHIN: Duration = Duration::from_secs(5);

const LONGEST_WAIT: Duration = Duration::from_mins(1);
const LONGEST_WAIT_IF_REFUSED: Duration = Duration::from_hours(1);
/// As long as RFC 5321 has a mail server keep trying. Only a refused address is ever given up on.
const GIVE_UP_AFTER: Duration = Duration::from_hours(5 * 24);

pub struct Mailer {
    store: Store,
    smtp: Smtp,
    letterhead: Letterhead,
    mails: IntCounterVec,
}

impl Mailer {
    pub fn new(
        store: Store,
        smtp: Smtp,
        letterhead: Letterhead,
        registry: &Registry,
    ) -> prometheus::Result<Self> {
        let mails =
            IntCounterVec::new(Opts::new("pombo_mails_total", "Tries at sending a mail."), &["outcome"])?;
        for outcome in ["sent", "refused", "failed"] {
            mails.with_label_values(&[outcome]);
        }
        registry.register(Box::new(mails.clone()))?;
        Ok(Self { store, smtp, letterhead, mails })
    }

    pub fn start(self, supervisor: &Supervisor) {
        let (store, stop) = (self.store.clone(), supervisor.stop_token());
        // During a rolling change of the settings, a process that has no mail server may say the opposite.
        supervisor.spawn("keep mail on", async move {
            every("keep mail on", ANNOUNCE_EVERY, &stop, || store.set_mail_on(true)).await;
        });
        supervisor.spawn("send mail", Arc::new(self).run(supervisor.clone()));
    }

    async fn run(self: Arc<Self>, supervisor: Supervisor) {
        let room = Arc::new(Semaphore::new(MOST_AT_ONCE as usize));
        every("look for mail", POLL_EVERY, &supervisor.stop_token(), || self.start_due(&room, &supervisor))
            .await;
        timeout(FINISH_WITHIN, room.acquire_many(MOST_AT_ONCE)).await.ok();
    }

    /// Returns when no more mail is due.
    async fn start_due(self: &Arc<Self>, room: &Arc<Semaphore>, supervisor: &Supervisor) -> Result<()> {
        while let Ok(place) = room.clone().acquire_owned().await {
            let Some(claim) = self.store.db().await?.claim_mail(LEASE).await? else { break };
            let mailer = self.clone();
            tokio::spawn(supervisor.guard("send a mail", async move {
                let served = tokio::select! {
                    served = mailer.serve(&claim) => served,
                    () = mailer.keep_lease(&claim) => Ok(()),
                };
                if let Err(error) = served {
                    tracing::warn!(%error, "could not see to a mail; it is tried again when its lease ends");
                }
                drop(place);
            }));
        }
        Ok(())
    }

    /// Returns if the lease is lost. So a lease is short for a sender that dies, and as long as a slow server needs.
    async fn keep_lease(&self, claim: &MailClaim) {
        let renew = || async { self.store.db().await?.renew_mail_claim(claim, LEASE).await };
        loop {
            sleep(RENEW_EVERY).await;
            if !retry_forever("renew a mail's lease", renew).await {
                return;
            }
        }
    }

    async fn serve(&self, claim: &MailClaim) -> Result<()> {
        let recipient = &claim.recipient;
        let (message, alerts) = if recipient.confirmation_due {
            (self.letterhead.confirmation(recipient), Vec::new())
        } else {
            let mut db = self.store.db().await?;
            let alerts = db.waiting_alerts(recipient).await?;
            let digest = Digest::read(&mut db, recipient, &alerts).await?;
            drop(db);
            let Some(digest) = digest else { return self.drop_mail(claim, &alerts).await };
            (self.letterhead.alerts(recipient, &digest), alerts)
        };
        match async { self.smtp.send(&message?).await }.await {
            Ok(()) => {
                self.mails.with_label_values(&["sent"]).inc();
                // The mail would be repeated if this were lost.
                retry_outages("record a mail", || self.record_sent(claim, &alerts)).await
            }
            Err(failure) => self.record_failure(claim, &alerts, &failure).await,
        }
    }

    async fn record_sent(&self, claim: &MailClaim, alerts: &[Alert]) -> Result<()> {
        let mut db = self.store.db().await?;
        if claim.recipient.confirmation_due {
            return db.record_confirmation_sent(claim).await;
        }
        db.clear_alerts(&claim.recipient, alerts).await?;
        db.record_alerts_sent(claim).await
    }

    async fn record_failure(&self, claim: &MailClaim, alerts: &[Alert], failure: &Failure) -> Result<()> {
        let recipient = &claim.recipient;
        let is_refused = matches!(failure, Failure::Refused(_));
        self.mails.with_label_values(&[if is_refused { "refused" } else { "failed" }]).inc();
        // A server's reply often repeats the address.
        let error = failure.to_string().replace(&recipient.contact.address, "…");
        tracing::warn!(error, tenant = %recipient.tenant, recipient = recipient.id, "could not send a mail");

        if is_refused && recipient.refused_since.is_some_and(|since| Time::now().since(since) > GIVE_UP_AFTER)
        {
            return self.drop_mail(claim, alerts).await;
        }
        let wait = wait_after(claim.failures, is_refused);
        self.store.db().await?.record_mail_failed(claim, is_refused, wait).await?;
        if !is_refused {
            // Keeps its place, so that a server that is down is not tried as fast as there is mail.
            sleep(POLL_EVERY).await;
        }
        Ok(())
    }

    async fn drop_mail(&self, claim: &MailClaim, alerts: &[Alert]) -> Result<()> {
        let mut db = self.store.db().await?;
        db.clear_alerts(&claim.recipient, alerts).await?;
        db.record_mail_dropped(claim).await
    }
}

fn wait_after(earlier_failures: i32, is_refused: bool) -> Duration {
    let doubled = Duration::from_secs(2_u64.saturating_pow(earlier_failures.unsigned_abs()));
    doubled.min(if is_refused { LONGEST_WAIT_IF_REFUSED } else { LONGEST_WAIT })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_a_minute_or_for_a_refused_address_an_hour() {
        let waits =
            |is_refused| [0, 3, 10, i32::MAX].map(|failures| wait_after(failures, is_refused).as_secs());
        assert_eq!([waits(false), waits(true)], [[1, 8, 60, 60], [1, 8, 1024, 3600]]);
    }
}
