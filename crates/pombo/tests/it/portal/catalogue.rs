//! The catalogue's fields and examples.

use serde_json::json;

use super::{Reader, assert_shows, between};
use crate::support::{Scene, text};

#[tokio::test]
async fn the_example_is_the_body_that_the_chosen_endpoint_receives() {
    let scene = Scene::start().await;
    let order = json!({"properties": {"total": {"type": "number"}}});
    let schema = json!({"allOf": [{"$ref": "#/$defs/order"}], "$defs": {"order": order}});
    let paid = json!({"example": {"data": {"total": 197}}, "schema": schema});
    scene.api.put("/v1/event-types/order.paid", paid).await.expect(200);
    let viewer = Reader::of_acme(&scene, json!({"role": "viewer"})).await;
    let page = viewer.page("/t/acme/catalogue").await;
    assert_shows(&page, "as a new endpoint would receive it");
    assert_shows(between(&page, "<code>total</code>", "</tr>"), "number");

    let shaped =
        scene.endpoint(json!({"description": "Books", "template": {"sum": "{{dados.total}}"}})).await;
    scene.endpoint(json!({"description": "Shop", "profile": "stripe"})).await;
    scene.endpoint(json!({"description": "Carts", "event_types": ["cart.*"]})).await;
    for (chosen, name, key) in [("", "Shop", "api_version"), (text(&shaped["id"]), "Books", "sum")] {
        let page = viewer.page(&format!("/t/acme/catalogue?endpoint={chosen}")).await;
        assert_shows(&page, &format!("as <bdi>{name}</bdi> receives it"));
        assert_shows(between(&page, r#"id="example""#, "</pre>"), &format!("&quot;{key}&quot;"));
        assert!(!page.contains("Carts"));
    }
}
