//! The wire formats, checked by verifiers that share no code with Pombo.

use std::process::Stdio;

use axum::http::HeaderMap;
use pombo_testkit::{Request, free_port, until};
use serde_json::json;
use standardwebhooks::Webhook;
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use crate::support::{Scene, deployment, event, merged, of_attempts, text};

const PURCHASE: &str = r#"{"tenant":"acme","type":"compra.criada","id":"cm2x.9%","created_at":"2026-10-23T11:30:00-03:00",
    "context":{"contato":{"nome":"João","tags":["cliente"]}},"data":{"compra":{"valor":197,"produto_id":null}}}"#;

/// What an endpoint in `profile` is sent for [`PURCHASE`], and its secret.
async fn purchase_in(profile: &str) -> (Request, String) {
    let scene = Scene::start().await;
    let secret = text(&scene.endpoint(json!({"profile": profile})).await["secret"]).to_owned();
    scene.api.post_raw("/v1/events", PURCHASE).await.expect(202);
    let request = scene.receiver.wait_for(1).await.remove(0);
    assert_eq!((&*request.method, request.header("Content-Type")), ("POST", Some("application/json")));
    assert!(request.header("User-Agent").is_some_and(|agent| !agent.is_empty()));
    (request, secret)
}

/// The names, as they were written, of the headers that not every request has.
fn own_headers(request: &Request) -> Vec<&str> {
    let common = ["host", "content-type", "content-length", "user-agent", "accept"];
    let mut names: Vec<_> = request.headers.iter().map(|(name, _)| name.as_str()).collect();
    names.retain(|name| !common.contains(&name.to_lowercase().as_str()));
    names.sort_unstable();
    names
}

fn passes_standard_verifier(request: &Request, secret: &str) -> bool {
    let parse = |(name, value): &(String, String)| (name.parse().unwrap(), value.parse().unwrap());
    let headers: HeaderMap = request.headers.iter().map(parse).collect();
    Webhook::new(secret).unwrap().verify(request.body.as_bytes(), &headers).is_ok()
}

#[tokio::test]
async fn papeador_is_exact_to_its_page() {
    let (request, _) = purchase_in("papeador").await;

    let body = concat!(
        r#"{"id":"cm2x.9%","tipo":"compra.criada","criado_em":"2026-10-23T14:30:00.000Z","#,
        r#""contato":{"nome":"João","tags":["cliente"]},"dados":{"compra":{"valor":197,"produto_id":null}}}"#
    );
    assert_eq!(request.body, body);
    assert_eq!(own_headers(&request), ["X-Papeador-Assinatura", "X-Papeador-Entrega", "X-Papeador-Evento"]);
    assert_eq!(request.header("X-Papeador-Evento"), Some("compra.criada"));
    assert_eq!(request.header("X-Papeador-Entrega"), Some("cm2x.9%"));
}

#[tokio::test]
async fn capivara_is_exact_to_its_page() {
    let (request, _) = purchase_in("capivara").await;

    let body = concat!(
        r#"{"id":"cm2x.9%","type":"compra.criada","created_at":"2026-10-23T14:30:00.000Z","#,
        r#""data":{"compra":{"valor":197,"produto_id":null}}}"#
    );
    assert_eq!(request.body, body);
    assert_eq!(own_headers(&request), ["x-capivara-signature"]);
}

#[tokio::test]
async fn standard_passes_the_official_verifier() {
    let (request, secret) = purchase_in("standard").await;

    let body = concat!(
        r#"{"type":"compra.criada","timestamp":"2026-10-23T14:30:00.000Z","#,
        r#""data":{"compra":{"valor":197,"produto_id":null}}}"#
    );
    assert_eq!(request.body, body);
    assert_eq!(own_headers(&request), ["webhook-id", "webhook-signature", "webhook-timestamp"]);
    assert_eq!(request.header("webhook-id"), Some("cm2x%2E9%25"));
    assert!(secret.starts_with("whsec_") && secret.len() == "whsec_".len() + 44, "{secret}");
    assert!(passes_standard_verifier(&request, &secret));
    assert!(!passes_standard_verifier(&Request { body: body.replace("197", "198"), ..request }, &secret));
}

