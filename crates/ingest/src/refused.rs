//! Moves refused messages to the rejected queue, beside the intake, which never waits for that.

use std::collections::VecDeque;
use std::slice;
use std::time::Duration;

use pombo_broker::{Refused, Rejecter};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{MissedTickBehavior, interval};

use crate::metrics::Counts;

const GROUP: usize = 256;

/// Ends once `incoming` has. What has not moved by then is still unacked, and goes back to its queue.
pub async fn set_aside(mut rejecter: Rejecter, mut incoming: UnboundedReceiver<Refused>, counts: &Counts) {
    let (mut fresh, mut waiting) = (Vec::new(), VecDeque::new());
    let mut retry = interval(Duration::from_secs(1));
    retry.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            count = incoming.recv_many(&mut fresh, GROUP) => {
                if count == 0 {
                    return;
                }
                if moved(&mut rejecter, &fresh, counts).await {
                    fresh.clear();
                }
                waiting.extend(fresh.drain(..));
            }
            _ = retry.tick(), if !waiting.is_empty() => {
                // Singly and in turns, so that one which the broker will not take holds no other back.
                while let Some(refused) = waiting.pop_front() {
                    if !moved(&mut rejecter, slice::from_ref(&refused), counts).await {
                        waiting.push_back(refused);
                        break;
                    }
                }
            }
        }
    }
}

async fn moved(rejecter: &mut Rejecter, group: &[Refused], counts: &Counts) -> bool {
    if let Err(error) = rejecter.reject(group).await {
        tracing::warn!(%error, "could not move messages to the rejected queue; trying again");
        return false;
    }
    for Refused { reason, .. } in group {
        tracing::warn!(reason, "rejected a message");
        counts.rejected.inc();
    }
    true
}
