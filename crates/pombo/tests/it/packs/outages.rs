//! A bucket that fails, and a worker that dies while it packs.

use pombo_core::EndpointKey;
use pombo_testkit::{Bucket, Launch, until};
use serde_json::{Value, json};

use super::{
    LateRetry, Opened, about, data_of, erase, named_objects, pack_all, scene_with, start_packer,
    wait_until_packed, wait_until_scrubbed,
};
use crate::support::{Scene, count, endpoint_path, event, merged, store, wait_for_log};
use crate::traffic::{send_batch, wait_until_held};

/// The retry is put off for this cause, and meanwhile its tenant's new events and repeats go on as usual.
async fn assert_only_the_retry_waits(scene: &Scene, retry: &LateRetry, cause: &str) {
    let tenant = retry.tenant;
    retry.fail_first_attempt();
    wait_for_log(&scene.pombo, cause).await;

    scene.api.send(merged(event("fresh"), json!({"tenant": tenant}))).await;
    scene.api.wait_for_status(tenant, "fresh", "delivered").await;
    let repeat = merged(about(&format!("customer-of-{tenant}"), "late"), json!({"tenant": tenant}));
    assert_eq!(scene.api.send(repeat.clone()).await["duplicate"], true);
    let conflicting = merged(repeat, json!({"data": 1}));
    scene
        .api
        .post("/v1/events", conflicting)
        .await
        .expect_problem(409, "another `type`, `data` or `channels`");
    let waiting = scene.api.list(&format!("/v1/tenants/{tenant}/deliveries?event=late")).await.remove(0);
    assert!(waiting["status"] == "held" || waiting["status"] == "retrying", "{waiting}");
    assert_eq!(waiting["attempt_count"], 1);
    assert_eq!(scene.pombo.probe("/readyz").await.status, 200);
}

async fn assert_unavailable(scene: &Scene, tenant: &str) {
    let answer = scene.api.get(&format!("/v1/tenants/{tenant}/events/late")).await;
    answer.expect_problem(503, "older payloads");
    assert!(answer.headers.contains_key("retry-after"));
}

#[tokio::test]
async fn a_retry_waits_for_a_bucket_that_is_down_or_stalled_or_lacks_its_object_and_nothing_else_does() {
    let bucket = Bucket::start().await;
    let scene = scene_with(Some(&bucket)).await;
    let Scene { api, deployment, .. } = &scene;
    let down = LateRetry::prepare(api, "down").await;
    let stalled = LateRetry::prepare(api, "stalled").await;
    let missing = LateRetry::prepare(api, "missing").await;
    pack_all(deployment).await;

    let object = "SELECT object FROM packs WHERE tenant = 'missing'";
    let object: String = deployment.sql().await.query_one(object, &[]).await.unwrap().get(0);
    let content = bucket.read(&object).await;
    bucket.delete(&object).await;
    assert_only_the_retry_waits(&scene, &missing, &format!("{object} is missing from the bucket")).await;
    assert_unavailable(&scene, "missing").await;

    bucket.link().stall();
    assert_only_the_retry_waits(&scene, &stalled, "a pack was not read in time").await;

    bucket.link().cut();
    assert_only_the_retry_waits(&scene, &down, "a pack could not be read: the bucket").await;
    assert_unavailable(&scene, "down").await;

    bucket.link().restore();
    bucket.write(&object, content).await;
    for retry in [down, stalled, missing] {
        retry.assert_delivered_as_at_first(api).await;
    }
    assert!(scene.pombo.metric("pombo_sends_put_off_total", &[("fault", "pack")]).await >= Some(3.0));
}

