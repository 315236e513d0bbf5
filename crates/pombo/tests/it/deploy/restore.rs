//! The backup and restore of `docs/operating.md`.

use std::process::Command;

use pombo_testkit::{Receiver, Servers};
use serde_json::json;
use standardwebhooks::Webhook;

use super::succeed;
use crate::support::{deployment, event, text};

#[tokio::test]
async fn a_dump_restored_beside_an_empty_broker_keeps_the_log_and_delivers_what_was_waiting() {
    let (old, new, receiver) = tokio::join!(deployment(), deployment(), Receiver::start());
    let dump = tempfile::NamedTempFile::new().unwrap();
    let postgres = &Servers::shared().await.postgres;
    let pombo = old.start("serve").await;
    let endpoint = pombo.api().create_endpoint("acme", json!({"url": receiver.url()})).await;
    pombo.api().send(event("sent")).await;
    pombo.api().wait_for_status("acme", "sent", "delivered").await;
    pombo.stop().await;
    let ingest = old.start("ingest").await;
    ingest.api().send(event("waiting")).await;

    let mut backup = Command::new(postgres.program("pg_dump").unwrap());
    succeed(backup.args(["--format=custom", &old.database_url, "--file"]).arg(dump.path()));
    let mut restore = Command::new(postgres.program("pg_restore").unwrap());
    succeed(
        restore.args(["--no-owner", "--single-transaction", "--dbname", &new.database_url]).arg(dump.path()),
    );

    new.injects_faults();
    let pombo = new.start("serve").await;
    let api = pombo.api();
    assert_eq!(api.wait_for_attempts("acme", "sent", 1).await["status"], "delivered");
    assert_eq!(api.send(event("sent")).await["duplicate"], true);
    api.wait_for_status("acme", "waiting", "delivered").await;
    let [_, request] = &receiver.requests()[..] else { panic!("{:?}", receiver.requests()) };
    let [id, time, signature] =
        ["webhook-id", "webhook-timestamp", "webhook-signature"].map(|name| request.header(name).unwrap());
    let signer = Webhook::new(text(&endpoint["secret"])).unwrap();
    assert_eq!(id, "waiting");
    assert_eq!(signature, signer.sign(id, time.parse().unwrap(), request.body.as_bytes()).unwrap());
}
