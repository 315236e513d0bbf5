//! `pombo send`.

use std::process::Stdio;

use pombo_testkit::{ADMIN_KEY, Receiver, Reply, until};
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::{assert_says, client, file, results, run, tool};
use crate::support::{BINARY, Scene, event, event_with_data, merged};

const ONE_EVENT: [&str; 7] =
    ["send", "--tenant", "acme", "--type", "order.paid", "--data", r#"{"b": 1.0, "a": "ç"}"#];

#[tokio::test]
async fn one_event_arrives_as_it_was_typed() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let send = || client(&scene, &ONE_EVENT).args(["--id", "e1"]);

    assert_eq!(run(send(), 0).await.stdout, "Accepted e1, with 1 delivery.\n");

    assert_says(&scene.receiver.wait_for(1).await[0].body, ONE_EVENT[6]);
    assert_eq!(results(send(), 0).await, [json!({"id": "e1", "duplicate": true, "deliveries": 0})]);
    let conflict = client(&scene, &ONE_EVENT[..6]).args(["2", "--id", "e1"]);
    assert_eq!(results(conflict, 1).await[0]["field"], "id");
    assert_says(&run(send().env("POMBO_API_KEY", "wrong"), 2).await.stderr, "401");
    assert_says(&run(send().without("POMBO_API_KEY"), 2).await.stderr, "POMBO_API_KEY");
    assert_says(&run(client(&scene, &ONE_EVENT[..3]), 2).await.stderr, "--data");
    let stranger = Receiver::start().await;
    assert_says(&run(send().env("POMBO_URL", stranger.url()), 2).await.stderr, "not as Pombo does");
    stranger.answer(|_| 502);
    assert_says(&run(send().env("POMBO_URL", stranger.url()), 3).await.stderr, "cannot reach");
}

#[tokio::test]
async fn each_bad_line_is_named_and_the_others_are_sent() {
    let scene = Scene::start().await;
    scene.api.put("/v1/event-types/strict", json!({"schema": {"type": "string"}})).await.expect(200);
    let lines = [
        format!("\u{feff}{}", event("a")),
        String::new(),
        r#"{"tenant": "acme", "type": "cut.sho"#.to_owned(),
        event("b").to_string(),
        merged(event("typo"), json!({"tennant": "acme"})).to_string(),
        event_with_data("a", "2"),
        merged(event("schema"), json!({"type": "strict"})).to_string(),
        event("b").to_string(),
        "{\n  \"tenant\": \"acme\",\n  \"type\" 1\n}".to_owned(),
        format!("{:#}", event("c")),
    ];
    let events = file(lines.join("\r\n"));
    let send = || client(&scene, &["send"]).args([events.path()]);

    let exit = run(send(), 1).await;

    assert_eq!(exit.stdout, "3 events sent, 1 duplicate, 5 refused.\n");
    let starts =
        ["Line 3: this is not JSON", "Line 5: tennant:", "Line 6: id:", "Line 7: data", "Line 11: this is"];
    assert_eq!(exit.stderr.lines().count(), starts.len(), "{}", exit.stderr);
    exit.stderr.lines().zip(starts).for_each(|(line, start)| assert!(line.starts_with(start), "{line}"));
    assert_eq!(scene.stored_events().await, ["a", "b", "c"]);
    let again = results(send(), 1).await;
    assert_eq!(again[0], json!({"line": 1, "id": "a", "duplicate": true, "deliveries": 0}));
    assert_eq!([&again[3]["line"], &again[3]["field"]], [&json!(5), &json!("tennant")]);
}

#[tokio::test]
async fn a_long_file_keeps_its_order_by_either_way_in() {
    const EVENTS: usize = 1200;
    let scene = Scene::start().await;
    let exchange = scene.deployment.launch("send").args(["--exchange"]);
    for (tenant, send) in [("http", client(&scene, &["send"])), ("exchange", exchange)] {
        let line = |n| {
            format!("{}\n", json!({"tenant": tenant, "type": "tick", "id": format!("{n:04}"), "data": n}))
        };
        let events = file((0..EVENTS).map(line).collect::<String>());

        assert_eq!(run(send.args([events.path()]), 0).await.stdout, "1200 events sent.\n");

        let path = format!("/v1/tenants/{tenant}/events");
        until("the last event", async || scene.api.get(&format!("{path}/1199")).await.status == 200).await;
        let stored = scene.api.list(&format!("{path}?limit=1000")).await;
        assert!(
            stored
                .iter()
                .rev()
                .map(|event| event["id"].clone())
                .eq((0..EVENTS).map(|n| json!(format!("{n:04}"))))
        );
    }
    let nowhere =
        scene.deployment.launch("send").args(&ONE_EVENT[1..]).args(["--exchange", "--namespace", "other"]);
    assert_says(&run(nowhere.clone(), 3).await.stderr, "other.events");
    run(nowhere.env("POMBO_AMQP_URL", scene.deployment.amqp_url.replace("pombo:", "pombo:mistyped")), 2)
        .await;
}

#[tokio::test]
async fn a_pipe_is_sent_as_it_comes_and_a_repeated_request_has_the_same_ids() {
    let accepted =
        || Reply::from(202).body(r#"{"results": [{"id": "x", "duplicate": false, "deliveries": 1}]}"#);
    let server = Receiver::start().await.scripted([accepted(), Reply::from(502), accepted()]);
    let mut command = Command::new(BINARY);
    command.args(["send", "--url", &server.url(), "--key", ADMIN_KEY]).env_clear();
    let mut send = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let line = b"{\"tenant\": \"acme\", \"type\": \"tick\", \"id\": null, \"data\": 1}\n";

    for requests in [1, 3] {
        send.stdin.as_mut().unwrap().write_all(line).await.unwrap();
        server.wait_for(requests).await;
    }

    assert_eq!(send.wait_with_output().await.unwrap().stdout, b"2 events sent.\n");
    let ids: Vec<_> =
        server.requests().iter().map(|request| request.json()["events"][0]["id"].clone()).collect();
    assert!(ids[0].is_string() && ids[0] != ids[1] && ids[1] == ids[2], "{ids:?}");
    let array = file("[\n{}\n]");
    let refused = tool(&["send", "--url", &server.url(), "--key", ADMIN_KEY]).args([array.path()]);
    assert_says(&run(refused, 2).await.stderr, "JSON array");
}
