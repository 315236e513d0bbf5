//! Everyone who can move one endpoint's deliveries.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use pombo_core::delivery::{Attempt, Cause, Gate, Move, Outcome, Pacing, Place, Selection, Status, Trigger};
use pombo_core::endpoint::Record;
use pombo_core::job::Lane;
use pombo_core::{DeliveryKey, Json, Stamp, Time};
use pombo_store::waiting::{HeldClaim, QueuedClaim, RowMove, WaitingRow};
use pombo_store::{Db, Store};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use strum::VariantArray;
use tokio_postgres::Client;

use super::diagram::Edge;
use super::oracle::{Row, Tables, key_of};

const HOUR: Duration = Duration::from_hours(1);

/// A request under way, with what its worker was told.
struct Request {
    row: WaitingRow,
    failures: usize,
    trigger: Trigger,
}

/// What the simulated workers did to one delivery.
#[derive(Default)]
struct History {
    requests: i64,
    /// The moves that took effect after a scheduled request failed, since the delivery was last replayed.
    failures: Vec<Move>,
}

pub struct World<'a> {
    store: &'a Store,
    sql: &'a Client,
    db: Db,
    rng: StdRng,
    endpoint: Record,
    schedule: Vec<Duration>,
    clock: Time,

    /// The published events. Test events have histories, and are not among these.
    events: Vec<Stamp>,
    erased: HashSet<Stamp>,
    /// In the broker.
    jobs: Vec<WaitingRow>,
    requests: Vec<Request>,
    leases: HashSet<WaitingRow>,
    histories: HashMap<Stamp, History>,
    /// What has been claimed since time last passed.
    starts: usize,
    probes: usize,

    expected: Tables,
    last_seen: Tables,
    moves_seen: BTreeSet<Edge>,
}

/// Removes a few items, from anywhere.
fn some<T>(rng: &mut StdRng, items: &mut Vec<T>) -> Vec<T> {
    let count = rng.random_range(1..=4).min(items.len());
    (0..count).map(|_| items.swap_remove(rng.random_range(0..items.len()))).collect()
}

impl<'a> World<'a> {
    /// Starts from the deliveries that ingest has just stored.
    pub async fn new(
        store: &'a Store,
        sql: &'a Client,
        endpoint: &Record,
        schedule: Vec<Duration>,
        seed: u64,
    ) -> Self {
        sql.batch_execute("DELETE FROM deliveries; DELETE FROM attempts").await.unwrap();
        let stored = read_tables(sql).await;
        let row_of = |stamp| WaitingRow {
            delivery: DeliveryKey { stamp, endpoint: endpoint.key },
            resend: 0,
            generation: 0,
        };
        let queued = stored.waiting.iter().filter(|(_, row)| row.place != Place::Held);
        let mut world = Self {
            store,
            sql,
            db: store.db().await.unwrap(),
            rng: StdRng::seed_from_u64(seed),
            endpoint: endpoint.clone(),
            schedule,
            clock: Time::now(),
            events: stored.waiting.keys().map(|(stamp, _)| *stamp).collect(),
            erased: HashSet::new(),
            jobs: queued.map(|((stamp, _), _)| row_of(*stamp)).collect(),
            requests: Vec::new(),
            leases: HashSet::new(),
            histories: HashMap::new(),
            starts: 0,
            probes: 0,
            expected: stored,
            last_seen: Tables::default(),
            moves_seen: BTreeSet::new(),
        };
        world.pass_time().await;
        world.check().await;
        world
    }

    pub fn deliveries(&self) -> usize {
        self.events.len()
    }

    pub async fn turn(&mut self) {
        match self.rng.random_range(0..40) {
            0..6 => self.claim_queued().await,
            6..13 => self.claim_held(3).await,
            13..23 => self.answer_some().await,
            23..26 => self.send_without_claims(),
            26 => self.repeat_jobs(),
            27 => self.lose_a_job_and_a_request(),
            28..30 => self.sweep(2).await,
            30..32 => self.resend().await,
            32..34 => self.replay().await,
            34 => self.cancel().await,
            35 => self.erase().await,
            36 if self.rng.random() => self.send_test().await,
            36 => self.expire().await,
            37 => self.set_condition().await,
            _ => self.pass_time().await,
        }
        self.check().await;
    }

