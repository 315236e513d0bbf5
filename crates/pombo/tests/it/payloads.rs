//! `data` reaches the receiver byte for byte.

use serde_json::json;

use crate::support::{Scene, event_with_data, of_attempts, text};

const AWKWARD: &str = r#"{"z":1,"a":2,"n":9007199254740993,"big":123456789012345678901234567890,"p":1.10}"#;

#[tokio::test]
async fn key_order_and_number_spelling_survive_a_retry_a_resend_and_the_log() {
    let scene = Scene::start().await;
    scene.receiver.answer(|request| if request.number == 1 { 500 } else { 200 });
    scene.endpoint(json!({})).await;

    scene.api.post_raw("/v1/events", event_with_data("e1", AWKWARD)).await.expect(202);
    scene.resend(&scene.delivered("e1").await).await;

    let delivery = scene.api.wait_for_attempts("acme", "e1", 3).await;
    let sent = scene.receiver.wait_for(3).await;
    assert!(sent[0].body.ends_with(&format!(r#""dados":{AWKWARD}}}"#)), "{}", sent[0].body);
    for (request, logged) in sent.iter().zip(of_attempts(&delivery, "request").as_array().unwrap()) {
        assert_eq!([&request.body, text(&logged["body"])], [&sent[0].body; 2]);
    }
    let stored = scene.api.get("/v1/tenants/acme/events/e1").await.text;
    assert!(stored.contains(AWKWARD), "{stored}");
}

#[tokio::test]
async fn key_order_and_number_spelling_survive_a_template() {
    let scene = Scene::start().await;
    scene.endpoint(json!({"template": ["{{dados}}", "{{dados.big}}", "p={{dados.p}} n={{dados.n}}"]})).await;

    scene.api.post_raw("/v1/events", event_with_data("e1", AWKWARD)).await.expect(202);

    let expected = format!(r#"[{AWKWARD},123456789012345678901234567890,"p=1.10 n=9007199254740993"]"#);
    assert_eq!(scene.receiver.wait_for(1).await[0].body, expected);
}

#[tokio::test]
async fn json_that_other_parsers_refuse_is_delivered_intact_beside_its_neighbours() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    scene.endpoint(json!({"template": {"dados": "{{dados}}"}})).await;
    let payloads = [
        "1",
        r#"{"s":"a\u0000b"}"#,
        r#"{"s":"\ud800"}"#,
        r#"{"\udc00":1e999}"#,
        r#"{"twice":1,"twice":2}"#,
        r#"{"a":1,"$serde_json::private::RawValue":"3"}"#,
        r#""\u00e9 é \/ 🕊""#,
    ];
    let events: Vec<_> =
        payloads.iter().zip(1..).map(|(data, n)| event_with_data(&format!("e{n}"), data)).collect();

    scene
        .api
        .post_raw("/v1/events/batch", format!(r#"{{"events":[{}]}}"#, events.join(",")))
        .await
        .expect(202);

    let sent = scene.receiver.wait_for(2 * payloads.len()).await;
    for (data, n) in payloads.iter().zip(1..) {
        let intact = sent.iter().filter(|request| request.body.ends_with(&format!(r#""dados":{data}}}"#)));
        assert_eq!(intact.count(), 2, "{data}");
        scene.delivered(&format!("e{n}")).await;
        assert!(scene.api.get(&format!("/v1/tenants/acme/events/e{n}")).await.text.contains(data));
    }
}

#[tokio::test]
async fn the_one_key_that_the_parser_reserves_is_refused_by_name() {
    let event = event_with_data("e1", r#"{"$serde_json::private::RawValue":"3"}"#);
    let answer = Scene::start().await.api.post_raw("/v1/events", event).await;
    answer.expect_problem(422, "may not be an object's first key");
}

#[tokio::test]
async fn json_as_an_editor_saves_it_gives_the_same_event_by_every_way_in() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    let data = "{\r\n\t\t\"nome\": \"João Conceição\"\r\n\t}";
    let saved = |id: &str| {
        let fields = format!("\"tenant\": \"acme\",\r\n\t\"type\": \"order.paid\",\r\n\t\"id\": \"{id}\"");
        format!("{{\r\n\t{fields},\r\n\t\"data\": {data}\r\n}}\r\n")
    };

    scene.api.post_raw("/v1/events", format!("\u{feff}{}", saved("single"))).await.expect(202);
    let batch = format!("\u{feff}{{\"events\": [\r\n{}]}}\r\n", saved("batch"));
    scene.api.post_raw("/v1/events/batch", batch).await.expect(202);
    scene.deployment.amqp().await.publish("order.paid", format!("\u{feff}{}", saved("exchange"))).await;

    for request in scene.receiver.wait_for(3).await {
        assert!(request.body.contains(data), "{}", request.body);
        let compact = event_with_data(text(&request.json()["id"]), r#"{"nome":"João Conceição"}"#);
        assert_eq!(scene.api.post_raw("/v1/events", compact).await.expect(202)["duplicate"], true);
    }
}
