//! Keys, portal sessions and rate limits.

use pombo_access::{Authenticator, Caller, Token};
use pombo_broker::{Broker, Topology};
use pombo_core::profile::Profiles;
use pombo_store::TenantCache;
use pombo_store::packs::PackReader;
use pombo_testkit::{ADMIN_KEY, Answer, Api, Deployment, eventually};
use serde_json::json;
use tokio::task::JoinSet;

use super::{ACME, each, key, portal};
use crate::support::{Scene, deployment, event, text};

#[tokio::test]
async fn a_key_is_shown_once_and_every_process_refuses_it_as_soon_as_it_is_revoked() {
    let scene = Scene::start().await;
    let ingest = scene.deployment.start("ingest").await;
    let created = scene.api.post("/v1/keys", json!({"name": "deploys", "role": "admin"})).await.expect(201);
    let key = text(&created["key"]);
    let here = scene.api.with_key(key);
    let elsewhere = ingest.api().with_key(key);
    here.send(event("e1")).await;
    elsewhere.send(event("e2")).await;
    let listed = here.list("/v1/keys").await;
    assert_eq!((each(&listed, "name"), each(&listed, "key")), (json!(["deploys"]), json!([null])));
    assert_eq!(scene.deployment.tables_holding(key).await, [""; 0]);

    scene.api.delete(&format!("/v1/keys/{}", text(&created["id"]))).await.expect(204);

    here.post("/v1/events", event("e3")).await.expect_problem(401, "revoked");
    elsewhere.post("/v1/events/batch", json!({"events": [event("e4")]})).await.expect_problem(401, "revoked");
    here.get("/v1/tenants").await.expect_problem(401, "revoked");
    assert_eq!(scene.stored_events().await, ["e1", "e2"]);
}

#[tokio::test]
async fn a_bad_key_or_session_is_refused_by_its_field() {
    let scene = Scene::start().await;
    let sessions = format!("{ACME}/portal-sessions");
    for (path, body, field) in [
        ("/v1/keys", json!({"name": "a", "role": "owner"}), "role"),
        ("/v1/keys", json!({"name": "a\0", "role": "admin"}), "name"),
        ("/v1/keys", json!({"name": "a", "role": "admin", "tenant": ""}), "tenant"),
        ("/v1/keys", json!({"name": "a", "role": "admin", "tennant": "acme"}), "tennant"),
        (&sessions, json!({"user": "a\0"}), "user"),
        (&sessions, json!({"user": "ana", "role": "publisher"}), "role"),
        (&sessions, json!({"user": "ana", "locale": "pt\0"}), "locale"),
        ("/v1/tenants/_platform/portal-sessions", json!({"user": "ana"}), "tenant"),
    ] {
        scene.api.post(path, body).await.expect_field(field);
    }
}

#[tokio::test]
async fn an_expired_session_is_refused_and_the_next_one_clears_it_away() {
    let scene = Scene::start().await;
    let session = portal(&scene.api, "viewer", "acme").await;
    session.get(ACME).await.expect(200);
    let sql = scene.deployment.sql().await;

    let lasts_an_hour = "expires_at BETWEEN now() + interval '55 min' AND now() + interval '1 hour'";
    let age = format!("UPDATE portal_sessions SET expires_at = now() WHERE {lasts_an_hour}");
    assert_eq!(sql.execute(&age, &[]).await.unwrap(), 1);

    session.get(ACME).await.expect_problem(401, "expired");
    portal(&scene.api, "viewer", "acme").await;
    assert_eq!(sql.query("SELECT FROM portal_sessions", &[]).await.unwrap().len(), 1);
}

/// The operations that the portal calls, on a deployment's database.
fn operations(deployment: &Deployment) -> pombo_api::Api {
    let store = crate::support::store(deployment);
    let profiles = Profiles::load(toml::Table::new()).unwrap();
    let topology = Topology {
        namespace: deployment.namespace.clone(),
        delays: profiles.delays(),
        ..Topology::default()
    };
    let supervisor = pombo_tasks::Supervisor::new(Default::default());
    pombo_api::Api {
        pulls: pombo_api::Pulls::start(store.clone(), &Default::default(), &supervisor).unwrap(),
        turns: pombo_api::Turns::for_changes(),
        broker: Broker::new(&deployment.amqp_url, topology, store.keyring().clone()).unwrap(),
        packs: PackReader::new(store.clone()),
        tenant_cache: TenantCache::new(store.clone(), profiles.clone()),
        authenticator: Authenticator::new(store.clone(), ADMIN_KEY),
        store,
        profiles,
        default_profile: "standard".into(),
        addresses: Default::default(),
        public_url: "https://hooks.example".parse().unwrap(),
        sources: Vec::new(),
        sends_mail: false,
    }
}

