//! The profiles that stand in for other senders, each checked by that sender's own library.

use pombo_testkit::Request;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{Scene, event, merged, text};

/// Runs `tests/verifiers/verify.mjs`, whose packages `make test` installs.
async fn accepts(profile: &str, secret: &str, request: &Request) -> bool {
    let headers: Value =
        request.headers.iter().map(|(name, value)| (name.to_lowercase(), &**value)).collect();
    let output = Command::new("node")
        .args(["verify.mjs", profile, secret, &request.body, &headers.to_string()])
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verifiers"))
        .output()
        .await
        .unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{complaint}");
    println!("{profile}: {complaint}");
    output.stdout == b"accepted\n"
}

/// Sends one event to a new endpoint, and checks that the verifier tells the request from a forgery.
async fn verified_request(fields: Value, key_field: &str) -> Request {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(fields).await;
    let fields = json!({"created_at": "2026-10-23T11:30:00-03:00", "data": {"total": 197, "name": "João"}});
    scene.api.send(merged(event("e1"), fields)).await;

    let request = scene.receiver.wait_for(1).await.remove(0);
    let forgery = Request { body: request.body.replace("197", "198"), ..request.clone() };
    let profile = text(&endpoint["profile"]);
    let key = text(&endpoint[key_field]);
    assert!(accepts(profile, key, &request).await);
    assert!(!accepts(profile, key, &forgery).await);
    request
}

#[tokio::test]
async fn stripes_library_accepts_the_stripe_profile_with_an_existing_secret() {
    let request =
        verified_request(json!({"profile": "stripe", "secret": "whsec_anOldSecret"}), "secret").await;

    // Stripe's Go and .NET libraries compare the release train in `api_version`, and .NET's reads `request`.
    let body = json!({
        "id": "e1", "object": "event", "api_version": "2026-12-16.endive", "type": "order.paid",
        "created": 1_792_765_800, "data": {"object": {"total": 197, "name": "João"}},
        "request": {"id": null, "idempotency_key": null},
    });
    assert_eq!(request.json(), body);
}

#[tokio::test]
async fn githubs_library_accepts_the_github_profile_with_an_existing_secret() {
    let request = verified_request(json!({"profile": "github", "secret": "any old words"}), "secret").await;

    assert_eq!(request.json(), json!({"total": 197, "name": "João"}));
    assert_eq!(request.header("X-GitHub-Event"), Some("order.paid"));
    assert_eq!(request.header("X-GitHub-Delivery"), Some("e1"));
    assert!(request.header("User-Agent").unwrap().starts_with("GitHub-Hookshot/"));
}

#[tokio::test]
async fn svixs_library_accepts_the_svix_profile() {
    let request = verified_request(json!({"profile": "svix"}), "secret").await;

    assert_eq!(request.json(), json!({"total": 197, "name": "João"}));
    assert_eq!((request.header("svix-id"), request.header("webhook-id")), (Some("e1"), None));
}

#[tokio::test]
async fn an_ed25519_signature_is_verified_with_the_public_key_alone() {
    let request = verified_request(json!({"profile": "standard-ed25519"}), "public_key").await;

    assert!(request.header("webhook-signature").unwrap().starts_with("v1a,"));
}
