//! `pombo verify`, on requests that Pombo really sent.

use pombo_testkit::{Launch, Request};
use serde_json::{Value, json};

use super::{assert_says, file, results, run, tool};
use crate::support::{Scene, event_with_data, text};

struct Captured {
    request: Request,
    secret: String,
}

impl Captured {
    /// Runs the tool on the request's headers, and returns the causes that it finds.
    async fn causes(&self, body: impl AsRef<[u8]>, secret: &str, more: &[&str]) -> Value {
        let head = self.request.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        // As Windows PowerShell saves it.
        let head = format!("\u{feff}POST / HTTP/1.1\r\n{}", head.collect::<String>());
        let head = file(Vec::from_iter(head.encode_utf16().flat_map(u16::to_le_bytes)));
        let body = file(body);
        let head = format!("@{}", head.path().display());
        let exit = tool(&["verify", "--json", "--secret", secret, "-H", &head])
            .args(more)
            .args([body.path()])
            .run()
            .await;
        let verdict: Value = serde_json::from_str(&exit.stdout).unwrap_or_else(|_| panic!("{exit:?}"));
        assert_eq!(exit.status.code(), Some(i32::from(verdict["verified"] != true)));
        verdict["findings"].as_array().unwrap().iter().map(|finding| finding["cause"].clone()).collect()
    }
}

async fn capture(scene: &Scene, profile: &str) -> Captured {
    let endpoint = scene.endpoint(json!({"profile": profile, "event_types": [profile]})).await;
    let count = scene.receiver.count();
    let data = r#"{"name":"João da Silva","site":"a/b"}"#;
    let event = event_with_data(profile, data).replace("order.paid", profile);
    scene.api.post_raw("/v1/events", event).await.expect(202);
    let request = scene.receiver.wait_for(count + 1).await.remove(count);
    Captured { request, secret: text(&endpoint["secret"]).to_owned() }
}

#[tokio::test]
async fn every_profile_verifies_and_each_mistake_is_named() {
    let scene = Scene::start().await;
    for profile in ["standard", "standard-ed25519", "capivara", "svix", "stripe", "github"] {
        let sent = capture(&scene, profile).await;
        assert_eq!(sent.causes(&sent.request.body, &sent.secret, &[]).await, json!([]), "{profile}");
    }

    let sent = capture(&scene, "papeador").await;
    let body = sent.request.body.as_str();
    let secret = sent.secret.as_str();
    let spaced = body.replace("\":", "\": ").replace(",\"", ",\r\n  \"");
    let bodies: [(Vec<u8>, Value); 8] = [
        (format!("{body}\n").into(), json!(["trailing_newline"])),
        (format!("\u{feff}{body}\r\n").into(), json!(["body_encoding", "trailing_newline"])),
        (spaced.clone().into(), json!(["reserialised_body"])),
        (body.replace('ã', r"\u00e3").replace('/', r"\/").into(), json!(["reserialised_body"])),
        (spaced.replace('ã', r"\u00e3").into(), json!(["reserialised_body", "reserialised_body"])),
        (json!(body).to_string().into(), json!(["reserialised_body"])),
        (body.bytes().map(char::from).collect::<String>().into(), json!(["body_encoding"])),
        (body.replace("Silva", "Souza").into(), json!(["wrong_secret"])),
    ];
    for (body, causes) in bodies {
        assert_eq!(sent.causes(&body, secret, &[]).await, causes, "{}", String::from_utf8_lossy(&body));
    }
    let secrets = [
        (format!("\"{secret}\"\n"), "secret_padding"),
        (secret.replace("whsec_", ""), "secret_prefix"),
        (format!("whsec_{secret}"), "secret_prefix"),
        ("whsec_b3RoZXI=".to_owned(), "wrong_secret"),
    ];
    for (secret, cause) in secrets {
        assert_eq!(sent.causes(body, &secret, &[]).await, json!([cause]), "{secret}");
    }
    assert_eq!(sent.causes(body, secret, &["--profile", "standard"]).await, json!(["wrong_profile"]));
    assert_eq!(sent.causes(body, secret, &["--at", "1h"]).await, json!(["stale_timestamp"]));
}

/// The body `{}`, signed in the `standard` scheme at 2026-10-23T14:30:00Z.
fn old_request(prefix: &str) -> Launch {
    const SECRET: &str = "whsec_c2VjcmV0IG9mIHRoZSB2ZXJpZnkgdGVzdHM=";
    let signature = standardwebhooks::Webhook::new(SECRET).unwrap().sign("e1", 1_792_765_800, b"{}").unwrap();
    let headers = format!("{prefix}-id: e1\n{prefix}-timestamp: 1792765800\n{prefix}-signature: {signature}");
    tool(&["verify", "-H", &headers]).env("POMBO_SECRET", SECRET)
}

#[tokio::test]
async fn it_needs_no_server_and_knows_an_operators_profile() {
    let body = file("{}");
    let verify = |prefix| old_request(prefix).args([body.path()]);
    let in_time = ["--at", "2026-10-23T11:31:00-03:00"];

    let said = run(verify("webhook").args(in_time), 0).await.stdout;

    assert_eq!(said, "verified the signature of e1, in the profile standard\n");
    assert_says(&run(verify("webhook").args(["--at", "2026-10-23T15:30:00Z"]), 1).await.stdout, "is 1h from");
    assert_eq!(results(verify("own").args(in_time), 1).await[0]["findings"][0]["cause"], "missing_header");
    let own = r#"[profiles.own]
                 extends = "standard"
                 signature = { header = "own-signature", id_header = "own-id", timestamp_header = "own-timestamp" }"#;
    assert_eq!(results(verify("own").args(in_time).toml(own), 0).await[0]["profile"], "own");
    assert_says(&run(verify("webhook").args(["--profile", "own"]), 2).await.stderr, "none of");
}
