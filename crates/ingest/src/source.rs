//! What ingest needs of a system that it takes messages from.

use pombo_broker::Message;
use pombo_core::source::About;
use pombo_store::parked::Parked;

use crate::reader::Reader;

/// Gives messages in order, a batch at a time, and gives them again until they are committed.
///
/// [`crate::consumer`] does the rest for any source: it reconnects, waits out outages, keeps tenants to their budgets
/// and parks what cannot become an event.
pub trait BatchSource: Send + Sync {
    type Connection: Send;

    /// Other consumers take batches between this one's.
    const IS_SHARED: bool = false;

    fn connect(&self) -> impl Future<Output = anyhow::Result<Self::Connection>> + Send;

    /// Waits for the next batch. `None` asks for a new connection.
    fn next_batch(
        &self,
        connection: &mut Self::Connection,
    ) -> impl Future<Output = anyhow::Result<Option<Batch<'_>>>> + Send;

    /// Called once Postgres has every message of the last batch.
    fn commit(&self, connection: &mut Self::Connection) -> impl Future<Output = anyhow::Result<()>> + Send;

    /// Hands back what was not committed.
    fn disconnect(&self, connection: Self::Connection) -> impl Future<Output = ()> + Send;
}

pub enum Batch<'a> {
    /// Messages for `reader` to make events of.
    Published { reader: &'a Reader, messages: Vec<Message> },
    /// Messages that the source itself has given up on.
    Rejected(Vec<(Parked, About)>),
}
