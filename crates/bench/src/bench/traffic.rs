//! A load with its receiver and its tracker, aimed at one sender.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::{HumanCount, ProgressBar};
use pombo_testkit::Authority;
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::load::{Envelope, Load, Target, Until};
use super::scenario::{Scenario, Setting, Transport};
use super::sink::Sink;
use super::tracker::{Tally, Tracker};

const WARM_UP: Duration = Duration::from_secs(1);
/// How long the work of starting and of the warm-up may go on, before a sender counts as idle.
const SETTLING: Duration = Duration::from_secs(10);
/// What has not come after this long without any arrival is missing. The wait outlasts a sweep for lost jobs.
const SILENCE: Duration = Duration::from_secs(30);
/// A load of so many events waits for its backlog, and would wait for ever if deliveries stopped.
const LONGEST_COUNTED_LOAD: Duration = Duration::from_mins(15);
const TENANTS_CREATED_AT_ONCE: usize = 8;
const POLL: Duration = Duration::from_millis(50);

/// What is being measured: Pombo, or the peer.
pub trait Sender {
    fn target(&self, scenario: &Scenario) -> Target;

    /// The authority that the sender trusts, for an HTTPS receiver.
    fn authority(&self) -> Option<&Authority>;

    /// Creates a tenant with an endpoint for each URL.
    async fn create_tenant(&self, name: &str, urls: Vec<String>, scenario: &Scenario) -> Result<Envelope>;

    /// Starts whatever fetches the tenant's events, if they are not sent to its URLs.
    async fn start_fetching(&self, _name: &str, _: &Scenario, _: &Arc<Tracker>) -> Result<JoinSet<()>> {
        Ok(JoinSet::new())
    }
}

pub struct Traffic {
    pub tracker: Arc<Tracker>,
    pub sink: Sink,
    scenario: Scenario,
    load: Arc<Load>,
    progress: ProgressBar,
    _fetchers: JoinSet<()>,
}

impl Traffic {
    /// Starts a receiver and creates the scenario's tenants, named `prefix` and a number.
    pub async fn prepare(
        sender: &impl Sender,
        prefix: &str,
        scenario: Scenario,
        progress: &ProgressBar,
    ) -> Result<Self> {
        Self::prepare_on(&Handle::current(), sender, prefix, scenario, progress).await
    }

    /// Like [`Self::prepare`], with the receiver on this runtime.
    pub async fn prepare_on(
        runtime: &Handle,
        sender: &impl Sender,
        prefix: &str,
        scenario: Scenario,
        progress: &ProgressBar,
    ) -> Result<Self> {
        let tracker = Arc::new(Tracker::new(scenario.fan_out));
        let sink = {
            let _on = runtime.enter();
            Sink::start(
                scenario,
                tracker.clone(),
                sender.authority().filter(|_| scenario.transport != Transport::Http),
            )?
        };
        let create = async |number| {
            let name = format!("{prefix}{number}");
            progress.set_message(format!("creating the tenant {name}"));
            sender.create_tenant(&name, sink.urls(number).collect(), &scenario).await
        };
        // The first goes alone, since it may create what all of them share.
        let mut envelopes = vec![create(0).await?];
        let others = stream::iter(1..scenario.tenants).map(create).buffered(TENANTS_CREATED_AT_ONCE);
        envelopes.extend(others.try_collect::<Vec<_>>().await?);
        let load = Load::new(scenario, sender.target(&scenario), envelopes, tracker.clone());
        let _fetchers = sender.start_fetching(&format!("{prefix}0"), &scenario, &tracker).await?;
        Ok(Self { tracker, sink, scenario, load, progress: progress.clone(), _fetchers })
    }

    /// Posts this many events as fast as they are taken, whatever the scenario's own pace.
    pub async fn fill(&self, events: u64) -> Result<()> {
        self.showing("filling", self.load.in_batches().run(Until::Events(events))).await
    }

    pub async fn warm_up(&self) -> Result<()> {
        // The disk would otherwise still be writing what the scenario before left behind.
        tokio::process::Command::new("sync").status().await?;
        if let Setting::Packed(..) | Setting::Turnover(_) = self.scenario.setting {
            // Sizes are measured from an empty database.
            return Ok(());
        }
        // An event for each tenant comes first, so that none is new to the sender afterwards.
        self.send_counted("warming up", self.scenario.tenants as u64).await?;
        self.showing("warming up", self.load.run(Until::Elapsed(WARM_UP))).await?;
        self.finish().await;
        if self.scenario.setting == Setting::Idle {
            self.showing("settling", sleep(SETTLING.min(self.scenario.duration))).await;
        }
        Ok(())
    }

    /// Sends the load that is to be measured.
    pub async fn run(&self) -> Result<()> {
        match self.scenario.setting {
            Setting::Idle => {
                self.showing("idling", sleep(self.scenario.duration)).await;
                Ok(())
            }
            Setting::Packed(_, events) => self.send_counted("sending", events).await,
            _ => self.send(Until::Elapsed(self.scenario.duration)).await,
        }
    }

    async fn send_counted(&self, phase: &str, events: u64) -> Result<()> {
        let load = timeout(LONGEST_COUNTED_LOAD, self.load.run(Until::Events(events)));
        self.showing(phase, load).await.with_context(|| format!("{events} events took too long"))?
    }

    pub async fn send(&self, until: Until) -> Result<()> {
        self.showing("sending", self.load.run(until)).await
    }

    /// Waits for what is still to arrive, and closes the tracker's period.
    pub async fn finish(&self) -> Tally {
        self.wait_for_arrivals().await;
        self.tracker.tally()
    }

    pub async fn wait_for_arrivals(&self) {
        self.showing("draining", self.arrivals_ended()).await;
    }

    /// Returns once every accepted event has arrived, or nothing has for [`SILENCE`].
    pub async fn arrivals_ended(&self) {
        let mut left = self.tracker.outstanding();
        let mut since = Instant::now();
        while left > 0 && since.elapsed() < SILENCE {
            sleep(POLL).await;
            let left_now = self.tracker.outstanding();
            if left_now != left {
                left = left_now;
                since = Instant::now();
            }
        }
    }

    /// Keeps the progress bar current while `work` runs.
    async fn showing<T>(&self, phase: &str, work: impl Future<Output = T>) -> T {
        tokio::pin!(work);
        loop {
            let [delivered, to_come] = [self.tracker.delivered(), self.tracker.outstanding()].map(HumanCount);
            self.progress.set_message(format!("{phase}: {delivered} delivered, {to_come} to come"));
            if let Ok(outcome) = timeout(10 * POLL, &mut work).await {
                return outcome;
            }
        }
    }
}
