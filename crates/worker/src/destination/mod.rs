//! Sends an event to an endpoint, by the protocol of its destination.
//!
//! What every protocol needs is done here: the [`signer`] builds the request, the deadline is set, a failure that can
//! be put right is repeated, and each request becomes an `Attempt`. A client does the rest. It gets a signed request
//! and a deadline, connects through the [`Dialler`], and returns an [`Answer`]. So a new kind of destination is a
//! variant of [`Destination`], a module beside [`http`], and an arm in [`Sender::request`].

mod amqp;
mod answer;
mod aws;
mod http;
mod signer;

use std::sync::Arc;
use std::time::Instant;

use pombo_core::Time;
use pombo_core::delivery::{Attempt, Cause, Outcome, Trigger};
use pombo_core::endpoint::{Destination, Endpoint};
use pombo_core::profile::Profiles;
use pombo_core::request::SignedRequest;
use pombo_core::versions::Versioned;
use pombo_store::waiting::WaitingRow;

use crate::dial::{Deadline, Dialler, Failure, Fault, TlsConfigs};
use crate::timing::REQUESTS_WITHIN;
use amqp::AmqpClient;
use answer::{Answer, Connection, Objection};
use aws::{s3, sqs};
use http::HttpClient;
use signer::Signer;

const SENT_AGAIN: &str = "The receiver closed an idle connection as this request went out on it. \
     The request was sent again at once on a new one, so this does not count against the schedule.";

pub struct Sender {
    signer: Signer,
    http: HttpClient,
    amqp: AmqpClient,
}

/// What one request is to carry.
pub struct Parcel<'a> {
    pub endpoint: &'a Endpoint,
    /// One event, or those of a batch.
    pub events: &'a [Versioned<'a>],
    /// The first event's delivery.
    pub row: WaitingRow,
    pub trigger: Trigger,
    /// How many of that delivery's scheduled attempts have failed.
    pub failures: usize,
}

/// What came of sending one delivery.
pub struct Sent {
    /// One attempt, or more if a failure could be put right at once. Together they are one step of the schedule.
    pub attempts: Vec<Attempt>,
    /// The outcome of the last request, or the fault on our side that kept it from being made or answered. Such a
    /// request is not among `attempts`.
    pub outcome: Result<Outcome, OwnFault>,
    /// The order of the signatures in the last request.
    pub new_secret_last: bool,
}

pub struct OwnFault {
    pub fault: Fault,
    pub message: String,
}

/// What to change before a request is made again.
enum Remedy {
    NewConnection,
    NewToken,
    /// During a rotation's overlap, some verifiers read only the first signature, and some only the last.
    SwapSignatures,
}

impl Sender {
    pub async fn new(dialler: Dialler, profiles: &Profiles) -> anyhow::Result<Self> {
        let dialler = Arc::new(dialler);
        let tls = TlsConfigs::new()?;
        Ok(Self {
            signer: Signer::new(),
            amqp: AmqpClient::new(dialler.clone(), tls.clone()),
            http: HttpClient::new(dialler, tls, profiles).await?,
        })
    }

