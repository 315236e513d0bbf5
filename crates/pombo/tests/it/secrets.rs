//! What must reach the receiver, and nobody else.

use pombo_testkit::{Receiver, Reply};
use reqwest::Url;
use serde_json::json;

use crate::support::{Scene, delivery_path, deployment, endpoint_path, event, merged, text};

#[tokio::test]
async fn secrets_and_header_values_are_sent_but_never_shown_logged_or_stored_in_clear() {
    let scene = Scene::on(deployment().await.with(|all| all.env("POMBO_LOG", "debug"))).await;
    scene.receiver.answer(|request| {
        let echo = format!("{:?}", ["authorization", "x-api-key"].map(|name| request.header(name)));
        Reply::status(if request.number == 1 { 500 } else { 200 }).body(echo.as_str())
    });
    let headers = json!({"AUTHORIZATION": "Bearer first-hidden-token", "X-Api-Key": "second-hidden-token"});
    let endpoint = scene.endpoint(json!({"headers": headers})).await;

    scene.api.send(merged(event("e1"), json!({"data": "a-visible-payload"}))).await;

    let delivery = scene.delivered("e1").await;
    for request in scene.receiver.requests() {
        assert_eq!(request.header("authorization"), Some("Bearer first-hidden-token"));
        assert_eq!(request.header("x-api-key"), Some("second-hidden-token"));
    }
    let mut shown = endpoint["headers"].to_string();
    let lists =
        ["endpoints", "deliveries", "events/e1", "audit"].map(|list| format!("/v1/tenants/acme/{list}"));
    for path in [endpoint_path(&endpoint), delivery_path(&delivery)].iter().chain(&lists) {
        shown += &scene.api.get(path).await.expect(200).to_string();
    }
    let revealed = scene.api.get(&format!("{}/secret", endpoint_path(&endpoint))).await.expect(200);
    assert_eq!(revealed["secret"], endpoint["secret"]);
    shown += &scene.pombo.probe("/metrics").await.text;
    shown += &scene.pombo.stop().await.stderr;

    let deployment = &scene.deployment;
    let [database, broker] =
        [&deployment.database_url, &deployment.amqp_url].map(|url| Url::parse(url).unwrap());
    let hidden = [
        text(&endpoint["secret"]).trim_start_matches("whsec_"),
        "first-hidden-token",
        "second-hidden-token",
        pombo_testkit::ADMIN_KEY,
        pombo_testkit::ENCRYPTION_KEY,
        database.password().unwrap(),
        broker.password().unwrap(),
    ];
    for secret in hidden {
        assert_eq!(shown.lines().find(|line| line.contains(secret)), None, "{secret} is shown");
        assert_eq!(deployment.tables_holding(secret).await, [""; 0], "{secret} is stored in clear");
    }
    assert!(!deployment.tables_holding("a-visible-payload").await.is_empty(), "the search finds nothing");
}

#[tokio::test]
async fn credentials_that_a_receiver_escapes_or_the_cap_cuts_off_are_not_logged() {
    let scene = Scene::start().await;
    let start = r#"{"key": "s3cret\/t0ken\u003d", "password": "open sesame", "pad": ""#;
    let padding = ".".repeat((8 << 10) - start.len() - "s3cret".len());
    let reply = Reply::status(302).header("Location", "/login?key=s3cret%2Ft0ken%3D&why=expired");
    let receiver = Receiver::start().await.scripted([reply.body(format!("{start}{padding}s3cret/t0ken="))]);
    let url = receiver.url().replace("://", "://ana:open%20sesame@");

    let delivery =
        scene.first_attempt("e1", json!({"url": url, "headers": {"X-Key": "s3cret/t0ken="}})).await;

    let attempt = &delivery["attempts"][0];
    assert_eq!(
        attempt["response_body"],
        format!(r#"{{"key": "***", "password": "***", "pad": "{padding}***"#)
    );
    assert!(text(&attempt["error"]).ends_with("Location: /login?key=***&why=expired"), "{attempt}");
}

#[tokio::test]
async fn a_viewer_sees_no_credential_that_a_receiver_prints_even_if_it_was_logged_in_clear() {
    let scene = Scene::start().await;
    let tokens = Receiver::start().await.scripted([Reply::status(200).body(r#"{"access_token": "t0k3n"}"#)]);
    let oauth2 = json!({"token_url": tokens.url(), "client_id": "pombo", "client_secret": "quietly"});
    let fields =
        json!({"secret": "old words", "oauth2": oauth2, "headers": {"X-Key": "k3y9", "X-Pin": "77"}});
    let path = endpoint_path(&scene.endpoint(fields).await);
    let rotated = scene.api.post(&format!("{path}/secret/rotate"), json!({})).await.expect(200);
    let secret = text(&rotated["secret"]);
    let key = secret.trim_start_matches("whsec_");
    let said = format!("<{secret}> <{key}> <old words> <quietly> <k3y9> <b2xkIHdvcmRz> <77>");
    let reply = Reply::status(200).body(format!("{said} <t0k3n>"));
    scene.receiver.answer(move |_| reply.clone());
    let session = json!({"user": "ana", "role": "viewer"});
    let session = scene.api.post("/v1/tenants/acme/portal-sessions", session).await.expect(201);
    let viewer = scene.api.with_key(text(&session["token"]));

    scene.api.send(event("e1")).await;

    let delivery = scene.delivered("e1").await;
    let seen = async || {
        viewer.get(&delivery_path(&delivery)).await.expect(200)["attempts"][0]["response_body"].clone()
    };
    assert_eq!(delivery["attempts"][0]["response_body"], "<***> <***> <***> <***> <***> <***> <77> <***>");
    assert_eq!(seen().await, "<***> <***> <***> <***> <***> <***> <***> <***>");

    let in_clear = format!("{said} <whsec_NoLongerStored>");
    let sql = scene.deployment.sql().await;
    // As release 0.1.0 logged an attempt.
    let log = "INSERT INTO attempts (endpoint, stamp, at, profile, revision, duration_ms, status_code, truncated, trigger,
                                     signature, response)
               SELECT endpoint, stamp, at - interval '1 s', profile, revision, 0, 500, false, trigger, signature, $1
               FROM logged_attempts";
    sql.execute(log, &[&in_clear.as_bytes()]).await.unwrap();
    assert_eq!(seen().await, "<***> <***> <***> <***> <***> <***> <***> <***>");
}