    /// With the broker's jobs all lost, the sweeper alone must bring every delivery to its end. Returns the moves
    /// that this world has seen.
    pub async fn finish(mut self) -> BTreeSet<Edge> {
        self.store_condition(false, false).await;
        for _ in 0..200 {
            while !self.requests.is_empty() {
                self.answer_some().await;
                self.check().await;
            }
            if self.expected.waiting.is_empty() {
                break;
            }
            self.pass_time().await;
            self.sweep(100).await;
            self.check().await;
            self.claim_held(100).await;
            self.check().await;
            assert!(!self.requests.is_empty(), "nothing could be claimed of {:?}", self.expected.waiting);
        }
        assert_eq!(self.expected.waiting.len(), 0);

        let retries = self.schedule.iter().map(|delay| Move::Retry(*delay));
        let whole_schedule: Vec<_> = retries.chain([Move::Exhaust]).collect();
        for (stamp, history) in &self.histories {
            let logged = "SELECT count(*), count(reply) FROM logged_attempts WHERE stamp = $1";
            let logged = self.sql.query_one(logged, &[stamp]).await.unwrap();
            assert_eq!(logged.get::<_, i64>(0), history.requests);
            assert!(
                !self.erased.contains(stamp) || logged.get::<_, i64>(1) == 0,
                "an erased response came back"
            );
            assert!(whole_schedule.starts_with(&history.failures), "{:?}", history.failures);
            if self.events.contains(stamp) && self.expected.ended.get(stamp) == Some(&Status::Exhausted) {
                assert_eq!(history.failures, whole_schedule);
            }
        }
        self.moves_seen
    }

    async fn check(&mut self) {
        let actual = read_tables(self.sql).await;
        assert_eq!(actual, self.expected, "the tables were {:?}", self.last_seen);
        self.moves_seen.extend(self.last_seen.moves_to(&actual));
        self.last_seen = actual;
    }

    fn any_delivery(&mut self) -> DeliveryKey {
        DeliveryKey { stamp: *self.events.choose(&mut self.rng).unwrap(), endpoint: self.endpoint.key }
    }
}

