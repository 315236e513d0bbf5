//! Today's binary takes over a database and queues that release 0.1.0 filled.
//!
//! The folder `0.1.0` holds what that release left behind, and [`record`] says how it came about.

mod broker;
mod fixture;
mod packing;
mod record;

use std::fs;

use pombo_testkit::{Api, Deployment, Receiver, Request, Tunnel, eventually, until};
use serde_json::{Value, json};
use standardwebhooks::Webhook;

use crate::support::{BINARY, delivery_path, text};
use fixture::{Shown, data, event, file, publish_ordered};

/// The events that go out as soon as a worker runs, besides the ordered ones and the test event.
const UNDER_WAY: [&str; 12] = [
    "live", "bulk", "retrying", "leased-1", "leased-2", "busy", "paced", "limited", "circuit", "resent",
    "requeued", "new",
];
/// The events that stay held until someone acts, each with the reason.
const HELD: [(&str, &str); 6] = [
    ("paused", "paused"),
    ("disabled", "disabled"),
    ("retry-after", "retry_after"),
    ("scheduled", "scheduled"),
    ("replayed-1", "paused"),
    ("replayed-2", "paused"),
];
/// The events that go out once the replay goes on, and once the rejected messages are requeued.
const LAST: [&str; 4] = ["replayed-3", "replayed-4", "rejected", "rejected-source"];
/// Of each ordering key, 0.1.0 stored the first two events and left three in its intake queue.
const LAST_ORDERED: u32 = 11;

#[tokio::test]
async fn all_that_release_0_1_0_left_comes_through_whole_and_in_order() {
    let shown: Shown = serde_json::from_slice(&fs::read(file("shown.json")).unwrap()).unwrap();
    let receiver = Receiver::start().await;
    let tunnel = Tunnel::to(&receiver).await;
    // Far shorter than the retention that 0.1.0 ran with, which must stay in force.
    let deployment =
        fixture::deployment(BINARY.as_ref(), &tunnel).await.with(|all| all.env("POMBO_RETENTION", "1m"));
    // The events stay as 0.1.0 stored them, however long ago that was.
    let deployment = deployment.with(|all| all.env("POMBO_PACK_AFTER", "3650d"));
    restore_database(&deployment, &shown.at).await;
    broker::Contents::restore(&deployment).await;
    let amqp = deployment.amqp().await;
    publish_ordered(&amqp, 6..=8).await;

    let management = deployment.start("api").await;
    let api = management.api();
    assert_log_reads_as_before(&api, &shown).await;

    let (ingest, _worker, ()) = tokio::join!(
        deployment.start("ingest"),
        deployment.start("worker"),
        publish_ordered(&amqp, 9..=LAST_ORDERED)
    );
    let publisher = ingest.api().with_key(&shown.publisher_key);
    for (id, is_duplicate) in [("delivered", true), ("new", false)] {
        let answer = publisher.post_raw("/v1/events", event("delivered", id, "")).await.expect(202);
        assert_eq!(answer["duplicate"], is_duplicate);
    }
    let test = shown.deliveries.iter().find(|it| it["endpoint_id"] == "paused" && it["status"] == "pending");
    let mut expected: Vec<String> =
        ordered("own").chain(ordered("source")).chain(UNDER_WAY.map(Into::into)).collect();
    expected.push(text(&test.unwrap()["event_id"]).into());
    assert_exactly_these_arrive(&api, &receiver, &expected).await;

    release_the_held(&api, &deployment).await;
    requeue_the_rejected(&api, &shown).await;
    expected.extend(HELD.map(|(id, _)| id).into_iter().chain(LAST).map(Into::into));
    assert_exactly_these_arrive(&api, &receiver, &expected).await;

    let replay = format!("/v1/replays/{}", text(&shown.replay["id"]));
    until("the replay to end", async || api.get(&replay).await.expect(200)["status"] == "done").await;
    assert_whole_signed_and_in_order(&receiver.requests(), &shown);
    for status in ["exhausted", "canceled"] {
        api.wait_for_status("acme", status, status).await;
    }
    assert_old_queues_go(&deployment).await;
}

/// Also moves the times that decide what is due, as if 0.1.0 had just stopped and its leases had run out.
async fn restore_database(deployment: &Deployment, recorded_at: &str) {
    deployment.sql().await.batch_execute(&fs::read_to_string(file("database.sql")).unwrap()).await.unwrap();
    let since = format!("(now() - timestamptz '{recorded_at}')");
    // The rows with a job are put out of the sweeper's reach, so that only their jobs can deliver them.
    let catch_up = format!(
        "UPDATE waiting SET due_at = CASE WHEN place IN ('leased', 'paced') THEN now()
                                          WHEN place IN ('live', 'bulk') THEN now() + interval '1 h'
                                          ELSE due_at + {since} END
         WHERE NOT manual;
         UPDATE endpoints SET held_until = held_until + {since}, next_slot = next_slot + {since},
                              next_probe_at = next_probe_at + {since}, failing_since = failing_since + {since};
         UPDATE replay_cursors SET due_at = due_at + {since}"
    );
    deployment.sql().await.batch_execute(&catch_up).await.unwrap();
}