#[tokio::test]
async fn a_link_opens_one_browser_session_and_signing_out_ends_its_token_too() {
    let deployment = deployment().await.with(|all| all.env("POMBO_PUBLIC_URL", "https://hooks.example/"));
    let scene = Scene::on(deployment).await;
    let session =
        scene.api.post(&format!("{ACME}/portal-sessions"), json!({"user": "ana"})).await.expect(201);
    let link = text(&session["url"]).strip_prefix("https://hooks.example/portal/enter/").unwrap();
    let operations = operations(&scene.deployment);
    scene.api.with_key(link).get(ACME).await.expect(401);

    let both = tokio::join!(operations.redeem_link(link, None), operations.redeem_link(link, None));

    let ((Ok(opened), Err(refusal)) | (Err(refusal), Ok(opened))) = both else { panic!("it must work once") };
    assert_eq!(refusal.status, 401);
    let browser = scene.api.with_key(&opened.token);
    browser.get(ACME).await.expect(200);
    browser.get("/v1/tenants/other").await.expect(403);
    let who = operations.browser_user(&opened.token, None).await.unwrap();
    operations.sign_out(&who, Token::new(&opened.token)).await.unwrap();
    browser.get(ACME).await.expect(401);
    scene.api.with_key(text(&session["token"])).get(ACME).await.expect(401);
}

#[tokio::test]
async fn revoking_a_key_ends_the_sessions_and_links_that_it_made_and_no_others() {
    let scene = Scene::start().await;
    let operations = operations(&scene.deployment);
    let created = scene.api.post("/v1/keys", json!({"name": "leaked", "role": "admin"})).await.expect(201);
    let leaked = scene.api.with_key(text(&created["key"]));
    let link = async || {
        let session = leaked.post(&format!("{ACME}/portal-sessions"), json!({"user": "ana"})).await;
        text(&session.expect(201)["url"]).rsplit('/').next().unwrap().to_owned()
    };
    let browser = scene.api.with_key(&operations.redeem_link(&link().await, None).await.unwrap().token);
    let unused = link().await;
    let token = portal(&leaked, "admin", "acme").await;
    let other = portal(&key(&scene.api, "admin", None).await, "admin", "acme").await;

    scene.api.delete(&format!("/v1/keys/{}", text(&created["id"]))).await.expect(204);

    for (session, status) in [(browser, 401), (token, 401), (other, 200)] {
        session.get(ACME).await.expect(status);
    }
    assert_eq!(operations.redeem_link(&unused, None).await.err().unwrap().status, 401);
}

#[tokio::test]
async fn a_signed_in_operator_does_not_pay_for_strangers_at_the_same_address() {
    let scene = Scene::start().await;
    let operations = operations(&scene.deployment);
    let session = operations.sign_in(Caller { token: Token::new(ADMIN_KEY), address: None }).await.unwrap();

    for _ in 0..3 {
        operations.browser_user(&session.token, None).await.unwrap();
        while operations.authenticator.limit_stranger(None).is_ok() {}
    }
}

/// Calls as fast as it can until it is told to slow down. Every other answer has the `usual` status.
async fn call_until_limited(api: &Api, usual: u16) -> Answer {
    eventually("the rate limit", async || {
        let calls: JoinSet<_> =
            (0..100).map(|_| api.clone()).map(|api| async move { api.get("/v1/keys").await }).collect();
        calls.join_all().await.into_iter().find(|answer| answer.status != usual)
    })
    .await
}

#[tokio::test]
async fn a_tenants_token_and_a_stranger_are_limited_and_nobody_else_pays_for_it() {
    let scene = Scene::start().await;
    let neighbour = key(&scene.api, "viewer", Some("other")).await;
    neighbour.get("/v1/profiles").await.expect(200);

    for (api, usual) in
        [(portal(&scene.api, "owner", "acme").await, 403), (scene.api.with_key("a guess"), 401)]
    {
        let answer = call_until_limited(&api, usual).await;
        answer.expect_problem(429, "100 requests a second");
        assert_eq!(answer.headers["retry-after"], "1");
        neighbour.get("/v1/profiles").await.expect(200);
        scene.api.get("/v1/keys").await.expect(200);
    }
}
