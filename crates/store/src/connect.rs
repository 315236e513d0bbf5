//! From a database URL, as providers hand them out, to pools of connections.

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Connect, Manager, ManagerConfig, Pool, QueueMode, Runtime};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::task::JoinHandle;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::sync::CancellationToken;

use crate::tls::Tls;
use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A host that has not answered by then is not given up on, but the next is tried beside it.
const NEXT_HOST_AFTER: Duration = Duration::from_secs(2);

type Connected = Result<(Client, JoinHandle<()>), tokio_postgres::Error>;

/// Opens connections to whichever of the URL's hosts is the primary. The driver would try them in turn, and wait for
/// ever on one that is silent.
#[derive(Clone)]
pub(crate) struct Connector {
    hosts: Arc<[Config]>,
    tls: MakeRustlsConnect,
    current: Arc<Mutex<Current>>,
}

#[derive(Default)]
struct Current {
    host: usize,
    /// Closes the host's connections, whose statements would otherwise each wait out their timeout.
    left: CancellationToken,
}

impl Connector {
    pub fn new(url: &str) -> Result<Self> {
        let (tls, url) = Tls::take_from(url);
        let mut config: Config = url.parse().map_err(|error| Error::Url(Error::from(error).to_string()))?;
        config.keepalives_idle(2 * CONNECT_TIMEOUT).tcp_user_timeout(4 * CONNECT_TIMEOUT);
        if config.get_application_name().is_none() {
            config.application_name("pombo");
        }
        // A check of the certificate is worth nothing if the server may decline to show one.
        if tls.checks_issuer() && config.get_ssl_mode() == SslMode::Prefer {
            config.ssl_mode(SslMode::Require);
        }
        let hosts = match config.get_hosts().len() {
            0 | 1 => [config].into(),
            count => (0..count).map(|index| for_one_host(&config, index)).collect(),
        };
        let tls = MakeRustlsConnect::new(tls.client_config().map_err(Error::Url)?);
        Ok(Self { hosts, tls, current: Arc::default() })
    }

    pub fn pool(&self, size: usize) -> Pool {
        Pool::builder(Manager::from_connect(Config::new(), self.clone(), ManagerConfig::default()))
            .max_size(size)
            // A quiet process then keeps to few of the server's processes, whose memory is still in the CPU's caches.
            .queue_mode(QueueMode::Lifo)
            .runtime(Runtime::Tokio1)
            .wait_timeout(Some(CONNECT_TIMEOUT))
            .create_timeout(Some(CONNECT_TIMEOUT + NEXT_HOST_AFTER * (self.hosts.len() as u32 - 1)))
            .build()
            .expect("a pool that has a runtime may have timeouts")
    }

    async fn connect_to_primary(&self) -> Connected {
        let first = self.current.lock().host;
        let mut untried = (0..self.hosts.len()).map(|turn| (first + turn) % self.hosts.len());
        let mut tries = FuturesUnordered::new();
        loop {
            let attempt =
                |host: usize| async move { (host, self.hosts[host].connect(self.tls.clone()).await) };
            tries.extend(untried.next().map(attempt));
            match tokio::time::timeout(NEXT_HOST_AFTER, tries.next()).await {
                Ok(Some((host, Ok((client, connection))))) => {
                    let running = self.move_to(host).run_until_cancelled_owned(connection);
                    return Ok((client, tokio::spawn(async { drop(running.await) })));
                }
                Ok(Some((_, Err(error)))) if tries.is_empty() && untried.len() == 0 => return Err(error),
                _ => {}
            }
        }
    }

    /// Returns the token that is cancelled when the primary moves again.
    fn move_to(&self, host: usize) -> CancellationToken {
        let mut current = self.current.lock();
        if current.host != host {
            tracing::warn!(host = ?self.hosts[host].get_hosts(), "moving to another Postgres host");
            std::mem::replace(&mut *current, Current { host, ..Current::default() }).left.cancel();
        }
        current.left.clone()
    }
}

impl Connect for Connector {
    fn connect(&self, _: &Config) -> BoxFuture<'_, Connected> {
        Box::pin(self.connect_to_primary())
    }
}

/// The driver cannot take a host out of a configuration, so this copies the rest.
fn for_one_host(all: &Config, index: usize) -> Config {
    let mut one = Config::new();
    match &all.get_hosts()[index] {
        Host::Tcp(name) => one.host(name),
        Host::Unix(path) => one.host_path(path),
    };
    all.get_hostaddrs().get(index).map(|address| one.hostaddr(*address));
    all.get_ports().get(index).or(all.get_ports().first()).map(|port| one.port(*port));
    all.get_user().map(|user| one.user(user));
    all.get_password().map(|password| one.password(password));
    all.get_dbname().map(|name| one.dbname(name));
    all.get_options().map(|options| one.options(options));
    all.get_application_name().map(|name| one.application_name(name));
    all.get_connect_timeout().map(|timeout| one.connect_timeout(*timeout));
    all.get_tcp_user_timeout().map(|timeout| one.tcp_user_timeout(*timeout));
    all.get_keepalives_interval().map(|interval| one.keepalives_interval(interval));
    all.get_keepalives_retries().map(|retries| one.keepalives_retries(retries));
    one.keepalives(all.get_keepalives())
        .keepalives_idle(all.get_keepalives_idle())
        .ssl_mode(all.get_ssl_mode())
        .ssl_negotiation(all.get_ssl_negotiation())
        .channel_binding(all.get_channel_binding())
        .target_session_attrs(TargetSessionAttrs::ReadWrite);
    one
}
