//! The handles on Postgres and RabbitMQ.

use anyhow::Result;
use pombo_broker::{Broker, Topology};
use pombo_store::Store;

use crate::settings::Settings;

#[derive(Clone)]
pub struct Services {
    pub store: Store,
    pub broker: Broker,
    /// The names of the sources in the settings that have queues of Pombo's.
    pub sources: Vec<String>,
}

impl Services {
    /// Connects to nothing yet.
    pub fn new(settings: &Settings) -> Result<Self> {
        let sources = || settings.sources.iter().map(|source| &source.settings);
        let topology = Topology {
            namespace: settings.namespace.clone(),
            delays: settings.profiles.delays(),
            sources: sources().filter(|source| source.is_bound()).cloned().collect(),
            foreign_queues: sources().filter_map(|source| source.queue.clone()).collect(),
        };
        let store = Store::new(&settings.database_url, settings.vault.clone(), settings.bucket.clone())?;
        Ok(Self {
            sources: topology.sources.iter().map(|source| source.name.clone()).collect(),
            broker: Broker::new(&settings.amqp_url, topology, store.keyring().clone())?,
            store,
        })
    }
}
