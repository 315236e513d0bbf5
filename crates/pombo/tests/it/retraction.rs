//! Stopping what a faulty publisher sent.

use pombo_core::Time;
use pombo_testkit::{Api, Gate, Reply, eventually};
use serde_json::{Value, json};

use crate::packs::pack_all;
use crate::recovery::outcome;
use crate::support::{Scene, delivery_path, deployment, endpoint_path, event, listed, merged, text};
use crate::tools::{assert_says, client, run};

const LONG_AGO: &str = "2020-01-01T00:00:00Z";

async fn retract(api: &Api, which: Value) -> Value {
    let started = api.post("/v1/retractions", which).await.expect(202);
    let path = format!("/v1/retractions/{}", text(&started["id"]));
    eventually("the retraction", async || {
        Some(api.get(&path).await.expect(200)).filter(|it| it["status"] == "done")
    })
    .await
}

#[tokio::test]
async fn retracted_events_stay_stopped_and_a_correction_takes_the_id_of_one_that_never_arrived() {
    let scene = Scene::start().await;
    let api = &scene.api;
    let path = endpoint_path(&scene.endpoint(json!({})).await);
    api.send(event("arrived")).await;
    let arrived = scene.delivered("arrived").await;
    api.patch(&path, json!({"paused": true})).await.expect(200);
    api.send(event("packed")).await;
    pack_all(&scene.deployment).await;
    let unnamed = api.send(json!({"tenant": "acme", "type": "order.paid", "data": {"total": 197}})).await;
    let unnamed = text(&unnamed["id"]);
    api.send(merged(event("sound"), json!({"type": "tag.added"}))).await;
    api.send(merged(event("elsewhere"), json!({"tenant": "other"}))).await;

    let which = json!({"since": LONG_AGO, "tenant": "acme", "type": "order.*"});
    let dry_run = merged(which.clone(), json!({"dry_run": true}));
    assert_eq!(api.post("/v1/retractions", dry_run.clone()).await.expect(200)["events"], 3);
    assert_eq!(api.list("/v1/tenants/acme/deliveries?status=held").await.len(), 3);
    let done = retract(api, which).await;
    assert_eq!([&done["events"], &done["deliveries"]], [3, 2]);
    assert_eq!(api.post("/v1/retractions", dry_run).await.expect(200)["events"], 0);

    api.patch(&path, json!({"paused": false})).await.expect(200);
    scene.delivered("sound").await;
    let replay = api.post(&format!("{path}/replay"), json!({"only": "all"})).await.expect(202);
    assert_eq!(outcome(api, &replay).await, [1, 1, 0]);
    for call in ["resend", "sign"] {
        let refused = api.post(&format!("{}/{call}", delivery_path(&arrived)), json!({})).await;
        assert_eq!(refused.expect(409)["code"], "event_retracted");
    }
    let shown = api.get("/v1/tenants/acme/events/packed").await.expect(200);
    assert_eq!([&shown["retracted"], &shown["data"]["total"]], [&json!(true), &json!(197)]);

    let corrected = |id| merged(event(id), json!({"data": {"total": 1970}}));
    assert_eq!(api.post("/v1/events", corrected("arrived")).await.expect(409)["code"], "id_taken");
    for id in ["packed", unnamed] {
        assert_eq!(api.send(event(id)).await["duplicate"], true);
        assert_eq!(api.send(corrected(id)).await["deliveries"], 1);
        assert_eq!(scene.delivered(id).await["retracted"], false);
        assert_eq!(api.send(corrected(id)).await["duplicate"], true);
        api.post("/v1/events", event(id)).await.expect(409);
    }
    let received = scene.receiver.requests();
    let received = Vec::from_iter(
        received[1..].iter().map(|request| json!([request.json()["id"], request.json()["dados"]["total"]])),
    );
    assert_eq!(json!(received), json!([["sound", 197], ["sound", 197], ["packed", 1970], [unnamed, 1970]]));
    let erasure = api.post("/v1/tenants/acme/erasures", json!({"event": "packed"})).await.expect(202);
    assert_eq!(erasure["erased"], 2);
}

