//! What the recording and the test share: the files, the settings and the events.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pombo_testkit::lapin::BasicProperties;
use pombo_testkit::{Amqp, Deployment, Tunnel};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What release 0.1.0's API showed of the data that it left.
#[derive(Serialize, Deserialize)]
pub struct Shown {
    /// When 0.1.0 stopped, by the database's clock.
    pub at: String,
    pub publisher_key: String,
    /// By endpoint.
    pub secrets: BTreeMap<String, String>,
    /// Each with its attempts.
    pub deliveries: Vec<Value>,
    pub replay: Value,
    pub rejected: Vec<Value>,
}

pub fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/upgrade/0.1.0").join(name)
}

/// The endpoints' URLs are sealed in the fixture, so only a tunnel can lead them to the receiver of the day.
pub async fn deployment(binary: &Path, tunnel: &Tunnel) -> Deployment {
    let deployment = Deployment::new(binary).await;
    // The recording kills a worker, whose leases are then the sweeper's.
    deployment.injects_faults();
    let settings = format!(
        r#"
        [profiles.patient]
        extends = "standard"
        retry = ["8s"]
        timeout = "2m"

        [profiles.once]
        extends = "standard"
        retry = []

        [[sources]]
        name = "orders"
        exchange = "{}.shop"
        bindings = ["order.#"]
        event = '''{{"tenant": "acme", "type": "{{{{routing_key}}}}", "id": "{{{{message_id}}}}", "key": "source",
                    "data": "{{{{body}}}}"}}'''
        "#,
        deployment.namespace
    );
    deployment.with(|all| all.toml(&settings).env("POMBO_EGRESS_PROXY", &tunnel.url))
}

/// The data of the event with this id. A trip through a parsed value would change it.
pub fn data(id: &str) -> String {
    format!(r#"{{"of":"{id}", "total":1.10,"big":9007199254740993,"name":"Jos\u00e9"}}"#)
}

/// An event of `acme`. `more` is further members, each with a comma in front.
pub fn event(event_type: &str, id: &str, more: &str) -> String {
    format!(r#"{{"tenant":"acme","type":"{event_type}","id":"{id}","data":{}{more}}}"#, data(id))
}

/// Publishes to Pombo's own exchange, with the type and the id outside the body.
pub async fn publish(amqp: &Amqp, event_type: &str, id: &str) {
    let body = format!(r#"{{"tenant":"acme","key":"own","data":{}}}"#, data(id));
    amqp.publish_to(amqp.name("events").as_str(), event_type, body, with_id(id)).await;
}

pub async fn publish_to_source(amqp: &Amqp, event_type: &str, id: &str) {
    amqp.publish_to(amqp.name("shop").as_str(), event_type, data(id), with_id(id)).await;
}

/// Publishes the next events of the two ordering keys, `own` and `source`.
pub async fn publish_ordered(amqp: &Amqp, numbers: impl Iterator<Item = u32>) {
    for number in numbers {
        publish(amqp, "order.placed", &format!("own-{number}")).await;
        publish_to_source(amqp, "order.placed", &format!("source-{number}")).await;
    }
}

fn with_id(id: &str) -> BasicProperties {
    BasicProperties::default().with_message_id(id.into()).with_delivery_mode(2)
}
