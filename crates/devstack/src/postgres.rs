//! A private Postgres server.

use std::fs;
use std::future::ready;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::fcntl::{OFlag, open};
use nix::sys::signal::Signal;
use nix::sys::stat::Mode;
use nix::unistd::{Uid, User};
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use crate::server::{POLL, START_TIMEOUT, Server, run};
use crate::{folder, free_port, kept_secret, locate, random_password};

const SETTINGS: [&str; 3] = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=300"];

pub struct Postgres {
    programs: PathBuf,
    dir: PathBuf,
    /// Set when this process is root, which Postgres refuses to run as.
    unprivileged: Option<Unprivileged>,
    port: u16,
    password: String,
    server: Option<Server>,
}

impl Postgres {
    /// Starts a server on the data in `dir`, creating it if need be, and waits until it answers.
    pub async fn start(dir: &Path) -> Result<Self> {
        let mut postgres = Self::at(dir, random_password)?;
        postgres.restart().await?;
        Ok(postgres)
    }

    /// Starts a streaming replica in the empty folder `dir`. From then on a commit here waits for the replica, so
    /// that promoting the replica loses nothing.
    pub async fn start_replica(&self, dir: &Path) -> Result<Self> {
        let mut replica = Self::at(dir, || self.password.clone())?;
        let mut copy = self.client("pg_basebackup")?;
        let data = replica.prepare(&mut copy).join("data");
        copy.env("PGPASSWORD", &self.password).args([
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--pgdata",
        ]);
        run(copy.arg(data)).await?;
        replica.restart().await?;

        self.set("synchronous_standby_names", "*").await?;
        let is_synchronous = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'";
        let attached = async {
            while self.psql(is_synchronous).await? == "0" {
                sleep(POLL).await;
            }
            anyhow::Ok(())
        };
        timeout(START_TIMEOUT, attached).await.context("the replica did not begin to stream")??;
        Ok(replica)
    }

    /// Makes this replica a primary, and waits until it takes writes.
    pub async fn promote(&self) -> Result<()> {
        ensure!(self.psql("SELECT pg_promote()").await? == "t", "the replica was not promoted");
        Ok(())
    }

    /// Changes a setting of the running server, for its open connections too.
    pub async fn set(&self, name: &str, value: &str) -> Result<()> {
        self.psql(&format!("ALTER SYSTEM SET {name} = '{value}'")).await?;
        self.psql("SELECT pg_reload_conf()").await.map(drop)
    }

    async fn psql(&self, statement: &str) -> Result<String> {
        let mut psql = self.client("psql")?;
        psql.args([
            "--dbname=postgres",
            "--no-psqlrc",
            "--no-align",
            "--tuples-only",
            "--command",
            statement,
        ]);
        Ok(run(psql.env_clear().env("PGPASSWORD", &self.password)).await?.trim().to_owned())
    }

    /// A client program that is pointed at this server. The command still needs `PGPASSWORD`.
    fn client(&self, program: &str) -> Result<Command> {
        let mut command = Command::new(self.program(program)?);
        command.args(["--host=127.0.0.1", "--username=pombo", "--port", &self.port.to_string()]);
        Ok(command)
    }

    /// A server that is not running yet.
    fn at(dir: &Path, new_password: impl FnOnce() -> String) -> Result<Self> {
        let programs = locate::postgres()?;
        let dir = folder::create(dir)?;
        let password = kept_secret(&dir.join("password"), new_password)?;
        let unprivileged = Uid::effective().is_root().then(|| Unprivileged::give(&dir)).transpose()?;
        Ok(Self { programs, dir, unprivileged, port: free_port()?, password, server: None })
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

    /// Starts the server again on the same port and data, after stopping it if it runs.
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

    /// Creates the data folder under another name and then renames it, so that an interrupted first start leaves no
    /// half-made data.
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
    /// The folder's descriptor, left open across `exec`. A path through it skips the folders above, such as `/root`,
    /// which the user may not be allowed to enter.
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
