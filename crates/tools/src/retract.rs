//! `pombo retract`.

use std::fmt::{self, Display};
use std::time::Duration;

use anyhow::Result;
use pombo_core::Time;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::client::Server;
use crate::output::{self, Output, counted};
use crate::{Exit, time};

const POLL: Duration = Duration::from_millis(250);

/// Say how many events a retraction would stop, or stop them
///
/// Their waiting deliveries are canceled, and no resend or replay brings them back.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("whose").args(["tenant", "all_tenants"]).required(true),
    after_help = "\
Examples:
  pombo retract --all-tenants --type 'invoice.*' --since 40m
  pombo retract --tenant acme --since 2026-10-23T11:30:00-03:00 --until 2026-10-23T12:10:00-03:00 --yes"
)]
pub struct Options {
    #[command(flatten)]
    events: Events,
    /// Every tenant's events
    #[arg(long)]
    all_tenants: bool,
    /// Stop them, which cannot be undone. Without this, they are only counted
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

#[derive(clap::Args, Serialize)]
struct Events {
    /// Events accepted at this time or later: a time, or an age such as 2h
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    since: Time,
    /// Events accepted before this time
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    until: Option<Time>,
    /// Only this tenant's events
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<String>,
    /// Only this type, or those of a pattern such as 'order.*'
    #[arg(long = "type", value_name = "TYPE")]
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    event_type: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Estimate {
    events: u64,
    tenants: u64,
    complete: bool,
}

#[derive(Serialize, Deserialize)]
struct Retraction {
    id: String,
    status: String,
    events: u64,
    deliveries: u64,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

pub async fn run(options: Options) -> Result<Exit> {
    let client = options.server.client()?;
    let mut body = serde_json::to_value(&options.events)?;
    if !options.yes {
        body["dry_run"] = true.into();
        options.output.show(&client.post::<Estimate>(&["retractions"], &body).await?);
        return Ok(Exit::Yes);
    }
    let mut retraction: Retraction = client.post(&["retractions"], &body).await?;
    if retraction.status != "done" {
        output::note(format_args!(
            "Waiting for workers to finish {}. Ctrl-C leaves it running.",
            retraction.id
        ));
    }
    while retraction.status != "done" {
        tokio::time::sleep(POLL).await;
        retraction = client.get(&["retractions", &retraction.id], &[]).await?;
    }
    options.output.show(&retraction);
    Ok(Exit::Yes)
}

impl Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let events = counted(self.events, "event", "events");
        let tenants = counted(self.tenants, "tenant", "tenants");
        writeln!(
            f,
            "This would retract {}{events} of {tenants}.",
            if self.complete { "" } else { "at least " }
        )?;
        write!(f, "Nothing has changed. Add --yes to retract them.")
    }
}

impl Display for Retraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let events = counted(self.events, "event", "events");
        let deliveries = counted(self.deliveries, "waiting delivery", "waiting deliveries");
        write!(f, "The retraction {} is done: it retracted {events}, and canceled {deliveries}.", self.id)
    }
}