#[tokio::test]
async fn a_retraction_spans_batches_of_events_and_of_tenants_with_no_worker_and_keeps_to_its_time() {
    let deployment = deployment().await;
    let [api, ingest] = [deployment.start("api").await, deployment.start("ingest").await];
    let (api, ingest) = (&api.api(), &ingest.api());
    api.create_endpoint("acme", json!({"url": "http://127.0.0.1:1/", "paused": true})).await;
    // Times are read to the millisecond, so each bound is taken from an event that is left alone.
    let accepted_at = async |id: &str| {
        ingest.send(event(id)).await;
        api.get(&format!("/v1/tenants/acme/events/{id}")).await.expect(200)["accepted_at"].take()
    };
    accepted_at("before").await;
    let since = accepted_at("first").await;
    for batch in 0..3 {
        let made = |number| {
            merged(
                event(&format!("{batch}-{number}")),
                json!({"tenant": if number < 850 { "acme".into() } else { format!("t{batch}-{number}") }}),
            )
        };
        ingest
            .post("/v1/events/batch", json!({"events": Value::from_iter((0..1000).map(made))}))
            .await
            .expect(202);
    }
    let until = accepted_at("after").await;

    let which = json!({"since": since, "until": until});
    let estimate =
        api.post("/v1/retractions", merged(which.clone(), json!({"dry_run": true}))).await.expect(200);
    assert_eq!(estimate, json!({"events": 3001, "tenants": 451, "complete": true}));
    let started = api.post("/v1/retractions", which).await.expect(202);
    assert!(started["events"].as_i64() > Some(0));
    let _worker = deployment.start("worker").await;
    let done = eventually("the retraction", async || {
        api.list("/v1/retractions").await.pop().filter(|it| it["status"] == "done")
    })
    .await;
    assert_eq!([&done["events"], &done["deliveries"]], [3001, 2551]);
    assert_eq!(listed(api, "/v1/tenants/acme/deliveries?status=held", "event_id").await, ["after", "before"]);

    for (field, value) in [
        ("tenant", Value::Null),
        ("type", json!("order*")),
        ("since", json!(Time::now() + std::time::Duration::from_hours(1))),
    ] {
        api.post("/v1/retractions", merged(json!({"since": LONG_AGO}), json!({field: value})))
            .await
            .expect_field(field);
    }
}

#[tokio::test]
async fn a_correction_is_refused_if_the_wrong_event_may_have_arrived_or_can_no_longer_be_told_from_it() {
    let scene = Scene::start().await;
    let api = &scene.api;
    let gate = Gate::default();
    let slow = gate.clone();
    scene.receiver.answer(
        move |request| if request.number == 1 { 200.into() } else { Reply::status(200).behind(&slow) },
    );
    let path = endpoint_path(&scene.endpoint(json!({"max_in_flight": 1})).await);
    api.send(event("replayed")).await;
    scene.delivered("replayed").await;
    api.send(event("in-flight")).await;
    scene.receiver.wait_for(2).await;
    api.patch(&path, json!({"paused": true})).await.expect(200);
    outcome(api, &api.post(&format!("{path}/replay"), json!({"only": "all"})).await.expect(202)).await;
    api.send(event("erased")).await;

    assert_eq!(retract(api, json!({"since": LONG_AGO})).await["deliveries"], 3);
    api.post("/v1/tenants/acme/erasures", json!({"event": "erased"})).await.expect(202);

    for id in ["replayed", "in-flight", "erased"] {
        assert_eq!(
            api.post("/v1/events", merged(event(id), json!({"data": 0}))).await.expect(409)["code"],
            "id_taken"
        );
    }
    gate.open();
}

#[tokio::test]
async fn the_command_counts_until_it_is_told_yes() {
    let scene = Scene::start().await;
    scene.endpoint(json!({"paused": true})).await;
    scene.api.send(event("wrong")).await;
    let retract = || client(&scene, &["retract", "--since", "1h", "--type", "order.*"]);

    assert_says(&run(retract(), 2).await.stderr, "--all-tenants");
    assert_says(
        &run(retract().args(["--all-tenants"]), 0).await.stdout,
        "would retract 1 event of 1 tenant.",
    );
    let done = run(retract().args(["--tenant", "acme", "--yes"]), 0).await;
    assert_says(&done.stdout, "retracted 1 event, and canceled 1 waiting delivery.");
}
