//! The backup and restore of `docs/operating.md`.

use std::process::Command;

use pombo_testkit::{Bucket, Deployment, Receiver, Servers, until};
use serde_json::json;
use standardwebhooks::Webhook;

use super::succeed;
use crate::packs::{
    Opened, about, data_of, deployment_with, erase, named_objects, pack_all, wait_until_scrubbed,
};
use crate::support::{count, deployment, event, text};
use crate::traffic::send_batch;

async fn copy_database(old: &Deployment, new: &Deployment) {
    let dump = tempfile::NamedTempFile::new().unwrap();
    let postgres = &Servers::shared().await.postgres;
    let mut backup = Command::new(postgres.program("pg_dump").unwrap());
    succeed(backup.args(["--format=custom", &old.database_url, "--file"]).arg(dump.path()));
    let mut restore = Command::new(postgres.program("pg_restore").unwrap());
    succeed(
        restore.args(["--no-owner", "--single-transaction", "--dbname", &new.database_url]).arg(dump.path()),
    );
}

#[tokio::test]
async fn a_dump_restored_beside_an_empty_broker_keeps_the_log_and_delivers_what_was_waiting() {
    let (old, new, receiver) = tokio::join!(deployment(), deployment(), Receiver::start());
    let pombo = old.start("serve").await;
    let endpoint = pombo.api().create_endpoint("acme", json!({"url": receiver.url()})).await;
    pombo.api().send(event("sent")).await;
    pombo.api().wait_for_status("acme", "sent", "delivered").await;
    pombo.stop().await;
    let ingest = old.start("ingest").await;
    ingest.api().send(event("waiting")).await;

    copy_database(&old, &new).await;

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

#[tokio::test]
async fn a_dump_restored_beside_a_bucket_that_has_moved_on_loses_nothing_and_can_erase_everything() {
    let bucket = Bucket::start().await;
    let (old, new) = tokio::join!(deployment_with(Some(&bucket)), deployment_with(Some(&bucket)));
    let pombo = old.start("serve").await;
    let api = pombo.api();
    send_batch(&api, [about("ana-souza", "ana"), about("bia-lima", "bia"), about("caio-reis", "caio")]).await;
    pack_all(&old).await;
    api.send(about("davi-melo", "loose")).await;
    copy_database(&old, &new).await;
    erase(&api, json!({"event": "ana"})).await;
    wait_until_scrubbed(&old).await;
    let rewritten = named_objects(&old).await.remove(0);
    api.send(about("eva-dias", "after-the-dump")).await;
    pombo.stop().await;
    pack_all(&old).await;

    // The two later events share a pack only if both were old enough at the same turn.
    let objects = bucket.objects().await;
    let orphans = objects.len() - 1;
    assert!(orphans > 0);
    let counted = new.launch("prune-bucket").run().await;
    assert!(counted.stdout.contains(&format!("would delete {orphans} object")), "{counted:?}");
    assert_eq!(bucket.objects().await, objects);
    let pruned = new.launch("prune-bucket").args(["--yes"]).run().await;
    assert!(pruned.stdout.contains(&format!("Deleted {orphans} object")), "{pruned:?}");
    assert_eq!(bucket.objects().await, [rewritten.as_str()]);

    let pombo = new.start("serve").await;
    let api = pombo.api();
    assert_eq!([data_of(&api, "bia").await, data_of(&api, "loose").await], ["bia-lima", "davi-melo"]);
    api.get("/v1/tenants/acme/events/ana").await.expect(503);

    // The erasure is repeated while another worker has the tenant's turn. A dump that was taken during the first
    // erasure would list the rewritten object as pending.
    let sql = new.sql().await;
    sql.batch_execute("SELECT pg_advisory_lock(hashtext('pombo.scrubbing'), hashtext('acme'))")
        .await
        .unwrap();
    let during_the_upload = async {
        until("the erasure", async || count(&sql, "SELECT count(stale_since) FROM packs").await == 1).await;
        let pending = "INSERT INTO stray_objects (name, tenant, is_pending) VALUES ($1, 'acme', true), ('x', 'acme', true)";
        sql.execute(pending, &[&rewritten]).await.unwrap();
        until("a deletion", async || count(&sql, "SELECT count(*) FROM stray_objects").await < 2).await;
        sql.batch_execute("DELETE FROM stray_objects; SELECT pg_advisory_unlock_all()").await.unwrap();
    };
    tokio::join!(erase(&api, json!({"subject": "ana-souza"})), during_the_upload);
    erase(&api, json!({"subject": "bia-lima"})).await;
    wait_until_scrubbed(&new).await;

    assert_eq!(data_of(&api, "caio").await, "caio-reis");
    assert_eq!(bucket.objects().await, named_objects(&new).await);
    let opened = Opened::read(&new, Some(&bucket)).await;
    assert!(opened.holds("caio-reis") && !opened.holds("ana-souza") && !opened.holds("bia-lima"));
}
