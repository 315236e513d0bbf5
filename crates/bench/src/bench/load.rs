//! The load generator. It shares its cores with what it measures, so it speaks to hyper's connections
//! directly and builds a body by copying.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HOST, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, Request, StatusCode, Uri};
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::catalogue::BATCH;
use super::inbound::Signer;
use super::orders;
use super::payload::{EVENT_TYPE, Payloads};
use super::scenario::{Data, Intake, Scenario, SvixClient};
use super::stamp::Stamp;
use super::tracker::Tracker;
use crate::exchange::Exchange;
use crate::outbox::Outbox;
use crate::sqs::SqsQueue;

/// Events in a batch, and messages that a publisher has awaiting their confirms.
const BATCH_EVENTS: u64 = 100;
const BACKLOG_POLL: Duration = Duration::from_millis(5);
/// A load fails if one request is told to retry for this long.
const PUT_OFF_AT_MOST: Duration = Duration::from_mins(5);

/// Where a sender takes events.
#[derive(Clone)]
pub enum Target {
    Http { authority: String, token: String },
    Exchange { url: String, name: String },
    Outbox { url: String },
    Sqs(SqsQueue),
}

/// How one tenant's events are addressed.
#[derive(Clone)]
pub struct Envelope {
    /// Where one event is posted.
    pub path: Uri,
    /// An event's JSON, up to where its data starts.
    pub opening: String,
    /// The name of the member that holds the event's type.
    pub type_field: &'static str,
    pub signer: Option<Signer>,
}

/// When a load ends.
#[derive(Clone, Copy)]
pub enum Until {
    Elapsed(Duration),
    Events(u64),
}

pub struct Load {
    scenario: Scenario,
    target: Target,
    envelopes: Vec<Envelope>,
    payloads: Payloads,
    tracker: Arc<Tracker>,
}

impl Load {
    pub fn new(
        scenario: Scenario,
        target: Target,
        envelopes: Vec<Envelope>,
        tracker: Arc<Tracker>,
    ) -> Arc<Self> {
        Arc::new(Self { scenario, target, envelopes, payloads: Payloads::new(scenario.data), tracker })
    }

    /// A load of batches for the same tenants, which goes on however many events pile up undelivered.
    pub fn in_batches(&self) -> Arc<Self> {
        let unbounded = Scenario { backlog: u64::MAX, ..BATCH };
        Self::new(unbounded, self.target.clone(), self.envelopes.clone(), self.tracker.clone())
    }

    /// Connects, starts the tracker's clock, and sends.
    pub async fn run(self: &Arc<Self>, until: Until) -> Result<()> {
        let mut connections = Vec::new();
        for _ in 0..self.scenario.connections {
            connections.push(Connection::open(&self.target).await?);
        }
        self.tracker.start_clock();
        let start = Instant::now();
        let first = self.tracker.issue(0).start;
        let mut senders = JoinSet::new();
        for mut connection in connections {
            let load = self.clone();
            senders.spawn(async move {
                while let Some(numbers) = load.next(start, first, until).await {
                    let accepted = connection.send(&load, numbers.clone()).await?;
                    load.tracker.answered(numbers, accepted);
                }
                Ok(())
            });
        }
        senders.join_all().await.into_iter().collect()
    }

    /// Waits for the next events' turn, and numbers them.
    async fn next(&self, start: Instant, first: u64, until: Until) -> Option<Range<u64>> {
        let batch = match self.scenario.intake {
            Intake::Batch
            | Intake::Exchange
            | Intake::Source
            | Intake::Queue
            | Intake::Outbox
            | Intake::Sqs => BATCH_EVENTS,
            Intake::Single | Intake::SingleWithIds | Intake::Svix(_) | Intake::Inbound => 1,
        };
        loop {
            let count = match until {
                Until::Elapsed(duration) if start.elapsed() < duration => batch,
                Until::Elapsed(_) => 0,
                Until::Events(events) => batch.min(events - (self.tracker.issue(0).start - first)),
            };
            if count == 0 {
                return None;
            }
            if self.tracker.outstanding() >= self.scenario.backlog {
                sleep(BACKLOG_POLL).await;
                continue;
            }
            let numbers = self.tracker.issue(count);
            if let Some(pace) = self.scenario.pace {
                sleep_until(start + Duration::from_secs(numbers.start - first) / pace).await;
            }
            return Some(numbers);
        }
    }

    fn envelope(&self, number: u64) -> &Envelope {
        &self.envelopes[number as usize % self.envelopes.len()]
    }

