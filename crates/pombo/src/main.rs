//! The `pombo` command.

mod dev;
mod gauges;
mod logging;
mod monitor;
mod roles;
mod server;
mod services;
mod settings;
mod shutdown;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use roles::Roles;
use services::Services;
use settings::Settings;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A self-hosted webhook sender.
///
/// Settings come from the TOML file that POMBO_CONFIG names, and from POMBO_* variables, which win.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start a private Postgres and RabbitMQ on loopback, and then every role
    Dev(dev::Options),
    /// Run every role in one process
    Serve,
    /// Take events from the exchange, /v1/events and /in/, store them and publish their jobs
    Ingest,
    /// Sign, POST, record and retry; run as many as you need
    Worker,
    /// Serve the management API and the portal
    Api,
    /// Apply migrations and declare the broker's topology, as every role also does when it starts
    Migrate,
    /// Seal every stored secret again with POMBO_ENCRYPTION_KEY, so that the previous keys can be dropped
    ///
    /// First add the new key to POMBO_PREVIOUS_ENCRYPTION_KEYS in every process, and then swap the two in every
    /// process. This is safe to run under traffic, and to run again.
    RotateKey,
}

#[tokio::main]
async fn main() -> ExitCode {
    match run(Arguments::parse().command).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("pombo: {error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Dev(options) => dev::run(options).await,
        Command::Serve => serve(Roles::ALL).await,
        Command::Ingest => serve(Roles { ingest: true, ..Roles::default() }).await,
        Command::Worker => serve(Roles { worker: true, ..Roles::default() }).await,
        Command::Api => serve(Roles { api: true, ..Roles::default() }).await,
        Command::Migrate => Services::new(&configure()?)?.migrate().await,
        Command::RotateKey => rotate_key().await,
    }
}

async fn serve(roles: Roles) -> anyhow::Result<()> {
    let (settings, stop) = (configure()?, shutdown::on_signal()?);
    roles.start(&settings, &stop).await?.finish().await
}

async fn rotate_key() -> anyhow::Result<()> {
    let store = Services::new(&configure()?)?.store;
    store.check_keys().await?;
    println!("Sealed {} values again. None is left that needs a previous key.", store.reseal().await?);
    Ok(())
}

fn configure() -> anyhow::Result<Settings> {
    let settings = Settings::load(&[])?;
    logging::start(&settings)?;
    Ok(settings)
}
