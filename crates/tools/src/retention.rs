//! `pombo retention`.

use std::fmt::{self, Display};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Exit;
use crate::client::Server;
use crate::output::{Output, counted};

/// The most events that the server counts.
const MOST_COUNTED: u64 = 1_000_000;

/// Show how long the fleet keeps events, or say what another retention would drop, or apply it
///
/// This is the only way to shorten the retention: a process that starts with a shorter POMBO_RETENTION changes nothing.
#[derive(clap::Args)]
pub struct Options {
    /// Such as 7d; from 1s to 3650d
    retention: Option<String>,
    /// Apply it. What is dropped cannot be brought back
    #[arg(long, requires = "retention")]
    yes: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

#[derive(Serialize, Deserialize)]
struct Current {
    retention: String,
}

#[derive(Serialize, Deserialize)]
struct Change {
    previous: String,
    retention: String,
    applied: bool,
    events: u64,
    waiting_deliveries: u64,
    rejected_messages: u64,
    dropped_by: Option<String>,
}

pub async fn run(options: Options) -> Result<Exit> {
    let client = options.server.client()?;
    match options.retention {
        None => options.output.show(&client.get::<Current>(&["retention"], &[]).await?),
        Some(retention) => {
            let body = json!({"retention": retention, "dry_run": !options.yes});
            options.output.show(&client.put::<Change>(&["retention"], &body).await?);
        }
    }
    Ok(Exit::Yes)
}

impl Display for Current {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Events are kept for {}.", self.retention)
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { previous, retention, .. } = self;
        let older = format!(
            "{}{}, {} and {}{}",
            if self.events >= MOST_COUNTED { "at least " } else { "" },
            counted(self.events, "event", "events"),
            counted(self.waiting_deliveries, "waiting delivery", "waiting deliveries"),
            counted(self.rejected_messages, "rejected message", "rejected messages"),
            self.dropped_by.as_ref().map(|time| format!(", the last of them at {time}")).unwrap_or_default(),
        );
        if self.applied {
            writeln!(
                f,
                "Events are now kept for {retention}, and were for {previous}. Workers will drop {older}."
            )?;
            write!(
                f,
                "Set POMBO_RETENTION to match, or leave it out: a start with a longer one lengthens the retention."
            )
        } else {
            writeln!(f, "Events are kept for {previous}. A retention of {retention} would drop {older}.")?;
            write!(f, "Nothing has changed. Add --yes to apply it.")
        }
    }
}
