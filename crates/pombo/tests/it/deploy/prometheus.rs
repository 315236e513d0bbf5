//! A real Prometheus, with the configuration and the rules of `deploy/prometheus`.

use std::fs;

use pombo_testkit::{Answer, Launch, Process, eventually, free_port, http, until};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{in_repository, items, read, yaml};
use crate::support::text;

pub struct Prometheus {
    url: String,
    _process: Process,
    _dir: TempDir,
}

pub fn configuration() -> Value {
    yaml(&read("deploy/prometheus/prometheus.yml"))
}

impl Prometheus {
    /// Scrapes `fleet` each second, and adds `labels`.
    pub async fn start(fleet: &[&Process], labels: Value) -> Self {
        let mut configuration = configuration();
        configuration["global"] = json!({"scrape_interval": "1s", "evaluation_interval": "1s"});
        let targets: Vec<_> =
            fleet.iter().map(|process| process.metrics_url().replace("http://", "")).collect();
        let job = &mut configuration["scrape_configs"][0];
        job["dns_sd_configs"] = json!([]);
        job["static_configs"] = json!([{"targets": targets, "labels": labels}]);

        let dir = tempfile::tempdir().unwrap();
        let address = format!("127.0.0.1:{}", free_port().unwrap());
        let file = dir.path().join("prometheus.yml");
        fs::write(&file, configuration.to_string()).unwrap();
        fs::copy(in_repository("deploy/prometheus/alerts.yml"), dir.path().join("alerts.yml")).unwrap();
        let launch =
            Launch::new("prometheus").args(["--web.listen-address", &address, "--storage.tsdb.path=data"]);
        let process = launch.args(["--config.file"]).args([file]).spawn();
        let url = format!("http://{address}");
        let is_ready = async || {
            http().get(format!("{url}/-/ready")).send().await.is_ok_and(|answer| answer.status().is_success())
        };
        until("Prometheus to be ready", is_ready).await;
        Self { url, _process: process, _dir: dir }
    }

    /// Each series' labels and value. An error in the query is a panic.
    pub async fn query(&self, query: &str) -> Vec<(Value, f64)> {
        let request = http().get(format!("{}/api/v1/query", self.url)).query(&[("query", query)]);
        let answer = Answer::to(request).await.expect(200);
        let series = |series: &Value| (series["metric"].clone(), text(&series["value"][1]).parse().unwrap());
        items(&answer["data"]["result"]).iter().map(series).collect()
    }

    /// Waits for a series whose value is a number, and returns its labels.
    pub async fn wait_for_data(&self, query: &str) -> Value {
        let found = async || self.query(query).await.into_iter().find(|(_, value)| value.is_finite());
        eventually(&format!("data from {query}"), found).await.0
    }

    /// Waits until the answer is this one number.
    pub async fn wait_for_value(&self, query: &str, wanted: f64) {
        let is_so = async || matches!(self.query(query).await[..], [(_, value)] if value == wanted);
        until(&format!("{query} to be {wanted}"), is_so).await;
    }
}