#[tokio::test]
async fn deliveries_whose_pack_is_lost_say_so_and_leave_a_rate_limit_to_new_events() {
    let bucket = Bucket::start().await;
    let scene = scene_with(Some(&bucket)).await;
    let Scene { api, deployment, .. } = &scene;
    let endpoint = scene.endpoint(json!({"paused": true, "rate_limit": 2})).await;
    api.send(merged(event("0"), json!({"data": {"a": 1.0, "b": "x"}}))).await;
    pack_all(deployment).await;
    bucket.delete(&bucket.objects().await.into_iter().next().unwrap()).await;

    api.patch(&endpoint_path(&endpoint), json!({"paused": false})).await.expect(200);

    wait_until_held(api, 0, "unreadable").await;
    let sql = deployment.sql().await;
    assert_eq!(count(&sql, "SELECT count(*) FROM waiting WHERE due_at > now() + interval '1 min'").await, 1);
    let in_another_layout = merged(event("0"), json!({"data": {"b": "x", "a": 1}}));
    assert_eq!(api.send(in_another_layout).await["duplicate"], true);
    api.send(event("new")).await;
    scene.delivered("new").await;

    // A replay must not take the endpoint for idle, and reopen more and more.
    api.post("/v1/pause", json!({})).await.expect(200);
    sql.batch_execute("UPDATE waiting SET due_at = now() + interval '5 s'").await.unwrap();
    assert_eq!(store(deployment).db().await.unwrap().count_due(EndpointKey(1), 10).await.unwrap(), 1);
}

#[tokio::test]
async fn an_erasure_is_unfinished_while_the_bucket_has_its_bytes_and_a_crash_leaves_no_object_behind() {
    let bucket = Bucket::start().await;
    let scene = scene_with(Some(&bucket)).await;
    let Scene { api, deployment, .. } = &scene;
    let sql = deployment.sql().await;
    let people = ["ana-souza", "bia-lima", "caio-reis", "davi-melo", "eva-dias"];
    send_batch(api, people.map(|person| about(person, &person[..3]))).await;
    let unfinished = json!({"erased": 1, "finished": false, "messages": 0});
    let assert_gone = async |person| {
        wait_until_scrubbed(deployment).await;
        assert_eq!(bucket.objects().await, named_objects(deployment).await);
        assert!(!Opened::read(deployment, Some(&bucket)).await.holds(person), "{person}");
    };

    // A worker dies between its upload and its commit.
    sql.batch_execute("BEGIN; LOCK packs IN SHARE MODE").await.unwrap();
    let packer = start_packer(deployment).await;
    let at_commit =
        "SELECT count(*) FROM pg_locks WHERE relation = 'packs'::regclass AND mode = 'RowExclusiveLock'
                     AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    until("an upload", async || !bucket.objects().await.is_empty() && count(&sql, at_commit).await > 0).await;
    drop(packer);
    sql.batch_execute("COMMIT").await.unwrap();
    assert_eq!(erase(api, json!({"subject": "ana-souza"})).await, unfinished);
    assert!(Opened::read(deployment, Some(&bucket)).await.holds("ana-souza"));
    sql.batch_execute("UPDATE stray_objects SET delete_at = now()").await.unwrap();
    assert_gone("ana-souza").await;

    // An event is erased after a worker has read it, so that the first pack is given up before its upload.
    bucket.link().stall();
    sql.batch_execute("BEGIN; LOCK packs").await.unwrap();
    let packer = start_packer(deployment).await;
    let watcher = deployment.sql().await;
    let has_read = "SELECT count(*) FROM pg_stat_activity
                    WHERE datname = current_database() AND starts_with(query, 'SELECT first, last FROM packs')";
    until("the events to be read", async || count(&watcher, has_read).await > 0).await;
    // As an erasure would, but for the lock.
    sql.batch_execute("UPDATE events SET data = NULL WHERE id = 'eva'; COMMIT").await.unwrap();

    // Another is erased during the upload of the second.
    until("an upload to begin", async || count(&sql, "SELECT count(*) FROM stray_objects").await > 0).await;
    // The object stays for as long as its row is locked.
    sql.batch_execute("BEGIN; SELECT FROM stray_objects FOR UPDATE").await.unwrap();
    let resume_upload = async {
        until("the erasure", async || data_of(api, "bia").await.is_null()).await;
        bucket.link().restore();
        until("the upload", async || !bucket.objects().await.is_empty()).await;
        let uploaded = Opened::read(deployment, Some(&bucket)).await;
        assert!(uploaded.holds("bia-lima") && !uploaded.holds("eva-dias"));
        sql.batch_execute("COMMIT").await.unwrap();
    };
    tokio::join!(erase(api, json!({"subject": "bia-lima"})), resume_upload);
    wait_until_packed(deployment).await;
    packer.stop().await;
    assert_gone("bia-lima").await;

    // A packed event is erased while the bucket is down.
    bucket.link().cut();
    assert_eq!(erase(api, json!({"event": "cai"})).await, unfinished);
    assert_eq!(erase(api, json!({"event": "cai"})).await["finished"], false);
    assert_eq!(data_of(api, "cai").await, Value::Null);
    assert!(scene.pombo.metric("pombo_erasure_overdue_seconds", &[]).await > Some(0.0));
    bucket.link().restore();
    assert_gone("caio-reis").await;
    assert_eq!(erase(api, json!({"event": "cai"})).await["finished"], true);
    assert_eq!(data_of(api, "dav").await, "davi-melo");
}

