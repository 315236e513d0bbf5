//! Every route, called by every kind of caller.

use std::collections::BTreeSet;

use pombo_testkit::{Answer, Api};
use serde_json::json;

use super::openapi::{document, operations};
use super::{ACME, key, portal, send_raw};
use crate::support::{Scene, endpoint_path, event, text};

// Who may call a route. `acme` is the tenant that it is called for.
const PUBLISHERS: &[&str] = &["admin", "publisher", "acme admin", "acme publisher"];
const READERS: &[&str] = &[
    "admin",
    "viewer",
    "acme admin",
    "acme manager",
    "acme viewer",
    "portal owner",
    "portal admin",
    "portal viewer",
];
const MANAGERS: &[&str] = &["admin", "acme admin", "acme manager", "portal owner", "portal admin"];
const ADMINS: &[&str] = &["admin", "acme admin"];
const FLEET_READERS: &[&str] = &["admin", "viewer"];
const FLEET_ADMINS: &[&str] = &["admin"];
const ANY_READERS: &[&str] = &[
    "admin",
    "viewer",
    "acme admin",
    "acme manager",
    "acme viewer",
    "portal owner",
    "portal admin",
    "portal viewer",
    "other admin",
    "other owner",
];

/// It takes a signature in place of a token.
const INBOUND: &str = "POST /in/{connection}";
/// It would end the other callers, so the tests of deletion cover it.
const DELETION: &str = "DELETE /v1/tenants/{tenant}";
const EVENT: &str = r#"{"tenant": "acme", "type": "unwanted", "data": 1}"#;
const TENANT: &str = r#"{"tenant": "acme"}"#;

