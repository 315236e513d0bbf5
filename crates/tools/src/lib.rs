//! The commands that publishers, receivers and operators run by hand.
//!
//! No command here reads the server's settings: [`client`] needs a URL and a key, and [`signatures`] a secret.

pub mod client;
mod columns;
mod exit;
mod export;
mod import;
mod listen;
pub mod output;
pub mod receiver;
mod records;
mod rejected;
mod replay;
mod retention;
mod retract;
mod send;
pub mod signatures;
mod time;
mod verify;

use std::process::ExitCode;

use anyhow::Result;
use pombo_core::profile::Profiles;

pub use exit::Exit;

/// The `POMBO_*` variables that only these commands read, without the prefix. A server lets them pass.
pub const VARIABLES: [&str; 3] = ["URL", "API_KEY", "SECRET"];

#[derive(clap::Subcommand)]
pub enum Tool {
    Send(send::Options),
    Listen(listen::Options),
    Verify(verify::Options),
    Import(import::Options),
    Export(export::Options),
    Replay(replay::Options),
    Retract(retract::Options),
    Rejected(rejected::Options),
    Retention(retention::Options),
}

impl Tool {
    /// `profiles` is called only by the tools that check signatures.
    pub async fn run(self, profiles: impl FnOnce() -> Result<Profiles>) -> ExitCode {
        let outcome = async {
            match self {
                Self::Send(options) => send::run(options).await,
                Self::Listen(options) => listen::run(options, &profiles()?).await,
                Self::Verify(options) => verify::run(options, &profiles()?),
                Self::Import(options) => import::run(options).await,
                Self::Export(options) => export::run(options).await,
                Self::Replay(options) => replay::run(options).await,
                Self::Retract(options) => retract::run(options).await,
                Self::Rejected(options) => rejected::run(options).await,
                Self::Retention(options) => retention::run(options).await,
            }
        };
        let explain = |error| {
            output::note(format_args!("pombo: {error:#}"));
            Exit::of(&error)
        };
        outcome.await.unwrap_or_else(explain).into()
    }
}
