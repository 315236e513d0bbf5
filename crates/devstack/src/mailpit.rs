//! A private Mailpit, as the mail server of the tests. It keeps what it is sent, and passes nothing on.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result};
use nix::sys::signal::Signal;

use crate::server::{Server, is_listening};
use crate::{folder, free_port, locate};

/// Dropping a `Mailpit` kills the server without waiting.
pub struct Mailpit {
    smtp_port: u16,
    http_port: u16,
    server: Server,
}

impl Mailpit {
    /// Starts the server on the data in `dir`, with any more `options` of its command line, and waits until it listens.
    /// The program `mailpit` is on `PATH`, or else in the folder `installed`.
    pub async fn start(dir: &Path, installed: &Path, options: &[impl AsRef<OsStr>]) -> Result<Self> {
        let program = locate::mailpit(installed)?.join("mailpit");
        let dir = folder::create(dir)?;
        let (smtp_port, http_port) = (free_port()?, free_port()?);

        let mut command = Server::command(&program, Signal::SIGKILL);
        command
            .args([
                "--smtp",
                &format!("127.0.0.1:{smtp_port}"),
                "--listen",
                &format!("127.0.0.1:{http_port}"),
            ])
            .args(["--disable-version-check", "--smtp-disable-rdns", "--database"])
            .arg(dir.join("mail.db"))
            .args(options)
            .env_clear();
        let is_ready = |_| async move { is_listening(smtp_port).await && is_listening(http_port).await };
        let server = Server::spawn(command, dir.join("log"), is_ready).await;
        Ok(Self { smtp_port, http_port, server: server.context("Mailpit did not start")? })
    }

    pub fn smtp_url(&self) -> String {
        format!("smtp://127.0.0.1:{}", self.smtp_port)
    }

    pub fn api_url(&self) -> String {
        format!("http://127.0.0.1:{}/api/v1", self.http_port)
    }

    pub fn pid(&self) -> u32 {
        self.server.pid()
    }
}
