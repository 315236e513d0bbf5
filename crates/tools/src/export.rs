//! `pombo export`.

use std::io::{ErrorKind, Write, stdout};

use anyhow::{Context, Result};
use pombo_core::Json;
use pombo_core::csv::text_cell;
use serde::Deserialize;

use crate::Exit;
use crate::client::{Client, Server};
use crate::columns::{self, COLUMNS};
use crate::output::{Output, counted, note};

/// Print every tenant and endpoint, with their secrets, as `pombo import` takes them
///
/// CSV has the main settings of each endpoint. With --json, each line has all of them, and its tenant's.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

#[derive(Deserialize)]
struct Page {
    data: Vec<Json>,
    next: Option<String>,
}

pub async fn run(options: Options) -> Result<Exit> {
    // Nothing is printed until all of it is here, so a failure leaves no file that looks whole.
    let lines = fetch(&options.server.client()?).await?;
    let text = if options.output.json { json_lines(&lines) } else { csv(&lines)? };
    match stdout().write_all(text.as_bytes()).and_then(|()| stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the export"),
        _ => Ok(Exit::Yes),
    }
}

async fn fetch(client: &Client) -> Result<Vec<Json>> {
    let mut lines = Vec::new();
    let mut next = Some(String::new());
    while let Some(cursor) = next {
        let page: Page = client.get(&["export"], &[("limit", "1000"), ("cursor", &cursor)]).await?;
        lines.extend(page.data);
        next = page.next;
    }
    Ok(lines)
}

/// A filter or a template may have been given on several lines. In JSON a line break is never inside a string.
fn json_lines(lines: &[Json]) -> String {
    lines.iter().map(|line| line.as_str().replace(['\r', '\n'], " ") + "\n").collect()
}

fn csv(lines: &[Json]) -> Result<String> {
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    writer.write_record(COLUMNS)?;
    let mut incomplete = 0;
    for line in lines.iter().map(Json::node) {
        let is_endpoint = line.child("id").is_some();
        if is_endpoint && !columns::can_hold(&line) {
            let [tenant, id, kind] = ["tenant", "id", "kind"].map(|name| columns::text_of(&line, name));
            note(format_args!(
                "Left out {id} of {tenant}: only --json can hold an endpoint of the kind `{kind}`."
            ));
            continue;
        }
        if is_endpoint {
            writer.write_record(
                COLUMNS.map(|column| text_cell(&columns::text_of(&line, column)).into_owned()),
            )?;
        }
        incomplete += u64::from(!is_endpoint || columns::leave_something_out(&line));
    }
    if incomplete > 0 {
        note(format_args!(
            "CSV has no column for some settings of {}, such as a pause, a filter or headers. --json gives all of them.",
            counted(incomplete, "endpoint or tenant", "endpoints or tenants")
        ));
    }
    let text = String::from_utf8(writer.into_inner()?)?;
    // Excel reads accents rightly only after a byte-order mark.
    Ok(if text.is_ascii() { text } else { format!("\u{feff}{text}") })
}
