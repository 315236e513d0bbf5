//! Group commit. Whatever arrives while one group is being served forms the next, so an idle system adds no delay
//! and a busy one pays for few round trips.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout_at};

/// Fewer callers than this are never made to wait for each other.
const CROWD: usize = 8;
const WAIT_FOR_CROWD: Duration = Duration::from_millis(1);

type Call<I, O> = (I, oneshot::Sender<O>);

/// When a group closes, unless it is full. A round trip costs as much as dozens of rows, so a wait saves CPU.
#[derive(Clone, Copy)]
pub enum Closing {
    /// As soon as the last one is answered.
    AtOnce,
    /// The same, but a crowd of callers that was just answered gets a moment to call again. Otherwise the first of
    /// them to return would take a round trip to themselves.
    WithTheCrowd,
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
        let (mut expected, mut deadline, mut was_full) = (0, Instant::now(), false);
        while let Some((input, reply)) = self.calls.recv().await {
            match self.closing {
                Closing::After(wait) if !was_full => sleep(wait).await,
                // Lets the callers that are ready to run join this group.
                _ => tokio::task::yield_now().await,
            }
            let mut weight = weigh(&input);
            let (mut inputs, mut replies) = (vec![input], vec![reply]);
            while weight < capacity
                && let Some((input, reply)) = self.next((inputs.len() < expected).then_some(deadline)).await
            {
                weight += weigh(&input);
                inputs.push(input);
                replies.push(reply);
            }
            was_full = weight >= capacity;

            let outputs = answer(inputs).await;
            let callers = replies.len() + self.calls.len();
            expected =
                if matches!(self.closing, Closing::WithTheCrowd) && callers >= CROWD { callers } else { 0 };
            deadline = Instant::now() + WAIT_FOR_CROWD;
            for (reply, output) in replies.into_iter().zip(outputs) {
                reply.send(output).ok();
            }
        }
    }

    /// A call that is here already, or that comes before the deadline.
    async fn next(&mut self, deadline: Option<Instant>) -> Option<Call<I, O>> {
        match self.calls.try_recv() {
            Ok(call) => Some(call),
            Err(_) => timeout_at(deadline?, self.calls.recv()).await.ok()?,
        }
    }
}
