//! `pombo dev --demo`. It uses Pombo from outside, through the API and the exchange, as a platform would.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use pombo_core::{Json, ids};
use pombo_devstack::kept_secret;
use pombo_tools::client::Client;
use pombo_tools::output::say;
use pombo_tools::receiver::{Arrival, Receiver};
use pombo_tools::signatures::Verifier;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::address::free_address;
use super::welcome::Welcome;
use crate::server;
use crate::services::Services;
use crate::settings::Settings;

const TENANT: &str = "demo";
const SAMPLE_TYPE: &str = "order.paid";
const RECEIVER_PORT: u16 = 8090;
/// The demo's endpoints, each with its id, its path on the receiver and its description.
const ENDPOINTS: [(&str, &str, &str); 2] = [
    ("healthy", "/webhooks", "Verifies each signature, and answers 200"),
    ("failing", "/status/503", "Answers 503 every time, to show retries"),
];
const EVENT_TYPES: &str = include_str!("event-types.json");

const FIRST_ARRIVAL: Duration = Duration::from_secs(20);
const SECOND_ARRIVAL: Duration = Duration::from_millis(500);

pub struct Demo {
    receiver: SocketAddr,
    secret: String,
    arrivals: mpsc::Receiver<Arrival>,
}

#[derive(Deserialize)]
struct Session {
    url: String,
}

impl Demo {
    /// Starts the receiver, and opens the address rules to that one port.
    pub fn prepare(data: &Path, settings: &mut Settings) -> Result<Self> {
        let profile = settings.profiles.get("standard")?;
        let secret = kept_secret(&data.join("demo.secret"), || profile.new_secret())?;
        let verifier = Some(Verifier::new(&secret, None, &settings.profiles)?);
        let listener = server::bind("the demo's receiver", free_address(RECEIVER_PORT))?;
        let receiver = listener.local_addr()?;
        settings.egress.addresses.demo_receiver = Some(receiver);
        let (arrivals, _) = Receiver { verifier, ..Receiver::default() }.start(listener);
        Ok(Self { receiver, secret, arrivals })
    }

    /// Runs the demo, and returns once all is shown. The receiver goes on printing what it gets.
    pub async fn run(mut self, settings: &Settings, welcome: &Welcome) -> Result<()> {
        let client = Client::new(&welcome.url, &welcome.key)?;
        self.create_tenant(&client).await.context("cannot set up the demo")?;
        say(format_args!("\nThe tenant `{TENANT}` has two endpoints, on a receiver at {}:\n", self.receiver));
        for (id, path, description) in ENDPOINTS {
            say(format_args!("  {id}  {path:13}{description}"));
        }

        let id = publish_sample(settings).await.context("cannot publish the sample event")?;
        say(format_args!(
            "\nPublished {id} to the exchange {}.events. The receiver gets:\n",
            settings.namespace
        ));
        if timeout(FIRST_ARRIVAL, self.show_until_delivered(&id)).await.is_err() {
            say("Nothing yet. If the tenant or the fleet is paused, resume it, or start afresh.");
        }

        let user = json!({"user": "demo", "role": "owner"});
        let session: Session = client.post(&["tenants", TENANT, "portal-sessions"], &user).await?;
        let event = r#"{"tenant": "demo", "type": "order.paid", "data": {"order": "A-1002", "total": 42}}"#;
        welcome.show();
        say(format_args!(
            "Send an event of your own, and see it arrive here:\n\n  {}\n",
            welcome.curl("/v1/events", event)
        ));
        say(format_args!("See the deliveries as your customer would, in the portal:\n\n  {}\n", session.url));
        let another = welcome.curl(&format!("/v1/tenants/{TENANT}/portal-sessions"), &user.to_string());
        say(format_args!("That link works once, within the hour. For another:\n\n  {another}\n"));
        tokio::spawn(async move {
            while let Some(arrival) = self.arrivals.recv().await {
                say(arrival.summary());
            }
        });
        Ok(())
    }

    /// Creates the demo's tenant, event types and endpoints. Each call replaces what an earlier start left.
    async fn create_tenant(&self, client: &Client) -> Result<()> {
        client.put::<IgnoredAny>(&["tenants", TENANT], &json!({"name": "Demo Shop"})).await?;
        for (name, fields) in serde_json::from_str::<BTreeMap<String, Json>>(EVENT_TYPES)? {
            client.put::<IgnoredAny>(&["event-types", &name], &fields).await?;
        }
        for (id, path, description) in ENDPOINTS {
            let url = format!("http://{}{path}", self.receiver);
            let fields = json!({"url": url, "description": description, "secret": self.secret});
            client.put::<IgnoredAny>(&["tenants", TENANT, "endpoints", id], &fields).await?;
        }
        Ok(())
    }

    /// Shows the sample's successful request in full, and any other in a line.
    async fn show_until_delivered(&mut self, id: &str) {
        while let Some(arrival) = self.arrivals.recv().await {
            let is_sample =
                arrival.signature.as_ref().is_some_and(|verdict| verdict.id.as_deref() == Some(id));
            if is_sample && arrival.status == 200 {
                say(&arrival);
                break;
            }
            say(arrival.summary());
        }
        if let Ok(Some(arrival)) = timeout(SECOND_ARRIVAL, self.arrivals.recv()).await {
            say(arrival.summary());
        }
    }
}

/// Publishes the sample event, and returns its id.
async fn publish_sample(settings: &Settings) -> Result<String> {
    let id = ids::generate("evt");
    let broker = Services::new(settings)?.broker;
    let data = json!({"order": "A-1001", "total": 197});
    let event = Json::of(&json!({"tenant": TENANT, "type": SAMPLE_TYPE, "id": id, "data": data}));
    broker.event_publisher().publish([(SAMPLE_TYPE, &event)].into_iter()).await?;
    broker.close().await;
    Ok(id)
}
