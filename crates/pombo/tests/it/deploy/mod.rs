//! What is under `deploy/`, and the services that production has.
//!
//! The tests that need Helm, Compose or systemd are ignored by default. `make test-deploy` runs them.

mod amqps;
mod chart;
mod compose;
mod container;
mod dashboard;
mod pgbouncer;
mod postgres_tls;
mod prometheus;
mod restore;
#[cfg(target_os = "linux")]
mod systemd;

use std::collections::BTreeMap;
use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use pombo_testkit::{Api, Bucket, Deployment, Launch, Receiver, until};
use serde_json::{Value, json};

use crate::support::event;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

#[track_caller]
fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is not a list"))
}

/// Runs a tool at the top of the repository.
fn output(command: &mut Command) -> Output {
    let output = command.current_dir(in_repository("")).output();
    output.unwrap_or_else(|error| panic!("cannot run {command:?}; `make test-deploy` installs it: {error}"))
}

/// Returns what a tool printed, which must succeed.
#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = output(command);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Expects a tool to fail, with `words` in its message.
#[track_caller]
fn fail(command: &mut Command, words: &str) {
    let output = output(command);
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(words),
        "{output:?}"
    );
}

async fn wait_for_port(port: u16) {
    until(&format!("a server on port {port}"), async || TcpStream::connect(("127.0.0.1", port)).is_ok())
        .await;
}

/// Runs `pombo migrate`, which connects to both services. It must succeed, or fail with the given words.
async fn assert_connects(migrate: Launch, variable: &str, url: &str, expected: Result<(), &str>) {
    let exit = migrate.env(variable, url).run().await;
    assert_eq!(exit.status.success(), expected.is_ok(), "{url}: {}", exit.stderr);
    if let Err(words) = expected {
        let report = exit.stderr.lines().last().unwrap();
        assert_eq!(report.matches(words).count(), 1, "{url}: {report}");
    }
    assert!(!exit.stderr.contains(url::Url::parse(url).unwrap().password().unwrap()), "{}", exit.stderr);
}

/// Takes one event of `acme` from intake to a new receiver, and into the log.
async fn assert_delivers(api: &Api, ingest: &Api) {
    let receiver = Receiver::start().await;
    api.create_endpoint("acme", json!({"url": receiver.url()})).await;
    ingest.send(event("first")).await;
    api.wait_for_status("acme", "first", "delivered").await;
    assert_eq!(receiver.count(), 1);
}

/// What an operator sets to have events packed into `bucket` at once.
fn bucket_variables(bucket: &Bucket) -> BTreeMap<String, String> {
    let variables = bucket.variables().into_iter().chain([("POMBO_PACK_AFTER", "1s".into())]);
    variables.map(|(name, value)| (name.into(), value)).collect()
}

/// The event of [`assert_delivers`] moves to the bucket, from where the API reads it.
async fn assert_packs(api: &Api, deployment: &Deployment, bucket: &Bucket) {
    let sql = deployment.sql().await;
    until("every event to be packed", async || {
        sql.query("SELECT FROM events", &[]).await.unwrap().is_empty()
    })
    .await;
    assert!(!bucket.objects().await.is_empty());
    assert_eq!(api.get("/v1/tenants/acme/events/first").await.expect(200)["data"], event("first")["data"]);
}