#[tokio::test]
async fn the_signature_covers_the_body_that_a_template_makes() {
    let scene = Scene::start().await;
    let endpoint =
        scene.endpoint(json!({"profile": "standard", "template": {"sum": "{{data.total}}"}})).await;

    scene.api.send(event("e1")).await;

    let request = &scene.receiver.wait_for(1).await[0];
    assert_eq!(request.body, r#"{"sum":197}"#);
    assert!(passes_standard_verifier(request, text(&endpoint["secret"])));
}

/// Starts one of the programs in `tests/receivers`, and returns it with its URL.
async fn customer_receiver(language: &str, header: &str, tolerance: &str, secret: &str) -> (Child, String) {
    let port = free_port().unwrap();
    let address = format!("127.0.0.1:{port}");
    let args: &[&str] = match language {
        "node" => &["receiver.mjs"],
        "python3" => &["receiver.py"],
        _ => &["-S", &address, "receiver.php"],
    };
    let child = Command::new(language)
        .args(args)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/receivers"))
        .envs([("SIGNATURE_HEADER", header), ("TOLERANCE", tolerance), ("SECRET", secret)])
        .env("PORT", port.to_string())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run {language}, which `make test` installs: {error}"));
    until(&format!("the {language} receiver"), async || TcpStream::connect(&address).await.is_ok()).await;
    (child, format!("http://{address}/"))
}

#[tokio::test]
async fn receivers_in_node_python_and_php_accept_both_providers_and_only_the_right_secret() {
    let scene = Scene::start().await;
    let secret = "whsec_segredo não é base64";

    for (profile, header, tolerance) in
        [("papeador", "X-Papeador-Assinatura", "900"), ("capivara", "x-capivara-signature", "300")]
    {
        for language in ["node", "python3", "php"] {
            let (_receiver, url) = customer_receiver(language, header, tolerance, secret).await;
            let right = format!("{profile}.{language}");
            let wrong = format!("{profile}.{language}.wrong");
            let endpoint = json!({"url": url, "profile": profile, "event_types": [right], "secret": secret});
            scene.endpoint(endpoint).await;

            scene.api.send(merged(event(&right), json!({"type": right, "data": "ação 🕊"}))).await;

            let accepted = scene.api.wait_for_attempts("acme", &right, 1).await;
            assert_eq!(of_attempts(&accepted, "response_body"), json!([right]));
            let refused = scene.first_attempt(&wrong, json!({"url": url, "profile": profile})).await;
            assert_eq!(of_attempts(&refused, "status_code"), json!([401]));
        }
    }
}

#[tokio::test]
async fn an_endpoint_keeps_the_profile_that_its_tenant_or_the_settings_gave_it() {
    let scene = Scene::on(deployment().await.with(|all| all.env("POMBO_DEFAULT_PROFILE", "capivara"))).await;
    let create = async || scene.api.create_endpoint("acme", json!({"url": scene.receiver.url()})).await;

    assert_eq!(create().await["profile"], "capivara");
    scene.api.put("/v1/tenants/acme", json!({"profile": "papeador"})).await.expect(200);
    assert_eq!(create().await["profile"], "papeador");

    scene.api.send(event("e1")).await;
    let sent = scene.receiver.wait_for(2).await;
    for header in ["x-capivara-signature", "X-Papeador-Assinatura"] {
        assert_eq!(sent.iter().filter_map(|request| request.header(header)).count(), 1);
    }
}

#[tokio::test]
async fn an_unknown_profile_or_a_secret_that_the_profile_cannot_use_is_refused() {
    let scene = Scene::start().await;

    scene.try_endpoint(json!({"profile": "unheard-of"})).await.expect_field("profile");
    scene.try_endpoint(json!({"profile": "standard", "secret": "not base64!"})).await.expect_field("secret");
}
