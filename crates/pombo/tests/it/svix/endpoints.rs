//! Endpoints keep Pombo's promises, and whatever its own API has set.

use serde_json::json;

use super::{ACME, column, create_endpoint, scene, send};
use crate::support::text;

fn native(path: &str) -> String {
    path.replace("/api/v1/app/acme/endpoint", "/v1/tenants/acme/endpoints")
}

#[tokio::test]
async fn a_disabled_endpoint_gets_its_messages_once_it_is_enabled() {
    let scene = scene().await;
    let path = create_endpoint(&scene, json!({"disabled": true})).await;
    scene.api.patch(&native(&path), json!({"template": {"sum": "{{total}}"}})).await.expect(200);

    let sent = send(&scene.api, json!({})).await;
    assert_eq!(
        column(&scene.api.get(&format!("{path}/msg")).await.expect(200), "statusText"),
        json!(["pending"])
    );
    scene.api.put(&path, json!({"url": scene.receiver.url()})).await.expect(200);

    let request = scene.receiver.wait_for(1).await.remove(0);
    assert_eq!([request.header("svix-id").unwrap(), &request.body], [text(&sent["id"]), r#"{"sum":197}"#]);
}

#[tokio::test]
async fn only_a_header_that_was_given_as_no_secret_is_shown() {
    let scene = scene().await;
    let path = create_endpoint(&scene, json!({})).await;
    let headers = format!("{path}/headers");
    scene.api.patch(&native(&path), json!({"headers": {"X-Native": "hidden"}})).await.expect(200);
    scene
        .api
        .patch(&headers, json!({"headers": {"X-Shop": "7", "Authorization": "Bearer t"}}))
        .await
        .expect(204);

    scene.api.patch(&native(&path), json!({"shown_headers": ["X-Shop", "X-Native"]})).await.expect(200);
    scene.api.patch(&headers, json!({"headers": {"X-Native": "***"}})).await.expect(204);

    let expected = json!({"headers": {"X-Shop": "7"}, "sensitive": ["Authorization", "X-Native"]});
    assert_eq!(scene.api.get(&headers).await.expect(200), expected);
    assert_eq!(scene.key_of_acme("viewer").await.get(&headers).await.expect(200)["headers"], json!({}));
    let moved = scene.api.patch(&path, json!({"url": "https://elsewhere.example/"})).await.expect(422);
    assert_eq!(moved["detail"][0]["loc"], json!(["body", "headers", "Authorization"]));
}

#[tokio::test]
async fn ten_old_secrets_sign_at_most_and_no_grace_ends_them_all() {
    let scene = scene().await;
    let rotate = format!("{}/secret/rotate", create_endpoint(&scene, json!({})).await);
    for _ in 0..10 {
        scene.api.post(&rotate, json!({})).await.expect(204);
    }
    assert_eq!(scene.api.post(&rotate, json!({})).await.expect(400)["code"], "limit_reached");

    send(&scene.api, json!({})).await;
    scene.receiver.wait_for(1).await;
    scene.api.post(&rotate, json!({"gracePeriodSeconds": 0})).await.expect(204);
    send(&scene.api, json!({})).await;

    let requests = scene.receiver.wait_for(2).await;
    let signatures =
        requests.iter().map(|request| request.header("svix-signature").unwrap().split(' ').count());
    assert_eq!(Vec::from_iter(signatures), [11, 1]);
}

#[tokio::test]
async fn a_message_can_be_sent_to_a_later_endpoint_and_recovered_once_it_has_failed_for_good() {
    let scene = scene().await;
    let sent = send(&scene.api, json!({"eventId": "order-7"})).await;
    let path = create_endpoint(&scene, json!({"uid": "later"})).await;
    scene.receiver.answer(|request| if request.number == 1 { 500 } else { 200 });

    scene.api.post_raw(&format!("{ACME}/msg/order-7/endpoint/later/resend"), "").await.expect(202);
    scene.api.wait_for_status("acme", text(&sent["id"]), "exhausted").await;
    assert_eq!(
        column(&scene.api.get(&format!("{path}/msg?status=2")).await.expect(200), "eventId"),
        json!(["order-7"])
    );
    scene.api.post(&format!("{path}/recover"), json!({"since": "2020-01-01T00:00:00Z"})).await.expect(202);

    scene.delivered(text(&sent["id"])).await;
    let attempts =
        async |query: &str| scene.api.get(&format!("{ACME}/attempt/endpoint/later{query}")).await.expect(200);
    assert_eq!(column(&attempts("").await, "responseStatusCode"), json!([200, 500]));
    assert_eq!(column(&attempts("?status_code_class=500").await, "triggerType"), json!([1]));
}
