//! The task that the dispatcher spawns for each job that starts: make the attempt, give the slots back, and record.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{Either, join_all};
use pombo_store::waiting::DueEndpoint;
use tokio::sync::mpsc;

use crate::attempt;
use crate::job::Work;
use crate::scheduler::{Feedback, Grant};
use crate::services::Services;

/// What a job's task tells the dispatcher.
pub enum Report {
    Finished(Grant, Option<Feedback>),
    /// A paced job is recorded, so its endpoint's limits have room, or its ordering key is free.
    MayBeDue(DueEndpoint),
}

pub type Reporter = mpsc::UnboundedSender<Report>;

pub async fn run(services: Arc<Services>, work: Work, grant: Grant, reporter: Reporter) {
    let mut slots = SlotGuard { grant, feedback: None, reporter: &reporter };
    let first = &work.jobs()[0];
    let due = first.is_paced().then(|| DueEndpoint {
        endpoint: first.endpoint(),
        tenant: first.tenant.clone(),
        tenant_version: first.tenant_version,
        is_paced: true,
    });

    let recording = match work {
        Work::Single(mut job) => {
            let Some(conclusion) = attempt::run(&services, &mut job).await else { return };
            slots.feedback = conclusion.feedback;
            Either::Left(services.recorder.enqueue(job, conclusion).map(drop))
        }
        Work::Batch(mut jobs) => {
            // The box keeps every other job's task small.
            let conclusions = Box::pin(attempt::run_batch(&services, &mut jobs)).await;
            slots.feedback = conclusions.iter().flatten().find_map(|conclusion| conclusion.feedback);
            let enqueue =
                |(job, conclusion): (_, Option<_>)| Some(services.recorder.enqueue(job, conclusion?));
            let recordings: Vec<_> = jobs.into_iter().zip(conclusions).filter_map(enqueue).collect();
            Either::Right(join_all(recordings).map(drop))
        }
    };
    drop(slots);
    if let Some(due) = due {
        recording.await;
        reporter.send(Report::MayBeDue(due)).ok();
    }
}

/// Gives a job's slots back when it is dropped, also by a panic.
struct SlotGuard<'a> {
    grant: Grant,
    feedback: Option<Feedback>,
    reporter: &'a Reporter,
}

impl Drop for SlotGuard<'_> {
    fn drop(&mut self) {
        self.reporter.send(Report::Finished(self.grant, self.feedback)).ok();
    }
}
