//! The sweeper finds deliveries that no job and no worker is looking after. It holds them, and they are then claimed
//! like any other held delivery.
//!
//! That one mechanism covers a crash between commit and publish, a dead worker, and a broker that was down, purged or
//! wiped. A leased row is lost when its lease has run out. For a queued row, the sweeper must tell a lost job from one
//! that is merely behind a backlog. So dated markers go through each work queue: a job that was due well before a
//! marker was published should have come out ahead of it. A wrong guess loses nothing, since the row's generation
//! moves on and the late job then fails its claim.

use std::pin::pin;
use std::time::Duration;

use pombo_broker::Broker;
use pombo_core::Time;
use pombo_core::job::Lane;
use pombo_store::waiting::Swept;
use pombo_store::{Error, Store};
use pombo_tasks::{Supervisor, every, retry_forever};
use prometheus::IntCounter;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::timing::LOST_AFTER;

const MARKERS_EVERY: Duration = Duration::from_secs(2);
const LEASES_EVERY: Duration = Duration::from_secs(1);
/// Leases run out while Postgres is away. When it is back, their holders get this long to record what they sent.
const PAUSE_AFTER_OUTAGE: Duration = Duration::from_secs(2);
const BATCH_ROWS: i32 = 5000;

#[derive(Clone)]
pub struct Sweeper {
    pub store: Store,
    pub recovered: IntCounter,
}

/// Sweeps one lane each time that it is told of a marker.
#[derive(Clone)]
pub struct LaneSweeper(watch::Sender<Time>);

impl LaneSweeper {
    pub fn marker_passed(&self, marker: Time) {
        self.0.send_replace(marker);
    }
}

impl Sweeper {
    /// Returns a sweeper for each of [`Lane::ALL`], for that lane's consumer to tell of its markers.
    pub fn start(self, broker: Broker, supervisor: &Supervisor) -> [LaneSweeper; 2] {
        let lanes = Lane::ALL.map(|lane| {
            let (sender, markers) = watch::channel(Time::EPOCH);
            supervisor.spawn("look for lost jobs", self.clone().sweep_lost_jobs(lane, markers));
            LaneSweeper(sender)
        });
        supervisor.spawn(
            "send markers",
            send_markers(self.store.clone(), broker, lanes.clone(), supervisor.stop_token()),
        );
        supervisor.spawn("look for expired leases", self.sweep_expired_leases(supervisor.stop_token()));
        lanes
    }

    async fn sweep_lost_jobs(self, lane: Lane, mut markers: watch::Receiver<Time>) {
        while markers.changed().await.is_ok() {
            let due_before = *markers.borrow_and_update() - LOST_AFTER;
            let batch =
                || async { self.store.db().await?.sweep_lost_jobs(lane, due_before, BATCH_ROWS).await };
            if let Err(error) = self.sweep_all(batch).await {
                tracing::warn!(%error, "could not look for lost jobs");
            }
        }
    }

    async fn sweep_expired_leases(self, stop: CancellationToken) {
        let batch = || async { self.store.db().await?.sweep_expired_leases(BATCH_ROWS).await };
        every("look for expired leases", LEASES_EVERY, &stop, || async {
            let result = self.sweep_all(batch).await;
            if result.is_err() {
                retry_forever("reach Postgres", || async { self.store.db().await?.now().await }).await;
                sleep(PAUSE_AFTER_OUTAGE).await;
            }
            result
        })
        .await;
    }

    /// Repeats `batch` until one is not full.
    async fn sweep_all<F: Future<Output = Result<Swept, Error>>>(
        &self,
        batch: impl Fn() -> F,
    ) -> Result<(), Error> {
        loop {
            let Swept { deliveries, lost } = batch().await?;
            if lost > 0 {
                tracing::warn!(deliveries = lost, "recovered deliveries whose job or worker was lost");
                self.recovered.inc_by(lost.unsigned_abs());
            }
            if deliveries < BATCH_ROWS.into() {
                return Ok(());
            }
        }
    }
}

async fn send_markers(store: Store, broker: Broker, lanes: [LaneSweeper; 2], stop: CancellationToken) {
    // The jobs of a broker that fails or hangs may not come for a long time, and held deliveries need no broker.
    let sweep_without_markers = || {
        for lane in &lanes {
            lane.marker_passed(Time::now());
        }
    };
    let markers = broker.markers();
    every("send markers", MARKERS_EVERY, &stop, || async {
        let now = store.db().await?.now().await?;
        let mut sending = pin!(markers.send(now));
        loop {
            match timeout(MARKERS_EVERY, &mut sending).await {
                Ok(Ok(())) => return anyhow::Ok(()),
                Ok(Err(error)) => {
                    sweep_without_markers();
                    return Err(error.into());
                }
                Err(_) => sweep_without_markers(),
            }
        }
    })
    .await;
}
