//! Postgres behind PgBouncer in transaction mode.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use futures_util::future::join_all;
use pombo_testkit::{Launch, Process, Receiver, free_port, until};
use serde_json::json;
use url::Url;

use super::wait_for_port;
use crate::support::{deployment, endpoint_path, event};

/// Returns the pooler, and the URL that leads through it.
async fn pooler(database_url: &str, dir: &Path) -> (Process, Url) {
    let mut url = Url::parse(database_url).unwrap();
    let port = free_port().unwrap();
    let users = dir.join("users");
    let settings = dir.join("pgbouncer.ini");
    fs::write(&users, format!("\"{}\" \"{}\"\n", url.username(), url.password().unwrap())).unwrap();
    // Wiping the session after each transaction makes whatever leans on one fail every time, and not only by chance.
    let text = format!(
        "[databases]\n* = host=127.0.0.1 port={}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
         auth_type = scram-sha-256\nauth_file = {}\n\
         pool_mode = transaction\ndefault_pool_size = 5\nserver_reset_query_always = 1\n",
        url.port().unwrap(),
        users.display()
    );
    fs::write(&settings, text).unwrap();
    // Debian's folder is not on a user's PATH, and it refuses to run as root.
    let program = Some("/usr/sbin/pgbouncer").filter(|path| Path::new(path).exists()).unwrap_or("pgbouncer");
    let user = (dir.metadata().unwrap().uid() == 0).then_some("--user=nobody");
    let process = Launch::new(program).args(user).args([settings]).spawn();
    wait_for_port(port).await;
    url.set_port(Some(port)).unwrap();
    (process, url)
}

#[tokio::test]
async fn a_fleet_migrates_delivers_retries_replays_and_erases_through_a_transaction_pooler() {
    let dir = tempfile::tempdir().unwrap();
    let deployment = deployment().await;
    let (_pooler, url) = pooler(&deployment.database_url, dir.path()).await;
    let deployment = deployment.with(|all| all.env("POMBO_DATABASE_URL", url.as_str()));
    let fleet = join_all(["api", "ingest", "worker", "worker"].map(|role| deployment.start(role))).await;
    let api = fleet[0].api();
    let ingest = fleet[1].api();
    let plain = Receiver::start().await.scripted([500, 200]);
    let ordered = Receiver::start().await;
    let endpoint = api.create_endpoint("acme", json!({"url": plain.url(), "profile": "quick"})).await;
    api.create_endpoint("acme", json!({"url": ordered.url(), "ordered": true})).await;

    join_all((0..50).map(|number| ingest.send(event(&format!("e{number}"))))).await;

    let delivered = async || api.list("/v1/tenants/acme/deliveries?status=delivered").await.len() == 100;
    until("every delivery to be in the log", delivered).await;
    assert_eq!((plain.count(), ordered.count()), (51, 50));
    api.post(&format!("{}/replay", endpoint_path(&endpoint)), json!({"only": "all"})).await.expect(202);
    plain.wait_for(101).await;
    assert_eq!(api.post("/v1/tenants/acme/erasures", json!({"event": "e1"})).await.expect(202)["erased"], 1);
    api.get("/v1/backlog").await.expect(200);
    for process in &fleet {
        assert!(!process.stderr().contains("Postgres: "), "a statement failed");
    }
}
