//! Opens connections, and only to addresses that the rules allow.
//!
//! The address that is judged is the one that is dialled, also through a proxy, so a name that resolves one way
//! when it is saved and another way later gains nothing.

use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::rt::TokioIo;
use pombo_core::address::{AddressRules, Owner};
use pombo_core::delivery::Cause;
use pombo_core::endpoint::{basic_authorization, take_basic};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_rustls::TlsConnector;
use tower_service::Service;
use url::Url;

use super::deadline::Deadline;
use super::failure::{Failure, Fault};
use super::resolver::Resolver;
use super::route::{Routes, SILENCE, Watch};
use super::tls::{self, Stream};

/// A host's next address is tried this long after the one before, without giving up on that one.
const STAGGER: Duration = Duration::from_millis(250);
const MAX_ADDRESSES: usize = 8;
/// A lookup or a dial that takes this long has its cause looked into, since an outage may be over by the deadline.
const SLOW: Duration = Duration::from_secs(2);

pub struct Target<'a> {
    /// Whose endpoint this is, which decides the addresses that it may reach.
    pub owner: Owner,
    pub host: &'a str,
    pub port: u16,
    /// `None` for a connection in the clear.
    pub tls: Option<&'a TlsConnector>,
}

pub struct Connection {
    pub stream: Box<dyn Stream>,
    pub peer: IpAddr,
    /// To be told whenever the host answers, which is evidence that our own route works.
    pub watch: Arc<Watch>,
}

/// How far a connection got, for [`Dialler::blame_timeout`].
#[derive(Default)]
pub struct Progress {
    /// The attempt needed a new connection, and so a lookup.
    has_dialled: AtomicBool,
    /// Set once the name is resolved.
    addresses: OnceLock<Vec<IpAddr>>,
}

/// How requests leave.
#[derive(Clone)]
pub struct Egress {
    pub addresses: AddressRules,
    /// An HTTP proxy that allows `CONNECT`.
    pub proxy: Option<Url>,
    /// Where receivers' names are looked up. If empty, the system's resolvers are used.
    pub dns_servers: Vec<SocketAddr>,
}

pub struct Dialler {
    rules: AddressRules,
    resolver: Arc<Resolver>,
    routes: Routes,
    proxy: Option<Tunnel<HttpConnector>>,
}

impl Dialler {
    pub fn new(egress: Egress) -> anyhow::Result<Self> {
        Ok(Self {
            rules: egress.addresses,
            resolver: Arc::new(Resolver::new(&egress.dns_servers)?),
            routes: Routes::new(),
            proxy: egress.proxy.map(tunnel).transpose()?,
        })
    }

    /// Has no timeout of its own. A caller whose deadline passes asks [`Self::blame_timeout`] why.
    pub async fn connect(&self, target: Target<'_>, progress: &Progress) -> Result<Connection, Failure> {
        progress.has_dialled.store(true, Relaxed);
        let addresses = self.allowed_addresses(&target).await?;
        progress.addresses.get_or_init(|| addresses.clone());
        let (tcp, peer) = self.reach(target.host, &addresses, target.port).await?;
        let stream = match target.tls {
            Some(tls) => tls::handshake(tls, target.host, tcp).await?,
            None => Box::new(tcp),
        };
        Ok(Connection { stream, peer, watch: self.routes.watch(peer).clone() })
    }

    /// Whose fault it is that `deadline` has just passed. `peer` is the address of the connection, if there was one.
    pub async fn blame_timeout(
        &self,
        host: &str,
        progress: &Progress,
        peer: Option<IpAddr>,
        deadline: Deadline,
    ) -> Failure {
        let timeout = deadline.missed();
        let began = deadline.began;
        if timeout.ours.is_some() {
            return timeout;
        }
        // A slow lookup may have left the receiver too little of the time.
        if progress.has_dialled.load(Relaxed) && self.resolver.was_down(began).await {
            return Resolver::outage();
        }
        if let Some(peer) = peer {
            return self.outage(&[peer], began).await.unwrap_or(timeout);
        }
        if let Some(addresses) = progress.addresses.get() {
            return self.outage(addresses, began).await.unwrap_or(Failure::connect_timeout(deadline.allowed));
        }
        if self.resolver.is_down(began).await { Resolver::outage() } else { Failure::name_servers(host) }
    }

    /// Like [`Self::blame_timeout`], for an attempt that spent its time waiting for another attempt's connection.
    pub async fn blame_wait(&self, deadline: Deadline) -> Failure {
        let timeout = deadline.missed();
        if self.resolver.was_down(deadline.began).await { Resolver::outage() } else { timeout }
    }

    /// This worker's own outage, if that is why `addresses` have not answered since `began`.
    async fn outage(&self, addresses: &[IpAddr], began: Instant) -> Option<Failure> {
        let watch = self.routes.watch(*addresses.first()?);
        let evidence = if self.proxy.is_none() && self.routes.are_lost(addresses) {
            "it has no default route"
        } else if watch.had_outage_since(began) {
            return Some(Failure::ours(Fault::Route, "this worker was cut off during the request".into()));
        } else if !watch.is_quiet(began) {
            return None;
        } else if watch.has_witnesses() {
            "several hosts fell silent together"
        } else if self.resolver.has_lost_the_internet(began).await {
            "no receiver answers, and neither does its resolver"
        } else {
            return None;
        };
        watch.note_outage();
        Some(Failure::ours(Fault::Route, format!("this worker is cut off: {evidence}")))
    }

