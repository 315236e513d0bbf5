//! Messages are events.

use serde_json::{Value, json};

use super::{ACME, column, create_app, create_endpoint, message, scene, send};
use crate::idempotency::post_with_key;
use crate::support::text;

const MESSAGES: &str = "/api/v1/app/acme/msg";

#[tokio::test]
async fn a_repeat_with_its_key_gets_the_first_message_and_any_other_repeat_of_an_event_id_is_refused() {
    let scene = scene().await;
    let publisher = scene.key_of_acme("publisher").await;

    for (key, fields) in [("k1", json!({})), ("k2", json!({"eventId": "order-7"}))] {
        let first = post_with_key(&publisher, MESSAGES, key, message(fields.clone())).await.expect(202);
        let mut changed = message(fields);
        changed["payload"]["total"] = 5.into();
        assert_eq!(post_with_key(&publisher, MESSAGES, key, changed).await.expect(202), first);
    }

    let repeat = message(json!({"eventId": "order-7"}));
    post_with_key(&publisher, MESSAGES, "k3", repeat.clone()).await.expect(409);
    publisher.post(MESSAGES, repeat.clone()).await.expect(409);
    assert_eq!(scene.stored_events().await.len(), 2);
    create_app(&scene.api, "globex").await;
    let elsewhere = scene.api.post("/api/v1/app/globex/msg", repeat).await.expect(202);
    assert!(!scene.stored_events().await.contains(&text(&elsewhere["id"]).to_owned()));
}

#[tokio::test]
async fn a_key_that_has_expired_makes_a_new_message() {
    let scene = scene().await;
    let first = post_with_key(&scene.api, MESSAGES, "daily", message(json!({}))).await.expect(202);
    let a_day_earlier = "CREATE TABLE older_events PARTITION OF events DEFAULT;
                         UPDATE events SET stamp = stamp - 86400e9::bigint; UPDATE event_ids SET stamp = stamp - 86400e9::bigint";
    scene.deployment.sql().await.batch_execute(a_day_earlier).await.unwrap();

    let second = post_with_key(&scene.api, MESSAGES, "daily", message(json!({}))).await.expect(202);

    assert_ne!(second["id"], first["id"]);
    assert_eq!(post_with_key(&scene.api, MESSAGES, "daily", message(json!({}))).await.expect(202), second);
}

#[tokio::test]
async fn a_payload_arrives_as_it_was_written_and_one_that_cannot_is_refused() {
    let scene = scene().await;
    create_endpoint(&scene, json!({})).await;
    let raw = |text: &str| message(json!({"payload": {}, "transformationsParams": {"rawPayload": text}}));

    scene
        .api
        .post_raw(MESSAGES, r#"{"eventType": "a", "payload": {"b": 1.50, "a": 1e3}, "future": 1}"#)
        .await
        .expect(202);
    scene.receiver.wait_for(1).await;
    scene.api.post(MESSAGES, raw("[1, 2]")).await.expect(202);

    let requests = scene.receiver.wait_for(2).await;
    assert_eq!([&requests[0].body, &requests[1].body], [r#"{"b": 1.50, "a": 1e3}"#, "[1, 2]"]);
    for (body, field) in [
        (raw("<xml/>"), "transformationsParams"),
        (message(json!({"payload": [1]})), "payload"),
        (json!({"payload": {}}), "eventType"),
    ] {
        assert_eq!(scene.api.post(MESSAGES, body).await.expect(422)["detail"][0]["loc"][1], field);
    }
    scene.api.post_raw(MESSAGES, "{").await.expect(422);
}

#[tokio::test]
async fn a_filtered_list_is_paged_both_ways() {
    let scene = scene().await;
    let endpoint = create_endpoint(&scene, json!({})).await;
    for number in 0..10 {
        let channel = if number % 2 == 0 { "even" } else { "odd" };
        send(&scene.api, json!({"eventId": number.to_string(), "channels": [channel]})).await;
    }

    for list in [MESSAGES.to_owned(), format!("{endpoint}/msg")] {
        let page = async |iterator: &Value| {
            let query = format!("channel=even&limit=2&iterator={}", iterator.as_str().unwrap_or_default());
            scene.api.get(&format!("{list}?{query}")).await.expect(200)
        };
        let first = page(&Value::Null).await;
        let second = page(&first["iterator"]).await;
        let last = page(&second["iterator"]).await;
        let back = page(&last["prevIterator"]).await;

        let pages = [&first, &second, &last, &back];
        assert_eq!(
            json!(pages.map(|page| column(page, "eventId"))),
            json!([["8", "6"], ["4", "2"], ["0"], ["4", "2"]])
        );
        assert_eq!(pages.map(|page| &page["done"]), [false, false, true, false]);
    }
    let of_no_type =
        scene.api.get(&format!("{ACME}/msg?event_types[0]=a&event_types[1]=b")).await.expect(200);
    assert_eq!(column(&of_no_type, "id"), json!([]));
}

#[tokio::test]
async fn a_page_of_large_messages_stops_short_and_the_next_goes_on() {
    let scene = scene().await;
    for number in 0..14 {
        send(&scene.api, json!({"eventId": number.to_string(), "payload": {"text": "x".repeat(1_000_000)}}))
            .await;
    }

    let first = scene.api.get(MESSAGES).await.expect(200);
    let mut ids = column(&first, "eventId").as_array().unwrap().clone();
    let rest = scene
        .api
        .get(&format!("{MESSAGES}?with_content=false&iterator={}", text(&first["iterator"])))
        .await
        .expect(200);
    ids.extend(column(&rest, "eventId").as_array().unwrap().clone());

    assert_eq!([&first["done"], &rest["done"]], [false, true]);
    assert_eq!(ids, Vec::from_iter((0..14).rev().map(|number| number.to_string())));
}
