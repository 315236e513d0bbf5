//! Turns the outbox of notices into events of `_platform`. Replicas may take the same notice: its id makes the
//! second a duplicate.

use std::sync::Arc;
use std::time::Duration;

use pombo_core::TenantId;
use pombo_core::event::NewEvent;
use pombo_core::notice::subject_of_notices;
use pombo_store::notices::Notice;
use pombo_store::{Errand, Error};
use tokio_util::sync::CancellationToken;

use crate::acceptor::Acceptor;
use crate::metrics::Counts;
use crate::submission::Refusal;

const BATCH: i64 = 500;

pub async fn relay(acceptor: Arc<Acceptor>, counts: Counts, stop: CancellationToken) {
    pombo_tasks::every("raise notices", Duration::from_millis(500), &stop, || relay_all(&acceptor, &counts))
        .await;
}

async fn relay_all(acceptor: &Acceptor, counts: &Counts) -> Result<(), Error> {
    acceptor.store.wait_for(Errand::Notice).await;
    loop {
        let notices = acceptor.store.db().await?.oldest_notices(BATCH).await?;
        if notices.is_empty() {
            return Ok(());
        }
        let positions: Vec<_> = notices.iter().map(|notice| notice.position).collect();
        let mut submissions: Vec<_> = notices.into_iter().map(|notice| event_of(notice).into()).collect();
        let mut done = Vec::new();
        for (position, verdict) in positions.into_iter().zip(acceptor.accept_apart(&mut submissions).await?) {
            match verdict {
                Ok(results) => counts.add(&results),
                Err(Refusal::OverBudget) => break,
                Err(refusal) => tracing::error!(?refusal, "dropped a notice that can never be stored"),
            }
            done.push(position);
        }
        acceptor.store.db().await?.delete_notices(&done).await?;
    }
}

fn event_of(notice: Notice) -> NewEvent {
    let about = notice.data.node().child("tenant").and_then(|name| TenantId::customer(&name.text()?).ok());
    NewEvent {
        subjects: about.iter().map(subject_of_notices).collect(),
        ..NewEvent::raised(TenantId::platform(), notice.id, &notice.event_type, notice.data)
    }
}
