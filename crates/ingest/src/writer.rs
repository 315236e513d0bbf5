//! Groups the submissions of HTTP requests.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pombo_access::Problem;
use pombo_tasks::{Grouped, Grouping, grouped};
use tokio_util::task::TaskTracker;

use crate::acceptor::Acceptor;
use crate::plan::{Submission, Verdict};

/// Weights are in bytes. A larger group saves no more, and no longer fits the caches on its way to the disk.
const GROUPS: Grouping = Grouping { overlap: 2, ..Grouping::up_to(1 << 20) };
/// A submission that has waited this long for its turn is refused. While Postgres hangs they would otherwise pile
/// up, and be stored long after their callers had given up and sent them again.
const PATIENCE: Duration = Duration::from_secs(10);

type Outcome = Result<Verdict, Problem>;

pub(crate) struct Writer(Grouped<(Instant, Submission), Outcome>);

impl Writer {
    pub fn start(acceptor: &Arc<Acceptor>, tasks: &TaskTracker) -> Self {
        let ((calls, groups), scales, acceptor) = (grouped(GROUPS), acceptor.clone(), acceptor.clone());
        let weigh = move |(_, submission): &(Instant, Submission)| scales.weight(submission);
        tasks.spawn(groups.serve(weigh, move |group| store(acceptor.clone(), group)));
        Self(calls)
    }

    pub async fn write(&self, submission: Submission) -> Outcome {
        self.0.call((Instant::now(), submission)).await.unwrap_or_else(|| Err(Problem::unavailable("intake")))
    }
}

async fn store(acceptor: Arc<Acceptor>, group: Vec<(Instant, Submission)>) -> Vec<Outcome> {
    let (total, overdue) = (group.len(), group.partition_point(|(arrived, _)| arrived.elapsed() > PATIENCE));
    let mut outcomes: Vec<Outcome> =
        (0..overdue).map(|_| Err(Problem::unavailable("the database"))).collect();
    let mut submissions: Vec<_> = group.into_iter().skip(overdue).map(|(_, submission)| submission).collect();
    if !submissions.is_empty() {
        match acceptor.accept(&mut submissions).await.map_err(Problem::from) {
            Ok(verdicts) => outcomes.extend(verdicts.into_iter().map(Ok)),
            Err(problem) => outcomes.resize_with(total, || Err(problem.clone())),
        }
    }
    outcomes
}
