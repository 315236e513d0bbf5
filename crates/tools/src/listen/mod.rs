//! `pombo listen`.

mod pull;

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use anyhow::{Context, Result};
use pombo_core::profile::Profiles;
use tokio::net::TcpListener;

use crate::Exit;
use crate::client::Server;
use crate::output::{self, Output};
use crate::receiver::Receiver;
use crate::signatures::Verifier;

/// Receive webhooks on this machine, verify them and print them
///
/// It answers 200 on any path, 401 to a bad signature, and on a path that ends like /status/503 that status.
/// With --pull it opens no port, and takes a pull endpoint's events instead.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  POMBO_SECRET=whsec_… pombo listen
  pombo listen --fail-first 2 --count 3 --json
  POMBO_API_KEY=pombo_pull_… pombo listen --pull --tenant acme --endpoint laptop --forward http://localhost:3000/hook

With --count, exits with 1 if any signature was bad.")]
pub struct Options {
    /// The port; 0 for any that is free
    #[arg(long, default_value_t = 9000)]
    port: u16,
    /// The address to listen on
    #[arg(long, default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// The endpoint's secret, or its whpk_ public key; left out, signatures are not checked
    #[arg(long, env = "POMBO_SECRET", hide_env_values = true)]
    secret: Option<String>,
    /// The profile to expect; left out, each request's headers decide. POMBO_CONFIG can add your own
    #[arg(long, requires = "secret")]
    profile: Option<String>,
    /// Answer 500 to this many requests at first, to see retries
    #[arg(long, value_name = "N", default_value_t = 0)]
    fail_first: u64,
    /// Wait this long before each answer, such as 20s, to see timeouts
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    delay: Option<Duration>,
    /// Exit after this many requests
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    pull: pull::Options,
    #[command(flatten)]
    server: Server,
}

pub async fn run(options: Options, profiles: &Profiles) -> Result<Exit> {
    let Options { port, host, secret, profile, fail_first, delay, count, output, pull, server } = options;
    let secret = secret.as_deref().map(str::trim).filter(|secret| !secret.is_empty());
    let verifier = secret.map(|secret| Verifier::new(secret, profile.as_deref(), profiles)).transpose()?;
    let receiver = Receiver { verifier, fail_first, delay: delay.unwrap_or_default() };
    if pull.is_wanted {
        return pull::run(pull, &server.client()?, &receiver, count, &output).await;
    }
    let listener = TcpListener::bind((host, port)).await;
    let listener =
        listener.with_context(|| format!("cannot listen on port {port} of {host}; try another --port"))?;
    output::note(format_args!("Listening at http://{}/", listener.local_addr()?));
    if host.is_loopback() {
        output::note(format_args!(
            "Pombo delivers here only with POMBO_ALLOW_HTTP=true POMBO_ALLOW_NETWORKS={host}"
        ));
    }

    let (mut arrivals, serving) = receiver.start(listener);
    let mut seen = 0;
    let mut all_verified = true;
    while let Some(arrival) = arrivals.recv().await {
        output.show(&arrival);
        all_verified &= arrival.signature.is_none_or(|verdict| verdict.verified);
        seen += 1;
        if count == Some(seen) {
            // What has been let in by now is still shown.
            arrivals.close();
        }
    }
    serving.await?;
    Ok(Exit::from_answer(all_verified))
}
