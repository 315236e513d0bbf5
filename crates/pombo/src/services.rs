//! Postgres and RabbitMQ, made ready for use.

use std::time::Duration;

use anyhow::Result;
use pombo_broker::{Broker, Topology};
use pombo_store::Store;
use tokio_util::sync::CancellationToken;

use crate::settings::Settings;

#[derive(Clone)]
pub struct Services {
    pub store: Store,
    pub broker: Broker,
}

impl Services {
    /// Connects to nothing yet.
    pub fn new(settings: &Settings) -> Result<Self> {
        let topology = Topology {
            namespace: settings.namespace.clone(),
            delays: settings.profiles.delays(),
            sources: settings.sources.iter().map(|source| source.settings.clone()).collect(),
        };
        Ok(Self {
            store: Store::new(&settings.database_url, settings.vault.clone())?,
            broker: Broker::new(&settings.amqp_url, topology)?,
        })
    }

    /// `pombo migrate`, which fails if either service is away.
    pub async fn migrate(&self) -> Result<()> {
        self.store.migrate().await?;
        self.broker.declare().await?;
        self.broker.close().await;
        tracing::info!("the schema and the topology are up to date");
        Ok(())
    }

    /// The same for a role, which waits for Postgres, starts without the broker, and refuses to start if it could
    /// not use what is stored.
    pub async fn prepare(&self, settings: &Settings) -> Result<()> {
        let (stored, declared) = tokio::join!(self.prepare_store(settings), self.broker.declare());
        if let Err(error) = declared {
            tracing::warn!(%error, "could not declare the topology; starting without it");
        }
        stored
    }

    async fn prepare_store(&self, settings: &Settings) -> Result<()> {
        let mut waits = pombo_tasks::backoff();
        while let Err(error) = self.store.migrate().await {
            if !error.is_outage() || error.is_refused_login() {
                return Err(error.into());
            }
            tracing::warn!(%error, "waiting for Postgres");
            tokio::time::sleep(waits.next().unwrap_or_default()).await;
        }
        self.store.check_keys().await?;
        let mut in_use = self.store.register_profiles(&settings.profiles).await?;
        in_use.push(settings.default_profile.clone());
        for profile in settings.profiles.iter().filter(|profile| in_use.contains(&profile.name)) {
            if profile.schedule_length() > settings.retention {
                let profile = &profile.name;
                tracing::warn!(
                    profile,
                    "this profile's retry schedule outlasts the retention, which will cut it short"
                );
            }
        }
        Ok(())
    }

    /// Puts back whatever is deleted from the broker, or is lost with it.
    pub async fn keep_topology(self, stop: CancellationToken) {
        const PAUSE: Duration = Duration::from_secs(10);
        stop.run_until_cancelled(tokio::time::sleep(PAUSE)).await;
        pombo_tasks::every("declare the topology", PAUSE, &stop, || self.broker.declare()).await;
    }
}
