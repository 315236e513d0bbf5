//! A POST that is repeated with its `Idempotency-Key` creates nothing more.

use futures_util::future::join_all;
use pombo_testkit::{Answer, Api};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Scene, count, text};

const ENDPOINTS: &str = "/v1/tenants/acme/endpoints";

pub async fn post_with_key(api: &Api, path: &str, key: &str, body: Value) -> Answer {
    Answer::to(api.request(Method::POST, path).header("Idempotency-Key", key).json(&body)).await
}

#[tokio::test]
async fn repeats_at_once_and_at_another_process_get_the_first_reply() {
    let scene = Scene::start().await;
    let other = scene.deployment.start("api").await;
    let apis = [scene.api.clone(), other.api()];
    let fields = json!({"url": scene.receiver.url()});

    let answers =
        join_all((0..6).map(|index| post_with_key(&apis[index % 2], ENDPOINTS, "k1", fields.clone()))).await;

    let first = answers[0].expect(201);
    assert!(answers.iter().all(|answer| answer.expect(201) == first));
    assert_eq!(scene.api.list(ENDPOINTS).await.len(), 1);
    let changed = json!({"url": scene.receiver.url(), "description": "another"});
    post_with_key(&scene.api, ENDPOINTS, "k1", changed).await.expect_problem(409, "another body");
    let manager = scene.key_of_acme("manager").await;
    assert_ne!(post_with_key(&manager, ENDPOINTS, "k1", fields).await.expect(201)["id"], first["id"]);

    let sql = scene.deployment.sql().await;
    let in_clear = format!(
        "SELECT count(*) FROM idempotent_calls WHERE position('{}' IN reply) > 0",
        text(&first["secret"])
    );
    assert_eq!(count(&sql, &in_clear).await, 0);
    scene.api.delete("/v1/tenants/acme").await.expect(202);
    assert_eq!(count(&sql, "SELECT count(*) FROM idempotent_calls").await, 0);
}

#[tokio::test]
async fn a_key_is_free_after_a_refusal_after_it_expires_and_after_its_process_is_lost() {
    let scene = Scene::start().await;
    let sql = scene.deployment.sql().await;
    let create = async || {
        post_with_key(&scene.api, ENDPOINTS, "k1", json!({"url": scene.receiver.url()})).await.expect(201)
    };

    post_with_key(&scene.api, ENDPOINTS, "k1", json!({"url": "nonsense"})).await.expect_field("url");
    create().await;
    sql.batch_execute("UPDATE idempotent_calls SET started_at = now() - interval '13 hours'").await.unwrap();
    create().await;
    sql.batch_execute("UPDATE idempotent_calls SET started_at = now() - interval '2 minutes', status = NULL")
        .await
        .unwrap();
    create().await;
    create().await;

    assert_eq!(scene.api.list(ENDPOINTS).await.len(), 3);
}

#[tokio::test]
async fn the_key_names_the_events_that_have_no_id() {
    let scene = Scene::start().await;
    let event = json!({"tenant": "acme", "type": "order.paid", "data": {}});
    let batch = json!({"events": [event, event]});

    let first = post_with_key(&scene.api, "/v1/events", "k1", event.clone()).await.expect(202);
    let again = post_with_key(&scene.api, "/v1/events", "k1", event).await.expect(202);
    for _ in 0..2 {
        post_with_key(&scene.api, "/v1/events/batch", "k2", batch.clone()).await.expect(202);
    }

    assert_eq!([&again["id"], &again["duplicate"]], [&first["id"], &json!(true)]);
    assert_eq!(scene.stored_events().await.len(), 3);
}
