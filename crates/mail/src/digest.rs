//! All that waits for one recipient, with what there is to say about it.

use std::collections::BTreeMap;

use pombo_store::endpoints::StoredEndpoint;
use pombo_store::log::FailedAttempt;
use pombo_store::mail::{Alert, AlertKind, Recipient, RecipientStatus};
use pombo_store::{Db, Result};

/// How many endpoints one mail describes. It counts the rest.
const MOST_DESCRIBED: usize = 20;

pub struct Digest {
    pub counts: BTreeMap<AlertKind, usize>,
    /// The gravest first, and never empty.
    pub reports: Vec<Report>,
}

pub struct Report {
    pub alert: Alert,
    pub endpoint: StoredEndpoint,
    pub failure: Option<FailedAttempt>,
}

impl Digest {
    /// `None` if nothing is left to say, or the recipient has unsubscribed meanwhile.
    pub async fn read(db: &mut Db, recipient: &Recipient, alerts: &[Alert]) -> Result<Option<Self>> {
        if recipient.status != RecipientStatus::Confirmed {
            return Ok(None);
        }
        let mut alerts = Vec::from_iter(alerts.iter().filter(|alert| !alert.is_outdated).cloned());
        alerts.sort_by_key(|alert| alert.kind);
        let mut digest = Self { counts: BTreeMap::new(), reports: Vec::new() };
        for alert in alerts {
            let kind = alert.kind;
            if digest.reports.len() < MOST_DESCRIBED {
                let Some(endpoint) = db.endpoint(&recipient.tenant, &alert.endpoint_id).await? else {
                    continue;
                };
                let failure = db.latest_failure(alert.endpoint).await?;
                digest.reports.push(Report { alert, endpoint, failure });
            }
            *digest.counts.entry(kind).or_default() += 1;
        }
        Ok(Some(digest).filter(|digest| !digest.reports.is_empty()))
    }
}
