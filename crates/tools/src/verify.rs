//! `pombo verify`.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use encoding_rs_io::DecodeReaderBytes;
use pombo_core::Time;
use pombo_core::profile::Profiles;

use crate::output::Output;
use crate::signatures::{Verifier, Webhook};
use crate::{Exit, time};

/// Check a webhook's signature, and explain why it does not match
///
/// Give the secret and the body exactly as your receiver has them. This finds a body that was parsed and written again,
/// a line break at its end, a wrong encoding, a secret with blanks or without its prefix, a stale timestamp, and a
/// wrong profile.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pombo verify body.json -H 'webhook-id: evt_1' -H 'webhook-timestamp: 1792765800' -H 'webhook-signature: v1,…'
  pombo verify body.json -H @headers.txt --at 2026-10-23T14:30:00Z

Exits with 1 if a receiver would refuse the request, and 2 for a wrong argument.")]
pub struct Options {
    /// The file with the body; `-` or nothing for standard input
    body: Option<PathBuf>,
    /// A header as `name: value`, several on lines of their own, or `@file` for those in a file
    #[arg(short = 'H', long = "header", value_name = "HEADER", required = true)]
    headers: Vec<String>,
    /// The endpoint's secret, or its whpk_ public key
    #[arg(long, env = "POMBO_SECRET", hide_env_values = true)]
    secret: String,
    /// The profile that your receiver expects; left out, the headers decide. POMBO_CONFIG can add your own
    #[arg(long)]
    profile: Option<String>,
    /// When the request arrived, as a time or an age such as 2h; left out, now
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    at: Option<Time>,
    #[command(flatten)]
    output: Output,
}

pub fn run(options: Options, profiles: &Profiles) -> Result<Exit> {
    let verifier = Verifier::new(&options.secret, options.profile.as_deref(), profiles)?;
    let headers = read_headers(&options.headers)?;
    let body = read_body(options.body)?;
    let received_at = options.at.unwrap_or_else(Time::now);
    let verdict = verifier.check(Webhook { headers: &headers, body: &body, received_at });
    options.output.show(&verdict);
    Ok(Exit::from_answer(verdict.verified))
}

fn read_body(file: Option<PathBuf>) -> Result<Vec<u8>> {
    ensure!(file.is_some() || !io::stdin().is_terminal(), "give the file with the body, or pipe it in");
    if let Some(path) = file.filter(|path| path.as_os_str() != "-") {
        return fs::read(&path).with_context(|| format!("cannot read {}", path.display()));
    }
    let mut body = Vec::new();
    io::stdin().read_to_end(&mut body)?;
    Ok(body)
}

/// Skips the lines that are no header, so that a request's whole head can be pasted.
fn read_headers(arguments: &[String]) -> Result<HeaderMap> {
    let header = |line: &str| {
        let (name, value) = line.trim_start_matches(['\u{feff}', '>', '<']).split_once(':')?;
        Some((name.trim().parse::<HeaderName>().ok()?, value.trim().parse::<HeaderValue>().ok()?))
    };
    let mut headers = HeaderMap::new();
    for argument in arguments {
        let text = match argument.strip_prefix('@') {
            Some(path) => File::open(path)
                .map(DecodeReaderBytes::new)
                .and_then(io::read_to_string)
                .with_context(|| format!("cannot read {path}"))?,
            None => argument.clone(),
        };
        let found: Vec<_> = text.lines().filter_map(header).collect();
        ensure!(!found.is_empty(), "`{argument}` holds no header of the form `name: value`");
        headers.extend(found);
    }
    Ok(headers)
}
