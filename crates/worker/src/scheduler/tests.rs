use pombo_core::delivery::Outcome;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const ANSWERED: Option<Feedback> =
    Some(Feedback { outcome: Outcome::Accepted, duration: Duration::from_secs(1) });
const ANSWERED_QUICKLY: Option<Feedback> =
    Some(Feedback { outcome: Outcome::Accepted, duration: Duration::from_millis(1) });
const TIMED_OUT: Option<Feedback> =
    Some(Feedback { outcome: Outcome::TimedOut, duration: Duration::from_secs(15) });

/// A scheduler of numbered jobs, on a clock that moves only when it is told to.
struct Rig {
    scheduler: Scheduler<usize>,
    now: Instant,
    offered: usize,
    event_bytes: usize,
    kind: OfferKind,
    running: Vec<(usize, Grant)>,
}

impl Rig {
    fn new(total: u32, endpoint: u32) -> Self {
        Self {
            scheduler: Scheduler::new(Limits { total, endpoint }),
            now: Instant::now(),
            offered: 0,
            event_bytes: 1024,
            kind: OfferKind::Queued { is_hurried: false },
            running: Vec::new(),
        }
    }

    fn offer_without_starting(&mut self, tenant: &str, endpoint: i64, jobs: usize) {
        for _ in 0..jobs {
            let tenant = TenantId::customer(tenant).unwrap();
            let offer =
                Offer { tenant, endpoint: EndpointKey(endpoint), bytes: self.event_bytes, kind: self.kind };
            self.scheduler.offer(self.offered, offer, self.now);
            self.offered += 1;
        }
    }

    fn offer(&mut self, tenant: &str, endpoint: i64, jobs: usize) {
        self.offer_without_starting(tenant, endpoint, jobs);
        self.start_all();
    }

    fn start_all(&mut self) {
        while self.scheduler.has_starts() {
            self.running.extend(self.scheduler.take_starts());
        }
    }

    fn wait(&mut self, time: Duration) {
        self.now += time;
        self.scheduler.tick(self.now);
        self.start_all();
    }

    fn finish_all(&mut self, feedback: Option<Feedback>) {
        for (_, grant) in std::mem::take(&mut self.running) {
            self.scheduler.finish(grant, feedback);
        }
        self.start_all();
    }

    fn note_due(&mut self, endpoint: i64, is_paced: bool) {
        let tenant = TenantId::customer("acme").unwrap();
        self.scheduler.note_due(
            DueEndpoint { endpoint: EndpointKey(endpoint), tenant, tenant_version: 1, is_paced },
            self.now,
        );
    }

    fn state(&self, endpoint: i64) -> &EndpointState<usize> {
        &self.scheduler.endpoints[&EndpointKey(endpoint)]
    }

    fn in_flight_to(&self, endpoint: i64) -> u32 {
        self.state(endpoint).window.in_flight()
    }
}

#[test]
fn a_window_grows_with_answers_to_the_limit_and_shrinks_with_timeouts() {
    let mut rig = Rig::new(10_000, 128);
    rig.offer("acme", 1, 2000);
    assert_eq!(rig.in_flight_to(1), 16);
    (0..5).for_each(|_| rig.finish_all(ANSWERED));
    assert_eq!(rig.in_flight_to(1), 128);
    rig.finish_all(TIMED_OUT);
    assert_eq!(rig.in_flight_to(1), 16);
}

#[test]
fn a_thousand_tenants_whose_receivers_hang_leave_most_slots_free() {
    let mut rig = Rig::new(8000, 128);
    (0..1000).for_each(|endpoint| rig.offer(&format!("tenant-{endpoint}"), endpoint, 20));

    assert_eq!([rig.in_flight_to(0), rig.in_flight_to(999)], [16, 2]);
    assert!(rig.scheduler.slots_used() < 2500, "{}", rig.scheduler.slots_used());
}

