//! Finding an event by what a customer or an operator knows of it.

use pombo_testkit::{Answer, Api, Bucket};
use reqwest::Method;
use serde_json::{Value, json};

use crate::packs::{deployment_with, erase, named_objects, pack_all};
use crate::support::{Scene, event, event_with_data, listed, merged, text};

const EVENTS: &str = "/v1/tenants/acme/events";

async fn first_page(api: &Api, path: &str, text: &str) -> Value {
    Answer::to(api.request(Method::GET, path).query(&[("q", text)])).await.expect(200)
}

async fn assert_each_is_found(scene: &Scene, unnamed: &str) {
    let api = &scene.api;
    let delivery = scene.delivered("order.7%").await;
    for (typed, id, field) in [
        ("josé conceiçao", "named", "data.buyer"),
        ("#88231", "named", "data.number"),
        ("+55 11 98888", "labelled", "context.contato"),
        ("CART-9", "labelled", "key"),
        ("person-4", "labelled", "subjects"),
        ("abell", "labelled", "id"),
        ("order%2E7%25", "order.7%", "id"),
        (text(&delivery["id"]), "order.7%", "id"),
        (&unnamed[20..], unnamed, "id"),
    ] {
        let page = first_page(api, EVENTS, typed).await;
        let found = Vec::from_iter(
            page["data"].as_array().unwrap().iter().map(|each| json!([each["id"], each["match"]["field"]])),
        );
        assert_eq!((found, &page["next"]), (vec![json!([id, field])], &Value::Null), "{typed}");
    }
    let named = &first_page(api, EVENTS, "jose").await["data"][0];
    assert_eq!(named["match"]["text"], "José Conceição");
    assert!(text(&named["preview"]).contains("88231"));

    for (typed, tenants) in [
        ("named", &["bare", "acme"][..]),
        (unnamed, &["acme"]),
        (" order%2E7%25\n", &["acme"]),
        (text(&delivery["id"]), &["acme"]),
        ("name", &[]),
    ] {
        let page = first_page(api, "/v1/search", typed).await;
        assert_eq!(
            Vec::from_iter(page["data"].as_array().unwrap().iter().map(|each| text(&each["tenant"]))),
            tenants,
            "{typed}"
        );
    }
    assert_eq!(listed(api, "/v1/search?q=named&limit=1", "event").await, ["named", "named"]);
    assert_eq!(listed(api, &format!("{EVENTS}?type=*.added"), "id").await, ["labelled"]);
    assert_eq!(
        listed(api, "/v1/tenants/acme/deliveries?type=order.*&limit=2", "event_id").await,
        [unnamed, "order.7%", "named"]
    );
    assert_eq!(listed(api, &format!("{EVENTS}?q=197&type=tag.*"), "id").await, ["labelled"]);
}

#[tokio::test]
async fn an_event_is_found_by_any_part_loose_or_packed_until_it_is_erased() {
    let bucket = Bucket::start().await;
    let scene = Scene::on(deployment_with(Some(&bucket)).await).await;
    let api = &scene.api;
    scene.endpoint(json!({})).await;
    let named = event_with_data("named", r#"{"number": 88231, "buyer": "Jos\u00e9 Conceição"}"#);
    api.post_raw("/v1/events", named.clone()).await.expect(202);
    api.post_raw("/v1/events", named.replace("acme", "bare")).await.expect(202);
    let labels = json!({"type": "tag.added", "context": {"contato": "+55 11 98888-0000"}, "key": "cart-9", "subjects": ["person-4"]});
    api.send(merged(event("labelled"), labels)).await;
    api.send(event("order.7%")).await;
    let unnamed = api.send(json!({"tenant": "acme", "type": "order.item.sent", "data": {}})).await;

    assert_each_is_found(&scene, text(&unnamed["id"])).await;
    pack_all(&scene.deployment).await;
    assert_each_is_found(&scene, text(&unnamed["id"])).await;

    erase(api, json!({"event": "named"})).await;
    assert_eq!(first_page(api, EVENTS, "jose").await["data"], json!([]));
    assert_eq!(first_page(api, EVENTS, "amed").await["data"][0]["erased"], true);
    for name in named_objects(&scene.deployment).await {
        bucket.delete(&name).await;
    }
    assert_eq!(first_page(api, EVENTS, "cart").await["unreadable"], 4);
    api.get(&format!("{EVENTS}?q=a&status=held")).await.expect_field("q");
    scene.key_of_acme("admin").await.get("/v1/search?q=named").await.expect(403);
}

#[tokio::test]
async fn a_search_goes_on_through_many_steps_and_pages_and_misses_and_repeats_nothing() {
    let scene = Scene::start().await;
    let send = async |numbers: std::ops::Range<usize>| {
        let made = |number: usize| {
            merged(
                event(&number.to_string()),
                json!({"data": if number % 500 == 7 { "needle" } else { "hay" }}),
            )
        };
        for batch in Vec::from_iter(numbers.map(made)).chunks(1000) {
            scene.api.post("/v1/events/batch", json!({"events": batch})).await.expect(202);
        }
    };
    send(0..9000).await;
    pack_all(&scene.deployment).await;
    send(9000..13_500).await;

    let expected = Vec::from_iter((0..27).rev().map(|index| (index * 500 + 7).to_string()));
    for limit in [10, 1000] {
        assert_eq!(listed(&scene.api, &format!("{EVENTS}?q=needle&limit={limit}"), "id").await, expected);
    }
    let page = first_page(&scene.api, &format!("{EVENTS}?limit=2"), "7").await;
    assert_eq!([&page["data"][0]["id"], &page["data"][1]["id"]], ["13497", "7"]);
    assert_eq!(page["searched_back_to"], page["data"][0]["accepted_at"]);
}

#[tokio::test]
async fn an_endpoint_that_is_made_again_under_an_old_id_starts_with_no_history() {
    let scene = Scene::start().await;
    let path = "/v1/tenants/acme/endpoints/erp";
    let history = "/v1/tenants/acme/deliveries?endpoint=erp";
    scene.api.put(path, json!({"url": scene.receiver.url()})).await.expect(201);
    scene.api.send(event("e1")).await;
    scene.api.delete(path).await.expect(204);
    assert_eq!(listed(&scene.api, history, "event_id").await, ["e1"]);

    scene.api.put(path, json!({"url": scene.receiver.url()})).await.expect(201);

    assert_eq!(listed(&scene.api, history, "event_id").await, [""; 0]);
}
