//! What `pombo dev` tells its user once it is at work.

use std::net::Ipv4Addr;
use std::path::Path;

use anyhow::{Context, Result};
use pombo_tools::output::say;

use crate::roles::Running;
use crate::settings::{LISTEN_PORT, Settings};

pub struct Welcome {
    pub url: String,
    pub key: String,
    facts: String,
}

impl Welcome {
    pub fn new(running: &Running, settings: &Settings, data: &Path) -> Result<Self> {
        let mut address = running.address.context("there is no API")?;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let url = format!("http://{address}");
        let key = settings.admin_key.clone().context("there is no admin key")?;
        let has_moved = address.port() != LISTEN_PORT
            && std::net::TcpListener::bind((address.ip(), LISTEN_PORT)).is_err();
        let aside = if has_moved { format!(" (port {LISTEN_PORT} is taken)") } else { String::new() };
        let Settings { database_url, amqp_url, namespace, .. } = settings;
        let facts = [
            format!("Pombo is at {url}{aside}. Ctrl-C stops it.\n"),
            format!("  API key   {key}"),
            format!("  OpenAPI   {url}/openapi.json"),
            format!("  Metrics   http://{}/metrics", running.metrics_address),
            format!("  RabbitMQ  {amqp_url}, exchange {namespace}.events"),
            format!("  Postgres  {database_url}"),
            format!("  Data      {}; delete it to start afresh", data.display()),
            "\nFor `pombo send` and the other tools:\n".to_owned(),
            format!("  export POMBO_URL={} POMBO_API_KEY={}", quoted(&url), quoted(&key)),
        ];
        Ok(Self { url, key, facts: facts.join("\n") })
    }

    pub fn show(&self) {
        say(format_args!("\n{}\n", self.facts));
    }

    /// A command that posts `body` when it is pasted into a shell.
    pub fn curl(&self, path: &str, body: &str) -> String {
        let url = format!("{}{path}", self.url);
        let header = format!("Authorization: Bearer {}", self.key);
        format!("curl -w '\\n' {} -H {} -d {}", quoted(&url), quoted(&header), quoted(body))
    }
}

/// Quotes text as one word for a shell.
fn quoted(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || ":/._-".contains(c)) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
