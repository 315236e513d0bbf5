//! Keeps the broker's queues and bindings in line with the settings, and with what Postgres remembers of earlier ones.

use std::time::Duration;

use anyhow::Result;
use pombo_broker::SourceQueue;
use tokio_util::sync::CancellationToken;

use crate::services::Services;
use crate::settings::Settings;

const DECLARE_EVERY: Duration = Duration::from_secs(10);

impl Services {
    pub async fn record_bindings(&self, settings: &Settings) -> pombo_store::Result<()> {
        for source in settings.sources.iter().filter(|source| source.settings.is_bound()) {
            self.store.db().await?.record_bindings(&source.settings).await?;
        }
        Ok(())
    }

    pub async fn declare_topology(&self) -> Result<()> {
        // Without Postgres, a binding too many is better than a queue too few: ingest rejects what comes through it.
        let retired = async { self.store.db().await?.retired_bindings().await };
        let retired = if self.sources.is_empty() { Vec::new() } else { retired.await.unwrap_or_default() };
        Ok(self.broker.declare(&retired).await?)
    }

    /// Puts back whatever is deleted from the broker, or is lost with it.
    pub async fn keep_topology(self, is_ingest: bool, stop: CancellationToken) {
        let mut is_declared = true;
        pombo_tasks::every("declare the topology", DECLARE_EVERY, &stop, || {
            let services = &self;
            let was_just_declared = std::mem::take(&mut is_declared);
            async move {
                if !was_just_declared {
                    services.declare_topology().await?;
                }
                if is_ingest { services.report_leftovers().await } else { Ok(()) }
            }
        })
        .await;
    }

    /// The queues of sources that are no longer in the settings, and that nobody reads. These queues stay bound, since
    /// a source can also be missing by mistake.
    pub async fn leftover_queues(&self) -> Result<Vec<SourceQueue>> {
        let found = self.removed_sources().await?;
        Ok(found.into_iter().filter_map(|(_, queue)| queue).filter(|queue| queue.consumers == 0).collect())
    }

    async fn report_leftovers(&self) -> Result<()> {
        for (source, queue) in self.removed_sources().await? {
            match queue {
                None => self.store.db().await?.forget_source(&source).await?,
                Some(SourceQueue { name, messages, consumers: 0 }) => tracing::warn!(
                    source,
                    queue = name,
                    messages,
                    "a source is no longer in the settings, and its queue still fills; put it back, or delete the queue"
                ),
                Some(_) => {}
            }
        }
        Ok(())
    }

    async fn removed_sources(&self) -> Result<Vec<(String, Option<SourceQueue>)>> {
        let recorded = self.store.db().await?.recorded_sources().await?;
        let mut removed = Vec::new();
        for source in recorded.into_iter().filter(|source| !self.sources.contains(source)) {
            let queue = self.broker.source_queue(&source).await?;
            removed.push((source, queue));
        }
        Ok(removed)
    }
}
