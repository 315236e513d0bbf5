//! The dashboard and the alerts, against a real Prometheus that scrapes a fleet under load.

use std::time::Duration;

use futures_util::future::join_all;
use pombo_testkit::{Api, Receiver, Signal};
use serde_json::{Value, json};

use super::prometheus::Prometheus;
use super::{items, read, yaml};
use crate::support::{deployment, event, text};

fn alerts() -> Vec<Value> {
    items(&yaml(&read("deploy/prometheus/alerts.yml"))["groups"][0]["rules"]).to_vec()
}

/// Each query of the dashboard as Grafana would send it, with its panel's title and its legend.
fn panel_queries() -> Vec<[String; 3]> {
    let dashboard: Value = serde_json::from_str(&read("deploy/grafana/dashboard.json")).unwrap();
    let all_namespaces = text(&dashboard["templating"]["list"][1]["allValue"]);
    let mut queries = Vec::new();
    for panel in items(&dashboard["panels"]).iter().filter(|panel| panel["type"] != "row") {
        for target in items(&panel["targets"]) {
            let query = text(&target["expr"]).replace("$namespace", all_namespaces);
            let legend = target["legendFormat"].as_str().unwrap_or_default();
            queries.push([
                text(&panel["title"]).into(),
                query.replace("$__rate_interval", "1m"),
                legend.into(),
            ]);
        }
    }
    queries
}

/// The parts of a query that select series, such as `pombo_attempts_total{outcome="failure"}`.
fn selectors(query: &str) -> Vec<&str> {
    let is_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let starts = ["pombo_", "process_", "up{"].iter().flat_map(|prefix| query.match_indices(prefix));
    let selector = |(start, _)| {
        let rest: &str = &query[start..];
        let name = rest.find(|character| !is_name(character)).unwrap_or(rest.len());
        if rest[name..].starts_with('{') { &rest[..=rest.find('}').unwrap()] } else { &rest[..name] }
    };
    starts.filter(|(start, _)| !query[..*start].ends_with(is_name)).map(selector).collect()
}

async fn keep_publishing(ingest: Api) {
    let mut pace = tokio::time::interval(Duration::from_millis(200));
    for batch in 0.. {
        let events: Vec<_> = (0..10).map(|number| event(&format!("e{batch}-{number}"))).collect();
        ingest.post("/v1/events/batch", json!({"events": events})).await.expect(202);
        pace.tick().await;
    }
}

/// A query can be empty because all is well, but not because what it reads does not exist.
async fn assert_reads_real_series(prometheus: &Prometheus, query: &str) {
    assert!(!selectors(query).is_empty(), "{query} reads nothing");
    for selector in selectors(query) {
        prometheus.wait_for_data(selector).await;
    }
    prometheus.query(query).await;
}

async fn check_every_query(prometheus: &Prometheus) {
    for alert in alerts() {
        assert_reads_real_series(prometheus, text(&alert["expr"])).await;
    }
    let mut known = vec![("Workers", 2.0), ("Rejected messages", 1.0), ("Fleet", 0.0)];
    for [title, query, legend] in panel_queries() {
        assert_reads_real_series(prometheus, &query).await;
        let labels = prometheus.wait_for_data(&query).await;
        for label in legend.split("{{").filter_map(|rest| Some(rest.split_once("}}")?.0)) {
            assert!(
                labels[label].is_string(),
                "the legend of `{title}` names {label}, which is not in {labels}"
            );
        }
        if let Some(index) = known.iter().position(|(panel, _)| *panel == title) {
            prometheus.wait_for_value(&query, known.remove(index).1).await;
        }
    }
    assert_eq!(known, []);
    prometheus.wait_for_value(r#"max(pombo_endpoints{state="failing"})"#, 1.0).await;
    prometheus.wait_for_data(r#"ALERTS{alertname="PomboMessagesRejected"}"#).await;
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has the process metrics")]
async fn every_panel_and_alert_has_data_from_a_fleet_under_load_and_alerts_follow_a_fault() {
    let deployment = deployment().await;
    let fleet = join_all(["api", "ingest", "worker", "worker"].map(|role| deployment.start(role))).await;
    let prometheus = Prometheus::start(&Vec::from_iter(&fleet), json!({})).await;
    let api = fleet[0].api();
    let ingest = fleet[1].api();
    let receivers = [Receiver::start().await, Receiver::start().await.scripted([500])];
    for receiver in &receivers {
        api.create_endpoint("acme", json!({"url": receiver.url(), "profile": "papeador"})).await;
    }
    deployment.amqp().await.publish("order.paid", "not an event").await;

    tokio::select! {
        () = keep_publishing(ingest.clone()) => {}
        () = check_every_query(&prometheus) => {}
    }

    let manual = read("docs/monitoring.md");
    for (labels, _) in prometheus.query(r#"{__name__=~"pombo_.*", __name__!~".*_(bucket|sum)"}"#).await {
        let name = text(&labels["__name__"]).trim_end_matches("_count");
        assert!(manual.contains(&format!("| `{name}`")), "docs/monitoring.md does not list {name}");
    }

    // Not killed, or Prometheus would go on to scrape whichever test got their ports.
    fleet[2..].iter().for_each(|worker| worker.signal(Signal::SIGSTOP));
    ingest.send(event("stranded")).await;
    prometheus.wait_for_data(r#"ALERTS{alertname="PomboRoleMissing", role="worker"}"#).await;
    prometheus.wait_for_value(r#"count(ALERTS{alertname="PomboProcessDown"})"#, 2.0).await;
    prometheus.wait_for_data("pombo_oldest_queued_seconds > 0").await;
    api.post("/v1/pause", json!({})).await.expect(200);
    prometheus.wait_for_data(r#"ALERTS{alertname="PomboLeftPaused"}"#).await;
}

#[test]
fn every_alert_has_a_runbook_entry_and_is_tested_both_quiet_and_firing() {
    let manual = read("docs/monitoring.md");
    let tests = yaml(&read("deploy/prometheus/alerts.test.yml"));
    let checks: Vec<_> =
        items(&tests["tests"]).iter().flat_map(|test| items(&test["alert_rule_test"])).collect();

    for alert in alerts() {
        let name = text(&alert["alert"]);
        assert!(manual.contains(&format!("\n### {name}\n")), "{name} has no runbook entry");
        assert_eq!(alert["annotations"]["runbook"], format!("docs/monitoring.md#{}", name.to_lowercase()));
        for is_quiet in [true, false] {
            let is_it = |check: &&Value| {
                check["alertname"] == name && items(&check["exp_alerts"]).is_empty() == is_quiet
            };
            assert!(checks.iter().any(is_it), "{name} has no test in which quiet is {is_quiet}");
        }
    }
}
