//! Opens connections, and only to addresses that the rules allow.
//!
//! The address that is judged is the one that is dialled, also through a proxy, so a name that resolves one way
//! when it is saved and another way later gains nothing.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::rt::TokioIo;
use pombo_core::address::{AddressRules, Owner};
use pombo_core::delivery::Cause;
use pombo_core::endpoint::{basic_authorization, take_basic};
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_rustls::TlsConnector;
use tower_service::Service;
use url::Url;

use super::failure::{Failure, Fault};
use super::resolver::Resolver;
use super::route::{Routes, SILENCE};
use super::tap::{Stream, Tap};

/// A host's next address is tried this long after the one before, without giving up on that one.
const STAGGER: Duration = Duration::from_millis(250);
const MAX_ADDRESSES: usize = 8;
/// The pool lets a connection go on opening after its request has found another, and this ends that.
const GIVE_UP_AFTER: Duration = Duration::from_secs(125);
/// A lookup or a dial that takes this long has its cause looked into, since an outage may be over by the deadline.
const SLOW: Duration = Duration::from_secs(2);

tokio::task_local! {
    /// The pool gives a connector only the URL, so this is how a request learns how far its connection got.
    pub static PROGRESS: Arc<Progress>;
}

#[derive(Default)]
pub struct Progress {
    /// The request needed a new connection, and so a lookup.
    pub has_dialled: AtomicBool,
    /// Set once the name is resolved.
    pub addresses: OnceLock<Vec<IpAddr>>,
}

/// How requests leave.
#[derive(Clone)]
pub struct Egress {
    pub addresses: AddressRules,
    /// An HTTP proxy that allows `CONNECT`.
    pub proxy: Option<Url>,
    /// Where receivers' names are looked up. With none, the system's resolvers are.
    pub dns_servers: Vec<SocketAddr>,
}

pub struct Dialler {
    rules: AddressRules,
    pub resolver: Arc<Resolver>,
    routes: Routes,
    proxy: Option<Tunnel<HttpConnector>>,
}

impl Dialler {
    pub fn new(egress: Egress) -> anyhow::Result<Self> {
        let tunnel = |mut url: Url| {
            let credentials = take_basic(&mut url);
            let mut tcp = HttpConnector::new();
            tcp.set_nodelay(true);
            tcp.set_connect_timeout(Some(Duration::from_secs(2)));
            let tunnel = Tunnel::new(url.as_str().parse()?, tcp);
            anyhow::Ok(
                credentials.iter().fold(tunnel, |tunnel, pair| tunnel.with_auth(basic_authorization(pair))),
            )
        };
        Ok(Self {
            rules: egress.addresses,
            resolver: Arc::new(Resolver::new(&egress.dns_servers)?),
            routes: Routes::new(),
            proxy: egress.proxy.map(tunnel).transpose()?,
        })
    }

    /// This worker's own outage, if that is why `addresses` have not answered since `began`.
    pub async fn outage(&self, addresses: &[IpAddr], began: Instant) -> Option<Failure> {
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

    async fn allowed_addresses(
        &self,
        owner: Owner,
        host: &str,
        port: u16,
        is_https: bool,
    ) -> Result<Vec<IpAddr>, Failure> {
        let may_be_internal = !self.rules.allow_networks.is_empty()
            || (owner == Owner::Platform && !self.rules.platform_networks.is_empty());
        let mut addresses = match host.parse() {
            Ok(address) => vec![address],
            Err(_) => {
                let lookup = Box::pin(self.resolver.lookup(host, may_be_internal));
                let began = Instant::now();
                let addresses = if_slow(lookup, self.resolver.is_down(began)).await?;
                // With what our outage has left of its time, the request might be sent and then cut off.
                if began.elapsed() > SLOW && self.resolver.was_down(began).await {
                    return Err(Resolver::outage());
                }
                addresses
            }
        };
        let mut refusal = Failure::new(Cause::Dns, format!("The name {host} has no address."));
        addresses.retain(|address| {
            let verdict = self.rules.check_socket(owner, (*address, port).into(), is_https);
            verdict
                .map_err(|blocked| refusal = Failure::new(Cause::Blocked, format!("The URL {blocked}.")))
                .is_ok()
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

/// Also runs `check`, for what that notes, once `work` has proved [`SLOW`].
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

#[derive(Clone)]
pub struct Connector {
    pub dialler: Arc<Dialler>,
    pub owner: Owner,
    pub tls: TlsConnector,
}

impl Connector {
    async fn connect(self, uri: Uri, progress: Arc<Progress>) -> Result<TokioIo<Tap>, Failure> {
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_https = uri.scheme_str() == Some("https");
        let port = uri.port_u16().unwrap_or(if is_https { 443 } else { 80 });
        progress.has_dialled.store(true, Relaxed);
        let addresses = self.dialler.allowed_addresses(self.owner, host, port, is_https).await?;
        progress.addresses.get_or_init(|| addresses.clone());
        let (tcp, peer) = self.dialler.reach(host, &addresses, port).await?;
        let stream: Box<dyn Stream> = if is_https {
            let name = ServerName::try_from(host.trim_end_matches('.').to_owned())
                .map_err(|error| Failure::handshaking(&io::Error::other(error)))?;
            Box::new(self.tls.connect(name, tcp).await.map_err(|error| Failure::handshaking(&error))?)
        } else {
            Box::new(tcp)
        };
        Ok(TokioIo::new(Tap::new(stream, host, peer, self.dialler.routes.watch(peer).clone())))
    }
}

impl Service<Uri> for Connector {
    type Response = TokioIo<Tap>;
    type Error = Failure;
    type Future = BoxFuture<'static, Result<Self::Response, Failure>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let connector = self.clone();
        let progress = PROGRESS.try_with(Arc::clone).unwrap_or_default();
        Box::pin(async {
            timeout(GIVE_UP_AFTER, connector.connect(uri, progress))
                .await
                .unwrap_or_else(|_| Err(Failure::timeout(GIVE_UP_AFTER)))
        })
    }
}
