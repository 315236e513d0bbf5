//! One installation of Pombo: a database, a namespace, and the settings that its processes share.

use std::path::PathBuf;

use pombo_devstack::random_password;
use reqwest::Url;
use tokio_postgres::{Client, NoTls};

use crate::{ADMIN_KEY, Amqp, ENCRYPTION_KEY, Launch, Process, Servers};

/// A deployment's processes listen on free ports, and may deliver to loopback over plain HTTP.
pub struct Deployment {
    pub database_url: String,
    pub amqp_url: String,
    pub namespace: String,
    launch: Launch,
}

impl Deployment {
    /// A new, empty deployment on the shared servers.
    pub async fn new(binary: impl Into<PathBuf>) -> Self {
        let servers = Servers::shared().await;
        Self::on(binary, &servers.database_url(), &servers.amqp_url()).await
    }

    /// A new, empty deployment on the given servers, with its own database beside the one in the URL.
    pub async fn on(binary: impl Into<PathBuf>, database_url: &str, amqp_url: &str) -> Self {
        let namespace = format!("t{}", random_password()[..10].to_lowercase());
        connect(database_url).await.batch_execute(&format!("CREATE DATABASE {namespace}")).await.unwrap();
        let mut database_url = Url::parse(database_url).unwrap();
        database_url.set_path(&namespace);
        let launch = Launch::new(binary)
            .env("POMBO_DATABASE_URL", database_url.as_str())
            .env("POMBO_AMQP_URL", amqp_url)
            .env("POMBO_NAMESPACE", &namespace)
            .env("POMBO_ADMIN_KEY", ADMIN_KEY)
            .env("POMBO_ENCRYPTION_KEY", ENCRYPTION_KEY)
            .env("POMBO_ALLOW_HTTP", "true")
            .env("POMBO_ALLOW_NETWORKS", "127.0.0.0/8");
        Self { database_url: database_url.into(), amqp_url: amqp_url.into(), namespace, launch }
    }

    /// Changes how every process is started, as in `.with(|all| all.env(..).toml(..))`.
    #[must_use]
    pub fn with(self, change: impl FnOnce(Launch) -> Launch) -> Self {
        Self { launch: change(self.launch), ..self }
    }

    /// Declares that the test loses jobs or workers on purpose, so that the sweeper may rescue deliveries.
    pub fn injects_faults(&self) {
        self.launch.guard.allow_rescues();
    }

    /// Declares that the test makes a process panic on purpose.
    pub fn expects_panic(&self) {
        self.launch.guard.allow_panics();
    }

    /// Prepares one process, such as `worker` or `migrate`, whose settings can still be changed.
    pub fn launch(&self, command: &str) -> Launch {
        self.launch.clone().args([command])
    }

    /// Starts a role, and waits until it is ready.
    pub async fn start(&self, role: &str) -> Process {
        self.launch(role).start().await
    }

    pub async fn amqp(&self) -> Amqp {
        Amqp::connect(&self.amqp_url, &self.namespace).await
    }

    pub async fn sql(&self) -> Client {
        connect(&self.database_url).await
    }
}

pub(crate) async fn connect(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}
