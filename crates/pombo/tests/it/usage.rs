//! Daily usage, for billing.

use pombo_core::Time;
use pombo_testkit::{Api, Receiver, until};
use serde_json::{Value, json};

use crate::support::{Scene, count, endpoint_path, event, merged};

/// The sums over all days, so that a test may run across midnight.
pub async fn totals(api: &Api, tenant: &str) -> [i64; 3] {
    let days = api.list(&format!("/v1/usage?tenant={tenant}")).await;
    ["events", "deliveries", "attempts"].map(|name| days.iter().map(|day| day[name].as_i64().unwrap()).sum())
}

#[tokio::test]
async fn usage_counts_each_event_delivery_and_attempt_once_and_outlives_the_log() {
    let scene = Scene::start().await;
    let api = &scene.api;
    let flaky = Receiver::start().await.scripted([500, 200]);
    let endpoint = scene.endpoint(json!({})).await;
    scene.endpoint(json!({"url": flaky.url(), "event_types": ["order.*"]})).await;
    let batch = [
        event("1"),
        event("1"),
        merged(event("2"), json!({"type": "tag.added"})),
        merged(event("1"), json!({"tenant": "bare"})),
    ];
    api.post("/v1/events/batch", json!({"events": batch})).await.expect(202);
    api.send(event("1")).await;
    api.post("/v1/events/batch", json!({"events": [event("3"), merged(event("1"), json!({"data": 0}))]}))
        .await
        .expect(409);
    scene.resend(&scene.delivered("2").await).await;
    api.post(&format!("{}/test", endpoint_path(&endpoint)), json!({"type": "order.paid"})).await.expect(202);
    until("every attempt", async || totals(api, "acme").await == [2, 3, 6]).await;
    assert_eq!(scene.receiver.count() + flaky.count(), 6);

    api.delete(&endpoint_path(&endpoint)).await.expect(204);
    api.put("/v1/retention", json!({"retention": "1s"})).await.expect(200);
    let sql = scene.deployment.sql().await;
    until("the usage to be added up", async || {
        count(&sql, "SELECT count(*) FROM usage_increments").await == 0
    })
    .await;
    assert_eq!([totals(api, "acme").await, totals(api, "bare").await], [[2, 3, 6], [1, 0, 0]]);
}

#[tokio::test]
async fn days_are_chosen_by_date_or_by_time_and_a_tenant_sees_only_its_own() {
    let scene = Scene::start().await;
    let rows = "INSERT INTO usage SELECT day, tenant, 1, 2, 3
                FROM unnest('{2026-09-30,2026-10-01,2026-10-31,2026-11-01}'::date[]) day, unnest('{acme,b.c}'::text[]) tenant;
                INSERT INTO usage_increments VALUES ('2026-10-31', 'acme', 10, 0, 0)";
    scene.deployment.sql().await.batch_execute(rows).await.unwrap();
    let read = async |api: &Api, query: &str| -> Value {
        let days = api.list(&format!("/v1/usage?limit=1&{query}")).await;
        days.iter().map(|day| json!([day["day"], day["tenant"], day["events"]])).collect()
    };

    let october = json!([
        ["2026-10-31", "acme", 11],
        ["2026-10-31", "b.c", 1],
        ["2026-10-01", "acme", 1],
        ["2026-10-01", "b.c", 1]
    ]);
    assert_eq!(read(&scene.api, "since=2026-10-01&until=2026-11-01").await, october);
    assert_eq!(read(&scene.api, "since=2026-10-01T09:00:00Z&until=2026-10-31T00:00:01Z").await, october);
    let own = scene.key_of_acme("manager").await;
    assert_eq!(read(&own, "until=2026-10-01").await, json!([["2026-09-30", "acme", 1]]));
    own.get("/v1/usage?tenant=b.c").await.expect(403);
    scene.api.get("/v1/usage?since=01/10/2026").await.expect_field("since");
    scene.api.get(&format!("/v1/usage?since={}&until=2026-10-01", Time::now())).await.expect_field("since");
}
