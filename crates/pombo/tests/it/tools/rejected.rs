//! `pombo rejected`.

use pombo_testkit::until;
use serde_json::json;

use super::{assert_says, client, results, run};
use crate::support::{Scene, event, text};

#[tokio::test]
async fn rejected_messages_are_listed_with_their_reasons_and_requeued_or_discarded() {
    let scene = Scene::start().await;
    let amqp = scene.deployment.amqp().await;
    let rejected = |args: &[&str]| client(&scene, &["rejected"]).args(args);
    scene.api.put("/v1/event-types/order.paid", json!({"schema": {"type": "string"}})).await.expect(200);
    for id in ["first", "second"] {
        amqp.publish("order.paid", event(id).to_string()).await;
    }
    amqp.publish("order.paid", "third").await;
    let third = scene.rejected(3).await.remove(0);
    assert_eq!(run(rejected(&["discard", text(&third["id"])]), 0).await.stdout, "Discarded 1 message.\n");

    let listed = results(rejected(&["list"]), 0).await;

    assert_says(text(&listed[1]["body"]), "first");
    let shown = run(rejected(&["list", "--limit", "1"]), 0).await;
    assert_says(&shown.stdout, text(&listed[0]["reason"]));
    assert_says(&shown.stderr, "There are more");

    scene.api.delete("/v1/event-types/order.paid").await.expect(204);
    run(rejected(&["requeue"]), 2).await;
    assert_eq!(
        results(rejected(&["requeue", text(&listed[1]["id"]), "rej_unknown"]), 1).await,
        [json!({"requeued": 1})]
    );
    until("the first event", async || scene.stored_events().await == ["first"]).await;
    assert_eq!(run(rejected(&["requeue", "--all"]), 0).await.stdout, "Requeued 1 message.\n");
    until("the second event", async || scene.stored_events().await == ["first", "second"]).await;
}
