//! The task that the dispatcher spawns for each job that starts: make the attempt, give the slots back, and record.

use std::sync::Arc;

use pombo_store::waiting::DueEndpoint;
use tokio::sync::mpsc;

use crate::attempt;
use crate::job::Job;
use crate::scheduler::{Feedback, Grant};
use crate::services::Services;

/// What a job's task tells the dispatcher.
pub enum Report {
    Finished(Grant, Option<Feedback>),
    /// A paced job is recorded, so its endpoint's limits have room, or its ordering key is free.
    MayBeDue(DueEndpoint),
}

pub type Reporter = mpsc::UnboundedSender<Report>;

pub async fn run(services: Arc<Services>, mut job: Job, grant: Grant, reporter: Reporter) {
    let mut slots = SlotGuard { grant, feedback: None, reporter: &reporter };
    let Some(conclusion) = attempt::run(&services, &mut job).await else { return };
    slots.feedback = conclusion.feedback;
    drop(slots);

    if job.is_paced() {
        let due = DueEndpoint {
            endpoint: job.endpoint(),
            tenant: job.tenant.clone(),
            tenant_version: job.tenant_version,
            is_paced: true,
        };
        services.recorder.record_and_wait(job, conclusion).await;
        reporter.send(Report::MayBeDue(due)).ok();
    } else {
        services.recorder.record(job, conclusion);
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
