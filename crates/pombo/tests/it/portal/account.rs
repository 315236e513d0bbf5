//! The operator's pages about one tenant.

use pombo_testkit::ADMIN_KEY;
use serde_json::json;

use super::{Reader, assert_lacks, assert_shows, between, value};
use crate::support::{Scene, text};

#[tokio::test]
async fn the_operator_sets_a_plan_and_undoes_nobodys_change() {
    let scene = Scene::start().await;
    let operator = Reader::with_key(&scene, ADMIN_KEY).await;
    let drawn = value(&operator.page("/t/acme/account").await, "drawn");
    scene.api.put("/v1/tenants/acme", json!({"name": "Acme", "profile": "stripe"})).await.expect(200);
    let form = |most| {
        let types = ("event_types", "order.*, cart.left");
        let metadata = ("metadata", r#"{"tier": "pro"}"#);
        [
            ("drawn", drawn.as_str()),
            ("max_endpoints", most),
            ("events", "chosen"),
            types,
            ("verify_urls", "on"),
            metadata,
        ]
    };

    assert_shows(&operator.post("/t/acme/account", &form("5000")).await.text, "from 0 to 1,000.");
    operator.submit("/t/acme/account", &form("3")).await;
    let tenant = scene.api.get("/v1/tenants/acme").await.expect(200);
    let stored = ["name", "profile", "max_endpoints", "event_types", "verify_urls", "metadata"]
        .map(|name| &tenant[name]);
    assert_eq!(json!(stored), json!(["Acme", "stripe", 3, ["order.*", "cart.left"], true, {"tier": "pro"}]));
}

#[tokio::test]
async fn a_tenants_key_is_shown_once_and_works_until_it_is_revoked() {
    let scene = Scene::start().await;
    let operator = Reader::with_key(&scene, ADMIN_KEY).await;

    let page = operator.post("/t/acme/account/keys", &[("name", "Terraform")]).await.text;
    let key = between(&page, r#"<code id="key">"#, "<");
    let program = scene.api.with_key(key);
    program.create_endpoint("acme", json!({"url": scene.receiver.url()})).await;
    program.get("/v1/tenants/globex/endpoints").await.expect(403);

    let list = operator.page("/t/acme/account/keys").await;
    assert_shows(between(&list, "Terraform", "</h2>"), "As manager");
    assert_lacks(&list, key);
    let revoke = format!("/t/acme/account/keys/{}/revoke", between(&list, "/account/keys/", "/revoke"));
    assert_shows(&operator.submit(&revoke, &[]).await, "No keys yet");
    program.get("/v1/tenants/acme/endpoints").await.expect(401);
}

#[tokio::test]
async fn a_tenant_is_deleted_only_once_its_id_has_been_typed() {
    let scene = Scene::start().await;
    let operator = Reader::with_key(&scene, ADMIN_KEY).await;
    let admin = Reader::of_acme(&scene, json!({})).await;

    assert_shows(
        &operator.post("/t/acme/account/delete", &[("id", "acm")]).await.text,
        "not the tenant’s id",
    );
    assert_lacks(&admin.page("/t/acme").await, "/t/acme/account");
    assert_lacks(&operator.submit("/t/acme/account/delete", &[("id", "acme")]).await, "/t/acme");
    assert_eq!(admin.get("/t/acme").await.status, 401);
}

#[tokio::test]
async fn only_an_operator_who_may_change_things_is_offered_to() {
    let scene = Scene::start().await;
    let key = scene.api.post("/v1/keys", json!({"name": "k", "role": "viewer"})).await.expect(201);
    let viewer = Reader::with_key(&scene, text(&key["key"])).await;
    let customer = Reader::of_acme(&scene, json!({})).await;

    for path in ["/retractions", "/t/acme/account"] {
        let page = viewer.page(path).await;
        for control in ["<button", "/account/"] {
            assert_lacks(between(&page, "<main", "</main>"), control);
        }
    }
    let fields = [("id", "acme"), ("name", "New"), ("tenant", "acme"), ("since", "2020-01-01T00:00")];
    let of_tenant = ["", "/keys", "/keys/k/revoke", "/delete"].map(|rest| format!("/t/acme/account{rest}"));
    for path in of_tenant.iter().map(String::as_str).chain(["/retractions", "/retractions/start"]) {
        for reader in [&viewer, &customer] {
            assert_eq!(reader.post(path, &fields).await.status, 403, "{path}");
        }
    }
}
