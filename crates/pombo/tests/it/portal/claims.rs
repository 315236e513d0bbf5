//! A page says what happened, and never what did not.

use pombo_testkit::{ADMIN_KEY, Reply, until};
use serde_json::json;

use super::{Reader, assert_shows, between, page_of};
use crate::support::{Scene, event, text};

#[tokio::test]
async fn resuming_under_the_platforms_pause_says_that_deliveries_are_still_held() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({})).await;
    let operator = Reader::with_key(&scene, ADMIN_KEY).await;
    let pause = page_of(&endpoint, "/pause");

    for scope in [json!({"tenant": "acme"}), json!({})] {
        scene.api.post("/v1/pause", scope.clone()).await.expect(200);
        assert_shows(&operator.submit(&pause, &[("paused", "on")]).await, "has paused deliveries too");
        let page = operator.submit(&pause, &[]).await;
        assert_shows(&page, "its deliveries are still held");
        assert!(!page.contains("are going out"));
        assert_shows(between(&operator.page("/tenants").await, "/t/acme", "</tr>"), "Paused");
        scene.api.post("/v1/resume", scope).await.expect(200);
    }
    operator.submit(&pause, &[("paused", "on")]).await;
    assert_shows(&operator.submit(&pause, &[]).await, "are going out");
}

#[tokio::test]
async fn a_rejected_message_that_is_gone_is_neither_requeued_nor_discarded() {
    let scene = Scene::start().await;
    let operator = Reader::with_key(&scene, ADMIN_KEY).await;
    let audit = scene.api.list("/v1/audit").await;

    for (path, words) in
        [("/rejected", "Nothing was requeued"), ("/rejected/discard", "Nothing was discarded")]
    {
        let page = operator.submit(path, &[("id", "gone")]).await;
        assert_shows(between(&page, r#"class="notice warn""#, "</div>"), words);
    }
    assert_eq!(scene.api.list("/v1/audit").await, audit);
}

#[tokio::test]
async fn a_test_that_waits_its_turn_or_is_canceled_is_not_called_sent() {
    let scene = Scene::start().await;
    scene.receiver.answer(|_| Reply::hang());
    let endpoint = scene.endpoint(json!({"rate_limit": 0.001, "max_in_flight": 1})).await;
    scene.api.send(event("ahead")).await;
    scene.receiver.wait_for(1).await;
    let admin = Reader::of_acme(&scene, json!({})).await;

    let page = admin.submit(&page_of(&endpoint, "/test"), &[("type", "order.paid")]).await;
    assert_shows(&page, "The test is queued. Waiting for its result… This endpoint has limits");
    let id = between(&page, "/test?delivery=", "\"");
    assert_shows(&admin.page(&format!("/t/acme/deliveries/{id}")).await, "may have to wait its turn");

    admin.submit(&format!("/t/acme/deliveries/{id}/cancel"), &[]).await;
    let page = admin.page(&page_of(&endpoint, &format!("/test?delivery={id}"))).await;
    assert!(page.contains("The test was canceled") && !page.contains("data-live"), "{page}");
    assert_eq!(scene.receiver.count(), 1);
}

#[tokio::test]
async fn a_delivery_says_that_its_resend_failed_and_then_that_its_event_was_erased() {
    let scene = Scene::start().await;
    scene.receiver.answer(|_| Reply::status(200).body("thanks"));
    let delivery = scene.first_attempt("e1", json!({})).await;
    let path = format!("/t/acme/deliveries/{}", text(&delivery["id"]));
    let admin = Reader::of_acme(&scene, json!({})).await;

    scene.receiver.answer(|_| Reply::status(500).body("sorry"));
    admin.submit(&format!("{path}/resend"), &[]).await;
    until("the resend", async || {
        admin.page(&path).await.contains("It was delivered. A later attempt failed")
    })
    .await;
    for list in ["/t/acme/deliveries", "/t/acme/events?id=e1"] {
        assert_shows(between(&admin.page(list).await, "A later attempt failed:", "</td>"), "HTTP 500");
    }

    scene.api.post("/v1/tenants/acme/erasures", json!({"event": "e1"})).await.expect(202);
    let page = admin.page(&path).await;
    assert_shows(&page, "It cannot be sent again.");
    assert_shows(&page, "The response was erased");
    for words in ["had no body", "/resend", "Copy as curl", "made no body"] {
        assert!(!page.contains(words), "{words}");
    }
}
