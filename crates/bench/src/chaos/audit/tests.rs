//! Each finding, drawn from the smallest record that has it and absent from its nearest sound neighbour.

use super::*;
use crate::chaos::record::{Logged, Sent};

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// `events` events for one endpoint, all logged as delivered, and the `(number, millisecond)` arrivals.
fn record(endpoint: Endpoint, events: u64, arrivals: impl IntoIterator<Item = (u64, u64)>) -> Record {
    let key = (endpoint == Endpoint::Ordered).then(|| "key".to_owned());
    let arrive = |(number, at)| Arrival { number, endpoint, at: ms(at), refused: false };
    Record {
        sent: (0..events).map(|number| Sent { number, endpoint, key: key.clone(), at: ms(0) }).collect(),
        arrivals: arrivals.into_iter().map(arrive).collect(),
        log: (0..events).map(|number| (number, logged("delivered", 0))).collect(),
        ..Record::default()
    }
}

fn logged(status: &str, failed_attempts: usize) -> Logged {
    Logged { status: status.into(), failed_attempts }
}

fn injected(fault: Fault, began: u64, ended: u64) -> Injected {
    Injected { fault, began: ms(began), ended: ms(ended) }
}

#[test]
fn an_event_without_a_successful_arrival_is_lost_whatever_the_log_says() {
    let mut record = record(Endpoint::Plain, 3, [(0, 10), (2, 30)]);
    record.arrivals[1].refused = true;
    assert_eq!(audit(&record), [Finding::Lost(1), Finding::Lost(2)]);
}

#[test]
fn a_delivery_that_the_log_lacks_or_leaves_unfinished_is_found() {
    let mut record = record(Endpoint::Plain, 2, [(0, 10), (1, 20)]);
    record.log = [(1, logged("pending", 0))].into();
    let not_logged = |event, status: &str| Finding::NotLogged { event, status: status.into() };
    assert_eq!(audit(&record), [not_logged(0, "no delivery"), not_logged(1, "pending")]);
}

#[test]
fn a_duplicate_is_excused_only_by_a_fault_that_caught_it_in_flight() {
    let findings = |faults| audit(&Record { faults, ..record(Endpoint::Plain, 1, [(0, 5000), (0, 9000)]) });
    let duplicated = [Finding::Duplicated { event: 0, first: ms(5000), again: ms(9000) }];

    assert_eq!(findings(vec![]), duplicated);
    assert_eq!(findings(vec![injected(Fault::KillWorker, 8000, 8500)]), duplicated);
    assert_eq!(findings(vec![injected(Fault::CutPostgres, 1000, 8900)]), duplicated);
    assert_eq!(findings(vec![injected(Fault::ScaleWorkers, 5010, 6000)]), duplicated);
    assert_eq!(findings(vec![injected(Fault::KillWorker, 5010, 6000)]), []);
    assert_eq!(findings(vec![injected(Fault::FreezeWorker, 1000, 8900)]), []);
}

#[test]
fn an_event_that_passes_an_undelivered_one_of_its_key_is_out_of_order() {
    let mut record = record(Endpoint::Ordered, 2, [(0, 10), (1, 20), (0, 30)]);
    record.arrivals[0].refused = true;
    assert_eq!(audit(&record), [Finding::OutOfOrder { event: 1, overtaken: 0, at: ms(20) }]);

    record.sent[1].key = Some("another".into());
    assert_eq!(audit(&record), []);
}

#[test]
fn one_request_more_than_the_limit_at_once_is_found() {
    let fourth_at = |at| record(Endpoint::Narrow, 4, [(0, 10), (1, 10), (2, 10), (3, at)]);
    assert_eq!(audit(&fourth_at(110)), []);
    assert_eq!(audit(&fourth_at(109)), [Finding::TooManyAtOnce { at: ms(10) }]);
}

#[test]
fn two_workers_that_each_keep_to_the_rate_are_too_fast_together() {
    let at_rate = |rate: usize| record(Endpoint::Rated, 200, (0..200).map(|n| (n, n * 1000 / rate as u64)));
    assert_eq!(audit(&at_rate(RATE_LIMIT)), []);
    assert_eq!(audit(&at_rate(2 * RATE_LIMIT)), [Finding::TooFast { at: ms(0) }]);
}

#[test]
fn a_failed_attempt_that_the_receiver_did_not_cause_is_found() {
    let mut record = record(Endpoint::Flaky, 1, [(0, 10), (0, 1010)]);
    record.arrivals[0].refused = true;
    record.log.insert(0, logged("delivered", 1));
    assert_eq!(audit(&record), []);

    record.log.insert(0, logged("delivered", 2));
    assert_eq!(audit(&record), [Finding::AttemptSpent { event: 0, logged: 2, refused: 1 }]);
}

#[test]
fn recovery_ends_when_the_last_event_offered_during_the_fault_arrives() {
    let fault = injected(Fault::WipeBroker, 1000, 2000);
    let mut record = record(Endpoint::Plain, 3, [(0, 10), (1, 7000), (2, 9000)]);
    record.sent[2].at = ms(8000);
    assert_eq!(record.recovery(&fault, |_| true), Some(ms(5000)));

    record.arrivals.remove(1);
    assert_eq!(record.recovery(&fault, |_| true), None);
}

#[test]
fn an_event_may_wait_for_postgres_but_not_for_the_broker() {
    let findings = |fault, arrival| {
        let faults = vec![injected(fault, 0, 20_000)];
        audit(&Record { faults, ..record(Endpoint::Plain, 1, [(0, arrival)]) })
    };
    let waited = [Finding::WaitedForBroker { fault: Fault::CutBroker, waited: ms(20_000) }];

    assert_eq!(findings(Fault::CutBroker, 21_000), waited);
    assert_eq!(findings(Fault::CutBroker, 2000), []);
    assert_eq!(findings(Fault::CutPostgres, 21_000), []);
}

#[test]
fn a_new_event_is_neither_refused_nor_delayed_while_packs_are_away() {
    let fault = Fault::StallBucket;
    let findings = |refusal, arrival| {
        let faults = vec![injected(fault, 0, 20_000)];
        audit(&Record { faults, refusals: vec![ms(refusal)], ..record(Endpoint::Plain, 1, [(0, arrival)]) })
    };

    assert_eq!(findings(21_000, 2000), []);
    assert_eq!(findings(19_000, 2000), [Finding::Refused { fault, at: ms(19_000) }]);
    assert_eq!(findings(21_000, 4000), [Finding::WaitedForPacks { fault, waited: ms(4000) }]);
}

#[test]
fn a_payload_that_was_changed_left_unpacked_or_is_unreadable_is_found() {
    let sound = record(Endpoint::Plain, 1, [(0, 10)]);
    let record = Record { altered: vec![0], unpacked: 1, unopened: vec![(0, 503)], ..sound };
    let unreadable = Finding::Unreadable { event: 0, status: 503 };
    assert_eq!(audit(&record), [Finding::Altered(0), Finding::NotPacked(1), unreadable]);
}

#[test]
fn usage_that_differs_from_the_log_is_found() {
    let [usage, logged] = [[1, 1, 2], [1, 1, 1]];
    let record = Record { usage, logged, ..record(Endpoint::Plain, 1, [(0, 10)]) };
    assert_eq!(audit(&record), [Finding::Miscounted { usage, logged }]);
}
