//! A namespace's exchanges, queues, bindings and messages, as a file.

use std::collections::BTreeMap;
use std::fs;

use futures_util::StreamExt;
use pombo_testkit::lapin::message::Delivery;
use pombo_testkit::lapin::options::{BasicConsumeOptions, ExchangeDeclareOptions, QueueDeclareOptions};
use pombo_testkit::lapin::types::{AMQPValue, FieldTable};
use pombo_testkit::lapin::{BasicProperties, ExchangeKind};
use pombo_testkit::{Amqp, Deployment, Servers};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fixture::file;

const FILE: &str = "broker.json";
/// Stands in the file for the namespace, which is new in each test.
const NAMESPACE: &str = "<namespace>";

#[derive(Serialize, Deserialize)]
pub struct Contents {
    /// All are durable topic exchanges.
    exchanges: Vec<String>,
    pub queues: Vec<Queue>,
    bindings: Vec<Binding>,
}

#[derive(Serialize, Deserialize)]
pub struct Queue {
    pub name: String,
    /// Each with its name, its AMQP type and its value.
    arguments: Vec<(String, String, Value)>,
    #[serde(default)]
    pub messages: Vec<Message>,
}

#[derive(Serialize, Deserialize)]
struct Binding {
    source_name: String,
    destination_name: String,
    routing_key: String,
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    exchange: String,
    routing_key: String,
    delivery_mode: Option<u8>,
    message_id: Option<String>,
    expiration: Option<String>,
    headers: BTreeMap<String, String>,
    body: Body,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Body {
    Text(String),
    Hex(String),
}

impl Contents {
    /// The exchanges, the queues and the bindings, with no messages yet.
    pub async fn list(deployment: &Deployment) -> Self {
        let queues = list_queues(deployment).await;
        let mut bindings: Vec<Binding> =
            rabbitmqctl(&["list_bindings", "source_name", "destination_name", "routing_key"]).await;
        bindings.retain(|binding| binding.source_name.starts_with(&deployment.namespace));
        let exchanges = bindings.iter().map(|binding| binding.source_name.clone()).collect();
        Self { exchanges, queues, bindings }
    }

    /// Moves the messages of the queues that `is_chosen` out of the broker and into `self`.
    pub async fn take_messages(&mut self, amqp: &Amqp, is_chosen: impl Fn(&str) -> bool) {
        for queue in self.queues.iter_mut().filter(|queue| is_chosen(&queue.name)) {
            let waiting = amqp.depth(queue.name.split_once('.').unwrap().1).await;
            // A queue with a single active consumer refuses `basic.get`.
            let options = BasicConsumeOptions { no_ack: true, ..Default::default() };
            let consumer = amqp.channel.basic_consume(
                queue.name.as_str().into(),
                "".into(),
                options,
                Default::default(),
            );
            let deliveries = consumer.await.unwrap().take(waiting as usize);
            queue
                .messages
                .extend(deliveries.map(|delivery| Message::of(delivery.unwrap())).collect::<Vec<_>>().await);
        }
    }

    pub fn save(&self, deployment: &Deployment) {
        let text = serde_json::to_string_pretty(self).unwrap().replace(&deployment.namespace, NAMESPACE);
        fs::write(file(FILE), text + "\n").unwrap();
    }

