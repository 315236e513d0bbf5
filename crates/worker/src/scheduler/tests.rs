use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const PATIENCE: Duration = Duration::from_millis(400);
const ANSWERED: Feedback = Feedback { answered_in: Some(Duration::from_millis(1)), timed_out: false };
const TIMED_OUT: Feedback = Feedback { timed_out: true, ..ANSWERED };

/// A scheduler of numbered jobs, with a clock of its own.
struct Bench {
    scheduler: Scheduler<usize>,
    now: Instant,
    offered: usize,
    event_bytes: usize,
}

impl Bench {
    fn new(total: u32, endpoint: u32) -> Self {
        Self {
            scheduler: Scheduler::new(Limits { total, endpoint }),
            now: Instant::now(),
            offered: 0,
            event_bytes: 1024,
        }
    }

    fn offer(&mut self, tenant: &str, endpoint: i64, jobs: usize) {
        let tenant = TenantId::customer(tenant).unwrap();
        for _ in 0..jobs {
            let offer = Offer { job: self.offered, bytes: self.event_bytes, patience: PATIENCE };
            self.scheduler.offer(&tenant, EndpointKey(endpoint), offer, self.now);
            self.offered += 1;
        }
    }

    fn wait(&mut self, time: Duration) {
        self.now += time;
        self.scheduler.tick(self.now);
    }

    fn finish_all(&mut self, feedback: Feedback) {
        for (_, slots) in std::mem::take(&mut self.scheduler.started) {
            self.scheduler.finish(slots, feedback);
        }
    }

    fn in_flight_to(&self, endpoint: i64) -> u32 {
        self.scheduler.lines[&EndpointKey(endpoint)].in_flight
    }
}

#[test]
fn a_window_grows_with_answers_to_the_limit_and_shrinks_with_timeouts() {
    let mut bench = Bench::new(10_000, 128);
    bench.offer("acme", 1, 2000);
    assert_eq!(bench.in_flight_to(1), COURTESY_WINDOW);
    (0..5).for_each(|_| bench.finish_all(ANSWERED));
    assert_eq!(bench.in_flight_to(1), 128);
    bench.finish_all(TIMED_OUT);
    assert_eq!(bench.in_flight_to(1), COURTESY_WINDOW);
}

#[test]
fn a_line_that_does_not_move_is_spilled_and_taken_back_when_there_is_room() {
    let mut bench = Bench::new(100, 4);
    bench.offer("acme", 1, 10);
    bench.wait(PATIENCE);
    assert_eq!(bench.scheduler.spilled, [4, 5, 6, 7, 8, 9]);
    assert!(bench.scheduler.is_congested(EndpointKey(1)));

    let tenant = TenantId::customer("acme").unwrap();
    bench.scheduler.wake(&Backlogged { endpoint: EndpointKey(1), tenant, version: 1 }, bench.now);
    assert!(bench.scheduler.wants(100).is_empty());
    bench.finish_all(ANSWERED);
    let wants = bench.scheduler.wants(100);
    assert_eq!(wants[0].now, 4);
    bench.scheduler.answered(&wants[0], false, bench.now);
    assert!(!bench.scheduler.is_congested(EndpointKey(1)));
}

#[test]
fn one_tenant_leaves_slots_for_another_however_many_endpoints_it_has() {
    let mut bench = Bench::new(100, 16);
    (0..1000).for_each(|endpoint| bench.offer("acme", endpoint, 5));
    bench.offer("globex", -1, 1);
    assert_eq!(bench.in_flight_to(-1), 1);
}

#[test]
fn large_events_take_more_slots_each() {
    let mut bench = Bench::new(10_000, 128);
    bench.event_bytes = 2 << 20;
    bench.offer("acme", 1, 1000);
    assert_eq!(bench.scheduler.started.len(), 1);
    (0..10).for_each(|_| bench.finish_all(ANSWERED));
    assert_eq!(bench.scheduler.started.len(), 9);
}

#[test]
fn large_bodies_stay_within_the_slots_however_many_endpoints_and_tenants_have_them() {
    let mut bench = Bench::new(1000, 128);
    bench.event_bytes = 4 << 20;
    (0..1000).for_each(|endpoint| bench.offer(&format!("tenant-{}", endpoint % 20), endpoint, 1));
    assert!((800..=1000).contains(&bench.scheduler.in_flight()), "{}", bench.scheduler.in_flight());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_limit_is_passed_and_no_job_is_lost_or_repeated(
        total in 1..60u32,
        limit in 1..20u32,
        turns in prop::collection::vec((0..4, 0..6i64, 1..30usize), 0..80),
    ) {
        let mut bench = Bench::new(total, limit);
        let mut ended = Vec::new();
        for (action, endpoint, amount) in turns {
            match action {
                0 => bench.offer(["acme", "globex"][endpoint as usize % 2], endpoint, amount),
                1 => bench.wait(Duration::from_millis(10) * amount as u32),
                _ if bench.scheduler.started.is_empty() => {}
                _ => {
                    let (job, slots) = bench.scheduler.started.remove(amount % bench.scheduler.started.len());
                    bench.scheduler.finish(slots, if action == 2 { ANSWERED } else { TIMED_OUT });
                    ended.push(job);
                }
            }
            prop_assert!(bench.scheduler.started.len() <= total as usize);
            prop_assert!(bench.scheduler.lines.values().all(|line| line.in_flight <= limit));
        }
        bench.wait(PATIENCE);

        ended.extend(bench.scheduler.started.iter().map(|(job, _)| job).chain(&bench.scheduler.spilled));
        ended.sort_unstable();
        prop_assert_eq!(ended, Vec::from_iter(0..bench.offered));
    }
}

#[test]
fn a_tenant_is_light_until_it_holds_many_slots_whatever_others_hold() {
    let mut bench = Bench::new(10_000, 128);
    (0..100).for_each(|endpoint| bench.offer("loud", endpoint, 1));
    bench.offer("quiet", 100, 1);
    let light = bench.scheduler.started.iter().filter(|(_, slots)| slots.is_light).map(|(job, _)| *job);
    assert_eq!(Vec::from_iter(light), Vec::from_iter((0..16).chain([100])));
}
