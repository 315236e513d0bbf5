//! `docker-compose.yml`, as Compose itself reads it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use futures_util::future::join_all;
use pombo_testkit::{Answer, Api, Bucket, Deployment, Launch, Process, Receiver, free_port, http};
use serde_json::{Value, json};
use url::Url;

use super::container::{Container, assert_outlasts_every_timeout};
use super::{
    assert_delivers, assert_packs, bucket_variables, fail, in_repository, items, prometheus, read, succeed,
    wait_for_port, yaml,
};
use crate::support::{BINARY, event, text};

const ROLES: [&str; 3] = ["ingest", "api", "worker"];

/// Compose looks for `bucket.env` under the folder of `secrets`, so that no test finds a real one.
fn config(secrets: &Path) -> Command {
    let mut command = Command::new("docker-compose");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.args(["--file", "docker-compose.yml", "--project-directory"]).arg(secrets.parent().unwrap());
    command.arg("--env-file").arg(secrets).arg("config");
    command
}

fn make_secrets(file: &Path) -> Command {
    let mut command = Command::new(in_repository("deploy/compose/make-secrets"));
    command.arg(file);
    command
}

fn services(dir: &Path) -> Value {
    succeed(&mut make_secrets(&dir.join(".env")));
    let resolved = succeed(&mut config(&dir.join(".env")));
    yaml(&resolved.replace(dir.to_str().unwrap(), in_repository("").to_str().unwrap()))["services"].take()
}

fn write_bucket_file(dir: &Path, bucket: &Bucket) {
    let lines: String =
        bucket_variables(bucket).iter().map(|(name, value)| format!("{name}={value}\n")).collect();
    fs::create_dir_all(dir.join("deploy/compose")).unwrap();
    fs::write(dir.join("deploy/compose/bucket.env"), lines).unwrap();
}

fn mounts(service: &Value) -> impl Iterator<Item = (&str, &str)> {
    let binds = service["volumes"].as_array().into_iter().flatten().filter(|volume| volume["type"] == "bind");
    binds.map(|volume| (text(&volume["source"]), text(&volume["target"])))
}

/// A role's container, with the test's servers in the place of those that its URLs lead to.
fn container(services: &Value, role: &str, deployment: &Deployment) -> Container {
    let service = &services[role];
    let mut container = Container {
        command: text(&service["command"][0]).into(),
        env: serde_json::from_value(service["environment"].clone()).unwrap(),
        files: mounts(service).map(|(source, target)| (target.into(), read(source))).collect(),
    };
    let servers = [
        ("POMBO_DATABASE_URL", ["POSTGRES_USER", "POSTGRES_PASSWORD"], &deployment.database_url),
        ("POMBO_AMQP_URL", ["RABBITMQ_DEFAULT_USER", "RABBITMQ_DEFAULT_PASS"], &deployment.amqp_url),
    ];
    for (variable, login, ours) in servers {
        let url = Url::parse(&container.env.insert(variable.into(), ours.clone()).unwrap()).unwrap();
        let server = &services[url.host_str().unwrap()]["environment"];
        assert_eq!([url.username(), url.password().unwrap()], login.map(|name| text(&server[name])));
    }
    container
}

/// Caddy with the gateway's own file, and with a URL in the place of each role's address.
async fn gateway(service: &Value, upstreams: &[(String, String)], dir: &Path) -> (Process, String) {
    let port = free_port().unwrap();
    let file = dir.join("Caddyfile");
    let mut settings = read(mounts(service).next().unwrap().0);
    for (address, url) in upstreams {
        assert!(settings.contains(address));
        settings = settings.replace(address, url);
    }
    let site = format!("\n:{} {{", service["ports"][0]["target"]);
    assert!(settings.contains(&site));
    fs::write(&file, settings.replace(&site, &format!("\n:{port} {{\nbind 127.0.0.1"))).unwrap();
    let caddy = Launch::new("caddy").env("HOME", dir).args(["run", "--config"]).args([file]).spawn();
    wait_for_port(port).await;
    (caddy, format!("http://127.0.0.1:{port}"))
}

