//! The commands that an operator types.

use std::fs;

use pombo_testkit::{ADMIN_KEY, ENCRYPTION_KEY};
use serde_json::json;

use super::{blocks, output_of, script};
use crate::support::{BINARY, Scene, event, text};

#[tokio::test]
async fn the_tools_send_verify_replay_and_list_as_their_page_says() {
    let scene = Scene::start().await;
    let endpoint = json!({"url": scene.receiver.url()});
    let endpoint = scene.api.put("/v1/tenants/acme/endpoints/ep_1", endpoint).await.expect(201);
    let [_install, _unpack, send, _listen, verify, replay, rejected] = blocks("tools", "sh");
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, contents: &str| fs::write(folder.path().join(name), contents).unwrap();
    let run = async |code: &str| {
        let mut shell = script("sh", &format!("set -e\npombo() {{ '{BINARY}' \"$@\"; }}\n{code}"));
        shell.current_dir(&folder).envs([
            ("POMBO_URL", scene.pombo.url().as_str()),
            ("POMBO_API_KEY", ADMIN_KEY),
            ("POMBO_ENCRYPTION_KEY", ENCRYPTION_KEY),
            ("POMBO_AMQP_URL", &scene.deployment.amqp_url),
            ("POMBO_NAMESPACE", &scene.deployment.namespace),
            ("POMBO_SECRET", text(&endpoint["secret"])),
        ]);
        output_of(&mut shell).await
    };

    write("events.jsonl", &event("e1").to_string());
    write("export.jsonl", &event("e2").to_string());
    run(&format!("gzip export.jsonl\n{send}")).await;
    let request = scene.receiver.wait_for(3).await.remove(0);

    let header = |name| format!("{name}: {}\n", request.header(name).unwrap());
    write("headers.txt", &["webhook-id", "webhook-timestamp", "webhook-signature"].map(header).concat());
    write("body.json", &request.body);
    run(&verify.replace("2026-10-23T14:30:00Z", &jiff::Timestamp::now().to_string())).await;

    run(&replay).await;
    run(rejected.lines().next().unwrap()).await;
}

#[tokio::test]
async fn the_files_of_the_page_on_moving_go_in_and_come_out() {
    let scene = Scene::start().await;
    let folder = tempfile::tempdir().unwrap();
    let ([commands], [csv]) = (blocks("moving", "sh"), blocks("moving", "csv"));
    fs::write(folder.path().join("endpoints.csv"), csv).unwrap();
    fs::write(folder.path().join("openapi.yaml"), "openapi: 3.1.0\nwebhooks: {order.paid: {post: {}}}")
        .unwrap();
    let mut shell = script("sh", &format!("set -e\npombo() {{ '{BINARY}' \"$@\"; }}\n{commands}"));

    output_of(
        shell.current_dir(&folder).envs([("POMBO_URL", &*scene.pombo.url()), ("POMBO_API_KEY", ADMIN_KEY)]),
    )
    .await;

    assert_eq!(fs::read_to_string(folder.path().join("endpoints.jsonl")).unwrap().lines().count(), 2);
    scene.api.get("/v1/event-types/order.paid").await.expect(200);
}

#[tokio::test]
async fn an_operator_pauses_resumes_replays_and_shortens_the_retention() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let [_upkeep, shorten, pause_and_resume, replay, _dump, _restore] = blocks("operating", "sh");
    let run = async |line: &str| {
        let line = line.replace("curl localhost:8080", &format!("curl --fail {}", scene.pombo.url()));
        let mut shell = script("sh", &line.replace("pombo retention", &format!("'{BINARY}' retention")));
        shell.envs([("KEY", ADMIN_KEY), ("POMBO_API_KEY", ADMIN_KEY), ("POMBO_URL", &scene.pombo.url())]);
        output_of(&mut shell).await
    };
    let (pause, resume) = pause_and_resume.split_once('\n').unwrap();

    run(pause).await;
    scene.api.send(event("e1")).await;
    scene.api.wait_for_status("acme", "e1", "held").await;
    run(resume).await;
    scene.delivered("e1").await;
    run(&replay).await;
    run(&shorten).await;
    assert_eq!(scene.api.get("/v1/retention").await.expect(200)["retention"], "7d");
}
