//! Numbered events for the tests that need many, and what became of them.

use std::ops::Range;

use pombo_testkit::{Api, Deployment, Process, Receiver, Request, until};
use serde_json::{Value, json};

use crate::support::{Scene, deployment, event, merged, text};

/// Each keeps `standard`'s breaker, `Retry-After` and disabling.
const PROFILES: &str = r#"
[profiles.brisk]
extends = "standard"
retry = ["1s", "1s", "1s", "1s"]
timeout = "5s"

[profiles.patient]
extends = "standard"
retry = ["1h"]
timeout = "2m"
"#;

/// Also has the profiles `brisk`, the default, and `patient`, in which no test sees a timeout or a retry.
pub async fn brisk_deployment() -> Deployment {
    deployment().await.with(|all| all.toml(PROFILES).env("POMBO_DEFAULT_PROFILE", "brisk"))
}

pub async fn scene_with_three_workers() -> (Scene, [Process; 2]) {
    let scene = Scene::on(brisk_deployment().await).await;
    let others = tokio::join!(scene.deployment.start("worker"), scene.deployment.start("worker"));
    (scene, others.into())
}

/// A scene whose process is only the API, with ingest beside it, so that a test can bring its own workers.
pub async fn scene_without_workers() -> (Scene, Process) {
    let deployment = brisk_deployment().await;
    let (pombo, ingest) = tokio::join!(deployment.start("api"), deployment.start("ingest"));
    let scene = Scene { api: pombo.api(), pombo, deployment, receiver: Receiver::start().await };
    scene.endpoint(json!({"profile": "brisk"})).await;
    (scene, ingest)
}

/// An event whose id and data are its number.
pub fn numbered(number: usize) -> Value {
    merged(event(&number.to_string()), json!({"data": number}))
}

pub async fn send_batch(api: &Api, events: impl IntoIterator<Item = Value>) {
    api.post("/v1/events/batch", json!({"events": Vec::from_iter(events)})).await.expect(202);
}

pub async fn send_numbered(api: &Api, numbers: Range<usize>) {
    send_batch(api, numbers.map(numbered)).await;
}

pub fn number_of(request: &Request) -> usize {
    let body = request.json();
    body["data"].as_u64().or(body["dados"].as_u64()).unwrap() as usize
}

/// The number in each request so far, oldest first.
pub fn numbers_at(receiver: &Receiver) -> Vec<usize> {
    receiver.requests().iter().map(number_of).collect()
}

/// Waits until at least `count` of `acme`'s deliveries have this status, and returns all that do.
pub async fn wait_for_many(api: &Api, status: &str, count: usize) -> Vec<Value> {
    let list = async || api.list(&format!("/v1/tenants/acme/deliveries?limit=100&status={status}")).await;
    until(&format!("{count} deliveries to be {status}"), async || list().await.len() >= count).await;
    list().await
}

/// Waits until an event of `acme` is held for this reason, and returns its delivery.
pub async fn wait_until_held(api: &Api, number: usize, reason: &str) -> Value {
    let is_held = |delivery: &Value| delivery["status"] == "held" && delivery["reason"] == reason;
    api.wait_for_delivery("acme", &number.to_string(), is_held).await
}

/// Waits for the events numbered below `count`, and asserts that each took one request and one attempt.
pub async fn assert_each_delivered_once(api: &Api, receiver: &Receiver, count: usize) {
    for delivery in wait_for_many(api, "delivered", count).await {
        assert_eq!(delivery["attempt_count"], 1, "event {}", text(&delivery["event_id"]));
    }
    let mut numbers = numbers_at(receiver);
    numbers.sort();
    assert_eq!(numbers, Vec::from_iter(0..count));
}

/// A receiver of the platform's own notices.
pub struct Notices(Receiver);

impl Notices {
    pub async fn subscribe(api: &Api) -> Self {
        let receiver = Receiver::start().await;
        api.create_endpoint("_platform", json!({"url": receiver.url(), "profile": "patient"})).await;
        Self(receiver)
    }

    /// The `data` of each notice of this type so far.
    pub fn of_type(&self, name: &str) -> Vec<Value> {
        let notices = self.0.requests().into_iter().map(|request| request.json());
        notices.filter(|notice| notice["type"] == name).map(|notice| notice["data"].clone()).collect()
    }

    pub async fn wait_for(&self, name: &str) -> Value {
        until(&format!("the notice {name}"), async || !self.of_type(name).is_empty()).await;
        self.of_type(name).remove(0)
    }
}
