//! `pombo dev`: every role, on a private Postgres and RabbitMQ.

mod address;
mod demo;
mod welcome;

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use pombo_core::vault::random_key;
use pombo_devstack::{Stack, kept_secret, random_password};
use pombo_tools::output;
use tokio_util::sync::CancellationToken;

use crate::roles::Roles;
use crate::settings::{LISTEN_PORT, METRICS_PORT, Settings};
use crate::{logging, shutdown};
use address::free_address;
use demo::Demo;
use welcome::Welcome;

/// Start a private Postgres and RabbitMQ on loopback, and then every role
///
/// Both servers must be installed, and need not be running. They stop when this does. Their data and the keys that this
/// makes stay in a folder for the next start. Other settings apply as to `pombo serve`.
#[derive(clap::Args)]
pub struct Options {
    /// The folder for the keys and the servers' data; one Pombo at a time can use it
    #[arg(long, value_name = "FOLDER", default_value = ".pombo")]
    data: PathBuf,
    /// Also make a tenant with a healthy and a failing endpoint on a local receiver, and deliver a sample event
    #[arg(long)]
    demo: bool,
}

pub async fn run(options: Options) -> Result<()> {
    options.create_folder()?;
    // The settings are read once now, so that a mistake in them does not wait for the servers.
    logging::start(&options.settings()?)?;
    let stop = shutdown::on_signal()?;
    output::note(format_args!("Starting Postgres and RabbitMQ in {} ...", options.data.display()));
    let Some(stack) = stop.run_until_cancelled(Stack::start(&options.data)).await.transpose()? else {
        return Ok(());
    };
    let outcome = serve(&options, &stack, &stop).await;
    output::note("Stopping Postgres and RabbitMQ ...");
    stack.stop().await;
    outcome
}

async fn serve(options: &Options, stack: &Stack, stop: &CancellationToken) -> Result<()> {
    // Never use the servers that the environment names, which may be production's.
    let mut settings =
        Settings { database_url: stack.database_url(), amqp_url: stack.amqp_url(), ..options.settings()? };
    let demo = options.demo.then(|| Demo::prepare(&options.data, &mut settings)).transpose()?;
    let running = Roles::ALL.start(&settings, stop).await?;
    let welcome = Welcome::new(&running, &settings, &options.data)?;
    let shown = match demo {
        Some(demo) => stop.run_until_cancelled(demo.run(&settings, &welcome)).await.unwrap_or(Ok(())),
        None => {
            welcome.show();
            Ok(())
        }
    };
    if shown.is_err() {
        stop.cancel();
    }
    running.finish().await.and(shown)
}

impl Options {
    /// A new folder gets a `.gitignore`, which keeps its keys out of any repository that it is in.
    fn create_folder(&self) -> Result<()> {
        if !self.data.exists() {
            fs::write(pombo_devstack::create_folder(&self.data)?.join(".gitignore"), "*\n")?;
        }
        Ok(())
    }

    fn settings(&self) -> Result<Settings> {
        Settings::load(&[
            ("database_url", "private".to_owned()),
            ("amqp_url", "private".to_owned()),
            ("admin_key", kept_secret(&self.data.join("admin.key"), random_password)?),
            ("encryption_key", kept_secret(&self.data.join("encryption.key"), random_key)?),
            ("listen", free_address(LISTEN_PORT).to_string()),
            ("metrics_listen", free_address(METRICS_PORT).to_string()),
            ("log_format", "text".to_owned()),
            // The demo prints its own account, which info logs would bury.
            ("log", if self.demo { "warn" } else { "info" }.to_owned()),
        ])
    }
}