    fn write_event(&self, out: &mut Vec<u8>, number: u64) -> Result<()> {
        let Envelope { opening, type_field, .. } = self.envelope(number);
        out.extend(opening.as_bytes());
        self.payloads.write(out, Stamp { number, sent: self.tracker.now() })?;
        write!(out, r#","{type_field}":"{}""#, self.payloads.event_type(number))?;
        if let Data::Orders(_) = self.scenario.data {
            write!(out, r#","id":"{}""#, orders::event_id(number))?;
        } else if !matches!(
            self.scenario.intake,
            Intake::Single | Intake::Svix(_) | Intake::Batch | Intake::Inbound | Intake::Outbox
        ) {
            // An odd factor keeps ids distinct, and scatters them over an index as random ones would be.
            write!(out, r#","id":"{:016x}""#, number.wrapping_mul(0x9e37_79b9_7f4a_7c15))?;
        }
        out.push(b'}');
        Ok(())
    }

    /// One event, or a batch of them.
    fn body(&self, numbers: Range<u64>) -> Result<Vec<u8>> {
        let mut body = Vec::with_capacity((self.scenario.data.size() + 128) * numbers.clone().count());
        if self.scenario.intake != Intake::Batch {
            self.write_event(&mut body, numbers.start)?;
            return Ok(body);
        }
        body.extend(br#"{"events":["#);
        for number in numbers {
            self.write_event(&mut body, number)?;
            body.push(b',');
        }
        body.pop();
        body.extend(b"]}");
        Ok(body)
    }
}

enum Connection {
    Http { sender: http1::SendRequest<Full<Bytes>>, headers: HeaderMap },
    Exchange(Box<Exchange>),
    Outbox(Outbox),
    Sqs(SqsQueue),
}

impl Connection {
    async fn open(target: &Target) -> Result<Self> {
        let (authority, token) = match target {
            Target::Exchange { url, name } => {
                return Ok(Self::Exchange(Exchange::connect(url, name).await?.into()));
            }
            Target::Outbox { url } => return Ok(Self::Outbox(Outbox::connect(url).await?)),
            Target::Sqs(queue) => return Ok(Self::Sqs(queue.clone())),
            Target::Http { authority, token } => (authority, token),
        };
        let stream =
            TcpStream::connect(authority).await.with_context(|| format!("cannot reach {authority}"))?;
        stream.set_nodelay(true)?;
        let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        let headers = HeaderMap::from_iter([
            (HOST, authority.parse()?),
            (AUTHORIZATION, format!("Bearer {token}").parse()?),
            (CONTENT_TYPE, HeaderValue::from_static("application/json")),
        ]);
        Ok(Self::Http { sender, headers })
    }

    /// Returns whether the events were accepted. A fault of the request itself is an error.
    async fn send(&mut self, load: &Load, numbers: Range<u64>) -> Result<bool> {
        let bodies =
            || numbers.clone().map(|number| load.body(number..number + 1)).collect::<Result<Vec<_>>>();
        match self {
            Self::Exchange(exchange) => return exchange.publish(EVENT_TYPE, &bodies()?).await,
            Self::Outbox(outbox) => {
                let bodies = bodies()?;
                let events: Vec<_> =
                    bodies.iter().map(|body| str::from_utf8(body)).collect::<Result<_, _>>()?;
                outbox.insert(&events).await?;
            }
            Self::Sqs(queue) => {
                for body in bodies()? {
                    queue.send(String::from_utf8(body)?);
                }
            }
            Self::Http { .. } => return self.post(load, numbers).await,
        }
        Ok(true)
    }

    async fn post(&mut self, load: &Load, numbers: Range<u64>) -> Result<bool> {
        let path = match load.scenario.intake {
            Intake::Batch => Uri::from_static("/v1/events/batch"),
            _ => load.envelope(numbers.start).path.clone(),
        };
        // The body is made once, so that an event's latency counts from its first offer.
        let body = Bytes::from(load.body(numbers.clone())?);
        let began = Instant::now();
        while let Self::Http { sender, headers } = self
            && began.elapsed() < PUT_OFF_AT_MOST
        {
            let mut request = Request::post(path.clone());
            let own_headers = request.headers_mut().context("the path is not valid")?;
            own_headers.clone_from(headers);
            if let Some(signer) = &load.envelope(numbers.start).signer {
                signer.sign(own_headers, numbers.start, &body)?;
            }
            match load.scenario.intake {
                Intake::Svix(SvixClient::Keyed) => {
                    drop(own_headers.insert("idempotency-key", numbers.start.into()))
                }
                Intake::Svix(SvixClient::Creating) => create_application(sender, headers, &path).await?,
                _ => {}
            }
            sender.ready().await?;
            let (head, answer) = sender.send_request(request.body(body.clone().into())?).await?.into_parts();
            let answer = answer.collect().await?.to_bytes();
            let Some(wait) = retry_after(head.status, &head.headers) else {
                ensure!(!head.status.is_client_error(), "{}: {}", head.status, answer.escape_ascii());
                return Ok(head.status.is_success());
            };
            load.tracker.answered(numbers.clone(), false);
            sleep(wait).await;
            // A server that has not read the body closes the connection.
            *self = Self::open(&load.target).await?;
        }
        bail!("a request was put off for {PUT_OFF_AT_MOST:?}")
    }
}

/// Makes sure of the application whose messages go to `path`, which has its uid.
async fn create_application(
    sender: &mut http1::SendRequest<Full<Bytes>>,
    headers: &HeaderMap,
    path: &Uri,
) -> Result<()> {
    let uid = path.path().rsplit('/').nth(1).unwrap_or_default();
    let mut request = Request::post(Uri::from_static("/api/v1/app?get_if_exists=true"))
        .body(format!(r#"{{"name":"{uid}","uid":"{uid}"}}"#).into())?;
    request.headers_mut().clone_from(headers);
    sender.ready().await?;
    let (head, answer) = sender.send_request(request).await?.into_parts();
    let answer = answer.collect().await?.to_bytes();
    ensure!(head.status.is_success(), "{}: {}", head.status, answer.escape_ascii());
    Ok(())
}

/// How long to wait before sending again, if that is what this answer asks for.
pub fn retry_after(status: StatusCode, headers: &HeaderMap) -> Option<Duration> {
    matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE).then(|| {
        let seconds = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        Duration::from_secs(seconds.unwrap_or(1))
    })
}