// The broker, the workers and the sweeper.
impl World<'_> {
    fn repeat_jobs(&mut self) {
        let repeated = some(&mut self.rng, &mut self.jobs.clone());
        self.jobs.extend(repeated);
    }

    fn lose_a_job_and_a_request(&mut self) {
        self.jobs.pop();
        self.requests.pop();
    }

    fn send_without_claims(&mut self) {
        for row in some(&mut self.rng, &mut self.jobs.clone()) {
            if row.generation == 0 {
                self.requests.push(Request { row, failures: 0, trigger: Trigger::Schedule });
            }
        }
    }

    /// Leases last no time, so the sweeper may take any of them from a worker that still lives.
    async fn claim_queued(&mut self) {
        let jobs = some(&mut self.rng, &mut self.jobs);
        let claim = |row: &WaitingRow| QueuedClaim {
            tenant: self.endpoint.tenant.clone(),
            row: *row,
            lease: Duration::ZERO,
        };
        let claims: Vec<_> = jobs.iter().map(claim).collect();
        let answers = self.db.claim_queued(&claims).await.unwrap();
        for (job, claimed) in jobs.iter().zip(answers) {
            if let Some(claimed) = claimed {
                self.lease(job.after_move(), Place::Leased, claimed.failures, Trigger::Schedule);
            }
        }
        assert!(!jobs.iter().any(|job| self.expected.is_current(*job)), "a claim that was in time failed");
    }

    async fn claim_held(&mut self, most: u32) {
        let gate = Gate::of(&self.endpoint, false, self.clock);
        let mut pacing = Pacing::of(gate, &self.endpoint, self.clock);
        if let Some(Pacing { probe_interval: Some(interval), .. }) = &mut pacing {
            // Only `pass_time` is to let the next probe go.
            *interval = HOUR;
        }
        let claim = HeldClaim { endpoint: self.endpoint.key, most, lease: Duration::ZERO, pacing };
        // The bounds of the search otherwise move with the clock.
        self.sql.batch_execute("UPDATE paces SET full_search_at = NULL").await.unwrap();
        let claimed = self.db.claim_held(&[claim]).await.unwrap();

        assert_eq!(
            claimed.len(),
            self.claimable(pacing.unwrap_or_default()).min(most as usize),
            "{pacing:?}"
        );
        for each in claimed {
            let row = &self.expected.waiting[&key_of(each.row)];
            assert_eq!((row.place, row.is_manual), (Place::Held, each.is_manual));
            assert!(self.expected.is_first_of_its_key(key_of(each.row)), "{:?} overtook another", each.row);
            let trigger = gate.admit(each.is_manual, pacing.is_some()).expect("claimed past a closed gate");
            self.starts += 1;
            self.probes += usize::from(trigger == Trigger::Probe);
            self.lease(
                each.row,
                if pacing.is_some() { Place::Paced } else { Place::Leased },
                each.failures,
                trigger,
            );
        }
    }

    /// How many rows a claim with no bound of its own should get.
    fn claimable(&self, pacing: Pacing) -> usize {
        let rows = || self.expected.waiting.iter();
        let held = || rows().filter(|(_, row)| row.place == Place::Held);
        let manual = held().filter(|(_, row)| row.is_manual).count();
        let mut others =
            held().filter(|(key, row)| !row.is_manual && self.expected.is_first_of_its_key(**key)).count();
        if pacing.only_manual {
            others = 0;
        } else if pacing.probe_interval.is_some() {
            others = others.min(1 - self.probes);
        }
        let mut claimable = manual + others;
        if let Some(limit) = pacing.max_in_flight {
            claimable =
                claimable.min(limit as usize - rows().filter(|(_, row)| row.place == Place::Paced).count());
        }
        if pacing.rate_limit.is_some() {
            claimable = claimable.min(1 - self.starts);
        }
        claimable
    }

    fn lease(&mut self, row: WaitingRow, place: Place, failures: usize, trigger: Trigger) {
        assert!(self.leases.insert(row), "two workers hold {row:?}");
        let expected = self.expected.waiting.get_mut(&key_of(row)).expect("leased after its end");
        expected.move_to(place);
        assert_eq!(row.generation, expected.generation, "leased at a generation that had passed");
        assert_eq!(failures, expected.failures, "the schedule skipped or repeated a step");
        self.requests.push(Request { row, failures, trigger });
    }

    async fn answer_some(&mut self) {
        let requests = some(&mut self.rng, &mut self.requests);
        let moves: Vec<_> = requests.iter().map(|request| self.answer(request)).collect();
        let took_effect = self.db.record_moves(&moves).await.unwrap();
        self.expected.record(&moves, &took_effect);

        for ((request, each), took_effect) in requests.iter().zip(&moves).zip(took_effect) {
            let history = self.histories.entry(each.row.delivery.stamp).or_default();
            history.requests += each.attempts.len() as i64;
            let is_failure = matches!(each.kind, Move::Retry(_) | Move::Exhaust);
            if took_effect && is_failure && request.trigger == Trigger::Schedule {
                history.failures.push(each.kind);
            }
            if took_effect && each.kind.retry_delay().is_some() && each.retry_place != Place::Held {
                self.jobs.push(each.row.after_move());
            }
        }
    }

    fn answer(&mut self, &Request { row, failures, trigger }: &Request) -> RowMove {
        let tenant = self.endpoint.tenant.clone();
        let retry_place =
            *[Place::Live, Place::Live, Place::Bulk, Place::Held].choose(&mut self.rng).unwrap();
        if self.rng.random_bool(0.15) {
            let kind = *[Move::Hold, Move::Hold, Move::Cancel, Move::Skip].choose(&mut self.rng).unwrap();
            return RowMove { tenant, row, kind, retry_place, attempts: Vec::new(), notice: None };
        }
        let succeeded = self.rng.random_bool(0.2);
        let outcome = if succeeded { Outcome::Accepted } else { Outcome::Rejected };
        let kind = Move::after(outcome, trigger, failures, &self.schedule);
        self.clock = self.clock + Duration::from_millis(1);
        let attempt = Attempt {
            at: self.clock,
            trigger,
            profile: 0,
            revision: 1,
            signature: String::new(),
            duration: Duration::ZERO,
            status_code: None,
            failure: (!succeeded).then(|| (Cause::Status, String::new())),
            response: Some(b"what the receiver said".into()),
            truncated: false,
        };
        let notice = (kind == Move::Exhaust).then(|| Json::of(&json!({})));
        RowMove { tenant, row, kind, retry_place, attempts: vec![attempt], notice }
    }

    /// Guesses that rows are lost, whether or not they are.
    async fn sweep(&mut self, most: i32) {
        let mut swept = self.db.sweep_expired_leases(most).await.unwrap().deliveries;
        for lane in Lane::ALL {
            swept += self.db.sweep_lost_jobs(lane, Time::now() + HOUR, most).await.unwrap().deliveries;
        }
        // Which rows a limited sweep finds is for Postgres to choose.
        let actual = read_tables(self.sql).await;
        for (key, row) in &mut self.expected.waiting {
            if row.place != Place::Held && actual.waiting[key].place == Place::Held {
                row.move_to(Place::Held);
                swept -= 1;
            }
        }
        assert_eq!(swept, 0);
    }

    /// Lets the rate limit's next start and the next probe come.
    async fn pass_time(&mut self) {
        let pass = "UPDATE paces SET next_start = NULL; UPDATE endpoints SET next_probe_at = NULL";
        self.sql.batch_execute(pass).await.unwrap();
        self.starts = 0;
        self.probes = 0;
    }
}

