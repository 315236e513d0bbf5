//! Metrics, health checks and logs.

use futures_util::future::join_all;
use pombo_testkit::{Proxy, Receiver, Reply, until};
use serde_json::json;

use crate::support::{Scene, deployment, event, merged, wait_for_metric};
use crate::traffic::scene_without_workers;

#[tokio::test]
async fn every_role_answers_its_probes_logs_json_and_stops_cleanly() {
    let deployment = deployment().await;

    for process in join_all(["serve", "api", "ingest", "worker"].map(|role| deployment.start(role))).await {
        for path in ["/healthz", "/readyz", "/metrics"] {
            assert_eq!(process.probe(path).await.status, 200, "{path}");
        }
        for line in process.stop().await.stderr.lines() {
            let line: serde_json::Value = serde_json::from_str(line).unwrap();
            assert_eq!(line["level"], "INFO", "{line}");
        }
    }
}

#[tokio::test]
async fn readiness_follows_the_services_that_a_role_needs_and_health_follows_neither() {
    let deployment = deployment().await;
    let (postgres, broker) =
        tokio::join!(Proxy::before(&deployment.database_url), Proxy::before(&deployment.amqp_url));
    let deployment = deployment
        .with(|all| all.env("POMBO_DATABASE_URL", postgres.url()).env("POMBO_AMQP_URL", broker.url()));
    let roles = join_all(["api", "ingest", "worker"].map(|role| deployment.start(role))).await;
    let statuses = async |path| {
        join_all(roles.iter().map(|role| role.probe(path)))
            .await
            .iter()
            .map(|answer| answer.status)
            .collect::<Vec<_>>()
    };

    for (service, expected) in [(&broker, [200, 200, 503]), (&postgres, [503; 3])] {
        service.cut();
        until(&format!("readiness to be {expected:?}"), async || statuses("/readyz").await == expected).await;
        assert_eq!(statuses("/healthz").await, [200; 3]);
        assert_eq!(statuses("/metrics").await, [200; 3]);
        service.restore();
        until("all to be ready again", async || statuses("/readyz").await == [200; 3]).await;
    }
}

#[tokio::test]
async fn metrics_count_events_and_attempts_and_name_no_tenant() {
    let scene = Scene::start().await;
    scene.receiver.answer(|request| if request.number == 1 { 500 } else { 200 });
    let endpoint = scene.endpoint(json!({})).await;

    scene.api.send(event("first-event")).await;
    scene.api.send(event("first-event")).await;
    scene.api.post("/v1/events", merged(event("bad"), json!({"type": ""}))).await.expect(422);
    scene.deployment.amqp().await.publish("order.paid", event("second-event").to_string()).await;

    let expected: [(_, &[_], _); 9] = [
        ("pombo_events_total", &[("source", "http"), ("outcome", "accepted")], 1.0),
        ("pombo_events_total", &[("source", "http"), ("outcome", "duplicate")], 1.0),
        ("pombo_events_total", &[("source", "http"), ("outcome", "rejected")], 1.0),
        ("pombo_events_total", &[("source", "exchange"), ("outcome", "accepted")], 1.0),
        ("pombo_attempts_total", &[("outcome", "success"), ("cause", "none")], 2.0),
        ("pombo_attempts_total", &[("outcome", "failure"), ("cause", "status")], 1.0),
        ("pombo_attempts_total", &[("outcome", "failure"), ("cause", "timeout")], 0.0),
        ("pombo_attempt_duration_seconds_count", &[], 3.0),
        ("pombo_delivery_lag_seconds_count", &[], 2.0),
    ];
    for (name, labels, value) in expected {
        wait_for_metric(&scene.pombo, name, labels, value).await;
    }
    let page = scene.pombo.probe("/metrics").await.text;
    for private in ["acme", "first-event", "/hook", endpoint["id"].as_str().unwrap()] {
        assert!(!page.contains(private), "{private} is in the metrics");
    }
}

#[tokio::test]
async fn the_backlog_is_visible_with_no_worker_running() {
    let deployment = deployment().await;
    let (api, ingest) = tokio::join!(deployment.start("api"), deployment.start("ingest"));
    let receiver = Receiver::start().await;
    let amqp = deployment.amqp().await;
    api.api().create_endpoint("acme", json!({"url": receiver.url()})).await;

    for id in ["a", "b"] {
        ingest.api().send(event(id)).await;
    }
    amqp.publish("order.paid", "not an event").await;

    wait_for_metric(&ingest, "pombo_deliveries_waiting", &[("state", "due")], 2.0).await;
    wait_for_metric(&ingest, "pombo_deliveries_waiting", &[("state", "retrying")], 0.0).await;
    wait_for_metric(&ingest, "pombo_rejected_waiting", &[], 1.0).await;
    assert!(ingest.metric("pombo_oldest_due_seconds", &[]).await.unwrap() > 0.0);
    ingest.stop().await;
    amqp.publish("order.paid", event("c").to_string()).await;
    wait_for_metric(&api, "pombo_intake_waiting", &[], 1.0).await;
}

