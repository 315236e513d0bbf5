//! An outage of ours loses no event, and costs none an attempt.

use std::time::Duration;

use futures_util::future::join_all;
use pombo_bench::chaos::{self, Fault};
use pombo_testkit::{Deployment, Gate, Proxy, Reply, Signal, until};
use serde_json::json;

use crate::support::{BINARY, Scene, merged, of_attempts, wait_for_metric};
use crate::traffic::{
    assert_each_delivered_once, brisk_deployment, number_of, numbered, scene_without_workers, send_numbered,
    wait_for_many,
};

/// A scene that reaches one of its servers, the one in `setting`, through a proxy.
async fn scene_behind_proxy(setting: &str, url: fn(&Deployment) -> &String) -> (Scene, Proxy) {
    let deployment = brisk_deployment().await;
    let proxy = Proxy::before(url(&deployment)).await;
    let scene = Scene::on(deployment.with(|all| all.env(setting, proxy.url()))).await;
    scene.endpoint(json!({"profile": "brisk"})).await;
    (scene, proxy)
}

/// Spares a test the wait for a retry's delay, and for the sweeper's grace.
async fn make_overdue(scene: &Scene) {
    let overdue = "UPDATE waiting SET due_at = now() - interval '1 min'";
    scene.deployment.sql().await.batch_execute(overdue).await.unwrap();
}

#[tokio::test]
async fn while_postgres_is_away_http_is_told_to_retry_and_messages_and_results_wait() {
    let (scene, postgres) = scene_behind_proxy("POMBO_DATABASE_URL", |of| &of.database_url).await;
    scene.deployment.injects_faults();
    let amqp = scene.deployment.amqp().await;
    let gate = Gate::default();
    scene.receiver.answer({
        let gate = gate.clone();
        move |_| Reply::status(200).behind(&gate)
    });
    scene.api.send(numbered(0)).await;
    scene.receiver.wait_for(1).await;

    postgres.cut();
    gate.open();
    amqp.publish("order.paid", numbered(1).to_string()).await;
    let refusal = scene.api.post("/v1/events", numbered(2)).await;
    postgres.restore();

    refusal.expect_problem(503, "");
    assert!(refusal.headers["retry-after"].to_str().unwrap().parse::<u32>().unwrap() > 0);
    until("the event to be accepted", async || scene.api.post("/v1/events", numbered(2)).await.status == 202)
        .await;
    assert_each_delivered_once(&scene.api, &scene.receiver, 3).await;
    scene.rejected(0).await;
}

#[tokio::test]
async fn events_are_accepted_while_the_broker_is_away_and_arrive_without_a_restart() {
    let (scene, broker) = scene_behind_proxy("POMBO_AMQP_URL", |of| &of.amqp_url).await;
    scene.deployment.injects_faults();

    broker.cut();
    for wave in 0..10 {
        join_all((0..10).map(|n| scene.api.send(numbered(wave * 10 + n)))).await;
    }
    broker.restore();
    scene.deployment.amqp().await.publish("order.paid", numbered(100).to_string()).await;

    assert_each_delivered_once(&scene.api, &scene.receiver, 101).await;
}

#[tokio::test]
async fn deliveries_and_retries_go_on_while_the_broker_is_away() {
    let (scene, broker) = scene_behind_proxy("POMBO_AMQP_URL", |of| &of.amqp_url).await;
    scene.deployment.injects_faults();
    scene.receiver.answer(|request| if request.number <= 3 { 500 } else { 200 });
    scene.endpoint(json!({"profile": "patient", "event_types": ["stranded"]})).await;
    scene.api.send(merged(numbered(0), json!({"type": "stranded"}))).await;
    let amqp = scene.deployment.amqp().await;
    until("a retry to be in the broker", async || amqp.depth("retry.1h").await > 0).await;

    broker.cut();
    wait_for_metric(&scene.pombo, "pombo_dependency_up", &[("dependency", "rabbitmq")], 0.0).await;
    scene.receiver.answer({
        let mut failed = false;
        move |request| {
            if number_of(request) == 1 && !std::mem::replace(&mut failed, true) { 500 } else { 200 }
        }
    });
    scene.api.send(numbered(1)).await;

    assert_eq!(of_attempts(&scene.delivered("1").await, "status_code"), json!([500, 200]));
    make_overdue(&scene).await;
    wait_for_many(&scene.api, "delivered", 3).await;
}