// People, and the retention.
impl World<'_> {
    async fn resend(&mut self) {
        let delivery = self.any_delivery();
        // The API resends only what it finds in the log, which an expired delivery has left.
        let stamp = delivery.stamp;
        if !self.expected.waiting.contains_key(&(stamp, 0)) && !self.expected.ended.contains_key(&stamp) {
            return;
        }
        let is_resent = self.db.resend(&self.endpoint.tenant, delivery).await.unwrap();
        assert_eq!(is_resent, !self.erased.contains(&delivery.stamp));
        if is_resent {
            let number =
                self.sql.query_one("SELECT last_value::integer FROM waiting_resends", &[]).await.unwrap();
            self.expected.waiting.insert((delivery.stamp, number.get(0)), Row::held(0, true));
        }
    }

    async fn send_test(&mut self) {
        let delivery = DeliveryKey { stamp: Stamp::next(), endpoint: self.endpoint.key };
        self.store.open_period(delivery.stamp).await.unwrap();
        let example = pombo_store::event_types::Example { data: pombo_core::Json::of(&1), context: None };
        self.db.send_test(&self.endpoint.tenant, delivery, "order.paid", example).await.unwrap();
        self.expected.waiting.insert((delivery.stamp, 0), Row::held(0, true));
    }

    async fn replay(&mut self) {
        let selection = *Selection::VARIANTS.choose(&mut self.rng).unwrap();
        let mut stamps = some(&mut self.rng, &mut self.events.clone());
        let reopened =
            self.db.reopen(&self.endpoint.tenant, self.endpoint.key, selection, &stamps, &[]).await.unwrap();

        stamps.retain(|stamp| !self.erased.contains(stamp) && self.expected.would_replay(*stamp, selection));
        assert_eq!(reopened as usize, stamps.len());
        let actual = read_tables(self.sql).await;
        for stamp in stamps {
            let generation = actual.waiting[&(stamp, 0)].generation;
            assert_ne!(generation, 0, "a first attempt's job from the earlier life could move the row");
            if let Some(row) = self.expected.waiting.get_mut(&(stamp, 0)) {
                row.move_to(Place::Held);
                row.failures = 0;
            } else {
                self.expected.ended.remove(&stamp);
                self.expected.waiting.insert((stamp, 0), Row::held(generation, false));
            }
            self.histories.entry(stamp).or_default().failures.clear();
        }
    }

    async fn cancel(&mut self) {
        let delivery = self.any_delivery();
        assert_eq!(self.db.cancel_delivery(delivery).await.unwrap(), self.expected.cancel(delivery.stamp));
    }

    async fn erase(&mut self) {
        let stamp = self.any_delivery().stamp;
        let mut db = self.store.begin().await.unwrap();
        let erased = db.erase_events(&self.endpoint.tenant, &[stamp]).await.unwrap();
        db.commit().await.unwrap();
        assert_eq!(erased == 1, self.erased.insert(stamp));
        self.expected.cancel(stamp);
    }

    async fn expire(&mut self) {
        let cutoff = self.events[2];
        self.store.expire_waiting(cutoff).await.unwrap();
        self.expected.waiting.retain(|(stamp, _), _| *stamp >= cutoff);
    }

    async fn set_condition(&mut self) {
        let is_paused = self.rng.random_bool(0.4);
        let is_circuit_open = self.rng.random_bool(0.5);
        self.store_condition(is_paused, is_circuit_open).await;
    }

    async fn store_condition(&mut self, is_paused: bool, is_circuit_open: bool) {
        let Record { key, condition, .. } = &mut self.endpoint;
        condition.paused = is_paused;
        condition.circuit_opened_at = is_circuit_open.then_some(self.clock);
        let update = "UPDATE endpoints SET paused = $2, circuit_opened_at = $3 WHERE key = $1";
        self.sql.execute(update, &[key, &condition.paused, &condition.circuit_opened_at]).await.unwrap();
    }
}

async fn read_tables(sql: &Client) -> Tables {
    let (waiting, ended) =
        tokio::join!(sql.query("SELECT * FROM waiting", &[]), sql.query("SELECT * FROM deliveries", &[]));
    let mut tables = Tables::default();
    for row in waiting.unwrap() {
        let found = Row {
            place: row.get("place"),
            generation: row.get("generation"),
            failures: row.get::<_, i32>("failures") as usize,
            is_manual: row.get("manual"),
            ordering_key: row.get("ordering_key"),
        };
        tables.waiting.insert((row.get("stamp"), row.get("resend")), found);
    }
    tables.ended.extend(
        ended.unwrap().iter().map(|row| (row.get::<_, Stamp>("stamp"), row.get::<_, Status>("status"))),
    );
    tables
}
