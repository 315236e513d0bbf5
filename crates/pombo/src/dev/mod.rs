//! `pombo dev`: every role, on a private Postgres and RabbitMQ.

use std::path::PathBuf;

use pombo_core::vault::random_key;
use pombo_devstack::Stack;

use crate::roles::Roles;
use crate::settings::Settings;
use crate::{logging, shutdown};

#[derive(clap::Args)]
pub struct Options {
    /// The folder for the servers' data
    #[arg(long, default_value = ".pombo")]
    data: PathBuf,
}

pub async fn run(options: Options) -> anyhow::Result<()> {
    let stop = shutdown::on_signal()?;
    let stack = Stack::start(&options.data).await?;
    let admin_key = random_key();
    let settings = Settings::load(&[
        ("database_url", stack.database_url()),
        ("amqp_url", stack.amqp_url()),
        ("admin_key", admin_key.clone()),
        ("encryption_key", random_key()),
        ("log_format", "text".to_owned()),
    ])?;
    logging::start(&settings)?;
    let running = Roles::ALL.start(&settings, &stop).await?;
    running.address.inspect(|address| println!("Pombo is at http://{address}, with the key {admin_key}"));
    let outcome = running.finish().await;
    stack.stop().await;
    outcome
}
