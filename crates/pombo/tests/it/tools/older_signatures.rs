//! Bare digests, other prefixes and no signature at all: on the wire, in the log, in the tools and inbound.

use pombo_testkit::{Answer, Request, http};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{assert_says, file, results, run, tool};
use crate::support::{Scene, deployment, endpoint_path, event, merged, of_attempts, text};

const PROFILES: &str = r#"
[profiles.bare-hex]
extends = "standard"
signature = { scheme = "body", header = "X-Signature", prefix = "" }

[profiles.bare-base64]
extends = "bare-hex"
signature.encoding = "base64"

[profiles.prefixed]
extends = "bare-base64"
signature.prefix = "HMAC "

[profiles.unsigned]
extends = "standard"
signature.scheme = "none"
"#;

async fn scene() -> Scene {
    Scene::on(deployment().await.with(|all| all.toml(PROFILES))).await
}

/// As Node makes it.
async fn digest(secret: &str, body: &str, encoding: &str) -> String {
    let code = "const [secret, body, encoding] = process.argv.slice(1);
                process.stdout.write(require('crypto').createHmac('sha256', secret).update(body).digest(encoding))";
    String::from_utf8(
        Command::new("node").args(["-e", code, secret, body, encoding]).output().await.unwrap().stdout,
    )
    .unwrap()
}

/// Asserts that the log shows the headers that arrived.
async fn deliver(scene: &Scene, profile: &str) -> Request {
    let delivery = scene.first_attempt(profile, json!({"profile": profile, "secret": "old words"})).await;
    let request = scene.receiver.requests().pop().unwrap();
    let sent = request
        .headers
        .iter()
        .filter(|(name, _)| !["host", "content-length"].contains(&&*name.to_lowercase()));
    let sent: Value = sent.cloned().collect();
    assert_eq!(delivery["attempts"][0]["request"]["headers"], sent);
    request
}

#[tokio::test]
async fn each_form_of_a_digest_is_sent_logged_verified_and_taken_inbound() {
    let scene = scene().await;
    for (profile, prefix, encoding) in
        [("bare-hex", "", "hex"), ("bare-base64", "", "base64"), ("prefixed", "HMAC ", "base64")]
    {
        let request = deliver(&scene, profile).await;

        let signature = format!("{prefix}{}", digest("old words", &request.body, encoding).await);
        assert_eq!(request.header("X-Signature"), Some(signature.as_str()));
        let body = file(&request.body);
        let verify = |secret| {
            let header = format!("X-Signature: {signature}");
            tool(&["verify", "--secret", secret, "-H", &header]).args([body.path()]).toml(PROFILES)
        };
        assert_eq!(results(verify("old words"), 0).await[0]["profile"], profile);
        assert_eq!(results(verify("other words"), 1).await[0]["findings"][0]["cause"], "wrong_secret");

        let tenant = format!("/v1/tenants/{profile}");
        scene.api.put(&tenant, json!({"profile": profile})).await.expect(200);
        let connection = json!({"name": "shop", "secret": "old words"});
        let connection = scene.api.post(&format!("{tenant}/connections"), connection).await.expect(201);
        let post = |body: &str| {
            http().post(text(&connection["url"])).header("X-Signature", &signature).body(body.to_owned())
        };
        Answer::to(post(&request.body)).await.expect(202);
        Answer::to(post("{}")).await.expect(401);
    }
}

#[tokio::test]
async fn in_an_overlap_the_one_digest_is_the_old_secrets_until_the_receiver_refuses_that() {
    let scene = scene().await;
    let endpoint =
        scene.endpoint(json!({"profile": "bare-base64", "secret": "old words", "template": {"a": 1}})).await;
    let rotate = format!("{}/secret/rotate", endpoint_path(&endpoint));
    scene.api.post(&rotate, json!({"secret": "new words"})).await.expect(200);

    for (id, secret, statuses) in
        [("before", "old words", json!([200])), ("after", "new words", json!([401, 200]))]
    {
        let expected = digest(secret, r#"{"a":1}"#, "base64").await;
        scene
            .receiver
            .answer(move |request| if request.header("X-Signature") == Some(&expected) { 200 } else { 401 });
        scene.api.send(event(id)).await;
        assert_eq!(of_attempts(&scene.delivered(id).await, "status_code"), statuses);
    }
}

#[tokio::test]
async fn an_unsigned_profile_sends_no_signature_and_repeats_no_request_in_an_overlap() {
    let scene = scene().await;
    let request = deliver(&scene, "unsigned").await;
    assert_eq!(request.headers.len(), 5, "{:?}", request.headers);

    let endpoint = scene.endpoint(json!({"profile": "unsigned", "event_types": ["refused"]})).await;
    scene.api.post(&format!("{}/secret/rotate", endpoint_path(&endpoint)), json!({})).await.expect(200);
    scene.receiver.answer(|_| 401);
    scene.api.send(merged(event("refused"), json!({"type": "refused"}))).await;
    assert_eq!(
        of_attempts(&scene.api.wait_for_attempts("acme", "refused", 1).await, "status_code"),
        json!([401])
    );

    let listen = tool(&["listen", "--port", "0", "--secret", "a", "--profile", "unsigned"]).toml(PROFILES);
    assert_says(&run(listen, 2).await.stderr, "signs nothing");
}

#[tokio::test]
async fn an_unsigned_profile_never_opens_a_connection() {
    let scene = scene().await;
    let connection =
        scene.api.post("/v1/tenants/acme/connections", json!({"name": "shop"})).await.expect(201);
    scene
        .api
        .put("/v1/tenants/acme", json!({"profile": "unsigned"}))
        .await
        .expect_problem(422, "signs nothing");
    scene.api.put("/v1/tenants/other", json!({"profile": "unsigned"})).await.expect(200);
    scene
        .api
        .post("/v1/tenants/other/connections", json!({"name": "a"}))
        .await
        .expect_problem(422, "signs nothing");

    let ingest = scene.deployment.launch("ingest").env("POMBO_DEFAULT_PROFILE", "unsigned").start().await;

    let notice = http().post(format!("{}/in/{}", ingest.url(), text(&connection["id"]))).body("{}");
    Answer::to(notice).await.expect_problem(401, "signs nothing");
}
