//! The handles on Postgres and RabbitMQ.

use anyhow::Result;
use pombo_broker::{Broker, Topology};
use pombo_store::Store;

use crate::settings::Settings;

#[derive(Clone)]
pub struct Services {
    pub store: Store,
    pub broker: Broker,
    /// The names of the sources in the settings.
    pub sources: Vec<String>,
}

impl Services {
    /// Connects to nothing yet.
    pub fn new(settings: &Settings) -> Result<Self> {
        let topology = Topology {
            namespace: settings.namespace.clone(),
            delays: settings.profiles.delays(),
            sources: settings.sources.iter().map(|source| source.settings.clone()).collect(),
        };
        let store = Store::new(&settings.database_url, settings.vault.clone(), settings.bucket.clone())?;
        Ok(Self {
            sources: topology.sources.iter().map(|source| source.name.clone()).collect(),
            broker: Broker::new(&settings.amqp_url, topology, store.keyring().clone())?,
            store,
        })
    }
}
