//! Getting in, and what a session may and may not do.

use pombo_testkit::{Answer, http};
use reqwest::Method;
use reqwest::header::{COOKIE, SET_COOKIE};
use serde_json::json;

use super::{Reader, assert_shows, link, page_of};
use crate::support::{Scene, event, text};

#[tokio::test]
async fn a_link_survives_a_preview_and_opens_one_session_that_ends() {
    let scene = Scene::start().await;
    let link = link(&scene, json!({})).await;

    let preview = Answer::to(http().get(&link)).await;
    assert_eq!((preview.status, preview.headers.get(SET_COOKIE)), (200, None));
    for (name, value) in [("sec-fetch-site", "cross-site"), ("origin", "http://elsewhere.example")] {
        assert_eq!(Answer::to(http().post(&link).header(name, value)).await.status, 403);
    }
    let entered = Answer::to(http().post(&link).header("origin", scene.pombo.url())).await;
    assert_shows(
        entered.headers[SET_COOKIE].to_str().unwrap(),
        "HttpOnly; SameSite=Lax; Path=/portal; Max-Age=3",
    );
    let leaver = Reader::let_in_by(&scene, entered).await;
    assert_shows(&Answer::to(http().post(&link)).await.text, "This link no longer works");

    let stayer = Reader::of_acme(&scene, json!({"user": "bia"})).await;
    let elsewhere = Reader::of_acme(&scene, json!({})).await;
    let framed = stayer.request(Method::GET, "/t/acme").header("sec-fetch-dest", "iframe");
    assert_eq!(Answer::to(framed).await.status, 401);
    leaver.submit("/sign-out", &[]).await;
    assert_eq!(elsewhere.get("/t/acme").await.status, 401);
    assert_eq!((leaver.get("/t/acme").await.status, stayer.get("/t/acme").await.status), (401, 200));
    scene
        .deployment
        .sql()
        .await
        .batch_execute("UPDATE portal_sessions SET expires_at = now()")
        .await
        .unwrap();
    assert_shows(&stayer.get("/t/acme").await.text, "Your session has ended");
}

#[tokio::test]
async fn the_platform_ends_the_sessions_tokens_and_links_of_one_user_or_of_a_tenant() {
    const SESSIONS: &str = "/v1/tenants/acme/portal-sessions";
    let scene = Scene::start().await;
    let bia = Reader::of_acme(&scene, json!({"user": "bia"})).await;
    let namesake = scene.api.post("/v1/tenants/other/portal-sessions", json!({"user": "ana"})).await;
    let namesake = scene.api.with_key(text(&namesake.expect(201)["token"]));

    for (user, written) in [("ana", "ana"), ("a+b@c", "a+b@c"), ("Ana Maria+1", "Ana+Maria%2B1")] {
        let reader = Reader::of_acme(&scene, json!({"user": user})).await;
        let unused = scene.api.post(SESSIONS, json!({"user": user})).await.expect(201);

        scene.api.delete(&format!("{SESSIONS}?user={written}")).await.expect(204);

        assert_eq!(reader.get("/t/acme").await.status, 401, "{user}");
        assert_eq!(Answer::to(http().post(text(&unused["url"]))).await.status, 401);
        scene.api.with_key(text(&unused["token"])).get("/v1/tenants/acme").await.expect(401);
        let entry = scene.api.list("/v1/tenants/acme/audit").await.remove(0);
        assert_eq!([&entry["action"], &entry["target"]], ["portal_session.ended", user]);
    }
    scene.api.delete(&format!("{SESSIONS}?user=")).await.expect_field("user");
    scene.api.delete(&format!("{SESSIONS}?usr=ana")).await.expect_field("usr");
    let misplaced = scene.api.request(Method::DELETE, SESSIONS).json(&json!({"user": "ana"}));
    Answer::to(misplaced).await.expect_problem(422, "in the query");
    assert_shows(&bia.page("/t/acme/audit").await, "Portal access ended");

    scene.api.delete(SESSIONS).await.expect(204);
    assert_eq!(bia.get("/t/acme").await.status, 401);
    namesake.get("/v1/tenants/other").await.expect(200);
}

