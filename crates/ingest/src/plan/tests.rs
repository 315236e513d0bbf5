use pombo_core::endpoint::{Condition, Credentials, Endpoint, Record, Settings};
use pombo_core::event::Defaults;
use pombo_core::profile::Profiles;

use super::*;

/// The tenant `acme`, whose endpoint 1 is open, 2 is ordered, 3 is paused and 4 is unusable.
fn inputs() -> PlanInputs {
    let acme = TenantId::customer("acme").unwrap();
    let profiles = Profiles::load(Default::default()).unwrap();
    let endpoint = |key| {
        let record = Record {
            key: EndpointKey(key),
            tenant: acme.clone(),
            id: key.to_string(),
            revision: 1,
            url: "https://example.com/".parse().ok(),
            settings: Settings { profile: "github".into(), ordered: key == 2, ..Settings::default() },
            credentials: Credentials { secret: "a secret for the tests".into(), ..Credentials::default() },
            condition: Condition { paused: key == 3, ..Condition::default() },
        };
        Arc::new(Endpoint::new(record, &profiles).unwrap())
    };
    let tenant = Tenant::new(
        acme.clone(),
        1,
        false,
        Default::default(),
        (1..=3).map(endpoint).collect(),
        vec![EndpointKey(4)],
        Arc::default(),
    );
    PlanInputs { tenants: HashMap::from([(acme, Arc::new(tenant))]), ..PlanInputs::default() }
}

/// One event for each pair of an id and its data.
fn submission(events: &[(&str, u32)]) -> Submission {
    let parse = |(id, data): &(&str, u32)| {
        let text =
            format!(r#"{{"tenant": "acme", "type": "a.b", "key": "k", "id": "{id}", "data": {data}}}"#);
        NewEvent::parse(text.as_bytes(), Defaults::default(), Duration::MAX).unwrap()
    };
    Submission { events: events.iter().map(parse).collect(), api_key: None, matches: None }
}

fn places<'a>(planner: &Planner<'a>) -> Vec<(i64, Place, Option<&'a str>)> {
    let deliveries = planner.plan.deliveries.iter();
    let mut places: Vec<_> =
        deliveries.map(|each| (each.endpoint.0, each.place, each.ordering_key)).collect();
    places.sort_by_key(|(endpoint, ..)| *endpoint);
    places
}

#[test]
fn only_an_open_endpoint_gets_a_job_and_only_a_paced_one_a_hint() {
    let inputs = inputs();
    let submission = submission(&[("e1", 1)]);
    let mut planner = Planner::new(&inputs, &|_, _| Some(Lane::Bulk));

    assert_eq!(planner.add(&submission).unwrap()[0].deliveries, 4);

    let held = Place::Held;
    assert_eq!(
        places(&planner),
        [(1, Place::Bulk, None), (2, held, Some("k")), (3, held, None), (4, held, Some("k"))]
    );
    let [(Route::Now(Lane::Live), Hint::Held { endpoint, .. }), (Route::Now(Lane::Bulk), Hint::Due(due))] =
        &planner.hints[..]
    else {
        panic!("{:?}", planner.hints);
    };
    assert_eq!((*endpoint, &due.endpoints[..]), (EndpointKey(2), &[EndpointKey(1)][..]));
}

#[test]
fn while_the_broker_takes_no_jobs_every_delivery_is_held() {
    let inputs = inputs();
    let submission = submission(&[("e1", 1)]);
    let mut planner = Planner::new(&inputs, &|_, _| None);

    planner.add(&submission).unwrap();

    assert_eq!(places(&planner)[0], (1, Place::Held, None));
    assert!(!planner.hints.iter().any(|(_, hint)| matches!(hint, Hint::Due(_))));
}

#[test]
fn a_repeat_adds_nothing_and_a_refused_submission_frees_the_ids_that_it_took() {
    let inputs = inputs();
    let first = submission(&[("e1", 1), ("e1", 1)]);
    let conflicting = submission(&[("e2", 1), ("e1", 2)]);
    let last = submission(&[("e2", 2)]);
    let mut planner = Planner::new(&inputs, &|_, _| Some(Lane::Live));

    let duplicates: Vec<_> = planner.add(&first).unwrap().iter().map(|each| each.duplicate).collect();
    assert_eq!(duplicates, [false, true]);
    assert!(matches!(planner.add(&conflicting), Err(Refusal::Invalid { index: 1, .. })));
    assert!(!planner.add(&last).unwrap()[0].duplicate);
    assert_eq!(planner.plan.events.len(), 2);
}

#[test]
fn no_event_overtakes_those_of_its_tenant_that_are_over_the_budget() {
    let mut inputs = inputs();
    inputs.over_budget.extend(inputs.tenants.keys().cloned());
    let submission = submission(&[("e1", 1)]);

    let verdict = Planner::new(&inputs, &|_, _| Some(Lane::Live)).add(&submission);

    assert!(matches!(verdict, Err(Refusal::OverBudget)));
}
