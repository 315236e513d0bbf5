//! The client for a customer's own broker. Each endpoint has one connection, which all of its publishes share.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use moka::future::Cache;
use pombo_broker::remote::{self, Error, Login, Message};
use pombo_core::EndpointKey;
use pombo_core::delivery::{Cause, Outcome};
use pombo_core::endpoint::{AmqpDestination, ClientCertificate, Endpoint};
use pombo_core::mask::hide_credentials;
use pombo_core::request::SignedRequest;
use tokio_rustls::TlsConnector;

use super::answer::{Answer, Connection};
use crate::dial::{Deadline, Dialler, Failure, Progress, Target, TlsConfigs, Watch};

/// AMQP's reply code for what is wrong with one message, such as its size.
const PRECONDITION_FAILED: u16 = 406;

/// The endpoint and its revision, with the credentials that can change without one.
type Key = (EndpointKey, i32, Option<String>, Option<ClientCertificate>);

pub struct AmqpClient {
    dialler: Arc<Dialler>,
    tls: TlsConfigs,
    links: Cache<Key, Arc<Link>>,
}

struct Link {
    connection: remote::Connection,
    peer: IpAddr,
    watch: Arc<Watch>,
}

#[derive(Clone)]
enum Trouble {
    Dial(Failure),
    Broker(Error),
}

/// How far one publish got.
#[derive(Default)]
struct Trail {
    /// It opened the connection itself, and did not wait for another's.
    has_dialled: AtomicBool,
    progress: Progress,
    link: std::sync::OnceLock<Arc<Link>>,
}

impl AmqpClient {
    pub fn new(dialler: Arc<Dialler>, tls: TlsConfigs) -> Self {
        let links = Cache::builder().max_capacity(10_000).time_to_idle(Duration::from_mins(3)).build();
        Self { dialler, tls, links }
    }

    pub async fn publish(
        &self,
        endpoint: &Endpoint,
        destination: &AmqpDestination,
        signed: &SignedRequest<'_>,
        connection: Connection,
        deadline: Deadline,
    ) -> Result<Answer, Failure> {
        let record = &endpoint.record;
        let credentials = &record.credentials;
        let key =
            (record.key, record.revision, credentials.basic.clone(), credentials.client_certificate.clone());
        let trail = Trail::default();
        let publishing = async {
            let link = self.link(&key, endpoint, destination, &trail).await?;
            let link = trail.link.get_or_init(|| link);
            link.connection.publish(message(endpoint, destination, signed)).await.map_err(Trouble::Broker)?;
            link.watch.heard(&destination.host);
            Ok(())
        };
        let published = deadline.bound(publishing).await;

        let has_dialled = trail.has_dialled.load(Relaxed);
        match published {
            Some(Ok(())) => Ok(Answer::of_service(Outcome::Accepted, None, Vec::new())),
            Some(Err(Trouble::Dial(failure))) => Err(failure),
            Some(Err(Trouble::Broker(error))) => answer(error, endpoint).map_err(|failure| Failure {
                met_stale_connection: connection == Connection::Pooled
                    && trail.link.get().is_some()
                    && !has_dialled,
                ..failure
            }),
            None if !has_dialled && trail.link.get().is_none() => {
                Err(self.dialler.blame_wait(deadline).await)
            }
            None => {
                // The connection may be dead, and what is queued on it would only pile up.
                self.links.invalidate(&key).await;
                let peer = trail.link.get().map(|link| link.peer);
                Err(self.dialler.blame_timeout(&destination.host, &trail.progress, peer, deadline).await)
            }
        }
    }

    async fn link(
        &self,
        key: &Key,
        endpoint: &Endpoint,
        destination: &AmqpDestination,
        trail: &Trail,
    ) -> Result<Arc<Link>, Trouble> {
        match self.links.get(key).await {
            Some(link) if link.connection.is_closed() => self.links.invalidate(key).await,
            Some(link) => return Ok(link),
            None => {}
        }
        let opening = Box::pin(self.open(endpoint, destination, trail));
        self.links.try_get_with_by_ref(key, opening).await.map_err(Arc::unwrap_or_clone)
    }

    async fn open(
        &self,
        endpoint: &Endpoint,
        destination: &AmqpDestination,
        trail: &Trail,
    ) -> Result<Arc<Link>, Trouble> {
        trail.has_dialled.store(true, Relaxed);
        let AmqpDestination { host, port, user, password, virtual_host, .. } = destination;
        let tls = || TlsConnector::from(Arc::new(self.tls.config(endpoint.tls.as_ref())));
        let tls = destination.is_encrypted.then(tls);
        let target = Target { owner: (&endpoint.record.tenant).into(), host, port: *port, tls: tls.as_ref() };
        let dialled = self.dialler.connect(target, &trail.progress).await.map_err(Trouble::Dial)?;
        let opening = remote::Connection::open(dialled.stream, Login { user, password, virtual_host });
        let connection = opening.await.map_err(Trouble::Broker)?;
        Ok(Arc::new(Link { connection, peer: dialled.peer, watch: dialled.watch }))
    }
}

fn message(endpoint: &Endpoint, destination: &AmqpDestination, signed: &SignedRequest<'_>) -> Message {
    let (content_type, headers) = signed.message_headers(endpoint);
    Message {
        exchange: destination.exchange.clone(),
        routing_key: destination.routing_key(&endpoint.record.tenant, &signed.subject),
        id: signed.subject.id.clone(),
        event_type: signed.subject.event_type.clone(),
        content_type,
        headers,
        body: signed.body.clone(),
    }
}

/// Fails if the broker did not answer at all.
fn answer(error: Error, endpoint: &Endpoint) -> Result<Answer, Failure> {
    const DOWN: Outcome = Outcome::Unavailable { retry_after: None };
    let refusal = |outcome, message: &str, said: &str| {
        let said =
            hide_credentials(said.as_bytes(), false, &endpoint.record.credentials.secrets()).into_owned();
        Ok(Answer::of_service(outcome, Some(message.to_owned()), said))
    };
    match error {
        Error::Refused(PRECONDITION_FAILED, said) => {
            refusal(Outcome::Rejected, "The broker refused a message, with the reply code 406.", &said)
        }
        // Every message would meet the same refusal, and each costs the broker a connection.
        Error::Refused(code, said) => {
            let message = format!(
                "The broker closed the connection, with the reply code {code}. Check the user and password, the \
                 virtual host, the exchange, and that the user may write to it."
            );
            refusal(DOWN, &message, &said)
        }
        Error::Unroutable => refusal(
            Outcome::Rejected,
            "The broker returned the message: no queue is bound to its routing key.",
            "",
        ),
        Error::Nacked => refusal(DOWN, "The broker could not keep the message. Its queue may be full.", ""),
        Error::TooLong => refusal(
            Outcome::Rejected,
            "The routing key, or a header's name, is longer than AMQP's 255 bytes.",
            "",
        ),
        Error::NotAmqp => Err(Failure::new(
            Cause::Closed,
            "The answer was not AMQP 0-9-1: check the URL's port and scheme.",
        )),
        Error::Lost => {
            Err(Failure::new(Cause::Closed, "The broker closed the connection without a confirm."))
        }
    }
}
