//! Finding events and deliveries, and copying a request.

use pombo_testkit::{Reply, Request};
use serde_json::json;
use tokio::process::Command;

use super::{Reader, assert_lacks, assert_shows, between, code, unescaped};
use crate::support::{Scene, event, event_with_data, merged, text};

#[tokio::test]
async fn an_event_is_found_by_its_id_with_the_reason_why_each_endpoint_did_not_get_it() {
    let scene = Scene::start().await;
    scene.endpoint(json!({"description": "Refunds", "event_types": ["order.refunded"]})).await;
    scene.endpoint(json!({"description": "Large", "filter": {"dados.total": {"$gt": 1000}}})).await;
    scene.api.post_raw("/v1/events", event_with_data("../a&b", r#"{"total":1.10}"#)).await.expect(202);
    scene.endpoint(json!({"description": "Late"})).await;
    let viewer = Reader::of_acme(&scene, json!({"role": "viewer"})).await;

    let list = viewer.page("/t/acme/events").await;
    let page = viewer.page(&format!("/t/acme/events?id={}", between(&list, r#"href="?id="#, "\""))).await;
    assert_shows(between(&page, "Refunds", "</tr>"), "was not subscribed");
    assert_shows(between(&page, "Large", "</tr>"), "filter left it out");
    assert_shows(between(&page, "Late", "</tr>"), "did not exist yet");
    assert_shows(&page, ">1.10<");

    let missing = viewer.get("/t/acme/events?id=%00").await;
    assert_eq!(missing.status, 404);
    assert_shows(&missing.text, "No event has the id");
    scene.api.post("/v1/tenants/acme/erasures", json!({"event": "../a&b"})).await.expect(202);
    assert_shows(&viewer.page("/t/acme/events?id=../a%26b").await, "data has been erased");
}

#[tokio::test]
async fn a_search_shows_where_each_event_has_the_text_and_how_far_it_has_looked() {
    let scene = Scene::start().await;
    let order = |n| merged(event(&format!("order-{n}")), json!({"data": {"n": n, "buyer": "João <b>"}}));
    let events: Vec<_> = (0..26).map(order).chain([event("other")]).collect();
    scene.api.post("/v1/events/batch", json!({"events": events})).await.expect(202);
    let viewer = Reader::of_acme(&scene, json!({"role": "viewer"})).await;

    let page = viewer.page("/t/acme/events?q=joao&type=order.*").await;
    let hit = between(&page, ">order-25<", "</tr>");
    assert_shows(hit, "data.buyer</code> <bdi>João &lt;b&gt;</bdi>");
    assert_shows(hit, "&quot;n&quot;:25");
    assert_shows(&page, "Searched back to <time");
    assert_lacks(&page, ">other<");

    let onward = unescaped(between(&page, r#"rel="next" href=""#, r#"">Search older events"#));
    let rest = viewer.page(&format!("/t/acme/events{onward}")).await;
    assert_shows(&rest, ">order-0<");
    assert_lacks(&rest, "Searched back to");
    assert_shows(&viewer.page("/t/acme/events?q=maria").await, "Nothing matches");

    let damage = "UPDATE events SET data = substring(data FOR 20) WHERE id = 'order-25'";
    scene.deployment.sql().await.batch_execute(damage).await.unwrap();
    assert_shows(&viewer.page("/t/acme/events?q=joao").await, "1 event could not be read");
}

#[tokio::test]
async fn the_curl_line_repeats_the_request_whatever_the_payload_holds() {
    let scene = Scene::start().await;
    let url = format!("{}?list[]=$HOME'", scene.receiver.url());
    scene.endpoint(json!({"url": url, "headers": {"X-Key": "hush"}})).await;
    let admin = Reader::of_acme(&scene, json!({})).await;
    let awkward = "{\r\n\t\"text\": \"it's $(echo no) `echo no` \\\\ %s </code> é\"}";
    let large = format!("\"{}\"", "'".repeat(200_000));

    for (id, data) in [("it's", awkward), ("large", &large)] {
        scene.api.post_raw("/v1/events", event_with_data(id, data)).await.expect(202);
        let path = format!("/t/acme/deliveries/{}", text(&scene.delivered(id).await["id"]));
        let script = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&script, code(&admin.post(&path, &[]).await.text, "curl")).unwrap();
        let output = Command::new("sh").arg(script.path()).env("no_proxy", "*").output().await.unwrap();
        assert!(output.status.success(), "{output:?}");

        let [.., sent, copied] = &scene.receiver.requests()[..] else { panic!("curl sent nothing") };
        let parts = |it: &Request| {
            (it.target.clone(), it.body.clone(), it.header("X-Papeador-Entrega").map(String::from))
        };
        assert!(sent.body.contains(data) && parts(sent) == parts(copied), "{id}");
        assert_eq!((sent.header("X-Key"), copied.header("X-Key")), (Some("hush"), Some("<hidden>")));
    }
}

#[tokio::test]
async fn a_viewer_does_not_see_the_urls_token_in_a_response_that_repeats_it() {
    let scene = Scene::start().await;
    scene.receiver.answer(|request| {
        Reply::status(301).header("Location", "/in/s3cret").body(format!("Moved from {}", request.target))
    });
    let url = format!("{}?token=s3cret", scene.receiver.url());
    let delivery = scene.first_attempt("e1", json!({"url": url})).await;
    let path = format!("/t/acme/deliveries/{}", text(&delivery["id"]));

    for (role, shown) in [("admin", "s3cret"), ("viewer", "***")] {
        let page = Reader::of_acme(&scene, json!({"role": role})).await.page(&path).await;
        assert_shows(between(&page, "Moved from", "<"), &format!("?token={shown}"));
        assert_shows(between(&page, "Location: ", "<"), shown);
        assert_eq!(page.contains("s3cret"), role == "admin");
    }
}
