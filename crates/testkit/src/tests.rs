//! The instruments themselves: a test that trusts a broken one proves nothing.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::SystemTime;

use pombo_devstack::Postgres;
use reqwest::{Certificate, Client, Identity};
use tempfile::TempDir;

use crate::deployment::connect;
use crate::{Answer, Authority, Bucket, Gate, Launch, Proxy, Receiver, Reply, http};

#[tokio::test]
async fn a_receiver_records_requests_and_follows_its_script() {
    let gate = Gate::default();
    let receiver = Receiver::start().await.scripted([Reply::status(500).behind(&gate), Reply::status(204)]);
    let post = || Answer::to(http().post(receiver.url()).header("x-note", "hi").body("olá"));

    let (first, ()) = tokio::join!(post(), async {
        receiver.wait_for(1).await;
        assert_eq!(receiver.bytes_sent(), 0);
        gate.open();
    });

    assert_eq!([first.status, post().await.status, post().await.status], [500, 204, 204]);
    let request = &receiver.requests()[0];
    assert_eq!((request.header("X-Note"), request.body.as_str()), (Some("hi"), "olá"));
    assert_eq!(receiver.accepts(), 3);
}

#[tokio::test]
async fn a_mutual_tls_receiver_wants_a_certificate_from_its_clients_authority() {
    let servers = Authority::generate();
    let clients = Authority::generate();
    let receiver = Receiver::mutual_tls(&servers, &clients).await;

    for (authority, admitted) in [(&clients, true), (&servers, false)] {
        let identity = authority.issue();
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([Certificate::from_pem(servers.pem().as_bytes()).unwrap()])
            .identity(Identity::from_pem((identity.key + &identity.certificate).as_bytes()).unwrap());
        assert_eq!(client.build().unwrap().post(receiver.url()).send().await.is_ok(), admitted);
    }
}

#[tokio::test]
async fn a_cut_proxy_passes_nothing_until_it_is_restored() {
    let receiver = Receiver::start().await;
    let proxy = Proxy::before(&receiver.url()).await;
    let client = http();
    let passes = async || client.post(proxy.url()).send().await.is_ok();

    assert!(passes().await);
    proxy.cut();
    assert!(!passes().await);
    proxy.restore();
    assert!(passes().await);
    assert_eq!(receiver.count(), 2);
}

#[tokio::test]
async fn a_bucket_starts_empty_and_can_be_changed_while_its_link_is_cut() {
    let bucket = Bucket::start().await;
    bucket.link().cut();
    assert_eq!(bucket.objects().await, [""; 0]);

    bucket.write("2027/a", "kept").await;
    bucket.write("b", "gone").await;
    bucket.delete("b").await;

    assert_eq!(bucket.objects().await, ["2027/a"]);
    assert_eq!(bucket.read("2027/a").await, b"kept");
    assert_eq!(bucket.bytes().await, 4);
}

#[tokio::test]
async fn a_panic_or_a_rescue_in_a_log_fails_the_test_unless_it_was_declared() {
    let fails = async |launch: &Launch, line: &str| {
        let mut process = launch.clone().args(["-c", r#"echo "$0" >&2"#, line]).spawn();
        process.wait_for_exit().await;
        catch_unwind(AssertUnwindSafe(|| drop(process))).is_err()
    };
    let panic = "thread 'tokio-runtime-worker' panicked at src/lib.rs:1:1:";
    let rescue = r#"{"message":"recovered deliveries whose job or worker was lost","deliveries":1}"#;
    let shell = Launch::new("/bin/sh");

    assert!(!fails(&shell, "listening").await);
    assert!(fails(&shell, rescue).await);
    shell.guard.allow_rescues();
    assert!(!fails(&shell, rescue).await);
    assert!(fails(&shell, panic).await);
    shell.guard.allow_panics();
    assert!(!fails(&shell, panic).await);
}

#[tokio::test]
async fn a_process_can_be_given_a_wrong_clock() {
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs().cast_signed();
    for offset in [300, -300] {
        let python = Launch::new("python3").args(["-c", "import time; print(int(time.time()))"]);
        let before = now();
        let told: i64 = python.clock_off_by(offset).run().await.stdout.trim().parse().unwrap();
        assert!((before..=now()).contains(&(told - offset)), "{told} at {before}");
    }
}

#[tokio::test]
async fn a_promoted_replica_has_all_that_its_primary_committed() {
    let dir = TempDir::new().unwrap();
    let mut primary = Postgres::start(&dir.path().join("primary")).await.unwrap();
    let mut replica = primary.start_replica(&dir.path().join("replica")).await.unwrap();
    connect(&primary.url()).await.batch_execute("CREATE TABLE kept AS SELECT 1").await.unwrap();
    let sql = connect(&replica.url()).await;
    let write = "DELETE FROM kept";
    assert!(sql.execute(write, &[]).await.is_err());

    primary.kill().await;
    replica.promote().await.unwrap();

    assert_eq!(sql.execute(write, &[]).await.unwrap(), 1);
    replica.stop().await;
}
