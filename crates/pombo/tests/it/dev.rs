//! `pombo dev`, with servers of its own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use pombo_testkit::{Api, Launch, Process, Receiver, Signal, eventually, until};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{BINARY, text};

fn dev(data: &Path) -> Launch {
    Launch::new(BINARY).args(["dev", "--data"]).args([data])
}

/// Starts the demo, and returns it with the command that it suggests.
async fn start_demo(dev: Launch) -> (Process, String) {
    let pombo = dev.args(["--demo"]).env("POMBO_LOG_FORMAT", "JSON").env("POMBO_LOG", "info").start().await;
    let find =
        async || Some(pombo.stdout().lines().find(|line| line.trim().starts_with("curl "))?.to_owned());
    let curl = eventually("the curl line", find).await;
    (pombo, curl)
}

/// Each running process with its parent.
async fn processes() -> Vec<(String, String)> {
    let ps =
        Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="]).output().await.unwrap();
    let running = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [pid, parent, state] if !state.starts_with('Z') => Some((pid.to_owned(), parent.to_owned())),
        _ => None,
    };
    String::from_utf8(ps.stdout).unwrap().lines().filter_map(running).collect()
}

/// Signals `pombo`, and waits until it and every process below it have ended. Returns whether it ended well.
async fn end_with(mut pombo: Process, signal: Signal) -> bool {
    let all = processes().await;
    let mut family = vec![pombo.pid().to_string()];
    while let Some((child, _)) =
        all.iter().find(|(pid, parent)| family.contains(parent) && !family.contains(pid))
    {
        family.push(child.clone());
    }
    assert!(family.len() > 3, "the servers were not found");
    pombo.signal(signal);
    let exit = pombo.wait_for_exit().await;
    until("the servers to end", async || !processes().await.iter().any(|(pid, _)| family.contains(pid)))
        .await;
    assert!(!exit.stderr.contains("Connection error"), "{}", exit.stderr);
    exit.status.success()
}

#[tokio::test]
async fn the_demo_delivers_keeps_its_data_and_leaves_nothing_running() {
    // Closed to other users, as a home folder may be, and too long for the path of a Unix socket.
    let home = tempfile::tempdir().unwrap();
    fs::set_permissions(&home, PermissionsExt::from_mode(0o700)).unwrap();
    let data = home.path().join("a folder with spaces, ".repeat(6)).join("ação");

    // The usual port is taken, and the environment names someone else's database.
    let _taken = std::net::TcpListener::bind("127.0.0.1:8080");
    let outsider = Receiver::start().await;
    let database = format!("postgres://pombo@127.0.0.1:{}/production", outsider.port());
    let (pombo, curl) =
        start_demo(dev(&data).without("POMBO_LISTEN").env("POMBO_DATABASE_URL", database)).await;
    for words in ["port 8080 is taken", "answered 200; verified the signature", "/portal/enter/"] {
        until(words, async || pombo.stdout().contains(words)).await;
    }
    assert!(pombo.stdout().contains(&format!("{}/metrics", pombo.metrics_url())));
    until("the failing endpoint", async || pombo.stdout().contains("answered 503; verified")).await;
    let key = fs::read_to_string(data.join("admin.key")).unwrap();
    assert!(pombo.stdout().contains(&key));
    for file in ["admin.key", "encryption.key"] {
        assert_eq!(data.join(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    let pasted = Command::new("sh").args(["-c", &curl]).env("no_proxy", "*").output().await.unwrap();
    let accepted: Value = serde_json::from_slice(&pasted.stdout).unwrap();
    let verified = format!("verified the signature of {}", text(&accepted["id"]));
    until("the receiver to verify the event", async || pombo.stdout().contains(&verified)).await;

    let second = dev(&data).run().await;
    assert!(!second.status.success() && second.stderr.contains("in use"), "{second:?}");
    assert!(end_with(pombo, Signal::SIGINT).await);

    // The failing endpoint's retries fall due while the broker is down, so the sweeper may be first to find them.
    let (pombo, _) = start_demo(dev(&data).allow_rescues()).await;
    let api = Api::new(&pombo.url(), &key);
    api.get(&format!("/v1/tenants/demo/events/{}", text(&accepted["id"]))).await.expect(200);
    assert_eq!(api.list("/v1/tenants/demo/endpoints").await.len(), 2);
    assert_eq!(api.list("/v1/event-types").await.len(), 3);
    // The demo opens its receiver's port, and not the rest of loopback.
    for url in [outsider.url(), outsider.url().replace("http:", "https:")] {
        api.post("/v1/tenants/demo/endpoints", json!({"url": url})).await.expect_field("url");
    }
    assert_eq!(outsider.accepts(), 0);
    assert!(!end_with(pombo, Signal::SIGKILL).await);
}
