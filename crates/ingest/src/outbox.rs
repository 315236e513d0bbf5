//! A publisher's outbox table as a source of batches.

use std::time::Duration;

use anyhow::Result;
use pombo_broker::Message;
use pombo_store::outbox::{Outbox, OutboxReader, OutboxRow};

use crate::reader::Reader;
use crate::source::{Batch, BatchSource};

/// The pause after a look that finds nothing grows from the first of these to the second.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

pub struct OutboxSource {
    pub outbox: Outbox,
    pub reader: Reader,
}

impl BatchSource for OutboxSource {
    type Connection = OutboxReader;

    const IS_SHARED: bool = true;

    async fn connect(&self) -> Result<OutboxReader> {
        Ok(self.outbox.open().await?)
    }

    async fn next_batch(&self, table: &mut OutboxReader) -> Result<Option<Batch<'_>>> {
        let mut pause = SHORTEST_PAUSE;
        loop {
            let rows = table.take().await?;
            if !rows.is_empty() {
                let message = |OutboxRow { id, event }| Message::foreign(id, Vec::new(), None, event.into());
                let messages = rows.into_iter().map(message).collect();
                return Ok(Some(Batch::Published { reader: &self.reader, messages }));
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn commit(&self, table: &mut OutboxReader) -> Result<()> {
        Ok(table.commit().await?)
    }

    async fn disconnect(&self, _: OutboxReader) {}
}
