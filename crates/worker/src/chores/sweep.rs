//! The sweeper: finds deliveries that no job and no worker is looking after, and holds them, to be taken like any
//! other held row.
//!
//! That one mechanism covers a crash between commit and publish, a dead worker, and a broker that was down, purged
//! or wiped. To tell a lost job from one that is merely behind a backlog, dated markers go through each work queue:
//! what was due well before a marker was published should have come out ahead of it. A wrong guess costs nothing,
//! since the row's generation moves on and the late job then loses its claim.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use pombo_broker::Broker;
use pombo_core::Time;
use pombo_core::job::Lane;
use pombo_store::{Error, Store};
use pombo_tasks::{Supervisor, every, retry_forever};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::Services;

const MARK_EVERY: Duration = Duration::from_secs(2);
/// Far longer than a job takes from its commit to the broker, or from the broker to its lease or its record.
pub const GRACE: Duration = Duration::from_secs(10);
const BATCH: i32 = 5000;

/// Sweeps one lane, each time that a marker comes out of it.
#[derive(Clone)]
pub struct Sweeper(watch::Sender<Time>);

impl Sweeper {
    pub fn start(lane: Lane, services: &Arc<Services>, supervisor: &Supervisor) -> Self {
        let (sender, mut markers) = watch::channel(Time::EPOCH);
        let services = services.clone();
        supervisor.spawn("sweep", async move {
            while markers.changed().await.is_ok() {
                let due_before = *markers.borrow_and_update() - GRACE;
                let batch = || async {
                    services.store.db().await?.recover_queued(lane.place(), due_before, BATCH).await
                };
                if let Err(error) = recover(&services, batch).await {
                    tracing::warn!(%error, "could not look for lost jobs");
                }
            }
        });
        Self(sender)
    }

    pub fn passed(&self, marker: Time) {
        self.0.send_replace(marker);
    }
}

pub async fn send_markers(store: Store, broker: Broker, sweepers: [Sweeper; 2], stop: CancellationToken) {
    every("send markers", MARK_EVERY, &stop, || async {
        let now = store.db().await?.now().await?;
        // The jobs of a broker that fails or hangs may not come for a long time, and held rows need no broker.
        let sweep_without_markers = || sweepers.iter().for_each(|sweeper| sweeper.passed(Time::now()));
        let mut sending = pin!(broker.send_markers(now));
        loop {
            match timeout(MARK_EVERY, &mut sending).await {
                Ok(sent) => return anyhow::Ok(sent.inspect_err(|_| sweep_without_markers())?),
                Err(_) => sweep_without_markers(),
            }
        }
    })
    .await;
}

pub async fn recover_leases(services: Arc<Services>, stop: CancellationToken) {
    let batch = || async { services.store.db().await?.recover_leased(BATCH).await };
    every("look for expired leases", Duration::from_secs(1), &stop, || async {
        let outcome = recover(&services, batch).await;
        if outcome.is_err() {
            // Leases run out while Postgres is away. Their holders get a moment to record what they sent.
            retry_forever("reach Postgres", || async { services.store.db().await?.now().await }).await;
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
        outcome
    })
    .await;
}

async fn recover<F: Future<Output = Result<i64, Error>>>(
    services: &Services,
    batch: impl Fn() -> F,
) -> Result<(), Error> {
    loop {
        let deliveries = batch().await?;
        if deliveries > 0 {
            tracing::warn!(deliveries, "recovered deliveries whose job or worker was lost");
            services.metrics.recovered.inc_by(deliveries.unsigned_abs());
        }
        if deliveries < BATCH.into() {
            return Ok(());
        }
    }
}
