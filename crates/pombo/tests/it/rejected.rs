//! The broker messages that could not become events.

use pombo_testkit::{Proxy, until};
use serde_json::{Value, json};

use crate::support::{Scene, count, deployment, event, merged, text};

#[tokio::test]
async fn rejected_messages_are_listed_and_requeued_by_id_or_all_at_once() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let require = async |schema| scene.api.put("/v1/event-types/order.paid", json!({"schema": schema})).await;
    require(json!({"required": ["currency"]})).await.expect(200);
    let amqp = scene.deployment.amqp().await;
    for id in ["r1", "r2", "r3"] {
        amqp.publish("order.paid", event(id).to_string()).await;
    }
    let rejected = scene.rejected(3).await;
    assert!(text(&rejected[0]["reason"]).contains("currency"), "{}", rejected[0]);
    let second = rejected.iter().find(|message| text(&message["body"]).contains("r2")).unwrap();
    let paged = scene.api.list("/v1/rejected?limit=2").await;
    assert_eq!(paged.len(), 3);
    require(json!({})).await.expect(200);

    let requeue =
        async |body| scene.api.post("/v1/rejected/requeue", body).await.expect(202)["requeued"].clone();
    assert_eq!(requeue(json!({"ids": [second["id"]]})).await, 1);
    scene.delivered("r2").await;
    assert_eq!(scene.stored_events().await, ["r2"]);
    scene.rejected(2).await;
    assert_eq!(requeue(json!({})).await, 2);
    scene.receiver.wait_for(3).await;
    scene.rejected(0).await;
}

#[tokio::test]
async fn an_erasure_reaches_rejected_messages_and_an_operator_discards_the_rest() {
    let scene = Scene::start().await;
    let amqp = scene.deployment.amqp().await;
    let bad = |id, fields| merged(merged(event(id), json!({"unknown": 1})), fields).to_string();
    for body in [
        bad("by-id", json!({})),
        bad("by-subject", json!({"subjects": ["customer-7"]})),
        r#"{"tenant": "acme", "subjects": ["customer-7"], "data": "#.to_owned(),
        "{'tenant': 'acme', 'subjects': ['customer-7']}".to_owned(),
        r#"{"tenant": "acme", "subjects": ["jo\u00e3o"], "data": "#.to_owned(),
        bad("by-tenant", json!({"subjects": ["customer-77"]})),
        bad("first", json!({"tenant": "globex", "subjects": ["customer-7"]})),
        bad("second", json!({"tenant": "globex"})),
    ] {
        amqp.publish("order.paid", body).await;
    }
    scene.rejected(8).await;

    for (which, messages) in [
        (json!({"event": "by-id"}), 1),
        (json!({"subject": "customer-7"}), 3),
        (json!({"subject": "joão"}), 1),
        (json!({"all": true}), 1),
    ] {
        assert_eq!(
            scene.api.post("/v1/tenants/acme/erasures", which).await.expect(202)["messages"],
            messages
        );
    }
    assert!(scene.deployment.tables_holding("customer-77").await.is_empty());

    let discard =
        async |body| scene.api.post("/v1/rejected/discard", body).await.expect(200)["discarded"].take();
    scene.api.post("/v1/rejected/discard", json!({"ids": null})).await.expect(422);
    let one = json!({"ids": [scene.rejected(2).await[0]["id"]]});
    assert_eq!([discard(one.clone()).await, discard(one).await], [1, 0]);
    assert!(text(&scene.rejected(1).await[0]["body"]).contains("first"));
    assert_eq!(discard(json!({})).await, 1);
    let audit = scene.api.list("/v1/audit").await;
    assert_eq!(audit.iter().filter(|entry| entry["action"] == "rejected.discarded").count(), 2);
}

#[tokio::test]
async fn an_erasure_reaches_a_message_that_is_just_becoming_an_event() {
    let scene = Scene::start().await;
    scene.endpoint(json!({"paused": true})).await;
    scene.api.put("/v1/event-types/order.paid", json!({"schema": {"type": "null"}})).await.expect(200);
    let personal = merged(event("e1"), json!({"subjects": ["customer-7"], "data": "Ana Souza"}));
    scene.deployment.amqp().await.publish("order.paid", personal.to_string()).await;
    scene.rejected(1).await;
    scene.api.delete("/v1/event-types/order.paid").await.expect(204);
    let sql = scene.deployment.sql().await;
    let waits_for = async |kind| {
        let locks = format!("SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype = '{kind}' AND pid IN (
            SELECT pid FROM pg_locks WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database()))");
        until(kind, async || count(&sql, &locks).await > 0).await;
    };
    sql.batch_execute("BEGIN; LOCK event_ids IN SHARE MODE").await.unwrap();
    scene.api.post("/v1/rejected/requeue", json!({})).await.expect(202);
    waits_for("relation").await;

    let (erasure, ()) =
        tokio::join!(scene.api.post("/v1/tenants/acme/erasures", json!({"subject": "customer-7"})), async {
            waits_for("transactionid").await;
            sql.batch_execute("COMMIT").await.unwrap();
        });

    assert_eq!(erasure.expect(202)["erased"], 1);
    assert!(scene.deployment.tables_holding("Ana Souza").await.is_empty());
}

#[tokio::test]
async fn without_the_broker_the_rejected_and_the_backlog_can_still_be_read() {
    let deployment = deployment().await;
    let link = Proxy::before(&deployment.amqp_url).await;
    let scene = Scene::on(deployment.with(|all| all.env("POMBO_AMQP_URL", link.url()))).await;
    let endpoint = scene.endpoint(json!({"paused": true})).await;
    scene.api.send(event("e1")).await;
    scene.deployment.amqp().await.publish("order.paid", "bad").await;
    scene.rejected(1).await;

    link.cut();

    scene.rejected(1).await;
    let backlog = scene.api.get("/v1/backlog").await.expect(200);
    assert_eq!(
        ["held", "due", "rejected", "intake"].map(|field| &backlog[field]),
        [&json!(1), &json!(0), &json!(1), &Value::Null]
    );
    assert_eq!(backlog["furthest_behind"][0]["endpoint_id"], endpoint["id"]);
}

#[tokio::test]
async fn an_erasure_goes_through_any_number_of_messages_and_past_damaged_ones() {
    let scene = Scene::start().await;
    let sql = scene.deployment.sql().await;
    let amqp = scene.deployment.amqp().await;
    amqp.publish("order.paid", "nobody's").await;
    scene.rejected(1).await;
    let damaged_copies =
        "INSERT INTO parked_messages (id, parked_at, size, tenant, subjects, reason, head, rest)
                          SELECT id || n, parked_at, size, tenant, subjects, reason, '\\x01', rest
                          FROM parked_messages, generate_series(1, 2500) n";
    sql.batch_execute(damaged_copies).await.unwrap();
    amqp.publish("order.paid", r#"{"tenant": "acme", "data": "Ana Souza"#).await;
    until("the last message", async || count(&sql, "SELECT count(*) FROM parked_messages").await == 2502)
        .await;

    let erasure = scene.api.post("/v1/tenants/acme/erasures", json!({"all": true})).await.expect(202);

    assert_eq!(erasure["messages"], 1);
    assert_eq!(count(&sql, "SELECT count(*) FROM parked_messages").await, 2501);
}
