//! A webhook receiver on loopback that records what it gets, and answers as it is told.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use crate::{Authority, Reply, Request, until};

/// A receiver speaks HTTP/1.1, and answers 200 until it is told otherwise. Dropping it closes its port and connections.
/// Another test's receiver may get that port next, so keep it for as long as a retry can come.
pub struct Receiver {
    scheme: &'static str,
    port: u16,
    state: Arc<State>,
    _task: AbortOnDropHandle<()>,
}

type Script = Box<dyn FnMut(&Request) -> Reply + Send>;

struct State {
    script: Mutex<Script>,
    requests: Mutex<Vec<Request>>,
    accepts: AtomicUsize,
    bytes_sent: AtomicUsize,
    in_flight: AtomicUsize,
    peak_in_flight: AtomicUsize,
}

impl Receiver {
    pub async fn start() -> Self {
        Self::listen(None).await
    }

    /// Starts a receiver with a certificate from `authority`, for `127.0.0.1` and `localhost`.
    pub async fn https(authority: &Authority) -> Self {
        Self::listen(Some(authority.acceptor(None))).await
    }

    /// Like [`Self::https`], and also demands a client certificate from `clients`.
    pub async fn mutual_tls(authority: &Authority, clients: &Authority) -> Self {
        Self::listen(Some(authority.acceptor(Some(clients)))).await
    }

    async fn listen(tls: Option<TlsAcceptor>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let state = Arc::new(State {
            script: Mutex::new(Box::new(|_| Reply::status(200))),
            requests: Mutex::default(),
            accepts: 0.into(),
            bytes_sent: 0.into(),
            in_flight: 0.into(),
            peak_in_flight: 0.into(),
        });
        Self {
            scheme: if tls.is_some() { "https" } else { "http" },
            port: listener.local_addr().unwrap().port(),
            _task: AbortOnDropHandle::new(tokio::spawn(accept(listener, tls, state.clone()))),
            state,
        }
    }

    /// Gives these replies or statuses in turn, and the last one from then on.
    #[must_use]
    pub fn scripted(self, replies: impl IntoIterator<Item = impl Into<Reply>>) -> Self {
        let replies: Vec<Reply> = replies.into_iter().map(Into::into).collect();
        self.answer(move |request| replies[request.number.min(replies.len()) - 1].clone());
        self
    }

    /// Decides each reply from now on with `script`.
    pub fn answer<R: Into<Reply>>(&self, mut script: impl FnMut(&Request) -> R + Send + 'static) {
        *self.state.script.lock().unwrap() = Box::new(move |request| script(request).into());
    }

    /// The receiver's URL, such as `http://127.0.0.1:41234/hook`. Any other path is answered too.
    pub fn url(&self) -> String {
        format!("{}://127.0.0.1:{}/hook", self.scheme, self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Every request so far, oldest first. A request is recorded before it is answered.
    pub fn requests(&self) -> Vec<Request> {
        self.state.requests.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.state.requests.lock().unwrap().len()
    }

    /// Waits for at least `count` requests, and returns all that there are.
    pub async fn wait_for(&self, count: usize) -> Vec<Request> {
        until(&format!("{count} requests at {}", self.url()), async || self.count() >= count).await;
        self.requests()
    }

    /// How many connections were opened to the receiver, with or without a request.
    pub fn accepts(&self) -> usize {
        self.state.accepts.load(Relaxed)
    }

    pub fn bytes_sent(&self) -> usize {
        self.state.bytes_sent.load(Relaxed)
    }

    /// The most requests that were waiting for their replies at one time.
    pub fn peak_in_flight(&self) -> usize {
        self.state.peak_in_flight.load(Relaxed)
    }
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, state: Arc<State>) {
    let mut connections = JoinSet::new();
    loop {
        let (stream, _) = listener.accept().await.unwrap();
        state.accepts.fetch_add(1, Relaxed);
        let tls = tls.clone();
        let state = state.clone();
        connections.spawn(async move {
            match tls {
                Some(tls) => state.serve(tls.accept(stream).await?).await,
                None => state.serve(stream).await,
            }
        });
    }
}

impl State {
    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let reply = self.record(Request::read(&mut stream).await?);
            self.peak_in_flight.fetch_max(self.in_flight.fetch_add(1, Relaxed) + 1, Relaxed);
            let abandoned = tokio::select! {
                biased;
                () = reply.due() => false,
                _ = stream.fill_buf() => true,
            };
            self.in_flight.fetch_sub(1, Relaxed);
            if abandoned {
                return Ok(());
            }
            reply.write(&mut stream, &self.bytes_sent).await?;
        }
    }

    fn record(&self, request: Request) -> Reply {
        let mut requests = self.requests.lock().unwrap();
        let request = Request { number: requests.len() + 1, ..request };
        let reply = self.script.lock().unwrap()(&request);
        requests.push(request);
        reply
    }
}
