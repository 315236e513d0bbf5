//! Erasure, judged by searching every table for what should be gone.

use pombo_testkit::{Gate, Reply, until};
use serde_json::{Value, json};

use crate::platform::Sender;
use crate::support::{Scene, delivery_path, deployment, endpoint_path, event, merged, of_attempts};

const ERASURES: &str = "/v1/tenants/acme/erasures";

/// An event that names `person` in every field that can hold personal data.
fn about(person: &str, id: &str) -> Value {
    merged(
        event(id),
        json!({"data": person, "context": {"contato": person}, "key": person, "subjects": [person]}),
    )
}

/// A redirect that quotes `person` in its body and its `Location`.
fn quoting(person: &str) -> Reply {
    Reply::status(302).header("Location", &format!("/people/{person}")).body(person)
}

#[tokio::test]
async fn erasing_a_subject_leaves_no_trace_of_it_and_spares_everyone_else() {
    let scene = Scene::start().await;
    scene.receiver.answer(|request| quoting(request.json()["dados"].as_str().unwrap()));
    scene.endpoint(json!({"profile": "papeador", "ordered": true})).await;
    for (person, id) in [("ana-souza", "tried"), ("ana-souza", "behind"), ("bia-lima", "spared")] {
        scene.api.send(about(person, id)).await;
    }
    let tried = scene.api.wait_for_attempts("acme", "tried", 1).await;
    scene.api.wait_for_attempts("acme", "spared", 1).await;

    let erasure = scene.api.post(ERASURES, json!({"subject": "ana-souza"})).await.expect(202);

    assert_eq!(erasure, json!({"erased": 2, "finished": true, "messages": 0}));
    assert_eq!(scene.deployment.tables_holding("ana-souza").await, [""; 0]);
    assert!(!scene.deployment.tables_holding("bia-lima").await.is_empty());
    scene.api.wait_for_status("acme", "behind", "canceled").await;
    scene.api.wait_for_status("acme", "spared", "retrying").await;
    let attempt = scene.api.wait_for_status("acme", "tried", "canceled").await["attempts"][0].take();
    assert_eq!(
        json!([attempt["status_code"], attempt["request"], attempt["response_body"]]),
        json!([302, null, null])
    );
    scene
        .api
        .post(&format!("{}/resend", delivery_path(&tried)), json!({}))
        .await
        .expect_problem(409, "erased");

    assert_eq!(scene.api.send(about("ana-souza", "tried")).await["duplicate"], true);
    let shown = scene.api.get("/v1/tenants/acme/events/tried").await.expect(200);
    assert_eq!(json!([shown["erased"], shown["data"]]), json!([true, null]));
}

#[tokio::test]
async fn a_response_that_arrives_after_the_erasure_is_not_stored() {
    let scene = Scene::start().await;
    let gate = Gate::default();
    let reply = quoting("ana-souza").behind(&gate);
    scene.receiver.answer(move |_| reply.clone());
    scene.endpoint(json!({})).await;
    scene.api.send(about("ana-souza", "e1")).await;
    scene.receiver.wait_for(1).await;

    scene.api.post(ERASURES, json!({"event": "e1"})).await.expect(202);
    gate.open();

    let delivery = scene.api.wait_for_attempts("acme", "e1", 1).await;
    assert_eq!(
        (&delivery["status"], of_attempts(&delivery, "status_code")),
        (&json!("canceled"), json!([302]))
    );
    assert_eq!(scene.deployment.tables_holding("ana-souza").await, [""; 0]);
}

#[tokio::test]
async fn a_large_erasure_is_finished_by_a_worker_that_starts_later() {
    let deployment = deployment().await;
    let (api, ingest) = tokio::join!(deployment.start("api"), deployment.start("ingest"));
    let receiver = pombo_testkit::Receiver::start().await;
    let endpoint = api.api().create_endpoint("acme", json!({"url": receiver.url(), "paused": true})).await;
    for person in ["ana-souza", "bia-lima", "caio-reis"] {
        let events: Value = (0..700).map(|n| about(person, &format!("{}{n}", &person[..1]))).collect();
        ingest.api().post("/v1/events/batch", json!({"events": events})).await.expect(202);
    }

    for erasure in [json!({"subject": "ana-souza"}), json!({"all": true})] {
        assert_eq!(api.api().post(ERASURES, erasure).await.expect(202)["finished"], false);
    }
    api.stop().await;
    ingest.api().send(event("afterwards")).await;
    let scene = Scene::on(deployment).await;

    for person in ["ana-souza", "bia-lima", "caio-reis"] {
        until("the erasure", async || scene.deployment.tables_holding(person).await.is_empty()).await;
    }
    scene.api.patch(&endpoint_path(&endpoint), json!({"paused": false})).await.expect(200);
    scene.delivered("afterwards").await;
    assert_eq!(receiver.count(), 1);
}

#[tokio::test]
async fn erasing_a_tenant_takes_its_inbound_notices_and_nothing_of_another_tenant() {
    let scene = Scene::start().await;
    for (tenant, person) in [("acme", "ana-souza"), ("other", "bia-lima")] {
        scene.api.send(merged(about(person, "e1"), json!({"tenant": tenant}))).await;
        Sender::connect(&scene, tenant)
            .await
            .send(&json!(format!("{person} wrote")).to_string())
            .await
            .expect(202);
    }
    for unclear in [json!({}), json!({"all": false}), json!({"all": true, "subject": "ana-souza"})] {
        scene.api.post(ERASURES, unclear).await.expect_problem(422, "exactly one");
    }
    scene.api.post(ERASURES, json!({"event": "unknown"})).await.expect(404);

    assert_eq!(scene.api.post(ERASURES, json!({"all": true})).await.expect(202)["erased"], 2);

    assert_eq!(scene.deployment.tables_holding("ana-souza").await, [""; 0]);
    assert!(!scene.deployment.tables_holding("bia-lima wrote").await.is_empty());
    assert_eq!(scene.api.get("/v1/tenants/other/events/e1").await.expect(200)["data"], "bia-lima");
    assert_eq!(scene.api.list("/v1/tenants/acme/audit").await[0]["action"], "tenant.erased");
}