/// What `pombo doctor` says of the bucket.
async fn diagnosis(doctor: Launch) -> String {
    let report = doctor.args(["--json"]).run().await.stdout;
    let checks = report.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let of_bucket = checks.filter(|check| check["check"] == "bucket");
    of_bucket.map(|check| check.to_string()).collect()
}

#[tokio::test]
async fn a_process_needs_the_setting_once_packs_are_in_a_bucket_and_the_doctor_finds_a_wrong_one() {
    let bucket = Bucket::start().await;
    let Scene { api, deployment, pombo, .. } = scene_with(Some(&bucket)).await;
    api.send(event("e1")).await;
    pombo.stop().await;
    pack_all(&deployment).await;

    let exit = deployment.launch("api").without("POMBO_PAYLOAD_STORE").run().await;
    assert!(!exit.status.success() && exit.stderr.contains("POMBO_PAYLOAD_STORE is not set"), "{exit:?}");

    let doctor = || deployment.launch("doctor");
    for (doctor, status, words) in [
        (doctor(), "ok", "answers"),
        (doctor().without("POMBO_PAYLOAD_STORE"), "failure", "is not set"),
        (doctor().env("POMBO_PAYLOAD_STORE", "s3://no-such-bucket/test"), "failure", "NoSuchBucket"),
        (doctor().env("POMBO_PAYLOAD_STORE", "s3://pombo/another-prefix"), "failure", "is missing"),
        (doctor().env("AWS_SECRET_ACCESS_KEY", "mistyped"), "failure", "SignatureDoesNotMatch"),
    ] {
        let said = diagnosis(doctor).await;
        assert!(said.contains(&format!(r#""status":"{status}""#)) && said.contains(words), "{words}: {said}");
    }

    // A bucket that is away keeps no process from starting.
    bucket.link().cut();
    assert!(diagnosis(doctor()).await.contains(r#""status":"failure""#));
    deployment.start("serve").await.api().send(event("e2")).await;
}

#[tokio::test]
async fn a_pack_that_cannot_be_read_keeps_no_other_from_being_made_or_scrubbed() {
    let bucket = Bucket::start().await;
    let scene = scene_with(Some(&bucket)).await;
    let Scene { api, deployment, .. } = &scene;
    let sql = deployment.sql().await;
    send_batch(api, ["first", "late", "last"].map(|id| about(&format!("{id}-person"), id))).await;
    let set_aside =
        "CREATE TABLE late AS SELECT * FROM events WHERE id = 'late'; DELETE FROM events WHERE id = 'late'";
    sql.batch_execute(set_aside).await.unwrap();
    pack_all(deployment).await;
    let damaged = named_objects(deployment).await.remove(0);
    bucket.write(&damaged, "damaged").await;
    sql.batch_execute("INSERT INTO events SELECT * FROM late").await.unwrap();
    send_batch(api, [about("ana-souza", "ana"), about("bia-lima", "bia")]).await;

    let packer = start_packer(deployment).await;
    until("the later events to be packed", async || count(&sql, "SELECT count(*) FROM events").await == 1)
        .await;
    packer.stop().await;
    assert_eq!(data_of(api, "late").await, "late-person");
    api.get("/v1/tenants/acme/events/first").await.expect_problem(503, "older payloads");

    for id in ["first", "ana"] {
        assert_eq!(erase(api, json!({"event": id})).await["finished"], false);
    }
    let left = "SELECT (SELECT count(*) FROM stray_objects) + count(stale_since) FROM packs";
    until("the sound pack to be scrubbed", async || count(&sql, left).await == 1).await;
    // With nothing left to keep, the damaged object need not be read.
    erase(api, json!({"event": "last"})).await;
    wait_until_scrubbed(deployment).await;
    let opened = Opened::read(deployment, Some(&bucket)).await;
    assert!(opened.holds("bia-lima") && !opened.holds("ana-souza"));
}
