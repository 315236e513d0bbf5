//! Sends the lines of a file to the server, and says what became of them.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};
use pombo_core::Json;
use serde::{Deserialize, Serialize};

use super::lines::{Line, field, refuse_repeats};
use crate::Exit;
use crate::client::{self, Client};
use crate::output::{Output, counted};

/// A call locks its tenants until it ends, so it takes no further tenant once it has this many lines.
const USUAL_LINES: usize = 100;
/// The server's limits for a call, with room to spare in the second.
const MAX_LINES: usize = 2000;
const MAX_BYTES: usize = 1900 << 10;
const CALLS_AT_ONCE: usize = 3;

#[derive(Default, Serialize)]
struct Batch {
    #[serde(skip)]
    numbers: Vec<usize>,
    #[serde(skip)]
    bytes: usize,
    lines: Vec<Json>,
    dry_run: bool,
}

#[derive(Deserialize)]
struct Imported {
    results: Vec<Outcome>,
}

#[derive(Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    Created,
    Kept,
    Refused { cause: String },
}

#[derive(Serialize)]
struct Refusal {
    line: usize,
    cause: String,
}

#[derive(Default, Serialize)]
struct Summary {
    dry_run: bool,
    created: u64,
    /// Those of the created endpoints whose line had no secret.
    new_secrets: u64,
    kept: u64,
    refused: u64,
}

pub async fn import(client: &Client, mut lines: Vec<Line>, dry_run: bool, output: Output) -> Result<Exit> {
    refuse_repeats(&mut lines);
    let mut refusals = Vec::new();
    let mut readable = Vec::new();
    for Line { number, content } in lines {
        match content {
            Ok(line) => readable.push((number, line)),
            Err(cause) => refusals.push(Refusal { line: number, cause }),
        }
    }

    let mut summary = Summary { dry_run, ..Summary::default() };
    send_all(client, readable, dry_run, |number, line, outcome| match outcome {
        Outcome::Created => {
            summary.created += 1;
            summary.new_secrets += u64::from(field(line, "url").is_some() && field(line, "secret").is_none());
        }
        Outcome::Kept => summary.kept += 1,
        Outcome::Refused { cause } => refusals.push(Refusal { line: number, cause }),
    })
    .await?;

    refusals.sort_by_key(|refusal| refusal.line);
    for refusal in &refusals {
        output.show(refusal);
    }
    output.show(&Summary { refused: refusals.len() as u64, ..summary });
    Ok(Exit::from_answer(refusals.is_empty()))
}

/// Takes numbered lines, and tells `note` what became of each.
pub async fn send_all(
    client: &Client,
    lines: Vec<(usize, Json)>,
    dry_run: bool,
    mut note: impl FnMut(usize, &Json, Outcome),
) -> Result<()> {
    let mut by_tenant = BTreeMap::<_, Vec<_>>::new();
    for (number, line) in lines {
        by_tenant.entry(field(&line, "tenant")).or_default().push((number, line));
    }
    let calls = batches(by_tenant.into_values(), dry_run).into_iter().map(|batch| send(client, batch));
    let mut answers = stream::iter(calls).buffer_unordered(CALLS_AT_ONCE);
    while let Some(answer) = answers.next().await {
        let (batch, imported) = answer.context("the import did not finish, and is safe to run again")?;
        for ((number, line), outcome) in batch.numbers.into_iter().zip(&batch.lines).zip(imported.results) {
            note(number, line, outcome);
        }
    }
    Ok(())
}

async fn send(client: &Client, batch: Batch) -> Result<(Batch, Imported), client::Error> {
    let imported = client.post(&["import"], &batch).await?;
    Ok((batch, imported))
}

/// A tenant's lines go in one call if they can, so that a dry run counts them all against the tenant's limits.
fn batches(tenants: impl Iterator<Item = Vec<(usize, Json)>>, dry_run: bool) -> Vec<Batch> {
    let mut batches = Vec::new();
    let mut open = Batch::default();
    for lines in tenants {
        let bytes: usize = lines.iter().map(|(_, line)| line.as_str().len()).sum();
        if open.lines.len() + lines.len() > USUAL_LINES || open.bytes + bytes > MAX_BYTES {
            batches.push(std::mem::take(&mut open));
        }
        for (number, line) in lines {
            if open.lines.len() == MAX_LINES || open.bytes + line.as_str().len() > MAX_BYTES {
                batches.push(std::mem::take(&mut open));
            }
            open.bytes += line.as_str().len();
            open.numbers.push(number);
            open.lines.push(line);
        }
    }
    batches.retain(|batch| !batch.lines.is_empty());
    // The last call is made even with no line, so that a wrong key or URL never passes for a success.
    batches.into_iter().chain([open]).map(|batch| Batch { dry_run, ..batch }).collect()
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Line {}: {}", self.line, self.cause)
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kept, refused, .. } = self;
        let (imported, got) =
            if self.dry_run { ("would be imported", "would get") } else { ("imported", "got") };
        let created = counted(self.created, "line", "lines");
        write!(f, "{created} {imported}, {kept} already known and left alone, {refused} refused.")?;
        if self.new_secrets > 0 {
            let endpoints = counted(self.new_secrets, "endpoint", "endpoints");
            write!(f, "\n{endpoints} had no secret, and {got} a new one.")?;
        }
        if self.dry_run {
            write!(f, "\nNothing has changed.")?;
        }
        Ok(())
    }
}
