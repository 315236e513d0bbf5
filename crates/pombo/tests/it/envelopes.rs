//! Routing keys, properties and headers that the broker allows and that are not plain text.

use pombo_testkit::{RawMessage, RawPublisher};
use serde_json::json;

use crate::support::{Scene, event, text};

type Change = fn(&mut RawMessage);

const BINARY_ID: &[u8] = b"\x9f\x00\xe2\x41\x7b\xff\x4c\x10\x80\x01\xc3\x28\x55\xaa\xfe\x0d";

/// Oddities in parts of a message that Pombo has no use for.
const ODDITIES: [Change; 8] = [
    |message| message.correlation_id = BINARY_ID.into(),
    |message| message.correlation_id = b"a\0b".into(),
    |message| message.message_id = BINARY_ID.into(),
    |message| message.routing_key = b"cobran\xe7a".into(),
    |message| {
        let sizes = b"VtbBsuIifDldT".iter().zip([0, 1, 1, 1, 2, 2, 4, 4, 4, 5, 8, 8, 8]);
        message.headers.extend(sizes.map(|(&kind, size)| (vec![kind], [vec![kind], vec![1; size]].concat())));
        message.headers.push((b"regi\xe3o".into(), RawMessage::sized(b'x', BINARY_ID)));
    },
    |message| {
        let table = RawMessage::sized(b'F', b"\x02\xe9\xe9V");
        message.headers.push((b"nested".into(), RawMessage::sized(b'A', &table)));
    },
    |message| {
        let deep = (0..100).fold(b"V".to_vec(), |inner, _| RawMessage::sized(b'A', &inner));
        message.headers.push((b"deep".into(), deep));
    },
    |message| message.headers.push((b"huge".into(), RawMessage::sized(b'S', &vec![b'x'; (128 << 10) - 100]))),
];

async fn publish(scene: &Scene, messages: impl IntoIterator<Item = (String, Change)>) {
    let exchange = format!("{}.events", scene.deployment.namespace);
    let mut publisher = RawPublisher::connect(&scene.deployment.amqp_url).await;
    for (body, change) in messages {
        let headers = vec![(b"tenant".into(), RawMessage::sized(b'S', b"acme"))];
        let routing_key = b"order.paid".into();
        let message_id = b"m1".into();
        let mut message = RawMessage { routing_key, headers, message_id, body, ..Default::default() };
        change(&mut message);
        publisher.publish(&exchange, &message).await;
    }
}

#[tokio::test]
async fn an_oddity_that_pombo_has_no_use_for_does_no_harm() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;

    publish(&scene, (0..).map(|id: u8| event(&id.to_string()).to_string()).zip(ODDITIES)).await;

    scene.receiver.wait_for(ODDITIES.len()).await;
    assert_eq!(scene.stored_events().await.len(), ODDITIES.len());
}

#[tokio::test]
async fn a_bad_message_is_rejected_whole_whatever_its_oddity() {
    let scene = Scene::start().await;

    publish(&scene, ODDITIES.map(|oddity| ("not JSON".to_owned(), oddity))).await;

    let rejected = scene.rejected(ODDITIES.len()).await;
    assert!(rejected.iter().all(|message| message["body"] == "not JSON"), "{rejected:?}");
    let huge = scene.api.get(&format!("/v1/rejected/{}", text(&rejected[0]["id"]))).await.expect(200);
    assert_eq!(text(&huge["headers"]["huge"]).len(), (128 << 10) - 100);
    assert!(rejected.iter().all(|message| message["message_id"].is_string()), "{rejected:?}");
}

#[tokio::test]
async fn an_id_type_or_tenant_that_is_not_text_is_rejected() {
    let scene = Scene::start().await;
    let cases: [(&str, Change); 4] = [
        ("id", |message| message.message_id = b"order-\xfe".into()),
        ("id", |message| message.message_id = b"order-\xff".into()),
        ("tenant", |message| message.headers[0].1 = RawMessage::sized(b'S', b"a\xe7me")),
        ("type", |message| message.routing_key = b"cobran\xe7a".into()),
    ];

    publish(&scene, cases.map(|(_, change)| (json!({"data": 1}).to_string(), change))).await;

    let rejected = scene.rejected(cases.len()).await;
    let field = |message| text(message).split_once(": must hold only visible ASCII").unwrap().0;
    let mut fields: Vec<_> = rejected.iter().map(|message| field(&message["reason"])).collect();
    fields.sort_unstable();
    assert_eq!(fields, cases.map(|(field, _)| field));
    assert!(scene.stored_events().await.is_empty());
}
