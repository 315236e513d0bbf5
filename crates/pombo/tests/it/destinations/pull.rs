//! Endpoints whose receivers ask for their events.

use pombo_testkit::{Answer, Api, Receiver, eventually};
use serde_json::{Value, json};

use super::{assert_signed, scene};
use crate::support::{Scene, endpoint_path, event, merged, of_attempts, text};
use crate::tools::{client, run};
use crate::traffic::{numbered, send_batch, send_numbered, wait_for_many, wait_until_held};

struct Puller {
    endpoint: Value,
    api: Api,
}

impl Puller {
    async fn new(scene: &Scene, fields: Value) -> Self {
        let endpoint = scene.api.create_endpoint("acme", merged(json!({"kind": "pull"}), fields)).await;
        Self { api: scene.api.with_key(text(&endpoint["pull_token"])), endpoint }
    }

    async fn call(&self, name: &str, body: Value) -> Answer {
        self.api.post(&format!("{}/{name}", endpoint_path(&self.endpoint)), body).await
    }

    async fn pull(&self, request: Value) -> Vec<Value> {
        self.call("pull", request).await.expect(200)["data"].as_array().unwrap().clone()
    }

    async fn ack(&self, events: &[Value]) {
        let receipts: Vec<_> = events.iter().map(|event| &event["receipt"]).collect();
        self.call("ack", json!({"receipts": receipts})).await.expect(204);
    }
}

fn ids(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| text(&event["event_id"])).collect()
}

