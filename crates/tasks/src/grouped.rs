//! Group commit. Whatever arrives while one group is being served forms the next, so an idle system adds no delay
//! and a busy one pays for few round trips.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

type Call<I, O> = (I, oneshot::Sender<O>);

/// When a group closes, unless it is full. A round trip costs as much as dozens of rows, so a wait saves CPU.
#[derive(Clone, Copy)]
pub enum Closing {
    /// As soon as the last one is answered.
    AtOnce,
    /// This long after its first call, for work that no one is waiting on.
    After(Duration),
}

pub fn grouped<I, O>(closing: Closing) -> (Grouped<I, O>, Groups<I, O>) {
    // Each caller waits for its answer, so the callers bound the queue.
    let (sender, calls) = mpsc::unbounded_channel();
    (Grouped(sender), Groups { calls, closing })
}

/// The callers' end.
pub struct Grouped<I, O>(mpsc::UnboundedSender<Call<I, O>>);

impl<I, O> Clone for Grouped<I, O> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<I, O> Grouped<I, O> {
    /// Joins the next group at once. The answer is `None` if the server has stopped.
    pub fn call(&self, input: I) -> impl Future<Output = Option<O>> + use<I, O> {
        let (reply, answer) = oneshot::channel();
        self.0.send((input, reply)).ok();
        async { answer.await.ok() }
    }
}

/// The server's end.
pub struct Groups<I, O> {
    calls: mpsc::UnboundedReceiver<Call<I, O>>,
    closing: Closing,
}

impl<I, O> Groups<I, O> {
    /// Serves until every caller is gone. A group is full once it weighs `capacity`, and `answer` gives one output
    /// for each input, in order.
    pub async fn serve<F: Future<Output = Vec<O>>>(
        mut self,
        capacity: usize,
        weigh: impl Fn(&I) -> usize,
        mut answer: impl FnMut(Vec<I>) -> F,
    ) {
        let mut was_full = false;
        while let Some((input, reply)) = self.calls.recv().await {
            match self.closing {
                Closing::After(wait) if !was_full => tokio::time::sleep(wait).await,
                // Lets the callers that are ready to run join this group.
                _ => tokio::task::yield_now().await,
            }
            let mut weight = weigh(&input);
            let (mut inputs, mut replies) = (vec![input], vec![reply]);
            while weight < capacity
                && let Ok((input, reply)) = self.calls.try_recv()
            {
                weight += weigh(&input);
                inputs.push(input);
                replies.push(reply);
            }
            was_full = weight >= capacity;
            for (reply, output) in replies.into_iter().zip(answer(inputs).await) {
                reply.send(output).ok();
            }
        }
    }
}