#[tokio::test]
#[ignore = "needs Compose and Caddy: make test-deploy"]
async fn the_roles_and_the_gateway_deliver_with_the_commands_and_settings_of_the_file() {
    let dir = tempfile::tempdir().unwrap();
    let deployment = Deployment::new(BINARY).await;
    let bucket = Bucket::start().await;
    write_bucket_file(dir.path(), &bucket);
    let services = services(dir.path());
    let [ingest, api, worker] = ROLES.map(|role| container(&services, role, &deployment));
    let launches = [&ingest, &api, &worker, &worker].map(|role| role.launch(&deployment, dir.path()));

    let fleet = join_all(launches.map(Launch::start)).await;
    let upstreams = [(&ingest, &fleet[0]), (&api, &fleet[1])]
        .map(|(role, process)| (format!("{}:{}", role.command, role.port("POMBO_LISTEN")), process.url()));
    let (_caddy, url) = gateway(&services["gateway"], &upstreams, dir.path()).await;

    let client = Api::new(&url, &api.env["POMBO_ADMIN_KEY"]);
    assert_delivers(&client, &client).await;
    assert_packs(&client, &deployment, &bucket).await;
    client.get("/v1/event-types").await.expect(200);
    let batch = json!({"events": [event("second")]});
    client.post("/v1/events/batch", batch).await.expect(202);
    let connection = client.post("/v1/tenants/acme/connections", json!({"name": "ERP"})).await.expect(201);
    let inbound = Url::parse(text(&connection["url"])).unwrap();
    assert_eq!(inbound.port().unwrap().to_string(), services["gateway"]["ports"][0]["published"]);
    assert_eq!(Answer::to(http().post(url + inbound.path()).body("{}")).await.status, 401);

    let discovery = &prometheus::configuration()["scrape_configs"][0]["dns_sd_configs"][0];
    assert_eq!(discovery["names"], json!(ROLES));
    for role in [&ingest, &api, &worker] {
        assert_eq!(discovery["port"], role.port("POMBO_METRICS_LISTEN"));
        let grace = humantime::parse_duration(text(&services[&role.command]["stop_grace_period"]));
        assert_outlasts_every_timeout(&deployment, grace.unwrap()).await;
    }
}

#[tokio::test]
#[ignore = "needs Compose and Caddy: make test-deploy"]
async fn behind_another_proxy_the_gateway_names_the_client_and_nothing_that_the_client_wrote() {
    let dir = tempfile::tempdir().unwrap();
    let role = Receiver::start().await;
    let upstream = Url::parse(&role.url()).unwrap().origin().ascii_serialization();
    let upstreams = ["ingest:8080", "api:8080"].map(|address| (address.to_owned(), upstream.clone()));
    let (_caddy, url) = gateway(&services(dir.path())["gateway"], &upstreams, dir.path()).await;

    // The test plays the outer proxy, which appends its client's address to whatever that client sent.
    for (lines, client) in [
        (&["203.0.113.7"][..], "203.0.113.7"),
        (&["198.51.100.1, 10.9.9.9,2001:db8::7"], "2001:db8::7"),
        (&["198.51.100.1, 10.1.2.3"], "10.1.2.3"),
        (&["198.51.100.1", "10.1.2.3"], "10.1.2.3"),
        (&[], "127.0.0.1"),
    ] {
        for path in ["/v1/events", "/portal"] {
            let request = http().post(format!("{url}{path}")).body("{}");
            let earlier = role.count();
            Answer::to(lines.iter().fold(request, |request, line| request.header("x-forwarded-for", *line)))
                .await;
            assert_eq!(role.wait_for(earlier + 1).await[earlier].header("x-forwarded-for"), Some(client));
        }
    }
}

#[test]
#[ignore = "needs Compose: make test-deploy"]
fn only_loopback_ports_are_published_every_mount_exists_and_the_roles_can_scale() {
    let dir = tempfile::tempdir().unwrap();

    for (name, service) in services(dir.path()).as_object().unwrap() {
        if ROLES.contains(&name.as_str()) {
            assert!(service["ports"].is_null() && service["container_name"].is_null(), "{name}");
        } else if !service["ports"].is_null() {
            assert!(items(&service["ports"]).iter().all(|port| port["host_ip"] == "127.0.0.1"), "{name}");
        }
        mounts(service).for_each(|(source, _)| assert!(Path::new(source).exists(), "{source}"));
    }
}

#[test]
#[ignore = "needs Compose: make test-deploy"]
fn every_secret_is_required_new_private_and_never_overwritten() {
    let dir = tempfile::tempdir().unwrap();
    let [first, second, lacking] = ["first", "second", "lacking"].map(|name| dir.path().join(name));
    let [secrets, others] = [&first, &second].map(|file| {
        succeed(&mut make_secrets(file));
        fs::read_to_string(file).unwrap()
    });

    fail(&mut make_secrets(&first), "exists");

    assert_eq!(fs::read_to_string(&first).unwrap(), secrets);
    assert_eq!(first.metadata().unwrap().mode() & 0o777, 0o600);
    assert_eq!(secrets.lines().count(), 5);
    for line in secrets.lines() {
        assert!(!others.contains(line));
        fs::write(&lacking, secrets.replace(line, "")).unwrap();
        fail(&mut config(&lacking), line.split_once('=').unwrap().0);
    }
}
