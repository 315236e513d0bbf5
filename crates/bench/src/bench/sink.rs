//! The receiver of a load. The sink notes each arrival in the tracker and keeps nothing else, to stay cheap.

use std::collections::HashSet;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use http::header::ETAG;
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use pombo_testkit::Authority;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;

use super::scenario::{Scenario, Transport, Way};
use super::stamp::Stamp;
use super::tracker::Tracker;

/// A wide fan-out opens thousands of connections at once, and a dropped handshake waits a second.
const LISTEN_BACKLOG: u32 = 4096;

/// Dropping the sink closes its ports and its connections.
pub struct Sink {
    origins: Vec<String>,
    state: Arc<State>,
    _servers: JoinSet<io::Result<()>>,
}

struct State {
    scenario: Scenario,
    tracker: Arc<Tracker>,
    is_down: AtomicBool,
    awaiting_retry: Mutex<HashSet<u64>>,
}

impl Sink {
    /// Starts the sink, which speaks HTTPS if it is given an authority.
    pub fn start(
        scenario: Scenario,
        tracker: Arc<Tracker>,
        authority: Option<&Authority>,
    ) -> io::Result<Self> {
        let state =
            Arc::new(State { scenario, tracker, is_down: false.into(), awaiting_retry: Mutex::default() });
        let tls = authority.map(|authority| acceptor(authority, scenario.transport));
        let scheme = if tls.is_some() { "https" } else { "http" };
        let ports = if let Transport::OwnServers { .. } = scenario.transport { scenario.tenants } else { 1 };
        let mut origins = Vec::new();
        let mut servers = JoinSet::new();
        for _ in 0..ports {
            let socket = TcpSocket::new_v4()?;
            socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
            let listener = socket.listen(LISTEN_BACKLOG)?;
            origins.push(format!("{scheme}://{}", listener.local_addr()?));
            servers.spawn(accept(listener, tls.clone(), state.clone()));
        }
        Ok(Self { origins, state, _servers: servers })
    }

    /// The URL of each endpoint of the tenant with this number.
    pub fn urls(&self, tenant: usize) -> impl Iterator<Item = String> {
        let origin = &self.origins[tenant % self.origins.len()];
        (0..self.state.scenario.fan_out).map(move |endpoint| format!("{origin}/{endpoint}"))
    }

    /// While the sink is down, it refuses every request.
    pub fn set_down(&self, is_down: bool) {
        self.state.is_down.store(is_down, Relaxed);
    }
}

fn acceptor(authority: &Authority, transport: Transport) -> TlsAcceptor {
    let mut config = authority.server_config(None);
    if let Transport::OwnServers { .. } = transport {
        // All of these servers have one name, under which the sender would resume one tenant's session for another.
        config.send_tls13_tickets = 0;
    }
    Arc::new(config).into()
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, state: Arc<State>) -> io::Result<()> {
    let mut connections = JoinSet::new();
    loop {
        let (stream, _) = listener.accept().await.inspect_err(|error| eprintln!("the receiver: {error}"))?;
        state.tracker.connection_opened();
        let tls = tls.clone();
        let state = state.clone();
        while connections.try_join_next().is_some() {}
        connections.spawn(async move {
            stream.set_nodelay(true)?;
            match tls {
                Some(tls) => state.serve(tls.accept(stream).await?).await,
                None => state.serve(stream).await,
            }
        });
    }
}

impl State {
    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let service = service_fn(|request| self.answer(request));
        let connection = http1::Builder::new()
            .keep_alive(self.scenario.transport != Transport::OwnServers { keep_alive: false })
            .auto_date_header(false)
            .writev(false)
            .serve_connection(TokioIo::new(stream), service);
        connection.await.map_err(io::Error::other)
    }

    async fn answer(&self, request: Request<Incoming>) -> hyper::Result<Response<Full<Bytes>>> {
        if !matches!(self.scenario.way, Way::Post | Way::Pinned | Way::Chat) {
            return self.answer_other_way(request).await;
        }
        let endpoint = request.uri().path().trim_start_matches('/').parse().ok();
        let stamp = read_stamp(request.into_body()).await?;
        let mut response = Response::default();
        *response.status_mut() = match stamp.zip(endpoint) {
            Some((stamp, _)) if self.is_down.load(Relaxed) || self.refuses(stamp) => {
                self.tracker.attempt_failed();
                StatusCode::INTERNAL_SERVER_ERROR
            }
            Some((stamp, endpoint)) if self.tracker.arrived(stamp, endpoint) => StatusCode::OK,
            _ => StatusCode::BAD_REQUEST,
        };
        if !self.scenario.delay.is_zero() {
            sleep(self.scenario.delay).await;
        }
        Ok(response)
    }

    /// These scenarios have one endpoint. The answer passes for both SQS's and S3's.
    async fn answer_other_way(&self, request: Request<Incoming>) -> hyper::Result<Response<Full<Bytes>>> {
        let body = request.into_body().collect().await?.to_bytes();
        let in_form = Stamp::in_form(&body).filter(|_| self.scenario.way == Way::Form);
        for stamp in Stamp::all(&body).chain(in_form) {
            self.tracker.arrived(stamp, 0);
        }
        let said = if self.scenario.way == Way::Sqs { r#"{"MessageId":"1"}"# } else { "" };
        let mut response = Response::new(said.into());
        response.headers_mut().insert(ETAG, HeaderValue::from_static("\"1\""));
        Ok(response)
    }

    /// Refusing one event in nine, once, makes one attempt in ten fail.
    fn refuses(&self, Stamp { number, .. }: Stamp) -> bool {
        if !self.scenario.failing || !number.is_multiple_of(9) {
            return false;
        }
        let mut awaiting_retry = self.awaiting_retry.lock();
        let is_retry = awaiting_retry.remove(&number);
        if !is_retry {
            awaiting_retry.insert(number);
        }
        !is_retry
    }
}

/// Reads the whole body, but keeps it only as far as the stamp.
async fn read_stamp(mut body: Incoming) -> hyper::Result<Option<Stamp>> {
    let mut start = Bytes::new();
    let mut stamp = None;
    while let Some(frame) = body.frame().await {
        if let (Ok(data), None) = (frame?.into_data(), stamp) {
            start = if start.is_empty() { data } else { [start, data].concat().into() };
            stamp = Stamp::find(&start);
        }
    }
    Ok(stamp)
}
