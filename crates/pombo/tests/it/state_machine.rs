//! The delivery state machine, in Postgres itself, under jobs that come late, twice or never.
//!
//! The test plays the broker, every worker and the sweeper, and a seed decides who moves next.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use pombo_core::delivery::{Cause, Place, Step, Trigger, next_step};
use pombo_core::{DeliveryKey, EndpointKey, Json, Time};
use pombo_store::Db;
use pombo_store::waiting::{Ask, Attempt, Move, Ticket};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::support::{deployment, store};
use crate::traffic::send_numbered;

const SCHEDULE: [Duration; 2] = [Duration::from_secs(1); 2];
const SEEDS: usize = 25;
const DELIVERIES: usize = 8;
const TURNS: usize = 60;

/// What the simulated workers did to one delivery.
#[derive(Default)]
struct History {
    requests: i64,
    succeeded: bool,
    /// The moves that took effect after a failed request.
    failures: Vec<Step>,
}

struct World {
    db: Db,
    rng: StdRng,
    endpoint: EndpointKey,
    /// In the broker.
    jobs: Vec<Ticket>,
    /// Requests under way, each with the failures that its worker was told of.
    requests: Vec<(Ticket, usize)>,
    leases: HashSet<(DeliveryKey, i32)>,
    histories: HashMap<DeliveryKey, History>,
    clock: Time,
}

/// Removes a few items, from anywhere.
fn some<T>(rng: &mut StdRng, items: &mut Vec<T>) -> Vec<T> {
    let count = rng.random_range(1..=4).min(items.len());
    (0..count).map(|_| items.swap_remove(rng.random_range(0..items.len()))).collect()
}

impl World {
    async fn turn(&mut self) {
        match self.rng.random_range(0..12) {
            0..=3 => self.claim_some().await,
            4..=7 => self.answer_some().await,
            8 => {
                let repeated = some(&mut self.rng, &mut self.jobs.clone());
                self.jobs.extend(repeated);
            }
            9 => {
                // A fresh job is sent without a claim.
                let fresh = some(&mut self.rng, &mut self.jobs.clone());
                self.requests.extend(fresh.into_iter().filter(|job| job.generation == 0).map(|job| (job, 0)));
            }
            10 => drop((self.jobs.pop(), self.requests.pop())),
            _ => self.sweep(2).await,
        }
    }

    fn start(&mut self, lease: Ticket, failures: usize) {
        assert!(self.leases.insert((lease.delivery, lease.generation)), "two workers hold {lease:?}");
        let history = self.histories.entry(lease.delivery).or_default();
        assert!(!history.succeeded, "leased after a success");
        assert_eq!(failures, history.failures.len(), "the schedule skipped or repeated a step");
        self.requests.push((lease, failures));
    }

    /// Leases last no time, so the sweeper may take any of them from a worker that still lives.
    async fn claim_some(&mut self) {
        let jobs = some(&mut self.rng, &mut self.jobs);
        let claims: Vec<_> = jobs.iter().map(|job| (*job, Duration::ZERO)).collect();
        for (job, claimed) in jobs.iter().zip(self.db.claim(&claims).await.unwrap()) {
            claimed.inspect(|claimed| self.start(job.next(), claimed.failures));
        }
    }

    async fn answer_some(&mut self) {
        let requests = some(&mut self.rng, &mut self.requests);
        let moves: Vec<_> =
            requests.into_iter().map(|(ticket, failures)| self.answer(ticket, failures)).collect();
        let won = self.db.settle(&moves.iter().collect::<Vec<_>>()).await.unwrap();
        for (Move { ticket, step, .. }, won) in moves.iter().zip(won) {
            let history = self.histories.entry(ticket.delivery).or_default();
            history.requests += 1;
            history.succeeded |= *step == Step::Deliver;
            history.failures.extend(Some(step).filter(|step| won && **step != Step::Deliver));
            self.jobs.extend(step.delay().filter(|_| won).map(|_| ticket.next()));
        }
    }

