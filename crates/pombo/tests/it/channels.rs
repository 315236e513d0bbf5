//! An endpoint that has channels gets only the events that share one.

use serde_json::{Value, json};

use crate::support::{Scene, endpoint_path, event, merged, text};

fn in_channels(id: &str, channels: Value) -> Value {
    merged(event(id), json!({"channels": channels}))
}

#[tokio::test]
async fn an_event_goes_to_the_endpoints_that_share_a_channel_or_have_none() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let european = scene.endpoint(json!({"channels": ["eu", "uk"]})).await;

    assert_eq!(scene.api.send(in_channels("both", json!(["us", "eu"]))).await["deliveries"], 2);
    assert_eq!(scene.api.send(in_channels("other", json!(["us"]))).await["deliveries"], 1);
    assert_eq!(scene.api.send(event("none")).await["deliveries"], 1);

    let other = scene.api.get("/v1/tenants/acme/events/other").await.expect(200);
    assert_eq!(other["channels"], json!(["us"]));
    assert_eq!(
        [&other["endpoints"][0]["endpoint_id"], &other["endpoints"][0]["reason"]],
        [text(&european["id"]), "other_channel"]
    );
    assert_eq!(
        scene.api.get("/v1/tenants/acme/events?q=eu").await.expect(200)["data"][0]["match"]["field"],
        "channels"
    );
    scene.try_endpoint(json!({"channels": []})).await.expect_field("channels");
    for name in ["a b", "eu,us"] {
        scene.api.post("/v1/events", in_channels("bad", json!([name]))).await.expect_field("channels[0]");
    }
}

#[tokio::test]
async fn an_id_that_comes_again_for_other_channels_is_a_conflict() {
    let scene = Scene::start().await;
    scene.api.send(in_channels("one", json!(["eu", "us"]))).await;

    assert_eq!(scene.api.send(in_channels("one", json!(["us", "eu"]))).await["duplicate"], true);
    for other in [in_channels("one", json!(["uk"])), event("one")] {
        scene.api.post("/v1/events", other).await.expect_problem(409, "`channels`");
    }
}

#[tokio::test]
async fn a_replay_of_what_is_missing_keeps_to_the_channels() {
    let scene = Scene::start().await;
    scene.api.send(in_channels("ours", json!(["eu"]))).await;
    scene.api.send(in_channels("theirs", json!(["us"]))).await;
    let endpoint = scene.endpoint(json!({"channels": ["eu"]})).await;

    let replay = scene
        .api
        .post(&format!("{}/replay", endpoint_path(&endpoint)), json!({"only": "missing"}))
        .await
        .expect(202);

    let path = format!("/v1/tenants/acme/replays/{}", text(&replay["id"]));
    pombo_testkit::until("the replay's end", async || {
        scene.api.get(&path).await.expect(200)["status"] == "done"
    })
    .await;
    assert_eq!(
        Vec::from_iter(scene.receiver.requests().iter().map(|request| request.json()["id"].clone())),
        ["ours"]
    );
}
