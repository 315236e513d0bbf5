//! Makes Postgres and RabbitMQ ready for use, and starts the tasks that keep them so.

use std::time::Duration;

use anyhow::Result;
use pombo_core::format_retention;
use pombo_store::schema::INDEXES;
use pombo_store::{Error, Store};
use pombo_tasks::{Supervisor, every, retry_forever};

use crate::services::Services;
use crate::settings::Settings;

const OBSERVE_EVERY: Duration = Duration::from_secs(1);
const ERRANDS_EVERY: Duration = Duration::from_millis(400);

impl Services {
    /// `pombo migrate`, which fails if either service is away.
    pub async fn migrate(&self, settings: &Settings) -> Result<()> {
        self.store.migrate().await?;
        self.record_bindings(settings).await?;
        self.declare_topology().await?;
        self.broker.unbind_former_queues().await;
        self.broker.close().await;
        while !self.store.build_indexes(INDEXES).await? {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        tracing::info!("the schema and the topology are up to date");
        Ok(())
    }

    /// Like [`Self::migrate`], for a role that is starting. A role waits for Postgres, starts without the broker, and
    /// refuses to start if it could not use what is stored.
    pub async fn prepare(&self, settings: &Settings, is_ingest: bool) -> Result<()> {
        // The queues take publishers' messages also while Postgres is away.
        let declare_queues = async {
            self.broker.declare(&[]).await?;
            self.broker.unbind_former_queues().await;
            anyhow::Ok(())
        };
        let (stored, mut declared) = tokio::join!(self.wait_for_store(settings, is_ingest), declare_queues);
        stored?;
        if declared.is_ok() && !self.sources.is_empty() {
            declared = self.declare_topology().await;
        }
        if let Err(error) = declared {
            tracing::warn!(%error, "could not declare the topology; starting without it");
        }
        Ok(())
    }

    async fn wait_for_store(&self, settings: &Settings, is_ingest: bool) -> Result<(), Error> {
        let mut waits = pombo_tasks::backoff();
        loop {
            match self.prepare_store(settings, is_ingest).await {
                Err(error) if error.is_outage() && !error.is_refused_login() => {
                    tracing::warn!(%error, "waiting for Postgres")
                }
                prepared => return prepared,
            }
            tokio::time::sleep(waits.next().unwrap_or_default()).await;
        }
    }

    async fn prepare_store(&self, settings: &Settings, is_ingest: bool) -> Result<(), Error> {
        self.store.migrate().await?;
        self.store.check_keys().await?;
        self.store.load_keys().await?;
        self.store.check_bucket_setting().await?;
        let mut in_use = self.store.register_profiles(&settings.profiles).await?;
        in_use.push(settings.default_profile.clone());
        if is_ingest {
            self.record_bindings(settings).await?;
        }

        let retention = self.store.db().await?.propose_retention(settings.retention).await?;
        if let Some(warning) = ignored_retention(settings, retention) {
            tracing::warn!("{warning}");
        }
        for profile in settings.profiles.iter().filter(|profile| in_use.contains(&profile.name)) {
            if profile.schedule_length() > retention {
                let profile = &profile.name;
                tracing::warn!(
                    profile,
                    "this profile's retry schedule outlasts the retention, which will cut it short"
                );
            }
        }
        self.store.observe_fleet().await
    }

    /// Starts the task that wakes ingest's and the worker's occasional work.
    pub fn spawn_errand_search(&self, supervisor: &Supervisor) {
        let store = self.store.clone();
        let stop = supervisor.stop_token();
        supervisor.spawn("look for errands", async move {
            every("look for errands", ERRANDS_EVERY, &stop, || store.look_for_errands()).await;
        });
    }

    /// Starts the tasks that every role needs.
    pub fn spawn_upkeep(&self, supervisor: &Supervisor, is_ingest: bool) {
        supervisor
            .spawn("follow the database", follow_database(self.store.with_own_pool(1), supervisor.clone()));
        supervisor.spawn("keep the topology", self.clone().keep_topology(is_ingest, supervisor.stop_token()));

        let store = self.store.clone();
        let stop = supervisor.stop_token();
        tokio::spawn(supervisor.guard("build indexes", async move {
            stop.run_until_cancelled(retry_forever("build indexes", || store.build_indexes(INDEXES))).await;
        }));
    }
}

/// What to tell an operator whose setting is shorter than the fleet's retention.
pub fn ignored_retention(settings: &Settings, retention: Duration) -> Option<String> {
    let setting = format_retention(
        settings.retention.filter(|setting| *setting + Duration::from_secs(1) <= retention)?,
    );
    let retention = format_retention(retention);
    Some(format!(
        "POMBO_RETENTION is {setting}, but the fleet's retention is {retention}, and stays so: nothing is dropped. \
         To shorten it, run `pombo retention {setting}`"
    ))
}

/// Reads the fleet's clock and settings over and over. `store` has a connection of its own, so that a failover is
/// noticed while the other connections are stuck.
async fn follow_database(store: Store, supervisor: Supervisor) {
    every("read the fleet's clock and settings", OBSERVE_EVERY, &supervisor.stop_token(), || async {
        let observed = store.observe_fleet().await;
        if let Err(Error::Unsuitable(cause)) = &observed {
            supervisor.fail(cause.clone());
        }
        observed
    })
    .await;
}
