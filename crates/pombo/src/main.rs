//! The `pombo` command.

mod connections;
mod cors;
mod dev;
mod doctor;
mod gauges;
mod logging;
mod monitor;
mod roles;
mod runtime;
mod server;
mod services;
mod settings;
mod shutdown;
mod startup;
mod topology;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use pombo_store::Store;
use pombo_tools::output::counted;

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
    /// After a restore, delete the bucket's objects that were written since the backup, which no erasure would reach
    ///
    /// Never run it on a restored copy that shares its prefix with the original, whose newer packs it would delete.
    PruneBucket {
        /// Delete the objects. Without this, they are only counted
        #[arg(long)]
        yes: bool,
    },
    Doctor(doctor::Options),
    #[command(flatten)]
    Tool(Box<pombo_tools::Tool>),
    /// Print the script that completes these commands in a shell
    #[command(after_help = "For example, in ~/.bashrc:\n  source <(pombo completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let outcome = runtime::build().and_then(|runtime| {
        let outcome = runtime.block_on(run(command));
        // After a failure, a task may be in the middle of work that would otherwise be waited for.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        eprintln!("pombo: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(command: Command) -> anyhow::Result<ExitCode> {
    let outcome = match command {
        Command::Dev(options) => dev::run(options).await,
        Command::Serve => serve(Roles::ALL).await,
        Command::Ingest => serve(Roles { ingest: true, ..Roles::default() }).await,
        Command::Worker => serve(Roles { worker: true, ..Roles::default() }).await,
        Command::Api => serve(Roles { api: true, ..Roles::default() }).await,
        Command::Migrate => migrate().await,
        Command::RotateKey => rotate_key().await,
        Command::PruneBucket { yes } => prune_bucket(yes).await,
        Command::Doctor(options) => return Ok(doctor::run(options).await),
        Command::Tool(tool) => return Ok(tool.run(settings::profiles).await),
        Command::Completions { shell } => completions(shell),
    };
    outcome?;
    Ok(ExitCode::SUCCESS)
}

async fn serve(roles: Roles) -> anyhow::Result<()> {
    let settings = configure()?;
    let stop = shutdown::on_signal()?;
    roles.start(&settings, &stop).await?.finish().await
}

async fn migrate() -> anyhow::Result<()> {
    let settings = configure()?;
    Services::new(&settings)?.migrate(&settings).await
}

async fn rotate_key() -> anyhow::Result<()> {
    let store = migrated_store().await?;
    println!("Sealed {} values again. None is left that needs a previous key.", store.reseal().await?);
    Ok(())
}

async fn prune_bucket(delete: bool) -> anyhow::Result<()> {
    let store = migrated_store().await?;
    store.load_keys().await?;
    let objects = counted(store.prune_bucket(delete).await? as u64, "object", "objects");
    if delete {
        println!("Deleted {objects} that the database does not know.");
    } else {
        println!("This would delete {objects} that the database does not know. Add --yes to do it.");
    }
    Ok(())
}

async fn migrated_store() -> anyhow::Result<Store> {
    let store = Services::new(&configure()?)?.store;
    let pending = store.db().await?.inspect_schema().await?;
    anyhow::ensure!(pending.is_empty(), "the schema is older than this version: run `pombo migrate` first");
    store.check_keys().await?;
    Ok(store)
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // The generator panics if it cannot write, so it writes to memory first.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "pombo", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

fn configure() -> anyhow::Result<Settings> {
    let settings = Settings::load(&[])?;
    logging::start(&settings)?;
    Ok(settings)
}
