//! `pombo rejected`.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Exit;
use crate::client::{Client, Server};
use crate::output::{self, Output, counted, indented};

/// The longest page that the server gives.
const MAX_LISTED: u16 = 1000;
const BODY_CHARACTERS_SHOWN: usize = 300;

/// List the broker messages that could not become events, send them through intake again, or discard them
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
    List {
        /// How many to show at most
        #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_LISTED)))]
        limit: u16,
    },
    /// Send messages through intake again, once the cause is put right
    ///
    /// One that is still at fault is rejected again, under a new id. Exits with 1 if an id was not found.
    Requeue(Which),
    /// Delete messages for good
    ///
    /// Exits with 1 if an id was not found.
    Discard(Which),
}

#[derive(clap::Args)]
struct Which {
    /// The ids that `pombo rejected list` shows
    #[arg(required_unless_present = "all")]
    ids: Vec<String>,
    /// Every rejected message
    #[arg(long, conflicts_with = "ids")]
    all: bool,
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
#[serde(rename_all = "snake_case")]
enum Done {
    Requeued(u64),
    Discarded(u64),
}

pub async fn run(options: Options) -> Result<Exit> {
    let client = options.server.client()?;
    match options.action {
        Action::List { limit } => list(&client, limit, options.output).await,
        Action::Requeue(which) => act(&client, "requeue", which, options.output).await,
        Action::Discard(which) => act(&client, "discard", which, options.output).await,
    }
}

async fn list(client: &Client, limit: u16, output: Output) -> Result<Exit> {
    let page: Page = client.get(&["rejected"], &[("limit", &limit.to_string())]).await?;
    for message in &page.data {
        output.show(message);
    }
    if page.data.is_empty() {
        output::note("There are no rejected messages.");
    } else if page.next.is_some() {
        output::note(format_args!("There are more; --limit shows up to {MAX_LISTED}."));
    }
    Ok(Exit::Yes)
}

async fn act(client: &Client, verb: &str, which: Which, output: Output) -> Result<Exit> {
    let ids = (!which.all).then(|| BTreeSet::from_iter(which.ids));
    let body = ids.as_ref().map_or(json!({}), |ids| json!({"ids": ids}));
    let done: Done = client.post(&["rejected", verb], &body).await?;
    output.show(&done);
    let (Done::Requeued(found) | Done::Discarded(found)) = done;
    let missing = ids.map_or(0, |ids| (ids.len() as u64).saturating_sub(found));
    if missing > 0 {
        let missing = counted(missing, "message is", "messages are");
        let or_else =
            if matches!(done, Done::Requeued(_)) { ", or from a source that no longer exists" } else { "" };
        output::note(format_args!("{missing} not among the rejected{or_else}."));
    }
    Ok(Exit::from_answer(missing == 0))
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, rejected_at, reason, source, routing_key, body, .. } = self;
        let at = rejected_at.as_deref().unwrap_or_default();
        let source = source.as_deref().unwrap_or("the exchange");
        let shown: String = body.chars().take(BODY_CHARACTERS_SHOWN).collect();
        let more = if shown.len() < body.len() { "…" } else { "" };
        writeln!(f, "{id}  {at}  from {source}, with the routing key {routing_key:?}")?;
        writeln!(f, "{}\n{}{more}", indented(reason), indented(&shown))
    }
}

impl Display for Done {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, count) = match *self {
            Self::Requeued(count) => ("Requeued", count),
            Self::Discarded(count) => ("Discarded", count),
        };
        write!(f, "{verb} {}.", counted(count, "message", "messages"))
    }
}
