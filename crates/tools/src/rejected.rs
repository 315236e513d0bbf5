//! `pombo rejected`.

use std::fmt::{self, Display};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Exit;
use crate::client::{Client, Server};
use crate::output::{self, Output, counted, indented};

/// All that the server lists.
const MAX_LISTED: u16 = 1000;
const BODY_CHARACTERS_SHOWN: usize = 300;

/// List the broker messages that could not become events, or send them through intake again
#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show each message with its reason, newest first
    ///
    /// The messages stay in their queue. Of a longer queue, only the oldest 1,000 can be seen.
    List {
        /// How many to show at most
        #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_LISTED)))]
        limit: u16,
    },
    /// Send messages through intake again, once the cause is put right
    ///
    /// One that is still at fault is rejected again, under a new id. Exits with 1 if an id was not found.
    Requeue {
        /// The ids that `pombo rejected list` shows
        #[arg(required_unless_present = "all")]
        ids: Vec<String>,
        /// Every message in the queue
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
}

#[derive(Deserialize)]
struct Page {
    data: Vec<Message>,
    next: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Message {
    id: String,
    rejected_at: Option<String>,
    reason: String,
    source: Option<String>,
    routing_key: String,
    body: String,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct Requeued {
    requeued: u64,
}

pub async fn run(options: Options) -> Result<Exit> {
    let client = options.server.client()?;
    match options.action {
        Action::List { limit } => list(&client, limit, options.output).await,
        Action::Requeue { ids, all } => requeue(&client, (!all).then_some(ids), options.output).await,
    }
}

async fn list(client: &Client, limit: u16, output: Output) -> Result<Exit> {
    let page: Page = client.get(&["rejected"], &[("limit", &limit.to_string())]).await?;
    page.data.iter().for_each(|message| output.show(message));
    if page.data.is_empty() {
        output::note("There are no rejected messages.");
    } else if page.next.is_some() {
        output::note(format_args!("There are more; --limit shows up to {MAX_LISTED}."));
    }
    Ok(Exit::Yes)
}

async fn requeue(client: &Client, mut ids: Option<Vec<String>>, output: Output) -> Result<Exit> {
    if let Some(ids) = &mut ids {
        ids.sort();
        ids.dedup();
    }
    let answer: Requeued = client.post(&["rejected", "requeue"], &json!({"ids": ids})).await?;
    output.show(&answer);
    let missing = ids.map_or(0, |ids| (ids.len() as u64).saturating_sub(answer.requeued));
    if missing > 0 {
        let missing = counted(missing, "message is", "messages are");
        output::note(format_args!("{missing} not in the queue, or from a source that no longer exists."));
    }
    Ok(Exit::from_answer(missing == 0))
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, rejected_at, reason, source, routing_key, body, .. } = self;
        let (at, source) =
            (rejected_at.as_deref().unwrap_or_default(), source.as_deref().unwrap_or("the exchange"));
        let shown: String = body.chars().take(BODY_CHARACTERS_SHOWN).collect();
        let more = if shown.len() < body.len() { "…" } else { "" };
        writeln!(f, "{id}  {at}  from {source}, with the routing key {routing_key:?}")?;
        writeln!(f, "{}\n{}{more}", indented(reason), indented(&shown))
    }
}

impl Display for Requeued {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Requeued {}.", counted(self.requeued, "message", "messages"))
    }
}
