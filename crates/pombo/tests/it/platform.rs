//! What the platform itself is told: its customers' inbound notices, and how their endpoints are doing.

use jiff::Timestamp;
use pombo_testkit::{Answer, Receiver, eventually, http};
use serde_json::{Value, json};
use standardwebhooks::Webhook;

use crate::support::{Scene, deployment, event, text};

/// A scene, and the receiver of an endpoint of `_platform`.
async fn with_platform() -> (Scene, Receiver) {
    let deployment = deployment().await.with(|all| all.env("POMBO_PLATFORM_NETWORKS", "127.0.0.0/8"));
    let scene = Scene::on(deployment).await;
    let platform = Receiver::start().await;
    scene.api.create_endpoint("_platform", json!({"url": platform.url(), "profile": "quick"})).await;
    (scene, platform)
}

/// Waits for a notice of this type, and returns its data.
async fn notice(platform: &Receiver, event_type: &str) -> Value {
    let bodies = || platform.requests().into_iter().map(|request| request.json());
    eventually(event_type, async || bodies().find(|body| body["tipo"] == event_type)).await["dados"].take()
}

/// A customer's system, which signs with the official library of the default profile.
pub struct Sender {
    pub id: String,
    url: String,
    signer: Webhook,
}

impl Sender {
    pub async fn connect(scene: &Scene, tenant: &str) -> Self {
        let path = format!("/v1/tenants/{tenant}/connections");
        let connection = scene.api.post(&path, json!({"name": "ERP"})).await.expect(201);
        let id = text(&connection["id"]).to_owned();
        assert!(text(&connection["url"]).ends_with(&format!("/in/{id}")));
        let signer = Webhook::new(text(&connection["secret"])).unwrap();
        Self { url: format!("{}/in/{id}", scene.pombo.url()), id, signer }
    }

    pub async fn send(&self, body: &str) -> Answer {
        self.send_as(body, body, Timestamp::now().as_second()).await
    }

    async fn send_as(&self, body: &str, signed: &str, time: i64) -> Answer {
        let request = (http().post(&self.url).body(body.to_owned()))
            .header("webhook-id", "n1")
            .header("webhook-timestamp", time)
            .header("webhook-signature", self.signer.sign("n1", time, signed.as_bytes()).unwrap());
        Answer::to(request).await
    }
}

#[tokio::test]
async fn a_signed_notice_reaches_the_platform_once_and_any_other_is_refused() {
    let (scene, platform) = with_platform().await;
    let sender = Sender::connect(&scene, "acme").await;
    let body = r#"{"z":1.10,"a":"ação"}"#;
    let now = Timestamp::now().as_second();

    sender.send_as(body, "{}", now).await.expect(401);
    sender.send_as(body, body, now - 600).await.expect(401);
    sender.send_as(body, body, now + 600).await.expect(401);
    Answer::to(http().post(&sender.url).body(body)).await.expect(401);
    Answer::to(http().post(format!("{}0", sender.url)).body(body)).await.expect(401);
    sender.send("not JSON").await.expect(400);
    assert_eq!(sender.send_as(body, body, now - 120).await.expect(202)["duplicate"], false);
    assert_eq!(sender.send_as(body, body, now - 115).await.expect(202)["duplicate"], true);
    sender.send_as("{}", "{}", now).await.expect_problem(409, "n1");

    let data = notice(&platform, "pombo.inbound.received").await;
    assert_eq!([&data["tenant"], &data["connection"], &data["id"]], ["acme", &sender.id, "n1"]);
    assert!(platform.requests()[0].body.contains(body));
    assert_eq!(scene.api.list("/v1/tenants/_platform/events").await.len(), 1);
}

#[tokio::test]
async fn the_platform_hears_of_exhaustion_failure_recovery_and_disabling() {
    let (scene, platform) = with_platform().await;
    scene.receiver.answer(|_| 500);
    let endpoint = scene.endpoint(json!({"event_types": ["order.paid"]})).await;
    let gone = Receiver::start().await.scripted([410]);

    scene.api.send(event("e1")).await;
    let disabled = scene.first_attempt("gone", json!({"url": gone.url(), "profile": "standard"})).await;

    assert_eq!(notice(&platform, "pombo.endpoint.disabled").await["endpoint_id"], disabled["endpoint_id"]);
    let exhausted = notice(&platform, "pombo.delivery.exhausted").await;
    assert_eq!([&exhausted["tenant"], &exhausted["event_id"]], ["acme", "e1"]);
    assert_eq!(notice(&platform, "pombo.endpoint.failing").await["endpoint_id"], endpoint["id"]);
    scene.receiver.answer(|_| 200);
    scene.api.send(event("e2")).await;
    assert_eq!(notice(&platform, "pombo.endpoint.recovered").await["endpoint_id"], endpoint["id"]);
}

#[tokio::test]
async fn a_notice_that_cannot_be_delivered_causes_no_other() {
    let (scene, platform) = with_platform().await;
    platform.answer(|_| 500);
    let inbound = Sender::connect(&scene, "acme").await.send("{}").await.expect(202);
    scene.api.wait_for_status("_platform", text(&inbound["id"]), "exhausted").await;
    eventually("the platform's endpoint to be failing", async || {
        scene.api.list("/v1/endpoints?state=failing").await.pop()
    })
    .await;

    // Notices are raised in order, so any that the failure caused would come before this one.
    let gone = Receiver::start().await.scripted([410]);
    scene.endpoint(json!({"url": gone.url(), "profile": "standard"})).await;
    scene.api.send(event("e1")).await;
    notice(&platform, "pombo.endpoint.disabled").await;

    for stored in scene.api.list("/v1/tenants/_platform/events").await {
        let path = format!("/v1/tenants/_platform/events/{}", text(&stored["id"]));
        assert_eq!(scene.api.get(&path).await.expect(200)["data"]["tenant"], "acme", "{stored}");
    }
}