#[test]
fn jobs_that_wait_too_long_are_held_and_are_claimed_again_when_there_is_room() {
    let mut rig = Rig::new(100, 4);
    rig.offer("acme", 1, 10);
    rig.wait(LONGEST_WAIT - Duration::from_millis(1));
    assert_eq!(rig.scheduler.take_holds(), [0; 0]);
    rig.wait(Duration::from_millis(1));
    assert_eq!(rig.scheduler.take_holds(), [4, 5, 6, 7, 8, 9]);
    assert!(rig.state(1).has_overflowed);
    rig.offer("acme", 1, 1);
    assert_eq!(rig.scheduler.take_holds(), [10]);

    rig.note_due(1, false);
    assert!(rig.scheduler.next_claim(0).is_none());
    rig.finish_all(ANSWERED);
    let rooms = rig.scheduler.next_claim(0).unwrap();
    assert_eq!(rooms[0].jobs, 4);

    rig.scheduler.claim_ended(rooms, [EndpointKey(1); 4].into_iter(), rig.now);
    assert!(rig.state(1).has_overflowed);
    let rooms = rig.scheduler.next_claim(0).unwrap();
    rig.scheduler.claim_ended(rooms, [EndpointKey(1); 3].into_iter(), rig.now);
    assert!(!rig.state(1).has_overflowed);
    assert!(rig.scheduler.next_claim(0).is_none());
}

#[test]
fn a_paced_endpoint_never_waits_for_the_claim_of_anothers_backlog() {
    let mut rig = Rig::new(100, 4);
    let next_claim = |rig: &mut Rig| {
        let rooms = rig.scheduler.next_claim(0).unwrap_or_default();
        (Vec::from_iter(rooms.iter().map(|room| room.due.endpoint.0)), rooms)
    };
    rig.note_due(1, false);
    let (_, backlog) = next_claim(&mut rig);

    rig.note_due(2, false);
    rig.note_due(3, true);
    assert_eq!(next_claim(&mut rig).0, [3]);
    assert_eq!(next_claim(&mut rig).0, [0; 0]);

    rig.scheduler.claim_ended(backlog, [].into_iter(), rig.now);
    assert_eq!(next_claim(&mut rig).0, [2]);
}

#[test]
fn only_a_quick_endpoint_that_is_not_paced_has_a_window_of_held_deliveries_claimed_ahead() {
    for (feedback, is_paced, jobs) in
        [(ANSWERED_QUICKLY, false, 8), (ANSWERED_QUICKLY, true, 4), (ANSWERED, false, 4)]
    {
        let mut rig = Rig::new(100, 4);
        rig.offer("acme", 1, 1);
        rig.finish_all(feedback);
        rig.note_due(1, is_paced);

        assert_eq!(rig.scheduler.next_claim(0).unwrap()[0].jobs, jobs);
    }
}

#[test]
fn a_busy_endpoint_is_claimed_for_once_a_quarter_of_its_window_is_free() {
    let mut rig = Rig::new(1000, 16);
    rig.offer("acme", 1, 16);
    rig.note_due(1, false);

    for (_, grant) in rig.running.drain(..4) {
        assert!(rig.scheduler.next_claim(0).is_none());
        rig.scheduler.finish(grant, ANSWERED);
    }

    assert_eq!(rig.scheduler.next_claim(0).unwrap()[0].jobs, 4);
}

#[test]
fn a_hurried_job_waits_briefly_and_a_paced_one_not_at_all() {
    let mut rig = Rig::new(100, 1);
    rig.kind = OfferKind::Leased { is_paced: true };
    rig.offer("acme", 1, 2);
    assert_eq!(rig.scheduler.take_holds(), [1]);

    rig.kind = OfferKind::Queued { is_hurried: true };
    rig.offer("acme", 1, 1);
    assert_eq!(rig.scheduler.take_holds(), [0; 0]);
    rig.wait(HURRIED_WAIT);
    assert_eq!(rig.scheduler.take_holds(), [2]);
}

#[test]
fn one_tenant_leaves_slots_for_another_however_many_endpoints_it_has() {
    let mut rig = Rig::new(100, 16);
    (0..1000).for_each(|endpoint| rig.offer("acme", endpoint, 5));
    rig.offer("globex", -1, 1);
    assert_eq!(rig.in_flight_to(-1), 1);
}

#[test]
fn a_tenant_with_its_whole_share_leaves_another_many_slots_and_its_own_idle_endpoint_one() {
    let mut rig = Rig::new(1000, 128);
    (0..10).for_each(|endpoint| rig.offer("acme", endpoint, 2000));
    (0..8).for_each(|_| rig.finish_all(ANSWERED));
    assert_eq!(rig.scheduler.slots_used(), 800);

    rig.offer("acme", 10, 5);
    (11..61).for_each(|endpoint| rig.offer("globex", endpoint, 2));

    assert_eq!(rig.in_flight_to(10), 1);
    assert_eq!(rig.scheduler.slots_used(), 901);
}

