//! A private RabbitMQ node, alone or in a cluster.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use nix::sys::signal::Signal;
use tokio::process::Command;

use crate::server::{Server, is_listening, run};
use crate::{folder, free_port, kept_secret, locate, random_password};

/// Flags for every Erlang system that starts, RabbitMQ's own helpers included: no daemon left behind, no listener off
/// loopback, and no spinning on cores that others need.
const ERL_FLAGS: &str = "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} \
                         +sbwt none +sbwtdcpu none +sbwtdio none";

pub struct RabbitMq {
    host: Arc<Host>,
    name: String,
    dir: PathBuf,
    port: u16,
    distribution_port: u16,
    server: Option<Server>,
}

impl RabbitMq {
    /// Starts one node on the data in `dir`, creating it if need be, and waits until it answers.
    pub async fn start(dir: &Path) -> Result<Self> {
        Self::start_with(dir, "").await
    }

    /// Like [`Self::start`], with more lines for `rabbitmq.conf`.
    pub async fn start_with(dir: &Path, settings: &str) -> Result<Self> {
        Self::start_node(Arc::new(Host::start(dir).await?), 1, settings).await
    }

    /// Starts a new cluster of `size` nodes in the empty folder `dir`.
    pub async fn start_cluster(dir: &Path, size: usize) -> Result<Vec<Self>> {
        let host = Arc::new(Host::start(dir).await?);
        let nodes = try_join_all((1..=size).map(|number| Self::start_node(host.clone(), number, ""))).await?;
        for node in nodes.iter().skip(1) {
            node.rabbitmqctl(&["stop_app"]).await?;
            node.rabbitmqctl(&["join_cluster", nodes[0].name()]).await?;
            node.rabbitmqctl(&["start_app"]).await?;
        }
        Ok(nodes)
    }

    async fn start_node(host: Arc<Host>, number: usize, settings: &str) -> Result<Self> {
        let mut node = Self {
            name: format!("pombo{number}@localhost"),
            dir: folder::create(&host.dir.join(format!("node{number}")))?,
            host,
            port: free_port()?,
            distribution_port: free_port()?,
            server: None,
        };
        let settings = format!(
            "listeners.tcp.1 = 127.0.0.1:{}\ndefault_user = pombo\ndefault_pass = {}\n{settings}",
            node.port, node.host.password
        );
        fs::write(node.dir.join("rabbitmq.conf"), settings)?;
        node.restart().await?;
        Ok(node)
    }

    pub fn url(&self) -> String {
        format!("amqp://pombo:{}@127.0.0.1:{}/%2f", self.host.password, self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The node's name in its cluster.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The Erlang system's process, while it runs.
    pub fn pid(&self) -> Option<u32> {
        self.server.as_ref().map(Server::pid)
    }

    /// Shuts the node down cleanly.
    pub async fn stop(&mut self) {
        if let Some(server) = self.server.take() {
            server.stop().await;
        }
    }

    /// Ends the node with SIGKILL.
    pub async fn kill(&mut self) {
        if let Some(server) = self.server.take() {
            server.kill().await;
        }
    }

    /// Stops the node for good. The last node of a cluster also stops the port mapper that the nodes shared.
    pub async fn close(mut self) {
        self.stop().await;
        if let Some(host) = Arc::into_inner(self.host) {
            host.epmd.stop().await;
        }
    }

    /// Starts the node again on the same port and data, after stopping it if it runs.
    pub async fn restart(&mut self) -> Result<()> {
        self.stop().await;
        let mut command = Server::command(&self.host.programs.join("rabbitmq-server"), Signal::SIGTERM);
        self.prepare(&mut command);
        let server = Server::spawn(command, self.dir.join("log"), |_| is_listening(self.port)).await;
        self.server = Some(server.context("RabbitMQ did not start")?);
        Ok(())
    }

    /// Starts again on the same port and password, with no exchange, queue or message left.
    pub async fn restart_empty(&mut self) -> Result<()> {
        self.kill().await;
        fs::remove_dir_all(self.dir.join("data"))?;
        self.restart().await
    }

    /// Runs `rabbitmqctl` against this node, and returns what it printed.
    pub async fn rabbitmqctl(&self, args: &[&str]) -> Result<String> {
        let mut command = Command::new(self.host.programs.join("rabbitmqctl"));
        self.prepare(&mut command);
        run(command.arg("--silent").args(args)).await
    }

    /// Every path is set, also of files that do not exist, so that the system's own settings are not read.
    fn prepare(&self, command: &mut Command) {
        command
            .env_clear()
            .current_dir(&self.dir)
            .env("PATH", &self.host.path)
            .env("HOME", &self.host.dir)
            .env("LANG", "C.UTF-8")
            .env("ERL_FLAGS", ERL_FLAGS)
            .env("ERL_EPMD_PORT", self.host.epmd_port.to_string())
            .env("ERL_CRASH_DUMP_SECONDS", "0")
            .env("RABBITMQ_NODENAME", &self.name)
            .env("RABBITMQ_DIST_PORT", self.distribution_port.to_string())
            .env("RABBITMQ_SCHEDULER_BIND_TYPE", "u")
            .env("RABBITMQ_CONFIG_FILE", self.dir.join("rabbitmq.conf"))
            .env("RABBITMQ_CONFIG_FILES", self.dir.join("conf.d"))
            .env("RABBITMQ_ADVANCED_CONFIG_FILE", self.dir.join("advanced.config"))
            .env("RABBITMQ_CONF_ENV_FILE", self.dir.join("rabbitmq-env.conf"))
            .env("RABBITMQ_ENABLED_PLUGINS_FILE", self.dir.join("enabled_plugins"))
            .env("RABBITMQ_MNESIA_BASE", self.dir.join("data"))
            .env("RABBITMQ_LOG_BASE", &self.dir)
            .env("RABBITMQ_LOGS", "-")
            // Makes the start script become the Erlang system instead of forking it, so that the pid is the Erlang
            // system's.
            .env("RUNNING_UNDER_SYSTEMD", "true");
    }
}

/// What the nodes of a cluster share: programs, credentials, and the daemon by which they find each other.
struct Host {
    programs: PathBuf,
    path: OsString,
    dir: PathBuf,
    password: String,
    epmd_port: u16,
    epmd: Server,
}

impl Host {
    async fn start(dir: &Path) -> Result<Self> {
        let programs = locate::rabbitmq()?;
        let erlang = locate::erlang()?;
        let dir = folder::create(dir)?;
        let password = kept_secret(&dir.join("password"), random_password)?;
        kept_secret(&dir.join(".erlang.cookie"), random_password)?;

        let epmd_port = free_port()?;
        let mut command = Server::command(&erlang.join("epmd"), Signal::SIGTERM);
        command.args(["-address", "127.0.0.1", "-port", &epmd_port.to_string()]);
        let epmd = Server::spawn(command, dir.join("epmd.log"), |_| is_listening(epmd_port)).await;
        let epmd = epmd.context("Erlang's port mapper did not start")?;

        let path = env::join_paths([erlang].into_iter().chain(locate::on_path()))?;
        Ok(Self { programs, path, dir, password, epmd_port, epmd })
    }
}
