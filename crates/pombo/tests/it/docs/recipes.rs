//! The recipes for other frameworks' messages.

use std::io::Write;

use flate2::write::GzEncoder;
use pombo_testkit::Amqp;
use pombo_testkit::lapin::types::{AMQPValue, FieldTable};
use pombo_testkit::lapin::{BasicProperties, ExchangeKind};
use serde_json::json;

use super::{blocks, output_of, peer};
use crate::support::{Scene, deployment, wait_for_metric};

const ORDER: &str = r#"{"orderId":1042,"customerId":"acme","total":197.5}"#;
const EXCHANGES: [(&str, &str); 4] = [
    ("masstransit", "Shop.Contracts:OrderCreated"),
    ("spring", "shop.events"),
    ("debezium", "outbox.event.order"),
    ("cloudevents", "shop.cloudevents"),
];

fn with_headers(headers: &[(&str, &str)]) -> BasicProperties {
    let mut table = FieldTable::default();
    for (name, value) in headers {
        table.insert((*name).into(), AMQPValue::LongString((*value).into()));
    }
    BasicProperties::default().with_headers(table)
}

/// Publishes as MassTransit, Spring AMQP and Debezium do, each of which is on neither npm nor PyPI.
async fn publish_stand_ins(amqp: &Amqp) {
    let [masstransit, spring, debezium, _] = EXCHANGES.map(|(_, exchange)| amqp.name(exchange));
    let envelope = format!(
        r#"{{"messageId": "from-masstransit", "messageType": ["urn:message:Shop.Contracts:OrderCreated"],
            "message": {ORDER}, "sentTime": "2026-10-23T14:30:00.1234567Z", "headers": {{}}}}"#
    );
    amqp.publish_to(masstransit.as_str(), "", envelope, BasicProperties::default()).await;

    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(ORDER.as_bytes()).unwrap();
    let of_class = |class| with_headers(&[("__TypeId__", class)]).with_message_id("from-spring".into());
    let properties = of_class("com.example.shop.OrderCreated").with_content_encoding("gzip, UTF-8".into());
    amqp.publish_to(spring.as_str(), "orders", gzip.finish().unwrap(), properties).await;
    amqp.publish_to(spring.as_str(), "orders", "not JSON", of_class("com.example.shop.Internal")).await;

    let properties = with_headers(&[("id", r#""from-debezium""#), ("eventType", r#""OrderCreated""#)]);
    amqp.publish_to(debezium.as_str(), "", json!(ORDER).to_string(), properties).await;
    amqp.publish_to(debezium.as_str(), "", r#"{"ts_ms": 1799094678775}"#, BasicProperties::default()).await;
}

#[tokio::test]
async fn each_recipe_delivers_its_frameworks_message() {
    let deployment = deployment().await;
    let amqp = deployment.amqp().await;
    let [_, recipes @ ..] = blocks::<7>("sources", "toml");
    let prefixed = |text: String, key| {
        text.replace(&format!("{key} = \""), &format!("{key} = \"{}.", deployment.namespace))
    };
    let recipes = ["exchange", "queue"].into_iter().fold(recipes.concat(), prefixed);
    for (_, exchange) in EXCHANGES {
        amqp.declare_exchange(exchange, ExchangeKind::Fanout).await;
    }
    let scene = Scene::on(deployment.with(|all| all.toml(&recipes))).await;
    scene.endpoint(json!({"profile": "standard"})).await;
    for (source, _) in EXCHANGES {
        amqp.wait_for_consumers(&format!("intake-2.{source}"), 1).await;
    }

    let publish = async |program, to, flags: &[&str]| {
        output_of(peer(program).args([&scene.deployment.amqp_url, amqp.name(to).as_str()]).args(flags)).await
    };
    let (_, plain_task, compressed_task, cloud_event) = tokio::join!(
        publish("nestjs.mjs", "shop_events", &[]),
        publish("celery_task.py", "webhooks", &[]),
        publish("celery_task.py", "webhooks", &["--gzip"]),
        publish("cloudevents_publish.mjs", "shop.cloudevents", &[]),
    );
    publish_stand_ins(&amqp).await;

    let requests = scene.receiver.wait_for(7).await;
    let of_python = json!({"order_id": 1042, "customer_id": "acme", "total": 197.5});
    let of_others = ["order_created-1042", "from-masstransit", "from-spring", "from-debezium", &cloud_event];
    let expected = of_others.map(|id| (id, serde_json::from_str(ORDER).unwrap())).into_iter();
    for (id, data) in expected.chain([(&*plain_task, of_python.clone()), (&*compressed_task, of_python)]) {
        let request = requests.iter().find(|request| request.header("webhook-id") == Some(id.trim()));
        let body = request.unwrap_or_else(|| panic!("no {id} in {requests:?}")).json();
        assert_eq!((&body["type"], &body["data"]), (&json!("order.created"), &data), "{id}");
    }
    wait_for_metric(&scene.pombo, "pombo_events_total", &[("outcome", "filtered")], 2.0).await;
    scene.rejected(0).await;
}
