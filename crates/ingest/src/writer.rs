//! Groups the submissions of HTTP requests, so that no tenant's are behind much of another's.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use pombo_access::{BodyBudget, Problem, Reservation};
use pombo_core::TenantId;
use pombo_tasks::{Grouped, Grouping, Shares, Supervisor, grouped};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;

use crate::acceptor::Acceptor;
use crate::plan::{Refusal, Submission, Verdict};

/// Weights are in bytes. A larger group saves no more, and no longer fits the caches on its way to the disk.
const GROUPS: Grouping = Grouping { overlap: 2, ..Grouping::up_to(1 << 20) };
/// A submission of up to this weight never waits for a heavier one.
const LIGHT_WEIGHT: usize = 32 << 10;
/// How much weight one tenant may have waiting among the light submissions, and among the heavy.
const LIGHT_SHARE: u32 = 2 << 20;
const HEAVY_SHARE: u32 = 8 << 20;
/// A submission that has waited this long for its turn is refused. While Postgres hangs they would otherwise pile
/// up, and be stored long after their callers had given up and sent them again.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const LONGEST_MOVE: Duration = Duration::from_secs(2);
const COSTLY_ROOM_BYTES: usize = 24 << 20;

type Outcome = Result<Verdict, Problem>;

pub(crate) struct Writer {
    acceptor: Arc<Acceptor>,
    light: Line,
    heavy: Line,
    costly_bodies: BodyBudget,
}

struct Line {
    /// A call gets its submission back, which it may have to send again.
    calls: Grouped<(Ticket, Submission), (Outcome, Ticket, Submission)>,
    shares: Shares<TenantId>,
}

/// A submission's place in a line. Its memory counts until it leaves the line, also if its caller has hung up.
struct Ticket {
    arrived: Instant,
    weight: usize,
    memory: Reservation,
    _share: Option<OwnedSemaphorePermit>,
}

impl Writer {
    pub fn start(acceptor: &Arc<Acceptor>, supervisor: &Supervisor) -> Self {
        let line = |share| {
            let (calls, groups) = grouped(GROUPS);
            let acceptor = acceptor.clone();
            let weigh = |(ticket, _): &(Ticket, Submission)| ticket.weight;
            supervisor
                .spawn("store events", groups.serve(weigh, move |group| store(acceptor.clone(), group)));
            Line { calls, shares: Shares::new(share) }
        };
        Self {
            acceptor: acceptor.clone(),
            light: line(LIGHT_SHARE),
            heavy: line(HEAVY_SHARE),
            costly_bodies: BodyBudget::new(0, COSTLY_ROOM_BYTES),
        }
    }

    pub async fn write(&self, submission: Submission, memory: Reservation) -> Outcome {
        let (outcome, memory, submission) = self.wait_in_line(submission, memory).await?;
        match outcome {
            Ok(Err(Refusal::OverBudget)) => Box::pin(self.write_costly(submission, memory)).await,
            outcome => outcome,
        }
    }

    async fn write_costly(&self, mut submission: Submission, memory: Reservation) -> Outcome {
        let matcher = &self.acceptor.matcher;
        let tenants = matcher.tenants_of(std::slice::from_ref(&submission)).await?;
        let tenant = tenants.costliest(&submission);
        let too_costly = || {
            let detail = "the tenant's earlier events are still being matched against its filters";
            Problem::new(StatusCode::TOO_MANY_REQUESTS, detail).retry_after(Duration::from_secs(2))
        };
        // The room that its body was read in is every tenant's, so it waits in another.
        let moved = timeout(LONGEST_MOVE, self.costly_bodies.take_over(&memory, tenant.as_str())).await;
        drop(memory);
        let memory = moved.map_err(|_| too_costly())??;
        let turn = timeout(LONGEST_WAIT, matcher.turn(&tenant)).await.map_err(|_| too_costly())?;
        matcher.run(&tenants, &mut submission).await?;
        drop(turn);
        self.wait_in_line(submission, memory).await?.0
    }

    async fn wait_in_line(
        &self,
        submission: Submission,
        memory: Reservation,
    ) -> Result<(Outcome, Reservation, Submission), Problem> {
        let arrived = Instant::now();
        let weight = self.acceptor.weight(&submission);
        let line = if weight <= LIGHT_WEIGHT { &self.light } else { &self.heavy };
        let _share = match submission.events.first() {
            Some(first) => Some(
                timeout(LONGEST_WAIT, line.shares.take(&first.tenant, weight))
                    .await
                    .map_err(|_| too_slow())?,
            ),
            None => None,
        };
        let answer = line.calls.call((Ticket { arrived, weight, memory, _share }, submission)).await;
        let (outcome, ticket, submission) = answer.map_err(|_| Problem::unavailable("intake"))?;
        Ok((outcome, ticket.memory, submission))
    }
}

fn too_slow() -> Problem {
    Problem::unavailable("the database")
}

async fn store(
    acceptor: Arc<Acceptor>,
    group: Vec<(Ticket, Submission)>,
) -> Vec<(Outcome, Ticket, Submission)> {
    let (tickets, mut submissions): (Vec<_>, Vec<_>) = group.into_iter().unzip();
    let overdue = tickets.iter().take_while(|ticket| ticket.arrived.elapsed() > LONGEST_WAIT).count();
    let mut outcomes: Vec<Outcome> = (0..overdue).map(|_| Err(too_slow())).collect();
    match acceptor.accept(&mut submissions[overdue..], &mut HashSet::new()).await.map_err(Problem::from) {
        Ok(verdicts) => outcomes.extend(verdicts.into_iter().map(Ok)),
        Err(problem) => outcomes.resize_with(tickets.len(), || Err(problem.clone())),
    }
    outcomes
        .into_iter()
        .zip(tickets)
        .zip(submissions)
        .map(|((outcome, ticket), submission)| (outcome, ticket, submission))
        .collect()
}
