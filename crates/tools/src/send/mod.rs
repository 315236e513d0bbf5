//! `pombo send`: one event, or a file of any length, through the API or the exchange.

mod event;
mod transport;

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pombo_core::Json;
use serde::Serialize;

use crate::Exit;
use crate::client::Server;
use crate::output::{self, Output, counted};
use crate::records::{Record, Records};
use event::Event;
use transport::{Exchange, Outcome, Transport};

/// Publish one event, or a file of them
///
/// The file holds one event on each line (JSON Lines); an event may also be spread over several lines. A bad event is
/// reported with its line, and the others are still sent, in order. Events that have an `id` are safe to send again.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pombo send --tenant acme --type order.paid --data '{\"total\": 197}'
  pombo send events.jsonl
  jq -c '.[]' export.json | pombo send --exchange

Exits with 1 if any event was refused, 2 for a wrong argument or key, and 3 if the server is away.")]
pub struct Options {
    /// The events; `-` or nothing for standard input
    #[arg(conflicts_with = "single")]
    file: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    single: Option<Single>,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    exchange: Exchange,
}

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "One event")]
#[group(id = "single", requires_all = ["tenant", "type", "data"])]
struct Single {
    /// The customer that it is for
    #[arg(long, required = false)]
    tenant: String,
    /// Its type, such as order.paid
    #[arg(long, required = false)]
    r#type: String,
    /// Any JSON value
    #[arg(long, required = false, allow_negative_numbers = true, value_parser = parse_data)]
    data: Json,
    /// Left out, one is made
    #[arg(long)]
    id: Option<String>,
}

fn parse_data(text: &str) -> Result<Json> {
    serde_json::from_str(text).context("it is not JSON; quote it for the shell, as in '{\"total\": 197}'")
}

pub async fn run(options: Options) -> Result<Exit> {
    let mut transport = Transport::open(&options.server, &options.exchange)?;
    let outcome = match &options.single {
        Some(single) => send_single(&mut transport, single, options.output).await,
        None => send_file(&mut transport, options.file, options.output).await,
    };
    transport.close().await;
    outcome
}

async fn send_single(transport: &mut Transport, single: &Single, output: Output) -> Result<Exit> {
    let record = Record { line: 1, text: Json::of(single).into_string().into(), is_too_large: false };
    let reports = send(transport, &[record]).await?;
    for report in &reports {
        output.show(&report.outcome);
    }
    Ok(Exit::from_answer(!reports.iter().any(Report::is_refused)))
}

async fn send_file(transport: &mut Transport, file: Option<PathBuf>, output: Output) -> Result<Exit> {
    let (input, progress) = open(file)?;
    let mut records = Records::new(progress.wrap_read(input));
    let mut tally = Tally::default();
    while let Some(batch) = records.next_batch()? {
        let stopped = || format!("stopped at line {}, after {tally}", batch[0].line);
        let reports = send(transport, &batch).await.with_context(stopped)?;
        progress.suspend(|| {
            for report in &reports {
                tally.add(&report.outcome);
                if output.json {
                    output.show(report);
                } else if report.is_refused() {
                    output::note(report);
                }
            }
        });
        progress.set_message(tally.to_string());
    }
    progress.finish_and_clear();
    if !output.json {
        output::say(format_args!("{tally}."));
    }
    Ok(Exit::from_answer(tally.refused == 0))
}

/// The bar counts bytes, since counting the events would mean reading the file twice.
fn open(file: Option<PathBuf>) -> Result<(Box<dyn Read>, ProgressBar)> {
    let (input, length): (Box<dyn Read>, _) = match file {
        Some(path) if path.as_os_str() != "-" => {
            let file = File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
            let about = file.metadata()?;
            ensure!(!about.is_dir(), "{} is a folder", path.display());
            (Box::new(file), about.is_file().then_some(about.len()))
        }
        dash => {
            let is_waiting = dash.is_none() && io::stdin().is_terminal();
            ensure!(!is_waiting, "give a file, or --tenant, --type and --data; see `pombo send --help`");
            (Box::new(io::stdin()), None)
        }
    };
    let progress = match length {
        Some(length) => ProgressBar::new(length)
            .with_style(ProgressStyle::with_template("{bar:30} {percent}%, {eta} left: {msg}")?),
        None => ProgressBar::new_spinner(),
    };
    Ok((input, progress.with_finish(ProgressFinish::AndClear)))
}

/// Returns one report for each record, in the order of their lines.
async fn send(transport: &mut Transport, records: &[Record]) -> Result<Vec<Report>> {
    let mut reports = Vec::new();
    let mut lines = Vec::new();
    let mut events = Vec::new();
    for record in records {
        match Event::read(record) {
            Ok(event) => {
                lines.push(record.line);
                events.push(event);
            }
            Err((line, cause)) => reports.push(Report { line, outcome: cause.into() }),
        }
    }
    let outcomes = transport.publish(&events).await?;
    reports.extend(lines.into_iter().zip(outcomes).map(|(line, outcome)| Report { line, outcome }));
    reports.sort_by_key(|report| report.line);
    Ok(reports)
}

#[derive(Serialize)]
struct Report {
    line: usize,
    #[serde(flatten)]
    outcome: Outcome,
}

impl Report {
    fn is_refused(&self) -> bool {
        matches!(self.outcome, Outcome::Refused { .. })
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Line {}: {}", self.line, self.outcome)
    }
}

#[derive(Default)]
struct Tally {
    sent: u64,
    duplicates: u64,
    refused: u64,
}

impl Tally {
    fn add(&mut self, outcome: &Outcome) {
        match outcome {
            Outcome::Accepted { duplicate: true, .. } => self.duplicates += 1,
            Outcome::Accepted { .. } | Outcome::Published { .. } => self.sent += 1,
            Outcome::Refused { .. } => self.refused += 1,
        }
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} sent", counted(self.sent, "event", "events"))?;
        if self.duplicates > 0 {
            write!(f, ", {}", counted(self.duplicates, "duplicate", "duplicates"))?;
        }
        if self.refused > 0 {
            write!(f, ", {} refused", self.refused)?;
        }
        Ok(())
    }
}