#[tokio::test]
async fn a_long_poll_gets_a_signed_event_which_comes_again_until_it_is_acked() {
    let scene = scene().await;
    let puller =
        Puller::new(&scene, json!({"template": {"sum": "{{data.total}}"}, "headers": {"X-Shop": "7"}})).await;
    assert!(puller.pull(json!({})).await.is_empty());

    let (first, _) = tokio::join!(
        puller.pull(json!({"wait_seconds": 50, "lease_seconds": 1})),
        scene.api.send(event("e1"))
    );
    assert_eq!([&first[0]["body"], &first[0]["headers"]["X-Shop"]], [r#"{"sum":197}"#, "7"]);
    assert_signed(
        &puller.endpoint,
        |name| text(&first[0]["headers"][name]).to_owned(),
        text(&first[0]["body"]),
    );
    let again = puller.pull(json!({"wait_seconds": 50})).await;
    assert_eq!(ids(&again), ["e1"]);
    assert!(puller.pull(json!({})).await.is_empty());
    puller.ack(&again).await;
    puller.ack(&[again[0].clone(), again[0].clone()]).await;

    let delivery = scene.delivered("e1").await;
    assert_eq!(of_attempts(&delivery, "trigger"), json!(["schedule"]));
    let shown = &delivery["attempts"][0]["request"];
    assert_eq!(
        [&shown["body"], &shown["headers"]["webhook-signature"]],
        [&again[0]["body"], &again[0]["headers"]["webhook-signature"]]
    );

    // An ack that is repeated after a replay is not taken for the replayed event's.
    scene.api.post(&(endpoint_path(&puller.endpoint) + "/replay"), json!({"only": "all"})).await.expect(202);
    scene.api.wait_for_status("acme", "e1", "held").await;
    puller.ack(&again).await;
    assert_eq!(ids(&puller.pull(json!({})).await), ["e1"]);
}

#[tokio::test]
async fn a_pull_keeps_to_the_order_the_limit_and_a_pause() {
    let scene = scene().await;
    let puller = Puller::new(&scene, json!({"ordered": true, "max_in_flight": 2})).await;
    let keyed = |(number, key)| merged(numbered(number), json!({"key": key}));
    send_batch(&scene.api, [(0, "a"), (1, "a"), (2, "b")].map(keyed)).await;
    wait_until_held(&scene.api, 0, "pull").await;

    let first = puller.pull(json!({})).await;
    assert_eq!(ids(&first), ["0", "2"]);
    scene.api.send(keyed((3, "c"))).await;
    assert!(puller.pull(json!({})).await.is_empty());
    scene.api.patch(&endpoint_path(&puller.endpoint), json!({"paused": true})).await.expect(200);
    puller.ack(&first).await;
    assert!(puller.pull(json!({})).await.is_empty());
    scene.resend(&scene.delivered("2").await).await;
    let resent = puller.pull(json!({})).await;
    assert_eq!(ids(&resent), ["2"]);
    puller.ack(&resent).await;
    scene.api.patch(&endpoint_path(&puller.endpoint), json!({"paused": false})).await.expect(200);

    assert_eq!(ids(&puller.pull(json!({})).await), ["1", "3"]);
}

#[tokio::test]
async fn pullers_share_a_backlog_and_what_is_left_goes_the_new_way_after_a_change_of_kind() {
    let scene = scene().await;
    let puller = Puller::new(&scene, json!({})).await;
    send_numbered(&scene.api, 0..50).await;

    let pulls =
        futures_util::future::join_all((0..4).map(|_| puller.pull(json!({"max": 10})))).await.concat();
    puller.ack(&pulls).await;
    assert_eq!(wait_for_many(&scene.api, "delivered", 40).await.len(), 40);
    let pushed = json!({"kind": "http", "url": scene.receiver.url()});
    scene.api.patch(&endpoint_path(&puller.endpoint), pushed).await.expect(200);

    wait_for_many(&scene.api, "delivered", 50).await;
    assert_eq!(scene.receiver.count(), 10);
    puller.call("pull", json!({})).await.expect(401);
}

#[tokio::test]
async fn a_token_and_a_receipt_serve_only_their_own_endpoint() {
    let scene = scene().await;
    let (own, other) = (Puller::new(&scene, json!({})).await, Puller::new(&scene, json!({})).await);
    scene.api.send(event("e1")).await;
    let receipt = own.pull(json!({})).await[0]["receipt"].take();

    other.call("ack", json!({"receipts": [receipt]})).await.expect_field("receipts[0]");
    own.call("pull", json!({"max": 0})).await.expect_field("max");
    own.api.get(&endpoint_path(&own.endpoint)).await.expect(403);
    assert!(scene.api.get(&endpoint_path(&own.endpoint)).await.expect(200)["pull_token"].is_null());

    let replaced =
        scene.api.post(&(endpoint_path(&own.endpoint) + "/pull-token"), json!({})).await.expect(200);
    own.call("pull", json!({})).await.expect(401);
    let own = Puller { api: scene.api.with_key(text(&replaced["pull_token"])), ..own };
    own.call("ack", json!({"receipts": [receipt]})).await.expect(204);
    scene.api.delete(&endpoint_path(&own.endpoint)).await.expect(204);
    own.call("pull", json!({})).await.expect(401);
}

#[tokio::test]
async fn a_stop_answers_a_waiting_pull_at_once() {
    let scene = scene().await;
    let puller = Puller::new(&scene, json!({})).await;
    let sql = scene.deployment.sql().await;
    let stop = async {
        let looks = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'SELECT g.key FROM%'";
        eventually("the pull to wait", async || sql.query(looks, &[]).await.unwrap().pop()).await;
        scene.pombo.stop().await
    };

    assert!(tokio::join!(puller.pull(json!({"wait_seconds": 60})), stop).0.is_empty());
}

#[tokio::test]
async fn listen_forwards_each_event_and_acks_only_what_was_taken() {
    let scene = scene().await;
    let Puller { endpoint, .. } = Puller::new(&scene, json!({})).await;
    let laptop = Receiver::start().await.scripted([200, 500]);
    send_numbered(&scene.api, 0..2).await;

    let arguments =
        ["listen", "--pull", "--tenant", "acme", "--endpoint", text(&endpoint["id"]), "--count", "2"];
    let listen = client(&scene, &arguments).args(["--forward", &laptop.url()]);
    let listen = listen
        .env("POMBO_API_KEY", text(&endpoint["pull_token"]))
        .env("POMBO_SECRET", text(&endpoint["secret"]));
    let exit = run(listen, 0).await;

    assert!(exit.stdout.contains("answered 500; verified") && exit.stderr.contains("Not acked"), "{exit:?}");
    let forwarded = laptop.requests().remove(0);
    assert_signed(&endpoint, |name| forwarded.header(name).unwrap().to_owned(), &forwarded.body);
    scene.delivered("0").await;
    scene.api.wait_for_status("acme", "1", "pending").await;
}

#[tokio::test]
async fn a_long_lease_ends_with_its_token_and_with_the_endpoints_kind() {
    let scene = scene().await;
    let puller = Puller::new(&scene, json!({})).await;
    let path = endpoint_path(&puller.endpoint);
    let for_hours = || json!({"wait_seconds": 50, "lease_seconds": 43_200});
    let replace_token = async || {
        let issued = scene.api.post(&format!("{path}/pull-token"), json!({})).await.expect(200);
        Puller { api: scene.api.with_key(text(&issued["pull_token"])), endpoint: puller.endpoint.clone() }
    };

    let replace_and_send = async { (replace_token().await, scene.api.send(event("e1")).await) };
    let (with_old_token, (second, _)) = tokio::join!(puller.call("pull", for_hours()), replace_and_send);
    with_old_token.expect(401);
    assert_eq!(ids(&second.pull(for_hours()).await), ["e1"]);
    assert_eq!(ids(&replace_token().await.pull(for_hours()).await), ["e1"]);

    scene.api.patch(&path, json!({"kind": "http", "url": scene.receiver.url()})).await.expect(200);
    scene.delivered("e1").await;
}
