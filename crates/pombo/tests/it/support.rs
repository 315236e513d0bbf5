//! The setting that most tests start from: one `pombo serve`, one receiver, and the tenant `acme`.

use pombo_core::vault::Vault;
use pombo_store::Store;
use pombo_testkit::{Answer, Api, Deployment, ENCRYPTION_KEY, Process, Receiver, eventually, until};
use serde_json::{Value, json};
use tokio_postgres::Client;

pub const BINARY: &str = env!("CARGO_BIN_EXE_pombo");

/// Schedules short enough to wait for.
const PROFILES: &str = r#"
[profiles.quick]
extends = "papeador"
retry = ["1s", "2s"]

[profiles.impatient]
extends = "papeador"
timeout = "1s"
"#;

/// An empty installation on the shared servers, which also has the profiles `quick` and `impatient`.
pub async fn deployment() -> Deployment {
    Deployment::new(BINARY).await.with(|all| all.toml(PROFILES))
}

/// For the tests that call the store's statements themselves.
pub fn store(deployment: &Deployment) -> Store {
    let vault = Vault::new(ENCRYPTION_KEY.parse().unwrap(), Vec::new());
    Store::new(&deployment.database_url, vault, None).unwrap()
}

/// An `order.paid` event of `acme`.
pub fn event(id: &str) -> Value {
    json!({"tenant": "acme", "type": "order.paid", "id": id, "data": {"total": 197}})
}

/// The same event as text, with `data` exactly as given.
pub fn event_with_data(id: &str, data: &str) -> String {
    format!(r#"{{"tenant":"acme","type":"order.paid","id":"{id}","data":{data}}}"#)
}

/// `object` with `fields` added or replaced.
pub fn merged(mut object: Value, fields: Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

/// The API's path of one of `acme`'s endpoints.
pub fn endpoint_path(endpoint: &Value) -> String {
    format!("/v1/tenants/acme/endpoints/{}", text(&endpoint["id"]))
}

/// The API's path of one of `acme`'s deliveries.
pub fn delivery_path(delivery: &Value) -> String {
    format!("/v1/tenants/acme/deliveries/{}", text(&delivery["id"]))
}

/// One field of each attempt of a delivery, as a JSON array.
pub fn of_attempts(delivery: &Value, field: &str) -> Value {
    delivery["attempts"].as_array().unwrap().iter().map(|attempt| attempt[field].clone()).collect()
}

/// One text field of each item of a list.
pub async fn listed(api: &Api, path: &str, field: &str) -> Vec<String> {
    api.list(path).await.iter().map(|item| text(&item[field]).to_owned()).collect()
}

/// The first column of a query's one row.
pub async fn count(sql: &Client, query: &str) -> i64 {
    sql.query_one(query, &[]).await.unwrap().get(0)
}

pub async fn wait_for_log(process: &Process, words: &str) {
    until(&format!("`{words}` in the log"), async || process.stderr().contains(words)).await;
}

pub async fn wait_for_metric(process: &Process, name: &str, labels: &[(&str, &str)], value: f64) {
    let what = format!("{name} {labels:?} to be {value}");
    until(&what, async || process.metric(name, labels).await == Some(value)).await;
}

pub struct Scene {
    pub deployment: Deployment,
    pub pombo: Process,
    pub api: Api,
    pub receiver: Receiver,
}

impl Scene {
    pub async fn start() -> Self {
        Self::on(deployment().await).await
    }

    pub async fn on(deployment: Deployment) -> Self {
        let pombo = deployment.start("serve").await;
        Self { api: pombo.api(), deployment, pombo, receiver: Receiver::start().await }
    }

    /// Creates an endpoint of `acme`. Unless `fields` say otherwise, it is the receiver, in the profile `quick`.
    pub async fn endpoint(&self, fields: Value) -> Value {
        self.try_endpoint(fields).await.expect(201)
    }

    pub async fn try_endpoint(&self, fields: Value) -> Answer {
        let defaults = json!({"url": self.receiver.url(), "profile": "quick"});
        self.api.post("/v1/tenants/acme/endpoints", merged(defaults, fields)).await
    }

    /// Gives `name` an endpoint and an event to itself, and returns the delivery after its first attempt.
    pub async fn first_attempt(&self, name: &str, fields: Value) -> Value {
        self.endpoint(merged(fields, json!({"event_types": [name]}))).await;
        self.api.send(merged(event(name), json!({"type": name}))).await;
        self.api.wait_for_attempts("acme", name, 1).await
    }

    /// A client with a key of this role that is confined to `acme`.
    pub async fn key_of_acme(&self, role: &str) -> Api {
        let key = json!({"name": format!("acme's {role}"), "role": role, "tenant": "acme"});
        self.api.with_key(text(&self.api.post("/v1/keys", key).await.expect(201)["key"]))
    }

    pub async fn delivered(&self, event: &str) -> Value {
        self.api.wait_for_status("acme", event, "delivered").await
    }

    pub async fn resend(&self, delivery: &Value) {
        self.api.post(&format!("{}/resend", delivery_path(delivery)), json!({})).await.expect(202);
    }

    /// Waits until exactly this many messages are rejected, and returns them, newest first.
    pub async fn rejected(&self, count: usize) -> Vec<Value> {
        eventually(&format!("{count} rejected messages"), async || {
            Some(self.api.list("/v1/rejected?limit=1000").await).filter(|rejected| rejected.len() == count)
        })
        .await
    }

    /// The ids of `acme`'s stored events, sorted.
    pub async fn stored_events(&self) -> Vec<String> {
        let events = self.api.list("/v1/tenants/acme/events").await;
        let mut ids: Vec<_> = events.iter().map(|event| text(&event["id"]).to_owned()).collect();
        ids.sort();
        ids
    }
}
