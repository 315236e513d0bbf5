//! Makes events of the messages that wait in Postgres: those that were requeued, and those whose tenant was over its
//! budget. Tenants take short turns, and each one's messages keep their order. Several of these tasks run at once, so
//! that one slow message holds up only its own tenant.

use std::slice;
use std::sync::Arc;
use std::time::Duration;

use pombo_broker::Message;
use pombo_store::{Errand, Error};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::acceptor::Acceptor;
use crate::consumer::PART_BYTES;
use crate::reader::{Disposition, Readers, event_id_for, new_id};

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
/// One tenant's turn.
const TURN_MESSAGES: i64 = 256;
const TURN_BYTES: i64 = 2 << 20;

pub async fn run(
    acceptor: Arc<Acceptor>,
    readers: Arc<Readers>,
    deferred: Arc<Notify>,
    stop: CancellationToken,
) {
    while !stop.is_cancelled() {
        let found_any = turn_for_each_tenant(&acceptor, &readers, &stop).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "could not take the messages that wait in Postgres");
            false
        });
        if !found_any {
            let found_by_poll = async {
                tokio::time::sleep(SHORTEST_PAUSE).await;
                acceptor.store.wait_for(Errand::ParkedMessage).await;
            };
            tokio::select! {
                () = found_by_poll => {}
                () = deferred.notified() => {}
                () = stop.cancelled() => {}
            }
        }
    }
}

async fn turn_for_each_tenant(
    acceptor: &Acceptor,
    readers: &Readers,
    stop: &CancellationToken,
) -> Result<bool, Error> {
    let tenants = acceptor.store.db().await?.tenants_with_waiting_messages().await?;
    let mut found_any = false;
    for tenant in tenants.iter().take_while(|_| !stop.is_cancelled()) {
        match turn(acceptor, readers, tenant).await {
            Ok(found) => found_any |= found,
            Err(error) if error.is_outage() => return Err(error),
            Err(error) => tracing::warn!(%error, tenant, "could not take a tenant's waiting messages"),
        }
    }
    Ok(found_any)
}

/// Returns whether the tenant had any messages that no other task was working on.
async fn turn(acceptor: &Acceptor, readers: &Readers, tenant: &str) -> Result<bool, Error> {
    let mut db = acceptor.store.begin().await?;
    let waiting = db.lock_waiting_messages(tenant, TURN_MESSAGES, TURN_BYTES).await?;
    if waiting.is_empty() {
        return Ok(false);
    }
    let mut submissions = Vec::new();
    let mut read = Vec::new();
    let mut bytes = 0;
    for parked in waiting {
        if bytes >= PART_BYTES {
            break;
        }
        let Some(reader) = readers.of(parked.source.as_deref()) else {
            db.reject_parked(tenant, &parked.id, &new_id(), "its source is no longer in ingest's settings")
                .await?;
            continue;
        };
        let message = Message::from_parts(parked.routing_key, &parked.properties, parked.body);
        let reader = reader.as_bound_now(&acceptor.store, slice::from_ref(&message)).await?;
        let pending = reader.read(&message, acceptor.store.retention(), &mut submissions);
        // The events commit before this turn does, so a turn that is repeated must make up the same ids.
        for new in submissions.last_mut().into_iter().flat_map(|last| &mut last.events) {
            if std::mem::take(&mut new.id_is_generated) {
                new.event.id = event_id_for(&parked.id);
            }
        }
        bytes += pending.bytes;
        read.push((parked.id, reader, pending));
    }

    let mut verdicts = acceptor.accept_apart(&mut submissions).await?.into_iter();
    let mut stored = Vec::new();
    for (id, reader, pending) in read {
        match reader.conclude(pending, &mut verdicts) {
            Disposition::Done => stored.push(id),
            Disposition::Rejected(reason) => db.reject_parked(tenant, &id, &new_id(), &reason).await?,
            Disposition::Deferred => {}
        }
    }
    db.unpark(&stored).await?;
    db.commit().await?;
    Ok(true)
}
