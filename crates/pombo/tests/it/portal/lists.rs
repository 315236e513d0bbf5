//! What the long lists share: filters, pages and files.

use pombo_testkit::ADMIN_KEY;
use serde_json::json;

use super::{Reader, assert_lacks, assert_shows, between, page_of, unescaped};
use crate::support::{Scene, event, merged};

async fn publish(scene: &Scene, orders: usize) {
    let cart = merged(event("cart"), json!({"type": "cart.left"}));
    let events: Vec<_> = [cart].into_iter().chain((0..orders).map(|n| event(&format!("paid-{n}")))).collect();
    scene.api.post("/v1/events/batch", json!({"events": events})).await.expect(202);
}

/// The lines of the file that a page offers, without the names of its columns.
async fn download(reader: &Reader, path: &str) -> Vec<String> {
    let page = reader.page(path).await;
    let link = unescaped(between(between(&page, r#"class="pager""#, "data-download"), "/portal", "\""));
    let file = reader.get(&link).await;
    assert_eq!(file.headers["content-type"], "text/csv; charset=utf-8", "{link}: {}", file.text);
    file.text.lines().skip(1).map(str::to_owned).collect()
}

#[tokio::test]
async fn a_list_pages_both_ways_and_keeps_its_pattern() {
    let scene = Scene::start().await;
    scene.endpoint(json!({"paused": true})).await;
    publish(&scene, 51).await;
    let viewer = Reader::of_acme(&scene, json!({"role": "viewer"})).await;

    for list in ["/t/acme/deliveries", "/t/acme/events"] {
        let mut page = viewer.page(&format!("{list}?type=order.*")).await;
        for suggestion in ["order.*", "order.paid", "cart.*"] {
            assert_shows(between(&page, "<datalist", "</datalist>"), &format!(r#""{suggestion}""#));
        }
        for (way, number, first, rows) in
            [("next", 2, 25, 25), ("next", 3, 0, 1), ("prev", 2, 25, 25), ("prev", 1, 50, 25)]
        {
            let link = unescaped(between(&page, &format!(r#"rel="{way}" href=""#), "\""));
            page = viewer.page(&format!("{list}{link}")).await;
            assert_shows(&page, &format!("Page {number}<"));
            assert_eq!(between(&page, ">paid-", "<"), first.to_string());
            assert_eq!(page.matches("row-link").count(), rows);
        }
        assert_lacks(&page, r#"rel="prev""#);
        assert_shows(&viewer.get(&format!("{list}?type=a+b")).await.text, "Use no spaces or accents.");
    }
}

#[tokio::test]
async fn a_file_has_every_page_of_its_list_with_the_same_filters() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"paused": true, "description": "=1+1"})).await;
    scene.endpoint(json!({"paused": true, "url": "http://localhost:1/in?token=hush"})).await;
    publish(&scene, 30).await;
    let viewer = Reader::of_acme(&scene, json!({"role": "viewer"})).await;
    let operator = Reader::with_key(&scene, ADMIN_KEY).await;

    let audit = scene.api.list("/v1/tenants/acme/audit").await.len();
    for (path, lines) in [
        ("/t/acme/deliveries?type=order.*", 60),
        (&page_of(&endpoint, ""), 31),
        ("/t/acme/events", 31),
        ("/t/acme/events?q=paid-2", 11),
        ("/t/acme/audit", audit),
        ("/t/acme/usage", 1),
    ] {
        assert_eq!(download(&viewer, path).await.len(), lines, "{path}");
    }
    let endpoints = download(&viewer, "/t/acme").await.concat();
    assert_shows(&endpoints, "'=1+1");
    assert_lacks(&endpoints, "hush");
    for path in ["/tenants", "/usage?tenant=acme", "/audit"] {
        assert_shows(&download(&operator, path).await.concat(), "acme");
    }
}

#[tokio::test]
async fn usage_is_shown_by_day_and_the_last_day_counts() {
    let scene = Scene::start().await;
    scene.endpoint(json!({"paused": true})).await;
    publish(&scene, 2).await;
    scene.api.send(merged(event("theirs"), json!({"tenant": "globex"}))).await;
    let viewer = Reader::of_acme(&scene, json!({"role": "viewer"})).await;
    let operator = Reader::with_key(&scene, ADMIN_KEY).await;

    let own = viewer.page("/t/acme/usage?tenant=globex").await;
    assert_shows(&own, r#"data-label="Events">3<"#);
    let day = between(&own, r#"class="lead whole">"#, "<");
    let all = operator.page(&format!("/usage?since={day}&until={day}")).await;
    assert_shows(between(&all, ">acme<", "</tr>"), r#"data-label="Deliveries">3<"#);
    assert_shows(between(&all, ">globex<", "</tr>"), r#"data-label="Events">1<"#);
    assert_shows(&operator.page("/usage?until=2020-01-01").await, "Nothing was used");
    assert_shows(&operator.get("/usage?since=soon").await.text, "Enter a day.");
}

#[tokio::test]
async fn a_download_has_the_separator_of_its_readers_spreadsheet() {
    let scene = Scene::start().await;
    publish(&scene, 0).await;
    for (locale, start) in [("en", "cart,cart.left,"), ("pt-BR", "cart;cart.left;")] {
        let reader = Reader::of_acme(&scene, json!({"locale": locale})).await;
        assert!(download(&reader, "/t/acme/events").await[0].starts_with(start), "{locale}");
    }
}