#[tokio::test]
async fn no_change_is_made_by_a_viewer_or_by_a_form_from_elsewhere() {
    let scene = Scene::start().await;
    let url = format!("{}?token=hush", scene.receiver.url());
    let endpoint = scene.endpoint(json!({"url": url, "headers": {"X-Key": "hush"}, "secret": "hush"})).await;
    let connection = json!({"name": "Billing", "secret": "hush"});
    let connection = scene.api.post("/v1/tenants/acme/connections", connection).await.expect(201);
    scene.api.send(event("e1")).await;
    let delivery = format!("/t/acme/deliveries/{}", text(&scene.delivered("e1").await["id"]));
    let admin = Reader::of_acme(&scene, json!({})).await;
    let viewer = Reader::of_acme(&scene, json!({"role": "viewer"})).await;
    let audit = scene.api.list("/v1/tenants/acme/audit").await;

    let of_endpoint = [
        "pause",
        "delete",
        "settings",
        "format",
        "test",
        "secret/rotate",
        "secret/end-overlap",
        "replay",
        "recover",
        "verify",
        "replay/r/cancel",
    ];
    let changes = (of_endpoint.iter().map(|rest| page_of(&endpoint, &format!("/{rest}"))))
        .chain(["", "/resend", "/cancel"].map(|rest| format!("{delivery}{rest}")))
        .chain(["new-endpoint", "connections"].map(|rest| format!("/t/acme/{rest}")))
        .chain([format!("/t/acme/connections/{}/delete", text(&connection["id"])), "/rejected".into()]);
    let fields =
        [("url", url.as_str()), ("name", "New"), ("type", "order.paid"), ("since", "2026-01-01T00:00")];
    for path in changes {
        assert_eq!(viewer.post(&path, &fields).await.status, 403, "{path}");
        for csrf in ["", &viewer.csrf] {
            let forged = admin.request(Method::POST, &path).form(&[&fields[..], &[("csrf", csrf)]].concat());
            assert_eq!(Answer::to(forged).await.status, 403, "{path}");
        }
    }

    let tabs = ["", "/secret", "/test", "/format", "/replay", "/settings"].map(|tab| page_of(&endpoint, tab));
    for path in tabs.into_iter().chain([delivery, "/t/acme".into(), "/t/acme/connections".into()]) {
        assert!(!viewer.page(&path).await.contains("hush"), "{path}");
    }
    let reveals = [
        page_of(&endpoint, "/secret?reveal=1"),
        format!("/t/acme/connections?reveal={}", text(&connection["id"])),
    ];
    for path in reveals {
        assert_eq!(viewer.get(&path).await.status, 403, "{path}");
    }
    for path in [
        "/t/other",
        "/t/other/events",
        "/t/_platform",
        "/fleet",
        "/tenants",
        "/rejected",
        "/audit",
        "/audit.csv",
        "/tenants.csv",
        "/t/other/events.csv",
        "/t/other/usage.csv",
        "/usage",
        "/usage.csv?tenant=other",
        "/search?q=e1",
        "/retractions",
        "/t/acme/account",
        "/t/acme/account/keys",
        "/t/acme/account/delete",
    ] {
        assert_eq!(admin.get(path).await.status, 403, "{path}");
    }
    assert_eq!(scene.api.list("/v1/tenants/acme/audit").await, audit);
}

#[tokio::test]
async fn a_form_outlasts_a_second_link_of_its_own_user_in_its_own_browser() {
    let scene = Scene::start().await;
    let first = Reader::of_acme(&scene, json!({})).await;

    for (session, cookie, status) in [
        (json!({}), first.cookie.as_str(), 303),
        (json!({"user": "bia"}), &first.cookie, 403),
        (json!({}), "", 403),
    ] {
        let entered = Answer::to(http().post(link(&scene, session).await).header(COOKIE, cookie)).await;
        let first_tab = Reader { csrf: first.csrf.clone(), ..Reader::let_in_by(&scene, entered).await };
        assert_eq!(first_tab.post("/t/acme/connections", &[("name", "Billing")]).await.status, status);
    }
}
