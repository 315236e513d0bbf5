//! Postgres and RabbitMQ on data that is thrown away.

use std::cell::OnceCell;
use std::ops::{Deref, DerefMut};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use pombo_devstack::Stack;
use tempfile::TempDir;
use tokio::sync::Mutex;

/// Each test leaves some twenty quorum queues behind, and with thousands RabbitMQ slows down and can stall.
const TESTS_PER_SERVERS: usize = 120;

/// SCRAM is slow on purpose, and far slower in a debug build. The tests with a server of their own still use it.
const PLAIN_LOGIN: &str = "host all all 127.0.0.1/32 password\n";

/// A [`Stack`] in a temporary folder, for a test that stops or harms the servers. The servers and the folder go when
/// this is dropped.
pub struct Servers {
    stack: Stack,
    dir: TempDir,
    _janitor: Option<Child>,
}

impl Servers {
    pub async fn start() -> Self {
        let dir = TempDir::with_prefix("pombo-servers-").unwrap();
        Self { stack: Stack::start(dir.path()).await.unwrap(), dir, _janitor: None }
    }

    /// The servers that this test shares with others, and so must not harm. A test is known by its thread.
    pub async fn shared() -> Arc<Self> {
        static NEWEST: Mutex<Option<(Arc<Servers>, usize)>> = Mutex::const_new(None);
        thread_local!(static OWN: OnceCell<Arc<Servers>> = const { OnceCell::new() });
        if let Some(own) = OWN.with(|own| own.get().cloned()) {
            return own;
        }
        let mut newest = NEWEST.lock().await;
        let (servers, tests) = match newest.take().filter(|(_, tests)| *tests < TESTS_PER_SERVERS) {
            Some(in_use) => in_use,
            None => (Arc::new(Self::start_for_sharing().await), 0),
        };
        *newest = Some((servers.clone(), tests + 1));
        OWN.with(|own| own.get_or_init(|| servers).clone())
    }

    async fn start_for_sharing() -> Self {
        let mut servers = Self::start().await;
        servers.postgres.write("pg_hba.conf", PLAIN_LOGIN).unwrap();
        servers.postgres.restart().await.unwrap();
        servers._janitor = Some(servers.clean_up_at_exit());
        servers
    }

    /// The last shared servers are in a static, which is never dropped. So a shell stops the servers and removes their
    /// folder once our end of its input closes.
    fn clean_up_at_exit(&self) -> Child {
        Command::new("/bin/sh")
            .args(["-c", r#"read -r _; kill -s QUIT "$1"; kill -s KILL "$2"; sleep 1; rm -rf "$0""#])
            .arg(self.dir.path())
            .args([self.postgres.pid(), self.rabbitmq.pid()].map(|pid| pid.unwrap().to_string()))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap()
    }
}

impl Drop for Servers {
    /// Skips the clean shutdown, which would write to the folder while it is being removed.
    fn drop(&mut self) {
        for (pid, signal) in [(self.postgres.pid(), Signal::SIGQUIT), (self.rabbitmq.pid(), Signal::SIGKILL)]
        {
            if let Some(pid) = pid {
                kill(Pid::from_raw(pid.cast_signed()), signal).ok();
            }
        }
    }
}

impl Deref for Servers {
    type Target = Stack;

    fn deref(&self) -> &Stack {
        &self.stack
    }
}

impl DerefMut for Servers {
    fn deref_mut(&mut self) -> &mut Stack {
        &mut self.stack
    }
}