#[tokio::test]
async fn the_jobs_of_a_purged_queue_are_delivered() {
    let (scene, ingest) = scene_without_workers().await;
    scene.deployment.injects_faults();
    let amqp = scene.deployment.amqp().await;
    send_numbered(&ingest.api(), 0..20).await;
    until("the jobs to be queued", async || amqp.depth("deliver.express").await > 0).await;

    assert!(amqp.purge("deliver.express").await > 0);
    make_overdue(&scene).await;
    let _worker = scene.deployment.start("worker").await;

    assert_each_delivered_once(&scene.api, &scene.receiver, 20).await;
}

#[tokio::test]
async fn deleted_queues_come_back_and_the_retry_that_was_in_one_is_made() {
    let scene = Scene::on(brisk_deployment().await).await;
    scene.deployment.injects_faults();
    scene.receiver.answer(|request| if request.number == 1 { 500 } else { 200 });
    scene.endpoint(json!({"profile": "patient"})).await;
    let amqp = scene.deployment.amqp().await;
    scene.api.send(numbered(0)).await;
    until("the retry to be queued", async || amqp.depth("retry.1h").await > 0).await;

    let queues = ["deliver", "deliver.express", "deliver.bulk", "intake-2"];
    for queue in ["retry.1h"].into_iter().chain(queues) {
        amqp.delete(queue).await;
    }
    make_overdue(&scene).await;

    assert_eq!(of_attempts(&scene.delivered("0").await, "status_code"), json!([500, 200]));
    for queue in queues {
        amqp.wait_for_consumers(queue, 1).await;
    }
    amqp.publish("order.paid", numbered(1).to_string()).await;
    scene.delivered("1").await;
}

#[tokio::test]
async fn what_a_killed_worker_had_in_flight_is_sent_again_at_no_attempts_cost() {
    let (scene, ingest) = scene_without_workers().await;
    scene.deployment.injects_faults();
    scene.receiver.answer(|request| if request.number == 1 { Reply::hang() } else { Reply::status(200) });
    let victim = scene.deployment.start("worker").await;
    ingest.api().send(numbered(0)).await;
    scene.receiver.wait_for(1).await;

    drop(victim);
    let _successor = scene.deployment.start("worker").await;

    assert_eq!(of_attempts(&scene.delivered("0").await, "status_code"), json!([200]));
    assert_eq!(scene.receiver.count(), 2);
}

#[tokio::test]
async fn a_request_that_timed_out_while_its_worker_was_frozen_costs_no_attempt() {
    let (scene, ingest) = scene_without_workers().await;
    scene.deployment.injects_faults();
    scene.receiver.answer(|request| if request.number == 1 { Reply::hang() } else { Reply::status(200) });
    let frozen = scene.deployment.start("worker").await;
    ingest.api().send(numbered(0)).await;
    let sql = scene.deployment.sql().await;
    let leased = "SELECT FROM waiting WHERE place = 'leased'";
    until("a lease", async || !sql.query(leased, &[]).await.unwrap().is_empty()).await;
    scene.receiver.wait_for(1).await;

    frozen.signal(Signal::SIGSTOP);
    let _successor = scene.deployment.start("worker").await;
    scene.delivered("0").await;
    frozen.signal(Signal::SIGCONT);
    frozen.stop().await;

    assert_eq!(of_attempts(&scene.delivered("0").await, "status_code"), json!([200]));
}

#[tokio::test]
async fn scaling_workers_up_and_down_under_load_causes_no_duplicate() {
    const WAVE: usize = 40;
    let (scene, ingest) = scene_without_workers().await;
    scene.receiver.answer(|_| Reply::status(200).after(Duration::from_millis(200)));
    let mut workers = vec![scene.deployment.start("worker").await];

    for (wave, wanted) in [2, 3, 2, 1].into_iter().enumerate() {
        send_numbered(&ingest.api(), wave * WAVE..(wave + 1) * WAVE).await;
        scene.receiver.wait_for(wave * WAVE + 1).await;
        if wanted > workers.len() {
            workers.push(scene.deployment.start("worker").await);
        } else {
            workers.remove(0).stop().await;
        }
    }

    assert_each_delivered_once(&scene.api, &scene.receiver, 4 * WAVE).await;
}

#[tokio::test]
async fn a_short_chaos_run_passes_its_audit() {
    use Fault::*;
    let faults = vec![
        KillPacker,
        KillIngest,
        FreezeWorker,
        KillPostgres,
        CutPostgres,
        CutBroker,
        PurgeQueues,
        WipeBroker,
        CutBucket,
        LoseObject,
    ];
    let options = chaos::Options {
        faults,
        seed: 1,
        outage: Duration::from_secs(1),
        overlap: true,
        open_one_in: 5.try_into().unwrap(),
        logs: None,
    };

    let report = chaos::run(BINARY.as_ref(), &options).await.unwrap();

    assert!(report.findings.is_empty() && report.events() > 200, "{report}");
}
