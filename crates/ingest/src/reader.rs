//! Makes an event of a broker message, or else a parked message.

use std::borrow::Cow;
use std::time::Duration;

use pombo_broker::Message;
use pombo_core::event::{MAX_EVENT_BYTES, NewEvent};
use pombo_core::source::{About, Source};
use pombo_core::{Invalid, Time, ids};
use pombo_store::parked::Parked;
use pombo_store::{Error, Store};
use pombo_traces::{Accepting, Via};

use crate::metrics::{Counts, Metrics};
use crate::submission::{Refusal, Submission, Verdict};

const MAX_REASON_LENGTH: usize = 1000;

/// Reads the messages of one source, or of Pombo's own exchange.
#[derive(Clone)]
pub struct Reader {
    pub source: Option<Source>,
    counts: Counts,
}

/// One reader for each way in through the broker.
pub struct Readers(pub Vec<Reader>);

/// A message that has been read, and whose event has yet to be stored.
pub struct Pending {
    span: Accepting,
    reading: Reading,
    /// What it has cost to read the message.
    pub bytes: usize,
}

enum Reading {
    Event,
    /// The source's filter does not want it.
    Filtered,
    Invalid(Invalid),
}

/// What is to become of a message, once its event has been offered to Postgres.
pub enum Disposition {
    /// Its event is stored, or it is not wanted.
    Done,
    Rejected(String),
    /// The event's tenant is over its budget, so the message waits in Postgres, and not in front of other tenants'
    /// messages.
    Deferred,
}

impl Readers {
    pub fn new(sources: &[Source], metrics: &Metrics) -> Self {
        let reader = |source: Option<&Source>| Reader {
            counts: metrics.source(source.map_or("exchange", |source| &source.settings.name)),
            source: source.cloned(),
        };
        Self([None].into_iter().chain(sources.iter().map(Some)).map(reader).collect())
    }

    pub fn of(&self, source: Option<&str>) -> Option<&Reader> {
        self.0.iter().find(|reader| reader.name() == source)
    }
}

impl Reader {
    pub fn name(&self) -> Option<&str> {
        self.source.as_ref().map(|source| source.settings.name.as_str())
    }

    /// The reader with the source's stored bindings, if the messages need those. In a rolling restart, a newer
    /// process may have bound more keys than this one's settings name.
    pub async fn as_bound_now(&self, store: &Store, messages: &[Message]) -> Result<Cow<'_, Self>, Error> {
        let takes_all =
            |source: &Source| messages.iter().all(|message| source.settings.takes(&message.routing_key));
        let Some(mut source) = self.source.as_ref().filter(|source| !takes_all(source)).cloned() else {
            return Ok(Cow::Borrowed(self));
        };
        let current = store.db().await?.current_bindings(&source.settings).await?;
        source.settings.bindings.extend(current);
        Ok(Cow::Owned(Self { source: Some(source), counts: self.counts.clone() }))
    }

    /// Adds the message's event to `submissions`, if it has one.
    pub fn read(&self, message: &Message, retention: Duration, submissions: &mut Vec<Submission>) -> Pending {
        let published = message.published();
        let mut event: Result<Option<NewEvent>, _> = match &self.source {
            Some(source) => source.event(&published, retention),
            None => published.event(retention).map(Some),
        };
        let parent = published.headers.get(pombo_traces::HEADER).map(String::as_str);
        let span = Accepting::start(
            Via::Broker,
            parent,
            event.as_mut().map(Option::as_mut_slice).unwrap_or_default(),
        );
        let mut bytes = if published.is_compressed() { MAX_EVENT_BYTES } else { message.body.len() };
        let reading = match event {
            Ok(Some(new)) => {
                bytes = new.event.size();
                submissions.push(new.into());
                Reading::Event
            }
            Ok(None) => Reading::Filtered,
            Err(cause) => Reading::Invalid(cause),
        };
        Pending { span, reading, bytes }
    }

    /// Takes the next verdict, if the message had an event.
    pub fn conclude(&self, pending: Pending, verdicts: &mut impl Iterator<Item = Verdict>) -> Disposition {
        let verdict = match pending.reading {
            Reading::Event => verdicts.next().expect("each submission has a verdict"),
            Reading::Invalid(cause) => Err(Refusal::Invalid { index: 0, cause }),
            Reading::Filtered => {
                self.counts.filtered.inc();
                Ok(Vec::new())
            }
        };
        match verdict {
            Ok(results) => {
                self.counts.add(&results);
                pending.span.stored(results.iter().map(|each| each.deliveries));
                Disposition::Done
            }
            Err(Refusal::Invalid { cause, .. }) => Disposition::Rejected(self.reject(&cause.to_string())),
            Err(Refusal::Unstorable(cause)) => Disposition::Rejected(self.reject(&cause)),
            Err(Refusal::OverBudget) => Disposition::Deferred,
            Err(Refusal::KeyRevoked) => unreachable!("a broker message comes with no key"),
        }
    }

    /// Counts and logs a rejection, and returns its reason as it is stored.
    pub fn reject(&self, reason: &str) -> String {
        let reason = storable(reason);
        tracing::warn!(reason, "rejected a message");
        self.counts.rejected.inc();
        reason
    }

    pub fn park(&self, message: Message, reason: Option<String>) -> (Parked, About) {
        let published = message.published();
        let about = self.source.as_ref().map_or_else(|| published.about(), |source| source.about(&published));
        let parked = Parked {
            id: new_id(),
            at: Time::now(),
            reason,
            source: self.name().map(str::to_owned),
            routing_key: storable(&message.routing_key),
            properties: message.encoded_properties(),
            size: message.body.len(),
            body: message.body,
        };
        (parked, about)
    }
}

/// An id for a parked message.
pub fn new_id() -> String {
    ids::generate("rej")
}

/// The id of a parked message's event, where its publisher gave none.
pub fn event_id_for(parked_id: &str) -> String {
    parked_id.replacen("rej_", "evt_", 1)
}

/// Postgres's text holds no NUL.
pub fn storable(text: &str) -> String {
    text.chars().take(MAX_REASON_LENGTH).map(|each| if each == '\0' { '\u{1a}' } else { each }).collect()
}
