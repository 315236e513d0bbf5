//! Batches calls, as a database does in a group commit. Whatever arrives while one batch is being served forms the
//! next, so an idle system adds no delay and a busy one pays for few round trips.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinError, JoinSet};

/// A batch that is lighter than this costs mostly its round trip.
const FEW: usize = 64;

type Call<I, O> = (I, oneshot::Sender<O>);

/// The task that serves the batches has ended, so a call has no answer. That says nothing about the call's subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

#[derive(Clone, Copy)]
pub struct BatchLimits {
    /// A batch is full at this weight.
    pub capacity: usize,
    /// How long a batch stays open, for work that no one is waiting on. A round trip costs as much as dozens of rows.
    pub linger: Duration,
    /// Takes the place of `linger` after a batch that was lighter than [`FEW`].
    pub quiet_linger: Duration,
    /// How many full batches may still be running when the next one starts. Waiting for a full batch would not make the
    /// next one any larger.
    pub overlap: usize,
}

impl BatchLimits {
    /// One batch at a time, each closing as soon as the last is answered.
    pub const fn up_to(capacity: usize) -> Self {
        Self { capacity, linger: Duration::ZERO, quiet_linger: Duration::ZERO, overlap: 0 }
    }
}

pub fn batcher<I, O>(limits: BatchLimits) -> (Batcher<I, O>, BatchServer<I, O>) {
    // The callers bound the queue.
    let (sender, calls) = mpsc::unbounded_channel();
    (Batcher(sender), BatchServer { calls, limits })
}

/// The callers' end.
pub struct Batcher<I, O>(mpsc::UnboundedSender<Call<I, O>>);

impl<I, O> Clone for Batcher<I, O> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<I, O> Batcher<I, O> {
    /// Joins the next batch at once.
    pub fn call(&self, input: I) -> impl Future<Output = Result<O, Stopped>> + use<I, O> {
        let (reply, answer) = oneshot::channel();
        self.0.send((input, reply)).ok();
        async { answer.await.map_err(|_| Stopped) }
    }
}

/// The server's end.
pub struct BatchServer<I, O> {
    calls: mpsc::UnboundedReceiver<Call<I, O>>,
    limits: BatchLimits,
}

impl<I, O: Send + 'static> BatchServer<I, O> {
    /// Serves until every caller is gone. `answer` gives one output for each input, in order.
    pub async fn serve<F: Future<Output = Vec<O>> + Send + 'static>(
        mut self,
        weigh: impl Fn(&I) -> usize,
        mut answer: impl FnMut(Vec<I>) -> F,
    ) {
        let BatchLimits { capacity, linger, quiet_linger, overlap } = self.limits;
        let mut overlapping = JoinSet::new();
        let mut last_weight = FEW;
        loop {
            let call = tokio::select! {
                call = self.calls.recv() => call,
                Some(ended) = overlapping.join_next() => {
                    pass_on_panic(ended);
                    continue;
                }
            };
            let Some((input, reply)) = call else { break };
            let linger = if last_weight < FEW { quiet_linger } else { linger };
            if last_weight >= capacity || linger.is_zero() {
                // Lets the callers that are ready to run join this batch.
                tokio::task::yield_now().await;
            } else {
                tokio::time::sleep(linger).await;
            }
            let mut weight = weigh(&input);
            let mut inputs = vec![input];
            let mut replies = vec![reply];
            while weight < capacity
                && let Ok((input, reply)) = self.calls.try_recv()
            {
                weight += weigh(&input);
                inputs.push(input);
                replies.push(reply);
            }
            last_weight = weight;
            let outputs = answer(inputs);
            let served = async move {
                for (reply, output) in replies.into_iter().zip(outputs.await) {
                    reply.send(output).ok();
                }
            };
            while let Some(ended) = overlapping.try_join_next() {
                pass_on_panic(ended);
            }
            if weight >= capacity && overlapping.len() < overlap {
                overlapping.spawn(served);
            } else {
                served.await;
            }
        }
        overlapping.join_all().await;
    }
}

/// A panic in an overlapping batch ends the server too, where its supervisor sees it.
fn pass_on_panic(ended: Result<(), JoinError>) {
    if let Err(Ok(panic)) = ended.map_err(JoinError::try_into_panic) {
        std::panic::resume_unwind(panic);
    }
}

#[cfg(test)]
mod tests {
    use tokio_util::sync::CancellationToken;

    use super::*;

    /// Makes `calls` at once, and returns the batches that are being served when nothing more can start.
    async fn started(limits: BatchLimits, calls: u32) -> Vec<Vec<u32>> {
        let (caller, batches) = batcher(limits);
        let (seen, mut log) = mpsc::unbounded_channel();
        let gate = CancellationToken::new();
        let closed = gate.clone();
        let server = tokio::spawn(batches.serve(
            |_| 1,
            move |batch: Vec<u32>| {
                seen.send(batch.clone()).ok();
                let opened = closed.clone().cancelled_owned();
                async {
                    opened.await;
                    batch
                }
            },
        ));
        let answers: Vec<_> = (0..calls).map(|n| caller.call(n)).collect();
        drop(caller);
        // Everything runs on this thread, and waits for nothing but its turn.
        for _ in 0..100 {
            tokio::task::yield_now().await;
        }
        let started = std::iter::from_fn(|| log.try_recv().ok()).collect();
        gate.cancel();
        server.await.unwrap();
        for (n, answer) in (0..).zip(answers) {
            assert_eq!(answer.await, Ok(n));
        }
        started
    }

    #[tokio::test]
    async fn only_full_batches_overlap_and_each_caller_gets_its_own_answer() {
        let overlapping = BatchLimits { overlap: 1, ..BatchLimits::up_to(2) };
        assert_eq!(started(BatchLimits::up_to(2), 7).await, [[0, 1]]);
        assert_eq!(started(overlapping, 7).await, [[0, 1], [2, 3]]);
        assert_eq!(started(overlapping, 3).await, [vec![0, 1], vec![2]]);
    }

    #[tokio::test]
    async fn a_panic_in_an_overlapping_batch_ends_the_server_and_its_callers_hear_that_it_stopped() {
        let (caller, batches) = batcher::<(), ()>(BatchLimits { overlap: 1, ..BatchLimits::up_to(1) });
        let server = tokio::spawn(batches.serve(|()| 1, |_| async { panic!("on purpose") }));

        assert_eq!(caller.call(()).await, Err(Stopped));
        assert!(server.await.unwrap_err().is_panic());
    }
}
