//! A private Postgres and RabbitMQ on loopback, for `pombo dev` and the tests alike, and a MinIO and a Mailpit for the tests.
//!
//! The servers are the machine's own programs, run on free ports with random passwords and their default
//! durability. All that they write stays in one folder, which the next start picks up again. They never
//! outlive the process that started them, however it ends.

mod folder;
mod locate;
mod mailpit;
mod minio;
mod port;
mod postgres;
mod rabbitmq;
mod server;

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result, bail};

pub use folder::{create as create_folder, kept_secret, random_password};
pub use mailpit::Mailpit;
pub use minio::Minio;
pub use port::free_port;
pub use postgres::Postgres;
pub use rabbitmq::RabbitMq;

/// Both servers, with their data in one folder. Dropping it stops them without waiting.
pub struct Stack {
    pub postgres: Postgres,
    pub rabbitmq: RabbitMq,
    _lock: File,
}

impl Stack {
    /// Starts both servers on the data in `dir`, creating it if need be, and waits until they answer.
    pub async fn start(dir: &Path) -> Result<Self> {
        let dir = folder::create(dir)?;
        let lock = folder::open(&dir.join("lock"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("{} is in use by another running Pombo", dir.display()),
            other => other.with_context(|| format!("cannot lock {}", dir.display()))?,
        }
        let postgres_dir = dir.join("postgres");
        let rabbitmq_dir = dir.join("rabbitmq");
        let (postgres, rabbitmq) =
            tokio::try_join!(Postgres::start(&postgres_dir), RabbitMq::start(&rabbitmq_dir))?;
        Ok(Self { postgres, rabbitmq, _lock: lock })
    }

    pub fn database_url(&self) -> String {
        self.postgres.url()
    }

    pub fn amqp_url(&self) -> String {
        self.rabbitmq.url()
    }

    /// Shuts both servers down cleanly and waits until they are gone.
    pub async fn stop(mut self) {
        tokio::join!(self.postgres.stop(), self.rabbitmq.close());
    }
}
