//! Roles in separate processes, several of each.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use pombo_testkit::{Receiver, Reply, until};
use serde_json::json;

use crate::support::{deployment, endpoint_path, event, text};

fn distinct_ids(receiver: &Receiver) -> usize {
    let ids = receiver.requests().into_iter().map(|request| text(&request.json()["id"]).to_owned());
    ids.collect::<HashSet<_>>().len()
}

#[tokio::test]
async fn migrations_and_roles_can_all_start_at_once_on_an_empty_installation() {
    let deployment = deployment().await;

    let (migrations, roles) = tokio::join!(
        join_all((0..4).map(|_| deployment.launch("migrate").run())),
        join_all(["api", "ingest", "worker"].map(|role| deployment.start(role))),
    );

    for exit in migrations.into_iter().chain([deployment.launch("migrate").run().await]) {
        assert!(exit.status.success(), "{exit:?}");
    }
    let receiver = Receiver::start().await;
    roles[0].api().create_endpoint("acme", json!({"url": receiver.url()})).await;
    roles[1].api().send(event("e1")).await;
    roles[0].api().wait_for_status("acme", "e1", "delivered").await;
}

#[tokio::test]
async fn fifty_parallel_requests_with_one_id_make_one_event_over_two_replicas() {
    let deployment = deployment().await;
    let replicas = join_all(["serve", "ingest"].map(|role| deployment.start(role))).await;
    let apis = [replicas[0].api(), replicas[1].api()];
    let receiver = Receiver::start().await;
    apis[0].create_endpoint("acme", json!({"url": receiver.url()})).await;

    for id in ["a", "b", "c"] {
        let answers = join_all((0..50).map(|n| apis[n % 2].send(event(id)))).await;
        assert_eq!(answers.iter().filter(|answer| answer["duplicate"] == false).count(), 1);
        apis[0].wait_for_status("acme", id, "delivered").await;
    }

    assert_eq!(apis[0].list("/v1/tenants/acme/events").await.len(), 3);
    assert_eq!(apis[0].list("/v1/tenants/acme/deliveries").await.len(), 3);
    assert_eq!(receiver.count(), 3);
}

#[tokio::test]
async fn an_event_sees_the_endpoint_change_that_another_process_has_just_answered() {
    let deployment = deployment().await;
    let roles = join_all(["api", "ingest", "worker"].map(|role| deployment.start(role))).await;
    let api = roles[0].api();
    let ingest = roles[1].api();
    let receiver = Receiver::start().await;
    assert_eq!(ingest.send(event("before")).await["deliveries"], 0);

    let endpoint = api.create_endpoint("acme", json!({"url": receiver.url()})).await;
    assert_eq!(ingest.send(event("added")).await["deliveries"], 1);
    receiver.wait_for(1).await;

    for round in 1..=10 {
        api.patch(&endpoint_path(&endpoint), json!({"url": format!("{}/{round}", receiver.url())}))
            .await
            .expect(200);
        ingest.send(event(&format!("moved-{round}"))).await;
        assert_eq!(receiver.wait_for(round + 1).await[round].target, format!("/hook/{round}"));
    }

    api.delete(&endpoint_path(&endpoint)).await.expect(204);
    assert_eq!(ingest.send(event("after")).await["deliveries"], 0);
}

#[tokio::test]
async fn workers_share_the_load_and_deliver_each_event_once() {
    const EVENTS: usize = 300;
    let deployment = deployment().await;
    let roles =
        join_all(["api", "ingest", "worker", "worker", "worker"].map(|role| deployment.start(role))).await;
    let receiver = Receiver::start().await;
    let ingest = roles[1].api();
    roles[0].api().create_endpoint("acme", json!({"url": receiver.url(), "profile": "capivara"})).await;
    deployment.amqp().await.wait_for_consumers("deliver", 3).await;

    for wave in 0..EVENTS / 10 {
        join_all((0..10).map(|n| ingest.send(event(&format!("e{wave}-{n}"))))).await;
    }

    let shares = async || {
        let successes =
            roles[2..].iter().map(|worker| worker.metric("pombo_attempts_total", &[("outcome", "success")]));
        join_all(successes).await.into_iter().map(|share| share.unwrap() as usize).collect::<Vec<_>>()
    };
    until("every attempt to be counted", async || shares().await.iter().sum::<usize>() >= EVENTS).await;
    assert!(!shares().await.contains(&0), "{:?}", shares().await);
    assert_eq!([receiver.count(), distinct_ids(&receiver)], [EVENTS; 2]);
}

#[tokio::test]
async fn sigterm_finishes_what_is_in_flight_and_causes_no_duplicate() {
    const EVENTS: usize = 100;
    let deployment = deployment().await;
    let mut roles = join_all(["api", "ingest", "worker"].map(|role| deployment.start(role))).await;
    let api = roles[0].api();
    let worker = roles.remove(2);
    let receiver = Receiver::start().await.scripted([Reply::status(200).after(Duration::from_secs(1))]);
    api.create_endpoint("acme", json!({"url": receiver.url(), "profile": "capivara"})).await;
    let events: Vec<_> = (0..EVENTS).map(|n| event(&format!("e{n}"))).collect();
    roles[1].api().post("/v1/events/batch", json!({"events": events})).await.expect(202);
    receiver.wait_for(1).await;

    worker.stop().await;

    let delivered = async || api.list("/v1/tenants/acme/deliveries?status=delivered").await.len();
    assert_eq!(delivered().await, receiver.count());
    receiver.answer(|_| 200);
    let _successor = deployment.start("worker").await;
    until("the rest to be delivered", async || delivered().await == EVENTS).await;
    assert_eq!([receiver.count(), distinct_ids(&receiver)], [EVENTS; 2]);
}