    fn answer(&mut self, ticket: Ticket, failures: usize) -> Move {
        let succeeded = self.rng.random_bool(0.2);
        let step = next_step(Trigger::Schedule, succeeded, failures, &SCHEDULE);
        self.clock = self.clock + Duration::from_millis(1);
        let attempt = Attempt {
            at: self.clock,
            trigger: Trigger::Schedule,
            profile: 0,
            revision: 1,
            signature: String::new(),
            duration: Duration::ZERO,
            status_code: None,
            failure: (!succeeded).then(|| (Cause::Refused, String::new())),
            response: None,
            truncated: false,
        };
        let notice = (step == Step::Exhaust).then(|| Json::of(&json!({})));
        Move { ticket, step, retry_place: Place::Live, attempts: vec![attempt], notice }
    }

    /// Guesses that rows are lost, whether or not they are.
    async fn sweep(&mut self, most: u16) {
        self.db
            .recover_queued(Place::Live, Time::now() + Duration::from_hours(1), most.into())
            .await
            .unwrap();
        self.db.recover_leased(most.into()).await.unwrap();
        let ask = Ask::open(self.endpoint, most.into(), Duration::ZERO);
        for taken in self.db.take(&[ask]).await.unwrap() {
            self.start(taken.ticket, taken.failures);
        }
    }

    /// With the broker's jobs all lost, the sweeper alone must bring every delivery to its end.
    async fn finish(&mut self) {
        for _ in 0..=SCHEDULE.len() {
            self.sweep(DELIVERIES as u16).await;
            while !self.requests.is_empty() {
                self.answer_some().await;
            }
        }
    }
}

#[tokio::test]
async fn each_delivery_follows_its_schedule_once_and_ends_whatever_becomes_of_its_jobs() {
    let deployment = deployment().await;
    let (api, ingest) = tokio::join!(deployment.start("api"), deployment.start("ingest"));
    api.api().create_endpoint("acme", json!({"url": "http://127.0.0.1:1/"})).await;
    let store = store(&deployment);
    let sql = deployment.sql().await;
    let mut endings = HashSet::new();

    for seed in 0..SEEDS {
        send_numbered(&ingest.api(), seed * DELIVERIES..(seed + 1) * DELIVERIES).await;
        let rows = sql.query("SELECT endpoint, stamp FROM waiting ORDER BY stamp", &[]).await.unwrap();
        let keys: Vec<_> =
            rows.iter().map(|row| DeliveryKey { endpoint: row.get(0), stamp: row.get(1) }).collect();
        assert_eq!(keys.len(), DELIVERIES);
        let mut world = World {
            db: store.db().await.unwrap(),
            rng: StdRng::seed_from_u64(seed as u64),
            endpoint: keys[0].endpoint,
            jobs: keys.iter().map(|&delivery| Ticket { delivery, resend: 0, generation: 0 }).collect(),
            requests: Vec::new(),
            leases: HashSet::new(),
            histories: HashMap::new(),
            clock: Time::now(),
        };

        for _ in 0..TURNS {
            world.turn().await;
        }
        world.finish().await;

        let ending = "SELECT status, (SELECT count(*) FROM attempts WHERE stamp = $1) FROM deliveries WHERE stamp = $1";
        let whole_schedule = [Step::Retry(SCHEDULE[0]), Step::Retry(SCHEDULE[1]), Step::Exhaust];
        for key in keys {
            let history = &world.histories[&key];
            let row = sql.query_one(ending, &[&key.stamp]).await.unwrap();
            let status = if history.succeeded { "delivered" } else { "exhausted" };
            assert_eq!((row.get(0), row.get(1)), (status, history.requests), "seed {seed}");
            assert!(whole_schedule.starts_with(&history.failures), "seed {seed}: {:?}", history.failures);
            assert!(history.succeeded || history.failures == whole_schedule, "seed {seed}");
            endings.insert(status);
        }
    }
    assert_eq!(endings.len(), 2, "the seeds never reached one of the endings");
}
