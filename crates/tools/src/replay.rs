//! `pombo replay`.

use std::fmt::{self, Display};
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pombo_core::Time;
use pombo_core::delivery::Selection;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use strum::VariantArray;

use crate::client::{Client, Server};
use crate::output::{self, Output, counted};
use crate::{Exit, time};

const POLL: Duration = Duration::from_millis(250);
const BAR_STEPS: u64 = 1000;

/// Send past events again, and show the progress
///
/// The replay runs on the server, at the pace of its endpoints. Ctrl-C stops only the watching.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("what").args(["tenant", "all_tenants", "follow", "cancel"]).required(true).multiple(true),
    after_help = "\
Examples:
  pombo replay --tenant acme --endpoint ep_1 --since 6h
  pombo replay --all-tenants --only missing --since 2026-10-23T11:30:00-03:00
  pombo replay --cancel rpl_1

Exits with 1 if the replay was canceled by someone else, 2 for a wrong argument or key, and 3 if the server is away."
)]
pub struct Options {
    /// The tenant whose events to replay. A key that is confined to one needs it with --follow and --cancel too
    #[arg(long)]
    tenant: Option<String>,
    /// Replay every tenant's events
    #[arg(long, conflicts_with_all = ["tenant", "endpoint"])]
    all_tenants: bool,
    /// Only to the endpoint with this id
    #[arg(long, value_name = "ID", requires = "tenant")]
    endpoint: Option<String>,
    #[command(flatten)]
    range: Range,
    /// Start it, and do not wait for its end
    #[arg(long)]
    no_wait: bool,
    /// Watch a replay that has been started
    #[arg(long, value_name = "ID", conflicts_with_all = ["Range", "endpoint", "cancel"])]
    follow: Option<String>,
    /// Stop a replay
    #[arg(long, value_name = "ID", conflicts_with_all = ["Range", "endpoint"])]
    cancel: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

#[derive(clap::Args, Serialize)]
struct Range {
    /// Events accepted at this time or later: a time, or an age such as 2h
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    since: Option<Time>,
    /// Events accepted before this time
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    until: Option<Time>,
    /// Deliveries that ran out of retries or wait for one (the default), events that an endpoint never got, or all
    #[arg(long, value_parser = selection())]
    only: Option<Selection>,
}

fn selection() -> impl TypedValueParser<Value = Selection> {
    PossibleValuesParser::new(Selection::VARIANTS.iter().map(<&str>::from))
        .try_map(|name| name.parse::<Selection>())
}

#[derive(Serialize, Deserialize)]
struct Replay {
    id: String,
    status: Status,
    progress: f64,
    replayed: u64,
    delivered: u64,
    failed: u64,
    held: u64,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Running,
    Done,
    Canceled,
}

pub async fn run(options: Options) -> Result<Exit> {
    let client = options.server.client()?;
    let mut replay: Replay = match (&options.follow, &options.cancel) {
        (Some(id), _) => client.get(&options.path(&["replays", id]), &[]).await?,
        (_, Some(id)) => client.post(&options.path(&["replays", id, "cancel"]), &json!({})).await?,
        (None, None) => start(&client, &options).await?,
    };
    if replay.status == Status::Running && !options.no_wait {
        output::note(format_args!("Watching the replay {}. Ctrl-C leaves it running.", replay.id));
        let style = ProgressStyle::with_template("{bar:30} {percent}%, {elapsed}: {msg}")?;
        let bar = ProgressBar::new(BAR_STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        while replay.status == Status::Running {
            bar.set_position((replay.progress * BAR_STEPS as f64) as u64);
            bar.set_message(replay.count());
            tokio::time::sleep(POLL).await;
            replay = client.get(&options.path(&["replays", &replay.id]), &[]).await?;
        }
    }
    options.output.show(&replay);
    Ok(Exit::from_answer(replay.status != Status::Canceled || options.cancel.is_some()))
}

async fn start(client: &Client, options: &Options) -> Result<Replay> {
    let Range { since, until, only } = options.range;
    let started = match &options.endpoint {
        Some(id) => client.post(&options.path(&["endpoints", id, "replay"]), &options.range).await,
        None => {
            let body = json!({"tenant": options.tenant, "since": since, "until": until, "only": only});
            client.post(&["replay"], &body).await
        }
    };
    Ok(started?)
}

impl Options {
    /// An API path, under the tenant if there is one.
    fn path<'a>(&'a self, rest: &[&'a str]) -> Vec<&'a str> {
        self.tenant.iter().flat_map(|tenant| ["tenants", tenant]).chain(rest.iter().copied()).collect()
    }
}

impl Replay {
    fn count(&self) -> String {
        let replayed = counted(self.replayed, "delivery", "deliveries");
        format!("{replayed} back in line, {} delivered, {} failed again", self.delivered, self.failed)
    }
}

impl Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = &self.id;
        let count = self.count();
        match self.status {
            Status::Running => {
                write!(f, "The replay {id} is running, at {:.0}%: {count}.", self.progress * 100.0)
            }
            Status::Done if self.held > 0 => {
                write!(
                    f,
                    "The replay {id} is done: {count}, and {} held until their endpoints take them.",
                    self.held
                )
            }
            Status::Done => write!(f, "The replay {id} is done: {count}."),
            Status::Canceled => write!(f, "The replay {id} was canceled: {count}."),
        }
    }
}
