//! The ways in which Pombo proves itself to a receiver, besides the signature.

use pombo_testkit::{Authority, Receiver, Reply};
use serde_json::{Value, json};

use crate::support::{Scene, deployment, event, merged, of_attempts, text};

/// Hands out `token-1`, `token-2` and so on.
async fn token_server() -> Receiver {
    let server = Receiver::start().await;
    server.answer(|request| {
        let token = format!("token-{}", request.number);
        let body = json!({"access_token": token, "token_type": "Bearer", "expires_in": 3600});
        Reply::status(200).header("Content-Type", "application/json").body(body.to_string())
    });
    server
}

fn oauth2(server: &Receiver) -> Value {
    json!({"token_url": server.url(), "client_id": "pombo", "client_secret": "hush", "scope": "hooks"})
}

#[tokio::test]
async fn credentials_in_the_url_become_basic_authentication_and_are_never_shown() {
    let scene = Scene::start().await;
    let url = scene.receiver.url().replace("://", "://ana:p%40ss%3Aword@");

    let delivery = scene.first_attempt("basic", json!({"url": url})).await;

    let request = &scene.receiver.requests()[0];
    assert_eq!(request.header("Authorization"), Some("Basic YW5hOnBAc3M6d29yZA=="));
    let logged = &delivery["attempts"][0]["request"];
    assert_eq!(logged["url"], scene.receiver.url());
    assert_eq!(logged["headers"]["Authorization"], "<hidden>");
}

#[tokio::test]
async fn an_oauth2_token_is_reused_until_the_receiver_refuses_it() {
    let scene = Scene::start().await;
    let server = token_server().await;
    scene.endpoint(json!({"oauth2": oauth2(&server)})).await;
    let deliver = async |id| {
        scene.api.send(event(id)).await;
        scene.delivered(id).await;
        scene.receiver.requests().pop().unwrap().header("Authorization").unwrap().to_owned()
    };

    assert_eq!([deliver("e1").await, deliver("e2").await], ["Bearer token-1"; 2]);
    scene.receiver.answer(|request| match request.header("Authorization") {
        Some("Bearer token-1") => 401,
        _ => 200,
    });
    assert_eq!([deliver("e3").await, deliver("e4").await], ["Bearer token-2"; 2]);

    let asked = server.requests();
    assert_eq!(asked.len(), 2);
    assert_eq!(asked[0].header("Authorization"), Some("Basic cG9tYm86aHVzaA=="));
    assert_eq!(asked[0].body, "grant_type=client_credentials&scope=hooks");
}

#[tokio::test]
async fn without_a_token_the_receiver_is_not_called_and_the_log_says_why() {
    let scene = Scene::start().await;
    let server = Receiver::start().await;
    let refusal = json!({"error": "invalid_scope", "error_description": "not for hush, or cG9tYm86aHVzaA=="});
    server.answer(move |_| Reply::status(400).body(refusal.to_string()));

    let delivery = scene.first_attempt("refused", json!({"oauth2": oauth2(&server)})).await;

    assert_eq!(of_attempts(&delivery, "cause")[0], "oauth");
    let error = text(&delivery["attempts"][0]["error"]);
    assert!(error.contains("400 Bad Request (invalid_scope: not for ***, or cG9tYm86***"), "{error}");
    assert_eq!(scene.receiver.count(), 0);
}

#[tokio::test]
async fn a_token_server_gets_the_secret_in_the_one_way_that_it_takes() {
    let scene = Scene::start().await;
    let posted = "grant_type=client_credentials&scope=hooks&client_id=pombo&client_secret=hu%2Fsh";
    let unencoded = "Basic cG9tYm86aHUvc2g=";

    for (name, refusals) in [("posted", 1), ("unencoded", 2)] {
        let server = Receiver::start().await;
        server.answer(move |request| match (name, request.header("Authorization")) {
            ("posted", None) if request.body == posted => expired_token(),
            ("unencoded", Some(header)) if header == unencoded => expired_token(),
            _ => Reply::status(401).body(r#"{"error": "invalid_client"}"#),
        });
        let grant = merged(oauth2(&server), json!({"client_secret": "hu/sh"}));
        assert_eq!(scene.first_attempt(name, json!({"oauth2": grant})).await["status"], "delivered");

        let again = format!("{name}-again");
        scene.api.send(merged(event(&again), json!({"type": name}))).await;
        scene.delivered(&again).await;
        // The second event needed a new token, and asked for it in the way that had worked.
        assert_eq!(server.count(), refusals + 2, "{name}");
    }
}

fn expired_token() -> Reply {
    Reply::status(200).body(r#"{"access_token": "short-lived", "expires_in": "0"}"#)
}

#[tokio::test]
async fn the_token_url_is_under_the_address_rules() {
    let deployment = deployment().await;
    let server = token_server().await;
    let receiver = Receiver::https(&Authority::generate()).await;
    let endpoint = json!({"url": receiver.url(), "oauth2": oauth2(&server)});

    let https_only = deployment.launch("api").without("POMBO_ALLOW_HTTP").start().await;
    https_only
        .api()
        .post("/v1/tenants/acme/endpoints", endpoint.clone())
        .await
        .expect_field("oauth2.token_url");

    deployment.start("api").await.api().create_endpoint("acme", endpoint).await;
    let public_only = deployment.launch("serve").without("POMBO_ALLOW_NETWORKS").start().await;
    public_only.api().send(event("e1")).await;
    let delivery = public_only.api().wait_for_attempts("acme", "e1", 1).await;
    assert_ne!(delivery["status"], "delivered");
    assert_eq!([server.accepts(), receiver.accepts()], [0, 0]);
}

#[tokio::test]
async fn a_private_ca_and_a_client_certificate_serve_only_their_own_endpoint() {
    let scene = Scene::start().await;
    let servers = Authority::generate();
    let clients = Authority::generate();
    let plain = Receiver::https(&servers).await;
    let mutual = Receiver::mutual_tls(&servers, &clients).await;
    let certificate = |authority: &Authority| {
        let identity = authority.issue();
        json!({"certificate": identity.certificate, "private_key": identity.key})
    };
    let ca = servers.pem();
    let as_pasted = format!("\u{feff}{}", ca.replace('\n', "\r\n    "));
    // Each success comes first, so that a failure also shows that its connection was not borrowed.
    let cases = [
        (json!({"url": plain.url(), "ca_certificate": ca}), None),
        (json!({"url": plain.url(), "ca_certificate": as_pasted}), None),
        (json!({"url": plain.url()}), Some("tls")),
        (json!({"url": plain.url(), "ca_certificate": clients.pem()}), Some("tls")),
        (
            json!({"url": mutual.url(), "ca_certificate": ca, "client_certificate": certificate(&clients)}),
            None,
        ),
        (json!({"url": mutual.url(), "ca_certificate": ca}), Some("tls")),
        (
            json!({"url": mutual.url(), "ca_certificate": ca, "client_certificate": certificate(&servers)}),
            Some("tls"),
        ),
    ];

    for (index, (fields, cause)) in cases.into_iter().enumerate() {
        let delivery = scene.first_attempt(&format!("case{index}"), fields).await;
        assert_eq!(of_attempts(&delivery, "cause")[0].as_str(), cause, "case {index}");
    }
    assert_eq!([plain.count(), mutual.count()], [2, 1]);
}
