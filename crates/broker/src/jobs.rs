//! Publishes jobs. What gathers while one round waits for its confirms shares the next round's messages.
//!
//! No caller waits, and nothing is published twice. A job that the broker did not take is found by the sweeper.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use lapin::BasicProperties;
use pombo_core::Time;
use pombo_core::job::{Hint, Lane, Message};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::publish::{Outgoing, Publisher};
use crate::{Broker, Result};

const MESSAGE_JOBS: usize = 256;
const MESSAGE_BYTES: usize = 128 << 10;
/// A message costs as much as a dozen deliveries, so a round with this many hints is followed by a pause in which
/// more gather. A quiet system never pauses.
const BUSY_ROUND: usize = 16;
const BUSY_PAUSE: Duration = Duration::from_millis(5);
/// What may wait for a broker that is slow or away.
const BUFFER_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Destination {
    Now(Lane),
    After(Duration),
}

type Parcel = (Vec<(Destination, Hint)>, OwnedSemaphorePermit);

#[derive(Clone)]
pub struct Jobs {
    parcels: mpsc::UnboundedSender<Parcel>,
    room: Arc<Semaphore>,
}

impl Jobs {
    pub fn send(&self, hints: Vec<(Destination, Hint)>) {
        let size: usize = hints.iter().map(|(_, hint)| hint.size()).sum();
        match self.room.clone().try_acquire_many_owned(size.min(BUFFER_BYTES) as u32) {
            Ok(room) if !hints.is_empty() => drop(self.parcels.send((hints, room))),
            Ok(_) => {}
            Err(_) => tracing::warn!("RabbitMQ is not keeping up; the sweeper will recover some jobs"),
        }
    }
}

impl Broker {
    /// The future does the publishing, and ends once every [`Jobs`] is dropped and the last round is done.
    pub fn jobs(&self) -> (Jobs, impl Future<Output = ()> + use<>) {
        let (parcels, mut queue) = mpsc::unbounded_channel::<Parcel>();
        let broker = self.clone();
        let run = async move {
            let (mut publisher, mut round) = (Publisher::new(&broker), Vec::new());
            while queue.recv_many(&mut round, usize::MAX).await > 0 {
                let (hints, _room): (Vec<_>, Vec<_>) = round.drain(..).unzip();
                let is_busy = hints.iter().map(Vec::len).sum::<usize>() >= BUSY_ROUND;
                if let Err(error) = publisher.publish(&broker.pack(hints.into_iter().flatten())).await {
                    tracing::warn!(%error, "could not publish jobs; the sweeper will recover them");
                    tokio::time::sleep(Duration::from_millis(250)).await;
                } else if is_busy {
                    tokio::time::sleep(BUSY_PAUSE).await;
                }
            }
        };
        (Jobs { parcels, room: Arc::new(Semaphore::new(BUFFER_BYTES)) }, run)
    }

    /// Sends a marker through each work queue. `now` is by the database's clock.
    pub async fn send_markers(&self, now: Time) -> Result<()> {
        let markers = Lane::ALL.map(|lane| self.outgoing(Destination::Now(lane), &Message::Marker(now)));
        Publisher::new(self).publish(&markers).await
    }

    fn pack(&self, hints: impl Iterator<Item = (Destination, Hint)>) -> Vec<Outgoing> {
        #[derive(Default)]
        struct Open {
            hints: Vec<Hint>,
            jobs: usize,
            bytes: usize,
        }
        let (mut open, mut full) = (BTreeMap::<Destination, Open>::new(), Vec::new());
        for (destination, hint) in hints {
            let message = open.entry(destination).or_default();
            message.jobs += hint.jobs();
            message.bytes += hint.size();
            message.hints.push(hint);
            if message.jobs >= MESSAGE_JOBS || message.bytes >= MESSAGE_BYTES {
                full.extend(open.remove_entry(&destination));
            }
        }
        full.into_iter()
            .chain(open)
            .map(|(to, message)| self.outgoing(to, &Message::Hints(message.hints)))
            .collect()
    }

    fn outgoing(&self, destination: Destination, message: &Message) -> Outgoing {
        let queue = match destination {
            Destination::Now(lane) => self.0.topology.work(lane),
            Destination::After(delay) => self.0.topology.retry(delay),
        };
        Outgoing { queue, body: message.encode(), properties: BasicProperties::default() }
    }
}
