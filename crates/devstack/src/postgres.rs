//! A private Postgres server.

use std::fs;
use std::future::ready;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::fcntl::{OFlag, open};
use nix::sys::signal::Signal;
use nix::sys::stat::Mode;
use nix::unistd::{Uid, User};
use tokio::process::Command;

use crate::server::{Server, run};
use crate::{folder, free_port, kept_secret, locate, random_password};

const SETTINGS: [&str; 3] = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=300"];

pub struct Postgres {
    programs: PathBuf,
    dir: PathBuf,
    /// Set when we are root, which Postgres refuses to run as.
    unprivileged: Option<Unprivileged>,
    port: u16,
    password: String,
    server: Option<Server>,
}

impl Postgres {
    /// Starts a server on the data in `dir`, creating it if need be, and waits until it answers.
    pub async fn start(dir: &Path) -> Result<Self> {
        let programs = locate::postgres()?;
        let dir = folder::create(dir)?;
        let password = kept_secret(&dir.join("password"), random_password)?;
        let unprivileged = Uid::effective().is_root().then(|| Unprivileged::give(&dir)).transpose()?;
        let mut postgres = Self { programs, dir, unprivileged, port: free_port()?, password, server: None };
        postgres.restart().await?;
        Ok(postgres)
    }

    /// The URL of the default database, as the superuser.
    pub fn url(&self) -> String {
        format!("postgres://pombo:{}@127.0.0.1:{}/postgres", self.password, self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The path of one of this version's programs, such as `pg_dump`.
    pub fn program(&self, name: &str) -> Result<PathBuf> {
        // What was found on PATH may be a link, with none to the other programs beside it.
        Ok(self.programs.join("postgres").canonicalize()?.with_file_name(name))
    }

    /// The main process, while it runs. Each connection is a child of it.
    pub fn pid(&self) -> Option<u32> {
        self.server.as_ref().map(Server::pid)
    }

    /// Writes a file in the data folder, such as `pg_hba.conf` or `server.key`, that only the server can read.
    pub fn write(&self, name: &str, contents: &str) -> Result<()> {
        let path = self.dir.join("data").join(name);
        fs::write(&path, contents)?;
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
        Ok(chown(path, Some(self.dir.metadata()?.uid()), None)?)
    }

    /// Shuts down cleanly, ending the open connections.
    pub async fn stop(&mut self) {
        if let Some(server) = self.server.take() {
            server.stop().await;
        }
    }

    /// Ends the main process with SIGKILL, so that the next start has to recover.
    pub async fn kill(&mut self) {
        if let Some(server) = self.server.take() {
            server.kill().await;
        }
    }

    /// Starts again on the same port and data, after stopping if it runs.
    pub async fn restart(&mut self) -> Result<()> {
        self.stop().await;
        if !self.dir.join("data").exists() {
            self.initialise().await.context("cannot create the Postgres data folder")?;
        }
        let mut command = Server::command(&self.programs.join("postgres"), Signal::SIGINT);
        let dir = self.prepare(&mut command);
        command.arg("-D").arg(dir.join("data")).arg("-p").arg(self.port.to_string());
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        let server = Server::spawn(command, self.dir.join("log"), |pid| ready(self.is_ready(pid))).await;
        self.server = Some(server.context("Postgres did not start")?);
        Ok(())
    }

    /// Works under another name and renames, so that an interrupted first start leaves no half-made data.
    async fn initialise(&self) -> Result<()> {
        let draft = format!("draft-{}", rand::random::<u32>());
        let mut command = Command::new(self.programs.join("initdb"));
        let dir = self.prepare(&mut command);
        command.args(["--username=pombo", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]);
        run(command.arg("--pwfile").arg(dir.join("password")).arg(dir.join(&draft))).await?;
        Ok(fs::rename(self.dir.join(draft), self.dir.join("data"))?)
    }

    /// Sets whom `command` runs as, and returns the path by which it can reach our folder.
    fn prepare(&self, command: &mut Command) -> PathBuf {
        command.env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C").current_dir("/");
        let Some(Unprivileged { user, dir }) = &self.unprivileged else { return self.dir.clone() };
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        format!("/proc/self/fd/{}", dir.as_raw_fd()).into()
    }

    /// Reads the status where `pg_ctl` does: the port is open before recovery has ended.
    fn is_ready(&self, pid: u32) -> bool {
        let status = fs::read_to_string(self.dir.join("data/postmaster.pid")).unwrap_or_default();
        status.starts_with(&format!("{pid}\n")) && status.trim_end().ends_with("\nready")
    }
}

/// The user that runs the server for root, and its way into the folder.
struct Unprivileged {
    user: User,
    /// Left open across `exec`. A path through it skips the folders above, such as `/root`, which the user
    /// may not be allowed to enter.
    dir: OwnedFd,
}

impl Unprivileged {
    fn give(dir: &Path) -> Result<Self> {
        let user = User::from_name("nobody")?
            .context("Postgres cannot run as root, and there is no user `nobody`")?;
        for path in [dir, &dir.join("password")] {
            chown(path, Some(user.uid.as_raw()), Some(user.gid.as_raw()))
                .with_context(|| format!("cannot give {} to the user `nobody`", path.display()))?;
        }
        Ok(Self { user, dir: open(dir, OFlag::O_DIRECTORY, Mode::empty())? })
    }
}