#[tokio::test]
async fn an_outage_shows_as_a_dependency_down_as_server_errors_and_as_gauges_that_are_missing() {
    let deployment = deployment().await;
    let (postgres, broker) =
        tokio::join!(Proxy::before(&deployment.database_url), Proxy::before(&deployment.amqp_url));
    let launch = deployment.launch("api").env("POMBO_DATABASE_URL", postgres.url());
    let api = launch.env("POMBO_AMQP_URL", broker.url()).start().await;

    let services =
        [("rabbitmq", &broker, "pombo_intake_waiting"), ("postgres", &postgres, "pombo_oldest_due_seconds")];
    for (name, service, gauge) in services {
        wait_for_metric(&api, "pombo_dependency_up", &[("dependency", name)], 1.0).await;
        wait_for_metric(&api, gauge, &[], 0.0).await;
        api.api().get("/v1/tenants").await.expect(200);
        service.cut();
        wait_for_metric(&api, "pombo_dependency_up", &[("dependency", name)], 0.0).await;
        assert_eq!(api.metric(gauge, &[]).await, None);
    }
    api.api().get("/v1/tenants").await.expect(503);
    api.api().get("/nowhere").await.expect(404);

    for (code, count) in [("2xx", 2.0), ("3xx", 0.0), ("4xx", 1.0), ("5xx", 1.0)] {
        assert_eq!(api.metric("pombo_http_responses_total", &[("code", code)]).await, Some(count), "{code}");
    }
}

#[tokio::test]
async fn a_receiver_that_hangs_ages_what_is_due_but_leaves_nothing_queued() {
    let scene = Scene::start().await;
    scene.receiver.answer(|_| Reply::hang());
    scene.endpoint(json!({})).await;

    let events: Vec<_> = (0..200).map(|number| event(&format!("e{number}"))).collect();
    scene.api.post("/v1/events/batch", json!({"events": events})).await.expect(202);

    wait_for_metric(&scene.pombo, "pombo_oldest_queued_seconds", &[], 0.0).await;
    let is_aging = async || scene.pombo.metric("pombo_oldest_due_seconds", &[]).await > Some(0.0);
    until("the oldest due delivery to age", is_aging).await;
}

#[tokio::test]
async fn what_waits_for_a_receiver_that_hangs_is_stalled_once_it_is_failing() {
    let scene = Scene::start().await;
    scene.receiver.answer(|_| Reply::hang());
    scene.endpoint(json!({"profile": "impatient"})).await;
    wait_for_metric(&scene.pombo, "pombo_deliveries_stalled", &[], 0.0).await;

    let events: Vec<_> = (0..1000).map(|number| event(&format!("e{number}"))).collect();
    scene.api.post("/v1/events/batch", json!({"events": events})).await.expect(202);

    let is_stalled = async || scene.pombo.metric("pombo_deliveries_stalled", &[]).await > Some(500.0);
    until("most of the backlog to be stalled", is_stalled).await;
    scene.api.post("/v1/pause", json!({})).await.expect(200);
    wait_for_metric(&scene.pombo, "pombo_deliveries_stalled", &[], 0.0).await;
}

#[tokio::test]
async fn the_backlog_names_the_endpoint_with_the_most_due_however_many_have_older_events() {
    let (scene, ingest) = scene_without_workers().await;
    for n in 0..21 {
        let tenant = format!("early-{n}");
        scene.api.create_endpoint(&tenant, json!({"url": scene.receiver.url()})).await;
        ingest.api().send(merged(event("old"), json!({"tenant": tenant}))).await;
    }
    scene.api.create_endpoint("paused", json!({"url": scene.receiver.url(), "paused": true})).await;
    for (tenant, count) in [("paused", 3), ("acme", 1000)] {
        let events =
            Vec::from_iter((0..count).map(|n| merged(event(&format!("e{n}")), json!({"tenant": tenant}))));
        ingest.api().post("/v1/events/batch", json!({"events": events})).await.expect(202);
    }
    let named = async || scene.api.get("/v1/backlog").await.expect(200)["furthest_behind"][0].take();

    until("the largest backlog to come first", async || named().await["due"] == 1000).await;

    assert_eq!(named().await["tenant"], "acme");
    scene.deployment.sql().await.batch_execute("UPDATE waiting SET place = 'held'").await.unwrap();
    scene.api.post("/v1/pause", json!({})).await.expect(200);
    let held = scene.api.get("/v1/backlog").await.expect(200)["furthest_behind"].take();
    assert_eq!([&held[0]["waiting"], &held[1]["waiting"]], [1000, 3]);
}