    pub async fn send(&self, Parcel { endpoint, events, row, trigger, failures }: Parcel<'_>) -> Sent {
        let start_by = Instant::now() + REQUESTS_WITHIN;
        let signature_order_matters = endpoint.signature_order_matters(Time::now());
        let mut remedies = Remedies::of(endpoint, signature_order_matters);
        let mut connection = Connection::Pooled;
        let mut new_secret_last = endpoint.record.condition.new_secret_last;
        if signature_order_matters && failures % 2 == 1 {
            // Retries alternate, for a verifier that fails in some way which does not look like an objection.
            new_secret_last = !new_secret_last;
        }

        let mut attempts = Vec::with_capacity(1);
        loop {
            let mut attempt = Attempt::blank(endpoint, trigger);
            let mut answer = match self.signer.sign(endpoint, events, new_secret_last, start_by).await {
                Ok(signed) => {
                    let started = Instant::now();
                    let answer = self.request(endpoint, &signed, row, connection).await;
                    attempt.duration = started.elapsed();
                    attempt.at = signed.at;
                    attempt.signature = signed.signature;
                    answer
                }
                Err(failure) => Err(failure),
            };
            if let Err(Failure { ours: Some(fault), message, .. }) = answer {
                return Sent { attempts, outcome: Err(OwnFault { fault, message }), new_secret_last };
            }

            let remedy = if Instant::now() < start_by { remedies.take_for(&answer) } else { None };
            if let Some(Remedy::NewConnection) = remedy {
                // The receiver probably never read this request. It might have, so the log keeps it.
                answer = Err(Failure::new(Cause::Closed, SENT_AGAIN));
            }
            let outcome = complete(&mut attempt, answer);
            attempts.push(attempt);
            match remedy {
                Some(Remedy::NewConnection) => connection = Connection::New,
                Some(Remedy::NewToken) => {}
                Some(Remedy::SwapSignatures) => new_secret_last = !new_secret_last,
                None => return Sent { attempts, outcome: Ok(outcome), new_secret_last },
            }
        }
    }

    /// One deadline covers every step: a token, the name, the connection, the request and the answer.
    async fn request(
        &self,
        endpoint: &Endpoint,
        signed: &SignedRequest<'_>,
        row: WaitingRow,
        connection: Connection,
    ) -> Result<Answer, Failure> {
        let deadline = Deadline::after(endpoint.profile().definition.timeout);
        // The boxes keep the task of a plain request small.
        let call = |request| Box::pin(self.http.call(endpoint, request, connection, deadline));
        match &endpoint.destination {
            Destination::Http(destination) => {
                self.http.send(endpoint, destination, signed, connection, deadline).await
            }
            Destination::Amqp(exchange) => {
                Box::pin(self.amqp.publish(endpoint, exchange, signed, connection, deadline)).await
            }
            Destination::Sqs(queue) => {
                let calling = call(sqs::request(endpoint, queue, signed, row)?);
                calling.await.map(sqs::judge)
            }
            Destination::S3(bucket) => {
                let calling = call(s3::request(endpoint, bucket, signed, row.delivery)?);
                calling.await.map(s3::judge)
            }
            Destination::Pull => unreachable!("a worker holds a pull endpoint's deliveries"),
        }
    }
}

/// The remedies for an objection that have not been tried yet.
struct Remedies {
    new_token: bool,
    swap_signatures: bool,
}

impl Remedies {
    fn of(endpoint: &Endpoint, signature_order_matters: bool) -> Self {
        // Under a rate limit the receiver would count a second request, so the scheduled retry is used instead.
        let may_repeat = endpoint.record.settings.rate().is_none();
        Self {
            new_token: may_repeat && endpoint.record.credentials.oauth2.is_some(),
            swap_signatures: may_repeat && signature_order_matters,
        }
    }

    fn take_for(&mut self, answer: &Result<Answer, Failure>) -> Option<Remedy> {
        let objection = match answer {
            Ok(answer) => answer.objection?,
            Err(failure) => return failure.met_stale_connection.then_some(Remedy::NewConnection),
        };
        if objection == Objection::TokenOrSignature && self.new_token {
            self.new_token = false;
            Some(Remedy::NewToken)
        } else if self.swap_signatures {
            self.swap_signatures = false;
            Some(Remedy::SwapSignatures)
        } else {
            None
        }
    }
}

/// Writes into the attempt what came of it, and returns its outcome.
fn complete(attempt: &mut Attempt, answer: Result<Answer, Failure>) -> Outcome {
    match answer {
        Ok(answer) => {
            attempt.status_code = answer.status_code;
            attempt.failure = answer.failure.map(|failure| (failure.cause, failure.message));
            attempt.response = Some(answer.body);
            attempt.truncated = answer.is_truncated;
            answer.outcome
        }
        Err(failure) => {
            attempt.failure = Some((failure.cause, failure.message));
            Outcome::unanswered(failure.cause)
        }
    }
}
