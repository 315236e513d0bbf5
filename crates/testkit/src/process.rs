//! The real binary as a child process.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::{env, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

use crate::guard::Guard;
use crate::{ADMIN_KEY, Answer, Api, clock, eventually, http, until};

const LOG_LINES_SHOWN: usize = 60;
/// Several threads on any machine, since races between tasks need more than one thread to show.
const THREADS: &str = "4";

/// How to start a process. The process inherits nothing from our environment but `PATH`.
#[derive(Clone)]
#[must_use]
pub struct Launch {
    binary: PathBuf,
    args: Vec<OsString>,
    env: BTreeMap<String, OsString>,
    toml: String,
    /// Shared with the clones of this launch, and so by all the processes of a deployment.
    pub(crate) guard: Arc<Guard>,
}

impl Launch {
    /// A process with no settings but free ports and several threads.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        Self {
            binary: binary.into(),
            args: Vec::new(),
            env: BTreeMap::new(),
            toml: String::new(),
            guard: Arc::default(),
        }
        .env("PATH", env::var_os("PATH").unwrap_or_default())
        .env("POMBO_LISTEN", "127.0.0.1:0")
        .env("POMBO_METRICS_LISTEN", "127.0.0.1:0")
        .env("POMBO_THREADS", THREADS)
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.env.remove(name);
        self
    }

    /// Declares that jobs may be lost or late, so that the sweeper may rescue deliveries.
    pub fn allow_rescues(self) -> Self {
        self.guard.allow_rescues();
        self
    }

    /// Adds to the end of the process's TOML file.
    pub fn toml(mut self, text: &str) -> Self {
        self.toml.extend([text, "\n"]);
        self
    }

    /// Sets the process's time of day ahead by `seconds`, or behind if they are negative. Its timers run as usual.
    pub fn clock_off_by(mut self, seconds: i64) -> Self {
        self.env.extend(clock::variables(seconds).map(|(name, value)| (name.to_owned(), value)));
        self
    }

    /// Starts the process without waiting.
    pub fn spawn(self) -> Process {
        let dir = TempDir::with_prefix("pombo-process-").unwrap();
        let mut command = Command::new(&self.binary);
        command.args(&self.args).env_clear().envs(&self.env).current_dir(&dir).stdin(Stdio::null());
        command.stdout(File::create(dir.path().join("stdout")).unwrap());
        command.stderr(File::create(dir.path().join("stderr")).unwrap());
        if !self.toml.is_empty() {
            let config = dir.path().join("pombo.toml");
            fs::write(&config, &self.toml).unwrap();
            command.env("POMBO_CONFIG", config);
        }
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", self.binary));
        Process {
            name: format!("pombo {}", self.args.join(" ".as_ref()).display()),
            child,
            dir,
            bound: Value::Null,
            guard: self.guard,
        }
    }

    /// Starts a role, and waits until it is ready.
    pub async fn start(self) -> Process {
        let mut process = self.spawn();
        process.wait_until_ready().await;
        process
    }

    /// Runs a command that ends by itself.
    pub async fn run(self) -> Exit {
        self.spawn().wait_for_exit().await
    }
}

/// A running process. Dropping it kills it, and fails the test if its log shows a panic or a rescue that the test did
/// not declare. In a test that fails, the end of the log is printed.
pub struct Process {
    name: String,
    child: Child,
    dir: TempDir,
    /// The log line that names the process's addresses.
    bound: Value,
    guard: Arc<Guard>,
}

#[derive(Debug)]
pub struct Exit {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Waits until the process has bound its ports, whether or not it is ready.
    pub async fn wait_until_listening(&mut self) {
        self.bound = eventually("the process to listen", async || {
            assert_eq!(self.child.try_wait().unwrap(), None, "{} has exited", self.name);
            self.logs().into_iter().find(|line| line["message"] == "listening")
        })
        .await;
    }

    pub async fn wait_until_ready(&mut self) {
        self.wait_until_listening().await;
        until("the process to be ready", async || self.probe("/readyz").await.status == 200).await;
    }

    /// The base of the process's API, intake and portal, such as `http://127.0.0.1:41234`.
    pub fn url(&self) -> String {
        self.base("listen")
    }

    /// The base of the process's metrics and probes.
    pub fn metrics_url(&self) -> String {
        self.base("metrics")
    }

    /// A client with the admin key.
    pub fn api(&self) -> Api {
        Api::new(&self.url(), ADMIN_KEY)
    }

    /// Gets `/metrics`, `/healthz` or `/readyz`.
    pub async fn probe(&self, path: &str) -> Answer {
        Answer::to(http().get(self.metrics_url() + path)).await
    }

    /// The sum of the series of the metric `name` that have all the `labels`, if there is any.
    pub async fn metric(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        let page = self.probe("/metrics").await.text;
        page.lines()
            .filter(|line| line.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', '{'])))
            .filter(|line| labels.iter().all(|(label, value)| line.contains(&format!("{label}=\"{value}\""))))
            .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .reduce(|sum, value| sum + value)
    }

    fn base(&self, field: &str) -> String {
        let address = self.bound[field].as_str();
        format!("http://{}", address.unwrap_or_else(|| panic!("{} has no `{field}` address", self.name)))
    }

    pub fn stdout(&self) -> String {
        self.read("stdout")
    }

    pub fn stderr(&self) -> String {
        self.read("stderr")
    }

    /// The JSON lines that the process has logged so far.
    pub fn logs(&self) -> Vec<Value> {
        self.stderr().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn read(&self, file: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.dir.path().join(file)).unwrap()).into_owned()
    }

    /// The process's resident memory now, in KiB.
    pub fn memory_kib(&self) -> u64 {
        let ps = Command::new("ps").args(["-o", "rss=", "-p", &self.pid().to_string()]).output().unwrap();
        String::from_utf8_lossy(&ps.stdout).trim().parse().unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.pid().cast_signed()), signal).unwrap();
    }

    pub async fn wait_for_exit(&mut self) -> Exit {
        let status = eventually("the process to exit", async || self.child.try_wait().unwrap()).await;
        Exit { status, stdout: self.stdout(), stderr: self.stderr() }
    }

    /// Sends SIGTERM, and expects a clean exit.
    pub async fn stop(mut self) -> Exit {
        self.signal(Signal::SIGTERM);
        let exit = self.wait_for_exit().await;
        assert!(exit.status.success(), "{} ended with {}", self.name, exit.status);
        exit
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            self.child.wait().ok();
        }
        let violation = self.guard.violation(&self.stderr());
        if thread::panicking() || violation.is_some() {
            let output = self.stdout() + &self.stderr();
            let lines: Vec<_> = output.lines().collect();
            let tail = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n");
            eprintln!("--- {} (pid {}) ---\n{tail}", self.name, self.pid());
        }
        if let Some(violation) = violation.filter(|_| !thread::panicking()) {
            panic!("{} {violation}", self.name);
        }
    }
}