    pub async fn restore(deployment: &Deployment) {
        let text = fs::read_to_string(file(FILE)).unwrap().replace(NAMESPACE, &deployment.namespace);
        let contents: Self = serde_json::from_str(&text).unwrap();
        let amqp = deployment.amqp().await;
        for exchange in &contents.exchanges {
            declare_exchange(&amqp, exchange).await;
        }
        for Queue { name, arguments, .. } in &contents.queues {
            let declared = amqp.channel.queue_declare(
                name.as_str().into(),
                QueueDeclareOptions::durable(),
                table(arguments),
            );
            declared.await.unwrap();
        }
        for Binding { source_name, destination_name, routing_key } in &contents.bindings {
            let [queue, exchange, key] =
                [destination_name, source_name, routing_key].map(|name| name.as_str().into());
            amqp.channel
                .queue_bind(queue, exchange, key, Default::default(), Default::default())
                .await
                .unwrap();
        }
        for message in contents.queues.iter().flat_map(|queue| &queue.messages) {
            amqp.publish_to(&message.exchange, &message.routing_key, message.bytes(), message.properties())
                .await;
        }
    }
}

impl Message {
    fn of(delivery: Delivery) -> Self {
        let properties = &delivery.properties;
        let mut headers =
            properties.headers().as_ref().map(|table| table.inner().clone()).unwrap_or_default();
        // The broker adds this one as it delivers.
        headers.remove("x-delivery-count");
        let as_text = |value: &AMQPValue| value.as_long_string().expect("every header is text").to_string();
        Self {
            exchange: delivery.exchange.to_string(),
            routing_key: delivery.routing_key.to_string(),
            delivery_mode: *properties.delivery_mode(),
            message_id: properties.message_id().as_ref().map(ToString::to_string),
            expiration: properties.expiration().as_ref().map(ToString::to_string),
            headers: headers.iter().map(|(name, value)| (name.to_string(), as_text(value))).collect(),
            body: match str::from_utf8(&delivery.data) {
                Ok(text) if !text.contains(char::is_control) => Body::Text(text.into()),
                _ => Body::Hex(hex::encode(&delivery.data)),
            },
        }
    }

    pub fn holds(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.bytes()).contains(text)
    }

    fn bytes(&self) -> Vec<u8> {
        match &self.body {
            Body::Text(text) => text.clone().into(),
            Body::Hex(digits) => hex::decode(digits).unwrap(),
        }
    }

    fn properties(&self) -> BasicProperties {
        let mut headers = FieldTable::default();
        for (name, value) in &self.headers {
            headers.insert(name.as_str().into(), AMQPValue::LongString(value.as_str().into()));
        }
        let mut properties = BasicProperties::default().with_headers(headers);
        if let Some(mode) = self.delivery_mode {
            properties = properties.with_delivery_mode(mode);
        }
        if let Some(id) = &self.message_id {
            properties = properties.with_message_id(id.as_str().into());
        }
        if let Some(expiration) = &self.expiration {
            properties = properties.with_expiration(expiration.as_str().into());
        }
        properties
    }
}

/// With no messages.
pub async fn list_queues(deployment: &Deployment) -> Vec<Queue> {
    let mut queues: Vec<Queue> = rabbitmqctl(&["list_queues", "name", "arguments"]).await;
    queues.retain(|queue| queue.name.starts_with(&deployment.namespace));
    queues.sort_by(|a, b| a.name.cmp(&b.name));
    queues
}

pub async fn declare_exchange(amqp: &Amqp, name: &str) {
    let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
    amqp.channel
        .exchange_declare(name.into(), ExchangeKind::Topic, durable, Default::default())
        .await
        .unwrap();
}

/// AMQP has no call that lists queues or reads their arguments.
async fn rabbitmqctl<T: DeserializeOwned>(command: &[&str]) -> T {
    let arguments = [command, &["--formatter", "json"]].concat();
    serde_json::from_str(&Servers::shared().await.rabbitmq.rabbitmqctl(&arguments).await.unwrap()).unwrap()
}

fn table(arguments: &[(String, String, Value)]) -> FieldTable {
    let mut table = FieldTable::default();
    for (name, kind, value) in arguments {
        let value = match kind.as_str() {
            "longstr" => AMQPValue::LongString(value.as_str().unwrap().into()),
            "bool" => AMQPValue::Boolean(value.as_bool().unwrap()),
            "signedint" => AMQPValue::LongInt(value.as_i64().unwrap().try_into().unwrap()),
            "long" => AMQPValue::LongLongInt(value.as_i64().unwrap()),
            other => panic!("{name} has the unknown type {other}"),
        };
        table.insert(name.as_str().into(), value);
    }
    table
}