async fn assert_log_reads_as_before(api: &Api, shown: &Shown) {
    for mut before in shown.deliveries.iter().cloned() {
        before.as_object_mut().unwrap().remove("next_attempt_at");
        let now = api.get(&delivery_path(&before)).await.expect(200);
        assert!(includes(&now, &before), "{now}\nwas\n{before}");
    }
    let replay = api.get(&format!("/v1/replays/{}", text(&shown.replay["id"]))).await.expect(200);
    assert_eq!(replay["status"], "running");
}

async fn assert_exactly_these_arrive(api: &Api, receiver: &Receiver, expected: &[String]) {
    for id in expected {
        api.wait_for_status("acme", id, "delivered").await;
    }
    let requests = receiver.wait_for(expected.len()).await;
    let mut arrived: Vec<_> = requests.iter().map(id_of).collect();
    let mut expected = expected.to_vec();
    arrived.sort_unstable();
    expected.sort_unstable();
    assert_eq!(arrived, expected);
}

async fn release_the_held(api: &Api, deployment: &Deployment) {
    for (id, reason) in HELD {
        assert_eq!(api.wait_for_status("acme", id, "held").await["reason"], reason);
    }
    for endpoint in ["paused", "disabled", "retry-after", "replayed"] {
        for paused in [true, false] {
            let path = format!("/v1/tenants/acme/endpoints/{endpoint}");
            api.patch(&path, json!({"paused": paused})).await.expect(200);
        }
    }
    let tomorrow_has_come = "UPDATE waiting SET due_at = now() WHERE due_at > now() + interval '12 h'";
    assert_eq!(deployment.sql().await.execute(tomorrow_has_come, &[]).await.unwrap(), 1);
}

async fn requeue_the_rejected(api: &Api, shown: &Shown) {
    let listed = eventually("the rejected messages", async || {
        Some(api.list("/v1/rejected").await).filter(|listed| listed.len() >= shown.rejected.len())
    })
    .await;
    let listed = json!(listed);
    let before = json!(shown.rejected);
    assert!(includes(&listed, &before), "{listed}\nwas\n{before}");

    api.delete("/v1/event-types/order.refunded").await.expect(204);
    let mendable = shown.rejected.iter().filter(|message| !message["message_id"].is_null());
    let ids: Vec<_> = mendable.map(|message| &message["id"]).collect();
    assert_eq!(api.post("/v1/rejected/requeue", json!({"ids": ids})).await.expect(202)["requeued"], 2);
}

fn assert_whole_signed_and_in_order(requests: &[Request], shown: &Shown) {
    for request in requests {
        let id = id_of(request);
        let endpoint = request.target.trim_start_matches('/');
        let time = request.header("webhook-timestamp").unwrap().parse().unwrap();
        let signature =
            Webhook::new(&shown.secrets[endpoint]).unwrap().sign(id, time, request.body.as_bytes());
        assert_eq!(request.header("webhook-signature").unwrap(), signature.unwrap(), "{id}");
        let is_test_event = endpoint == "paused" && id != "paused";
        assert!(is_test_event || request.body.ends_with(&format!(r#""data":{}}}"#, data(id))), "{request:?}");
        assert_eq!(request.header("X-Token"), (endpoint == "live").then_some("a sealed credential"));
    }
    for key in ["own", "source"] {
        let arrived: Vec<_> = requests.iter().map(id_of).filter(|id| id.starts_with(key)).collect();
        assert_eq!(arrived, Vec::from_iter(ordered(key)));
    }
}

async fn assert_old_queues_go(deployment: &Deployment) {
    let old = ["intake", "intake.orders", "rejected"].map(|name| format!("{}.{name}", deployment.namespace));
    until("0.1.0's intake and rejected queues to be deleted", async || {
        broker::list_queues(deployment).await.iter().all(|queue| !old.contains(&queue.name))
    })
    .await;
}

fn ordered(key: &str) -> impl Iterator<Item = String> {
    (1..=LAST_ORDERED).map(move |number| format!("{key}-{number}"))
}

fn id_of(request: &Request) -> &str {
    request.header("webhook-id").unwrap()
}

/// Whether the two are equal, but for members that objects have gained since.
fn includes(now: &Value, before: &Value) -> bool {
    match (now, before) {
        (Value::Object(now), Value::Object(before)) => {
            before.iter().all(|(name, before)| now.get(name).is_some_and(|now| includes(now, before)))
        }
        (Value::Array(now), Value::Array(before)) => {
            now.len() == before.len() && now.iter().zip(before).all(|(now, before)| includes(now, before))
        }
        _ => now == before,
    }
}
