//! Other people's programs as child processes.

use std::fs;
use std::net::Ipv4Addr;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use pombo_testkit::eventually;
use tempfile::NamedTempFile;
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

/// A server, which is killed when it is dropped.
pub struct Daemon(Child);

impl Daemon {
    /// Starts the server, and waits until it listens on the loopback port that `command` gives it.
    pub async fn start(command: &mut Command, port: u16) -> Result<Self> {
        let program = program(command);
        let log = NamedTempFile::new()?;
        command.stdin(Stdio::null()).stdout(log.as_file().try_clone()?).stderr(log.as_file().try_clone()?);
        let mut child =
            command.kill_on_drop(true).spawn().with_context(|| format!("cannot run {program}"))?;
        let what = format!("{program} to listen");
        let listens = eventually(&what, async || match child.try_wait() {
            Ok(None) => TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.is_ok().then_some(true),
            _ => Some(false),
        });
        ensure!(listens.await, "{program} exited:\n{}", fs::read_to_string(log)?);
        Ok(Self(child))
    }

    pub fn pid(&self) -> Option<u32> {
        self.0.id()
    }

    pub async fn kill(&mut self) -> Result<()> {
        Ok(self.0.kill().await?)
    }
}

/// Runs a command to its end, and returns what it printed.
pub async fn output_of(command: &mut Command) -> Result<String> {
    let program = program(command);
    let output =
        command.kill_on_drop(true).output().await.with_context(|| format!("cannot run {program}"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    ensure!(output.status.success(), "{program} failed ({}):\n{stdout}{stderr}", output.status);
    Ok(stdout.into_owned())
}

fn program(command: &Command) -> String {
    command.as_std().get_program().display().to_string()
}
