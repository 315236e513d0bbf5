//! Group commit. Whatever arrives while one group is being served forms the next, with no timer, so an idle
//! system adds no delay and a busy one pays for few round trips.

use tokio::sync::{mpsc, oneshot};

type Call<I, O> = (I, oneshot::Sender<O>);

pub fn grouped<I, O>() -> (Grouped<I, O>, Groups<I, O>) {
    // Each caller waits for its answer, so the callers bound the queue.
    let (sender, receiver) = mpsc::unbounded_channel();
    (Grouped(sender), Groups(receiver))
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
pub struct Groups<I, O>(mpsc::UnboundedReceiver<Call<I, O>>);

impl<I, O> Groups<I, O> {
    /// Serves until every caller is gone. A group closes once it weighs `capacity`, and `answer` gives one output
    /// for each input, in order.
    pub async fn serve<F: Future<Output = Vec<O>>>(
        mut self,
        capacity: usize,
        weigh: impl Fn(&I) -> usize,
        mut answer: impl FnMut(Vec<I>) -> F,
    ) {
        while let Some(first) = self.0.recv().await {
            // Lets the callers that are ready to run join this group.
            tokio::task::yield_now().await;
            let mut weight = weigh(&first.0);
            let (mut inputs, mut replies) = (vec![first.0], vec![first.1]);
            while weight < capacity
                && let Ok((input, reply)) = self.0.try_recv()
            {
                weight += weigh(&input);
                inputs.push(input);
                replies.push(reply);
            }
            for (reply, output) in replies.into_iter().zip(answer(inputs).await) {
                reply.send(output).ok();
            }
        }
    }
}