    async fn allowed_addresses(&self, target: &Target<'_>) -> Result<Vec<IpAddr>, Failure> {
        let &Target { owner, host, port, tls } = target;
        let may_be_internal = !self.rules.allow_networks.is_empty()
            || (owner == Owner::Platform && !self.rules.platform_networks.is_empty());
        let mut addresses = match host.parse() {
            Ok(address) => vec![address],
            Err(_) => {
                let lookup = Box::pin(self.resolver.lookup(host, may_be_internal));
                let began = Instant::now();
                let addresses = if_slow(lookup, self.resolver.is_down(began)).await?;
                // Our resolver's outage has used part of the timeout, so the request might be cut off. Report our own
                // fault instead.
                if began.elapsed() > SLOW && self.resolver.was_down(began).await {
                    return Err(Resolver::outage());
                }
                addresses
            }
        };
        let mut refusal = Failure::new(Cause::Dns, format!("The name {host} has no address."));
        addresses.retain(|address| {
            match self.rules.check_socket(owner, (*address, port).into(), tls.is_some()) {
                Ok(()) => true,
                Err(blocked) => {
                    refusal = Failure::new(Cause::Blocked, format!("The URL {blocked}."));
                    false
                }
            }
        });
        addresses.truncate(MAX_ADDRESSES);
        if addresses.is_empty() { Err(refusal) } else { Ok(addresses) }
    }

    async fn dial(&self, address: SocketAddr) -> Result<TcpStream, Failure> {
        let Some(mut proxy) = self.proxy.clone() else {
            let stream = TcpStream::connect(address)
                .await
                .and_then(|stream| stream.set_nodelay(true).map(|()| stream));
            return stream.map_err(|error| Failure::connecting(&error, address));
        };
        let target = format!("http://{address}").parse().expect("an address is a valid authority");
        proxy.call(target).await.map(TokioIo::into_inner).map_err(|error| Failure::tunnelling(&error))
    }

    /// The first connection that opens. Or else the first address's failure, unless another's says more.
    async fn dial_any(&self, addresses: &[IpAddr], port: u16) -> Result<(TcpStream, IpAddr), Failure> {
        let dial = |(turn, address): (u32, IpAddr)| async move {
            if turn > 0 {
                sleep(STAGGER * turn).await;
            }
            (turn, address, self.dial((address, port).into()).await)
        };
        let mut dials: FuturesUnordered<_> = (0..).zip(addresses.iter().copied()).map(dial).collect();
        let mut failures = Vec::new();
        while let Some((turn, address, outcome)) = dials.next().await {
            match outcome {
                Ok(stream) => return Ok((stream, address)),
                Err(failure) => failures.push((turn, failure)),
            }
        }
        let best =
            failures.into_iter().min_by_key(|(turn, failure)| (failure.cause != Cause::Refused, *turn));
        Err(best.expect("there is at least one address").1)
    }

    /// Dials, and keeps the watch on the route informed.
    async fn reach(
        &self,
        host: &str,
        addresses: &[IpAddr],
        port: u16,
    ) -> Result<(TcpStream, IpAddr), Failure> {
        let watch = self.routes.watch(addresses[0]);
        let began = Instant::now();
        let is_witness = watch.dialling(host);
        match if_slow(self.dial_any(addresses, port), self.outage(addresses, began)).await {
            Ok((stream, address)) => {
                watch.heard(host);
                self.routes.note_connection(address);
                Ok((stream, address))
            }
            Err(failure) if failure.cause == Cause::Refused => {
                watch.heard(host);
                Err(failure)
            }
            Err(failure) if failure.ours.is_some() => Err(failure),
            Err(failure) => {
                if is_witness {
                    // The host answered lately, so the others get time to show whether they still do.
                    sleep_until(began + 2 * SILENCE).await;
                }
                Err(self.outage(addresses, began).await.unwrap_or(failure))
            }
        }
    }
}

fn tunnel(mut proxy: Url) -> anyhow::Result<Tunnel<HttpConnector>> {
    let credentials = take_basic(&mut proxy);
    let mut tcp = HttpConnector::new();
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(Duration::from_secs(2)));
    let tunnel = Tunnel::new(proxy.as_str().parse()?, tcp);
    Ok(match credentials {
        Some(pair) => tunnel.with_auth(basic_authorization(&pair)),
        None => tunnel,
    })
}

/// Awaits `work`. Once that has proved [`SLOW`], also runs `check`, which notes any outage for later questions.
async fn if_slow<T>(work: impl Future<Output = T>, check: impl Future) -> T {
    let checking = async {
        sleep(SLOW).await;
        check.await;
        std::future::pending().await
    };
    tokio::select! {
        biased;
        outcome = work => outcome,
        never = checking => never,
    }
}
