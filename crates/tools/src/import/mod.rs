//! `pombo import`.

mod catalogue;
mod endpoints;
mod lines;
mod sheet;
mod svix;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{UTF_8, WINDOWS_1252};

use crate::Exit;
use crate::client::Server;
use crate::output::Output;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// Bring in tenants and endpoints from CSV or JSON Lines, event types from OpenAPI or AsyncAPI, or all three from Svix
///
/// An import of endpoints only adds, so it is safe to repeat. Each bad line is named, and the good ones go in.
#[derive(clap::Args)]
#[command(after_help = "\
The columns are tenant and url, and optionally id, secret, profile, event_types, description, tenant_name and version.

Examples:
  pombo import endpoints.csv --dry-run
  pombo import --catalogue openapi.yaml
  SVIX_AUTH_TOKEN=… pombo import --svix https://svix.example.com --dry-run

Exits with 1 if anything was refused.")]
pub struct Options {
    /// The file of tenants and endpoints; `-` for standard input
    #[arg(required_unless_present_any = ["catalogue", "svix"], conflicts_with_all = ["catalogue", "svix", "enforce", "data_at"])]
    file: Option<PathBuf>,
    /// Check everything on the server, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Pass over this column of the CSV; can be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "catalogue")]
    ignore_column: Vec<String>,
    /// An OpenAPI or AsyncAPI document, in JSON or YAML
    #[arg(long, value_name = "FILE")]
    catalogue: Option<PathBuf>,
    /// Refuse events whose data fails the catalogue's schemas, which otherwise only document them
    #[arg(long)]
    enforce: bool,
    /// Where an event's data is in the bodies that the catalogue describes, such as data.object; `.` for all of a body
    #[arg(long, value_name = "PATH")]
    data_at: Option<String>,
    /// The Svix server to copy applications, endpoints and event types from
    #[arg(long, value_name = "URL", requires = "svix_token", conflicts_with_all = ["catalogue", "enforce", "data_at", "ignore_column"])]
    svix: Option<url::Url>,
    /// Its token
    #[arg(long, value_name = "TOKEN", env = "SVIX_AUTH_TOKEN", hide_env_values = true)]
    svix_token: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

pub async fn run(options: Options) -> Result<Exit> {
    let Options {
        file,
        dry_run,
        ignore_column,
        catalogue,
        enforce,
        data_at,
        svix,
        svix_token,
        output,
        server,
    } = options;
    if let Some((url, token)) = svix.zip(svix_token) {
        return svix::import(&url, &token, &server, dry_run, output).await;
    }
    let client = server.client()?;
    let path = catalogue.as_ref().or(file.as_ref()).context("give the file to import")?;
    let cannot_read = || format!("cannot read {}", path.display());
    let text = read_text(path).with_context(cannot_read)?;
    if catalogue.is_some() {
        let entries = catalogue::read(&text, data_at.as_deref()).with_context(cannot_read)?;
        return catalogue::Importer { client, enforce, dry_run }.import(entries, output).await;
    }
    let lines = if text.trim_start().starts_with(['{', '[']) {
        lines::from_json(&text)
    } else {
        sheet::read(&text, &ignore_column)
    };
    endpoints::import(&client, lines.with_context(cannot_read)?, dry_run, output).await
}

/// Takes UTF-8, UTF-16 with a byte-order mark, and the Windows-1252 of Excel's plain "CSV".
fn read_text(path: &Path) -> Result<String> {
    let input: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is larger than {} MiB", MAX_FILE_BYTES >> 20);
    let unless_marked = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let (text, _, is_malformed) = unless_marked.decode(&bytes);
    const FIX: &str = "From a spreadsheet, save it as \"CSV UTF-8\"";
    if let Some((before, _)) = text.split_once('\0') {
        bail!("line {} holds a NUL, so this is no plain text. {FIX}", before.split('\n').count());
    }
    ensure!(!is_malformed, "it is not in the encoding that its byte-order mark names. {FIX}");
    ensure!(!text.trim().is_empty(), "it is empty");
    Ok(text.into_owned())
}