/// Route, body and callers. `T` is `/v1/tenants/{tenant}`. What destroys a thing comes after what needs it.
#[rustfmt::skip]
const ROUTES: &[(&str, &str, &[&str])] = &[
    ("POST /v1/events", EVENT, PUBLISHERS),
    ("POST /v1/events/batch", r#"{"events": [{"tenant": "acme", "type": "unwanted", "data": 1}]}"#, PUBLISHERS),
    ("GET /v1/tenants", "", FLEET_READERS),
    ("GET T", "", READERS),
    ("GET /v1/usage?tenant=acme", "", READERS),
    ("GET /v1/search?q=e1", "", FLEET_READERS),
    ("POST /v1/retractions", r#"{"since": "2026-01-01T00:00:00Z", "type": "none", "tenant": "acme"}"#, ADMINS),
    ("POST /v1/retractions", r#"{"since": "2026-01-01T00:00:00Z", "dry_run": true}"#, FLEET_ADMINS),
    ("GET /v1/retractions", "", &["admin", "viewer", "acme admin", "other admin"]),
    ("GET /v1/retractions/{id}", "", &["admin", "viewer", "acme admin"]),
    ("GET T/audit", "", READERS),
    ("GET /v1/audit", "", FLEET_READERS),
    ("GET /v1/profiles", "", ANY_READERS),
    ("POST T/portal-sessions", r#"{"user": "ana"}"#, ADMINS),
    ("DELETE T/portal-sessions?user=nobody", "", ADMINS),
    ("POST T/preview", r#"{"sample": {"data": 1}}"#, READERS),
    ("GET /v1/endpoints", "", FLEET_READERS),
    ("GET T/endpoints", "", READERS),
    ("POST T/endpoints", r#"{"url": "URL", "event_types": ["none"]}"#, MANAGERS),
    ("POST T/endpoints", r#"{"url": "URL", "event_types": ["none"], "profile": "standard"}"#, ADMINS),
    ("GET T/endpoints/{id}", "", READERS),
    ("PUT T/endpoints/{id}", r#"{"url": "URL", "paused": true}"#, MANAGERS),
    ("PATCH T/endpoints/{id}", r#"{"description": "new"}"#, MANAGERS),
    ("PATCH T/endpoints/{id}", r#"{"profile": "capivara"}"#, ADMINS),
    ("GET T/endpoints/{id}/secret", "", MANAGERS),
    ("POST T/endpoints/{id}/secret/rotate", "", MANAGERS),
    ("DELETE T/endpoints/{id}/secret/previous", "", MANAGERS),
    ("POST T/endpoints/{id}/test", r#"{"type": "order.paid"}"#, MANAGERS),
    ("GET T/endpoints/{id}/alert-emails", "", READERS),
    ("GET T/endpoints/{id}/stats", "", READERS),
    ("GET T/stats", "", READERS),
    ("GET T/events", "", READERS),
    ("GET T/events/{id}", "", READERS),
    ("GET T/deliveries", "", READERS),
    ("GET T/deliveries/{id}", "", READERS),
    ("POST T/deliveries/{id}/sign", "", MANAGERS),
    ("POST T/deliveries/{id}/cancel", "", MANAGERS),
    ("POST T/deliveries/{id}/resend", "", MANAGERS),
    ("POST T/endpoints/{id}/replay", "", MANAGERS),
    ("POST T/endpoints/{id}/recover", "", MANAGERS),
    ("POST T/endpoints/{id}/verify", "", MANAGERS),
    ("POST T/endpoints/{id}/pull", "", MANAGERS),
    ("POST T/endpoints/{id}/ack", r#"{"receipts": []}"#, MANAGERS),
    ("POST T/endpoints/{id}/pull-token", "", MANAGERS),
    ("POST /v1/replay", TENANT, ADMINS),
    ("POST /v1/replay", "{}", FLEET_ADMINS),
    ("GET T/replays", "", READERS),
    ("GET T/replays/{id}", "", READERS),
    ("POST T/replays/{id}/cancel", "", MANAGERS),
    ("GET /v1/replays", "", FLEET_READERS),
    ("GET /v1/replays/{id}", "", FLEET_READERS),
    ("POST /v1/replays/{id}/cancel", "", FLEET_ADMINS),
    ("PATCH T", r#"{"locale": "en"}"#, ADMINS),
    ("POST T/erasures", r#"{"subject": "nobody"}"#, ADMINS),
    ("PUT T", r#"{"name": "Acme"}"#, ADMINS),
    ("DELETE T/endpoints/{id}", "", MANAGERS),
    ("POST T/connections", r#"{"name": "shop"}"#, MANAGERS),
    ("GET T/connections", "", READERS),
    ("GET T/connections/{id}/secret", "", MANAGERS),
    ("DELETE T/connections/{id}", "", MANAGERS),
    ("GET /v1/event-types", "", ANY_READERS),
    ("GET /v1/event-types/{name}", "", ANY_READERS),
    ("PUT /v1/event-types/{name}", "{}", FLEET_ADMINS),
    ("DELETE /v1/event-types/{name}", "", FLEET_ADMINS),
    ("POST /v1/keys", r#"{"name": "new", "role": "viewer", "tenant": "acme"}"#, FLEET_ADMINS),
    ("GET /v1/keys", "", FLEET_ADMINS),
    ("DELETE /v1/keys/{id}", "", FLEET_ADMINS),
    ("GET /v1/pause", "", FLEET_READERS),
    ("GET /v1/pause?tenant=acme", "", READERS),
    ("POST /v1/pause", TENANT, ADMINS),
    ("POST /v1/resume", TENANT, ADMINS),
    ("POST /v1/pause", "{}", FLEET_ADMINS),
    ("POST /v1/resume", "{}", FLEET_ADMINS),
    ("POST /v1/import", r#"{"lines": []}"#, FLEET_ADMINS),
    ("GET /v1/export", "", FLEET_ADMINS),
    ("GET /v1/backlog", "", FLEET_READERS),
    ("GET /v1/rejected", "", FLEET_READERS),
    ("GET /v1/rejected/{id}", "", FLEET_READERS),
    ("POST /v1/rejected/requeue", r#"{"ids": []}"#, FLEET_ADMINS),
    ("POST /v1/rejected/discard", "{}", FLEET_ADMINS),
    ("GET /v1/retention", "", FLEET_READERS),
    ("PUT /v1/retention", r#"{"retention": "30d"}"#, FLEET_ADMINS),
];

/// One of each thing that a path can name, all of `acme`.
struct Things {
    url: String,
    unverified: String,
    pulled: String,
    ids: [(&'static str, String); 8],
}

impl Things {
    async fn new(scene: &Scene, name: &str) -> Self {
        let api = &scene.api;
        let endpoint = scene.endpoint(json!({"paused": true})).await;
        let event = api.send(event(&name.replace(' ', "-"))).await;
        let deliveries = format!("{ACME}/deliveries?endpoint={}", text(&endpoint["id"]));
        api.put("/v1/event-types/order.paid", json!({})).await.expect(200);
        scene.api.post("/v1/rejected/discard", json!({})).await.expect(200);
        scene.deployment.amqp().await.publish("order.paid", "bad").await;
        let unverified = text(&scene.endpoint(json!({"event_types": ["none"]})).await["id"]).to_owned();
        let sql = scene.deployment.sql().await;
        sql.execute("UPDATE endpoints SET unverified = true WHERE id = $1", &[&unverified]).await.unwrap();
        let retraction = json!({"since": "2026-01-01T00:00:00Z", "type": "none", "tenant": "acme"});
        let things = [
            ("retractions", api.post("/v1/retractions", retraction).await.expect(202)),
            ("rejected", scene.rejected(1).await.remove(0)),
            ("deliveries", api.list(&deliveries).await.remove(0)),
            ("replays", api.post(&(endpoint_path(&endpoint) + "/replay"), json!({})).await.expect(202)),
            ("connections", api.post(&format!("{ACME}/connections"), json!({"name": "a"})).await.expect(201)),
            ("keys", api.post("/v1/keys", json!({"name": "a", "role": "viewer"})).await.expect(201)),
            ("endpoints", endpoint),
            ("events", event),
        ];
        Self {
            url: scene.receiver.url(),
            unverified,
            pulled: text(&api.create_endpoint("acme", json!({"kind": "pull"})).await["id"]).to_owned(),
            ids: things.map(|(kind, thing)| (kind, text(&thing["id"]).to_owned())),
        }
    }

    async fn call(&self, api: &Api, tenant: &str, route: &str, body: &str) -> Answer {
        let route = in_full(route).replace("{tenant}", tenant).replace("{name}", "order.paid");
        let route = route.replace("{id}/verify", &format!("{}/verify", self.unverified));
        let route = route.replace("{id}/pull", &format!("{}/pull", self.pulled));
        let route = route.replace("{id}/ack", &format!("{}/ack", self.pulled));
        let route = (self.ids.iter()).fold(route, |route, (kind, id)| {
            route.replace(&format!("{kind}/{{id}}"), &format!("{kind}/{id}"))
        });
        let (method, path) = route.split_once(' ').unwrap();
        send_raw(api, method.parse().unwrap(), path, body.replace("URL", &self.url)).await
    }
}

fn in_full(route: &str) -> String {
    route.replace(" T", " /v1/tenants/{tenant}")
}

#[tokio::test]
async fn each_route_lets_in_the_callers_that_its_row_names_and_no_others() {
    let scene = Scene::start().await;
    let api = &scene.api;
    let documented: BTreeSet<_> = operations(&document(&scene.pombo).await).map(|(name, _)| name).collect();
    let listed = ROUTES.iter().map(|(route, ..)| in_full(route.split('?').next().unwrap()));
    let listed: BTreeSet<_> = listed.chain([INBOUND.to_owned(), DELETION.to_owned()]).collect();
    let in_only_one: Vec<_> = documented.symmetric_difference(&listed).collect();
    assert!(in_only_one.is_empty(), "the table and the document differ in {in_only_one:?}");

    let callers = [
        ("admin", key(api, "admin", None).await),
        ("publisher", key(api, "publisher", None).await),
        ("viewer", key(api, "viewer", None).await),
        ("acme admin", key(api, "admin", Some("acme")).await),
        ("acme manager", key(api, "manager", Some("acme")).await),
        ("acme publisher", key(api, "publisher", Some("acme")).await),
        ("acme viewer", key(api, "viewer", Some("acme")).await),
        ("portal owner", portal(api, "owner", "acme").await),
        ("portal admin", portal(api, "admin", "acme").await),
        ("portal viewer", portal(api, "viewer", "acme").await),
        ("other admin", key(api, "admin", Some("other")).await),
        ("other owner", portal(api, "owner", "other").await),
        (
            "another endpoint's receiver",
            api.with_key(text(&api.create_endpoint("acme", json!({"kind": "pull"})).await["pull_token"])),
        ),
        ("stranger", api.with_key("not-a-key")),
    ];
    for (name, caller) in &callers {
        let things = Things::new(&scene, name).await;
        for (route, body, allowed) in ROUTES {
            let answer = things.call(caller, "acme", route, body).await;
            let expected = match *name {
                "stranger" => 401..=401,
                // The route is open to it, and another tenant's retraction is none that it has.
                "other admin" if *route == "GET /v1/retractions/{id}" => 404..=404,
                _ if allowed.contains(name) => 200..=204,
                _ => 403..=403,
            };
            assert!(expected.contains(&answer.status), "{name}: {route} {body}: {}", answer.text);
        }
    }
}

#[tokio::test]
async fn an_id_of_one_tenant_names_nothing_under_another() {
    let scene = Scene::start().await;
    let things = Things::new(&scene, "acme").await;
    let other = key(&scene.api, "admin", Some("other")).await;

    let names_a_thing =
        |route: &str| route.contains(" T/") && route.contains("{id}") && !route.starts_with("PUT");
    for (route, body, _) in ROUTES.iter().filter(|(route, ..)| names_a_thing(route)) {
        assert_eq!(things.call(&other, "other", route, body).await.status, 404, "{route}");
    }
}

#[tokio::test]
async fn odd_text_in_a_path_or_a_cursor_is_the_callers_mistake() {
    let scene = Scene::start().await;
    let things = Things::new(&scene, "acme").await;

    for odd in ["%00", "%FF", "a%0Ab", "%F0%9F%90%A6", &"x".repeat(3000)] {
        for (route, body, _) in ROUTES {
            let mut changed = vec![route.replace("{id}", odd), route.replace("{name}", odd)];
            changed.push(in_full(route).replace("{tenant}", odd));
            for route in changed.iter().filter(|route| route.contains(odd)) {
                let answer = things.call(&scene.api, "acme", route, body).await;
                assert!((400..500).contains(&answer.status), "{route:.100}: {}", answer.text);
            }
            if route.starts_with("GET") {
                let answer = things.call(&scene.api, "acme", &format!("{route}?cursor={odd}"), "").await;
                assert!(answer.status < 500, "{route} with the cursor {odd:.10}");
            }
        }
    }
}