#[test]
fn large_events_take_more_slots_each() {
    let mut rig = Rig::new(10_000, 128);
    rig.event_bytes = 2 << 20;
    rig.offer("acme", 1, 1000);
    assert_eq!(rig.running.len(), 1);
    (0..10).for_each(|_| rig.finish_all(ANSWERED));
    assert_eq!(rig.running.len(), 9);
}

#[test]
fn large_bodies_stay_within_the_slots_however_many_endpoints_and_tenants_have_them() {
    let mut rig = Rig::new(1000, 128);
    rig.event_bytes = 4 << 20;
    (0..1000).for_each(|endpoint| rig.offer(&format!("tenant-{}", endpoint % 20), endpoint, 1));
    assert!((800..=1000).contains(&rig.scheduler.slots_used()), "{}", rig.scheduler.slots_used());
}

#[test]
fn a_tenant_takes_turns_once_it_holds_many_slots_whatever_others_hold() {
    let mut rig = Rig::new(10_000, 128);
    (0..100).for_each(|endpoint| rig.offer_without_starting("loud", endpoint, 1));
    rig.offer_without_starting("quiet", 100, 1);
    let mut turn = || Vec::from_iter(rig.scheduler.take_starts().into_iter().map(|(job, _)| job));

    assert_eq!(turn(), Vec::from_iter((0..16).chain([100]).chain(16..24)));
    assert_eq!(turn(), Vec::from_iter(24..32));
}

#[test]
fn a_worker_that_is_behind_leaves_bursts_in_the_broker_and_held_deliveries_in_postgres() {
    let mut rig = Rig::new(100, 1);
    rig.note_due(2, false);
    assert!(!rig.scheduler.takes_bulk(MAX_UNRECORDED + 1));
    assert!(rig.scheduler.next_claim(MAX_UNRECORDED + 1).is_none());
    assert_eq!(rig.scheduler.next_claim(MAX_UNRECORDED).unwrap().len(), 1);

    rig.offer("acme", 1, 1 + MAX_WAITING);
    assert!(rig.scheduler.takes_bulk(0));
    rig.offer("acme", 1, 1);
    assert!(!rig.scheduler.takes_bulk(0));
}

#[test]
fn a_stopping_worker_holds_every_job_that_has_no_slots_and_claims_nothing() {
    let mut rig = Rig::new(100, 1);
    rig.offer("acme", 1, 2);
    rig.note_due(2, false);

    rig.scheduler.stop();
    rig.offer("acme", 3, 1);

    assert_eq!((rig.running.len(), rig.scheduler.take_holds()), (1, vec![1, 2]));
    assert!(rig.scheduler.next_claim(0).is_none());
}

#[test]
fn only_an_endpoint_that_has_been_idle_for_a_minute_is_forgotten() {
    let mut rig = Rig::new(100, 1);
    rig.offer("acme", 1, 1);
    rig.finish_all(ANSWERED);
    rig.offer("acme", 2, 1);

    rig.scheduler.forget_idle(rig.now + FORGET_AFTER - Duration::from_millis(1));
    assert_eq!(rig.scheduler.endpoints.len(), 2);
    rig.scheduler.forget_idle(rig.now + FORGET_AFTER);
    assert_eq!(Vec::from_iter(rig.scheduler.endpoints.keys()), [&EndpointKey(2)]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_limit_is_passed_and_no_job_is_lost_or_repeated(
        total in 1..60u32,
        limit in 1..20u32,
        turns in prop::collection::vec((0..4, 0..6i64, 1..30usize), 0..80),
    ) {
        let mut rig = Rig::new(total, limit);
        let mut ended = Vec::new();
        for (action, endpoint, amount) in turns {
            match action {
                0 => rig.offer(["acme", "globex"][endpoint as usize % 2], endpoint, amount),
                1 => rig.wait(Duration::from_millis(10) * amount as u32),
                _ if rig.running.is_empty() => {}
                _ => {
                    let (job, grant) = rig.running.remove(amount % rig.running.len());
                    rig.scheduler.finish(grant, if action == 2 { ANSWERED } else { TIMED_OUT });
                    rig.start_all();
                    ended.push(job);
                }
            }
            prop_assert!(rig.running.len() <= total as usize);
            prop_assert!(rig.scheduler.endpoints.values().all(|state| state.window.in_flight() <= limit));
        }
        rig.wait(LONGEST_WAIT);

        ended.extend(rig.running.iter().map(|(job, _)| job));
        ended.extend(rig.scheduler.take_holds());
        ended.sort_unstable();
        prop_assert_eq!(ended, Vec::from_iter(0..rig.offered));
    }
}
