//! Opens connections, and only to addresses that the rules allow.
//!
//! The address that is judged is the one that is dialled, also through a proxy, so a name that resolves one way
//! when it is saved and another way later gains nothing.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use anyhow::Context as _;
use futures_util::future::{BoxFuture, select_ok};
use hickory_resolver::TokioResolver;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolverConfig};
use http::Uri;
use hyper_rustls::MaybeHttpsStream;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::rt::TokioIo;
use pombo_core::address::{AddressRules, Owner};
use pombo_core::delivery::Cause;
use pombo_core::endpoint::{basic_authorization, take_basic};
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tower_service::Service;
use url::Url;

use super::failure::Failure;

/// A host's next address is tried this long after the one before, without giving up on that one.
const STAGGER: Duration = Duration::from_millis(250);
const MAX_ADDRESSES: usize = 8;
/// The pool lets a connection go on opening after its request has found another, and this ends that.
const GIVE_UP_AFTER: Duration = Duration::from_secs(125);

type Tcp = TokioIo<TcpStream>;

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
    /// Asynchronous, so that one customer's slow DNS ties up no thread that another needs.
    resolver: TokioResolver,
    proxy: Option<Tunnel<HttpConnector>>,
}

impl Dialler {
    pub fn new(egress: Egress) -> anyhow::Result<Self> {
        let server = |address: &SocketAddr| {
            let mut server = NameServerConfig::udp_and_tcp(address.ip());
            server.connections.iter_mut().for_each(|connection| connection.port = address.port());
            server
        };
        let mut resolver = if egress.dns_servers.is_empty() {
            TokioResolver::builder_tokio().context("could not read the system's DNS settings")?
        } else {
            let config = ResolverConfig::from_name_servers(egress.dns_servers.iter().map(server).collect());
            TokioResolver::builder_with_config(config, Default::default())
        };
        resolver.options_mut().ip_strategy = LookupIpStrategy::Ipv4AndIpv6;
        let tunnel = |mut url: Url| {
            let (credentials, mut tcp) = (take_basic(&mut url), HttpConnector::new());
            tcp.set_nodelay(true);
            tcp.set_connect_timeout(Some(Duration::from_secs(2)));
            let tunnel = Tunnel::new(url.as_str().parse()?, tcp);
            anyhow::Ok(
                credentials.iter().fold(tunnel, |tunnel, pair| tunnel.with_auth(basic_authorization(pair))),
            )
        };
        Ok(Self {
            rules: egress.addresses,
            resolver: resolver.build()?,
            proxy: egress.proxy.map(tunnel).transpose()?,
        })
    }

    async fn allowed_addresses(
        &self,
        owner: Owner,
        host: &str,
        port: u16,
        is_https: bool,
    ) -> Result<Vec<IpAddr>, Failure> {
        let unresolved =
            |_| Failure::new(Cause::Dns, format!("The name {host} did not resolve: check it, and its DNS."));
        let mut addresses: Vec<IpAddr> = match host.parse() {
            Ok(address) => vec![address],
            Err(_) => self.resolver.lookup_ip(host).await.map_err(unresolved)?.iter().collect(),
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

    async fn dial(&self, address: SocketAddr) -> Result<Tcp, Failure> {
        let Some(mut proxy) = self.proxy.clone() else {
            let stream = TcpStream::connect(address)
                .await
                .and_then(|stream| stream.set_nodelay(true).map(|()| stream));
            return stream.map(TokioIo::new).map_err(|error| Failure::connecting(&error, address));
        };
        let target = format!("http://{address}").parse().expect("an address is a valid authority");
        proxy.call(target).await.map_err(|error| Failure::tunnelling(&error))
    }

    /// The first connection that opens, or else the first address's failure.
    async fn dial_any(&self, addresses: Vec<IpAddr>, port: u16) -> Result<Tcp, Failure> {
        let first_failure = std::sync::OnceLock::new();
        let tries = (0..).zip(addresses).map(|(turn, address)| {
            let first_failure = &first_failure;
            Box::pin(async move {
                if turn > 0 {
                    tokio::time::sleep(STAGGER * turn).await;
                }
                self.dial((address, port).into())
                    .await
                    .map_err(|failure| first_failure.get_or_init(|| failure).clone())
            })
        });
        select_ok(tries).await.map(|(stream, _)| stream)
    }
}

#[derive(Clone)]
pub struct Connector {
    pub dialler: Arc<Dialler>,
    pub owner: Owner,
    pub tls: TlsConnector,
}

impl Connector {
    async fn connect(self, uri: Uri) -> Result<MaybeHttpsStream<Tcp>, Failure> {
        let (host, is_https) =
            (uri.host().unwrap_or_default().trim_matches(['[', ']']), uri.scheme_str() == Some("https"));
        let port = uri.port_u16().unwrap_or(if is_https { 443 } else { 80 });
        let addresses = self.dialler.allowed_addresses(self.owner, host, port, is_https).await?;
        let tcp = self.dialler.dial_any(addresses, port).await?;
        if !is_https {
            return Ok(MaybeHttpsStream::Http(tcp));
        }
        let name = ServerName::try_from(host.to_owned())
            .map_err(|error| Failure::handshaking(&io::Error::other(error)))?;
        let stream =
            self.tls.connect(name, TokioIo::new(tcp)).await.map_err(|error| Failure::handshaking(&error))?;
        Ok(MaybeHttpsStream::Https(TokioIo::new(stream)))
    }
}

impl Service<Uri> for Connector {
    type Response = MaybeHttpsStream<Tcp>;
    type Error = Failure;
    type Future = BoxFuture<'static, Result<Self::Response, Failure>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let connecting = self.clone().connect(uri);
        Box::pin(async {
            tokio::time::timeout(GIVE_UP_AFTER, connecting)
                .await
                .unwrap_or_else(|_| Err(Failure::timeout(GIVE_UP_AFTER)))
        })
    }
}
