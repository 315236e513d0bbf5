//! One server process that cannot outlive us.
//!
//! A small shell script stands between us and the server, and stops it when our end of a pipe closes. The
//! two have a process group of their own, so a terminal's Ctrl-C reaches only us and we choose the order.

use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use crate::folder;

pub(crate) const START_TIMEOUT: Duration = Duration::from_secs(120);
pub(crate) const POLL: Duration = Duration::from_millis(25);
const LOG_LINES_SHOWN: usize = 25;

pub(crate) struct Server {
    supervisor: Child,
    pid: u32,
    log: PathBuf,
}

impl Server {
    /// A command for [`Server::spawn`] that runs `program`, which shuts down cleanly on `stop`.
    pub(crate) fn command(program: &Path, stop: Signal) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", include_str!("supervise.sh"), "supervise"]);
        command.arg(stop.as_str().trim_start_matches("SIG")).arg(program);
        command
    }

    /// Starts the server with its output in `log`, and waits until `is_ready` says so of its pid.
    pub(crate) async fn spawn<F: Future<Output = bool>>(
        mut command: Command,
        log: PathBuf,
        is_ready: impl Fn(u32) -> F,
    ) -> Result<Self> {
        let output = lock(&log).await?;
        output.set_len(0)?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(output).process_group(0);
        let mut supervisor = command.spawn().context("cannot run /bin/sh")?;
        let stdout = supervisor.stdout.take().context("the supervisor has no output")?;
        let pid = BufReader::new(stdout).lines().next_line().await?.context("the supervisor gave no pid")?;
        let mut server = Self { supervisor, pid: pid.parse()?, log };

        let ready = async {
            while !is_ready(server.pid).await {
                ensure!(server.supervisor.try_wait()?.is_none(), "it exited");
                sleep(POLL).await;
            }
            Ok(())
        };
        match timeout(START_TIMEOUT, ready).await.context("it gave no answer").flatten() {
            Ok(()) => Ok(server),
            Err(error) => {
                Err(anyhow!("{error}. The end of {}:\n{}", server.log.display(), server.log_tail()))
            }
        }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.pid
    }

    pub(crate) async fn stop(mut self) {
        // Waiting closes the supervisor's input, which is its order to stop.
        if let Err(error) = self.supervisor.wait().await {
            tracing::warn!(%error, pid = self.pid, "cannot wait for a server to stop");
        }
    }

    pub(crate) async fn kill(self) {
        // The signal fails only if the server is gone already.
        kill(Pid::from_raw(self.pid.cast_signed()), Signal::SIGKILL).ok();
        self.stop().await;
    }

    fn log_tail(&self) -> String {
        let log = fs::read(&self.log).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n")
    }
}

/// Opens and locks a server's log. Every process of the server inherits the lock with its output, so this
/// waits out an earlier server that is still shutting down on the same data.
async fn lock(log: &Path) -> Result<File> {
    let file = folder::open(log)?;
    let locked = async {
        while file.try_lock().is_err() {
            sleep(POLL).await;
        }
    };
    timeout(START_TIMEOUT, locked)
        .await
        .with_context(|| format!("another server is writing {}", log.display()))?;
    Ok(file)
}

pub(crate) async fn is_listening(port: u16) -> bool {
    TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.is_ok()
}

/// Runs a tool to its end, and returns what it printed.
pub(crate) async fn run(command: &mut Command) -> Result<String> {
    let program = Path::new(command.as_std().get_program()).display().to_string();
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await;
    let output = output.with_context(|| format!("cannot run {program}"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    ensure!(output.status.success(), "{program} failed ({}):\n{stdout}{stderr}", output.status);
    Ok(stdout.into_owned())
}
