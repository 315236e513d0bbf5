//! Events, as publishers send them and as Pombo keeps them.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ids::{check_label, check_name};
use crate::invalid::excerpt;
use crate::json::{self, Kind, Node, check_depth, first_items, first_members};
use crate::{Fault, Invalid, Json, Stamp, TenantId, Time, channels};

pub const MAX_EVENT_BYTES: usize = 1 << 20;
pub const MAX_BATCH_BYTES: usize = 16 << 20;
pub const MAX_BATCH_EVENTS: usize = 1000;
pub const MAX_SUBJECTS: usize = 100;

const FIELDS: [&str; 10] =
    ["tenant", "type", "data", "id", "created_at", "context", "key", "subjects", "deliver_at", "channels"];

/// The part of an event that a request is made from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub id: String,
    pub event_type: String,
    pub created_at: Time,
    pub data: Json,
    pub context: Option<Json>,
    /// The ordering key. A job's message leaves it out, since an ordered endpoint's events come from Postgres.
    #[serde(skip)]
    pub key: Option<String>,
    /// A job's message leaves these out too, since its endpoints have been chosen.
    #[serde(skip)]
    pub channels: Vec<String>,
    /// The span in which the event was accepted, if that was traced.
    pub traceparent: Option<String>,
}

impl Event {
    pub fn size(&self) -> usize {
        self.data.as_str().len() + self.context.as_ref().map_or(0, |context| context.as_str().len())
    }

    /// Whether another event with this id repeats this one, or conflicts with it.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.event_type == other.event_type
            && channels::canonical(&self.channels) == channels::canonical(&other.channels)
            && self.data.same_as(&other.data)
    }
}

/// An event that is valid and not yet stored.
#[derive(Clone, Debug)]
pub struct NewEvent {
    pub tenant: TenantId,
    pub stamp: Stamp,
    pub event: Event,
    /// Pombo made the id up, so it cannot be a duplicate.
    pub id_is_generated: bool,
    pub subjects: Vec<String>,
    pub deliver_at: Option<Time>,
}

/// What a way in supplies for the fields that an event leaves out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Defaults<'a> {
    pub tenant: Option<&'a str>,
    pub event_type: Option<&'a str>,
    pub id: Option<&'a str>,
    pub generate_id: bool,
    /// From a type as it is published to the name that customers see.
    pub renamed_types: Option<&'a BTreeMap<String, String>>,
}

impl NewEvent {
    /// An event that Pombo itself raises.
    pub fn raised(tenant: TenantId, id: String, event_type: &str, data: Json) -> Self {
        let stamp = Stamp::next();
        let event = Event {
            id,
            event_type: event_type.to_owned(),
            created_at: stamp.time(),
            data,
            context: None,
            key: None,
            channels: Vec::new(),
            traceparent: None,
        };
        Self { tenant, stamp, event, id_is_generated: false, subjects: Vec::new(), deliver_at: None }
    }

    pub fn parse(document: &[u8], defaults: Defaults<'_>, retention: Duration) -> Result<Self, Invalid> {
        check_size(document)?;
        let [tenant, event_type, data, id, created_at, context, key, subjects, deliver_at, channels] =
            fields(document)?;
        let stamp = Stamp::next();

        let tenant = TenantId::customer(&required("tenant", name("tenant", tenant, defaults.tenant)?)?)?;
        let event_type = required("type", name("type", event_type, defaults.event_type)?)?;
        let renamed = defaults.renamed_types.and_then(|names| names.get(&event_type));
        let event_type = renamed.cloned().unwrap_or(event_type);
        check_type("type", &event_type)?;
        let data = payload("data", &required("data", data)?)?;
        let (id, id_is_generated) = match name("id", id, defaults.id)? {
            Some(id) => (id, false),
            None if defaults.generate_id => (stamp.new_event_id(), true),
            None => {
                return Err(Invalid::new("id", "is required, in the event or as the message's `message_id`"));
            }
        };
        check_name("id", &id)?;
        let created_at = time("created_at", created_at)?.unwrap_or(stamp.time());
        let context = context.map(|context| object("context", &context)).transpose()?;

        let deliver_at = schedule(time("deliver_at", deliver_at)?, stamp, retention)?;
        let key = key.map(|key| label("key", &key)).transpose()?;
        let channels = labels("channels", channels, channels::MAX_CHANNELS)?;
        channels::check(&channels)?;
        Ok(Self {
            tenant,
            stamp,
            event: Event { id, event_type, created_at, data, context, key, channels, traceparent: None },
            id_is_generated,
            subjects: labels("subjects", subjects, MAX_SUBJECTS)?,
            deliver_at,
        })
    }

    /// Reads `{"events": […]}`. One bad event refuses them all.
    pub fn parse_batch(
        document: &[u8],
        defaults: Defaults<'_>,
        retention: Duration,
    ) -> Result<Vec<Self>, Invalid> {
        let members = first_members(json::text(document)?, 2)?;
        if let Some(other) = members.iter().find(|member| member.name != "events") {
            return Err(Invalid::new(
                excerpt(&other.name),
                "is not a field of a batch, which has only `events`",
            ));
        }
        let events = match members.as_slice() {
            [only] if only.value.kind() == Kind::Array => first_items(only.value.raw(), MAX_BATCH_EVENTS + 1),
            _ => return Err(Invalid::new("events", "must be given once, as a list of events")),
        };
        if events.len() > MAX_BATCH_EVENTS {
            let message = format!("has more than {MAX_BATCH_EVENTS} events");
            return Err(Invalid::new("events", message).because(Fault::TooLarge));
        }
        let parse = |(index, event): (usize, &Node<'_>)| {
            Self::parse(event.raw().as_bytes(), defaults, retention)
                .map_err(|error| error.within(format!("events[{index}]")))
        };
        events.iter().enumerate().map(parse).collect()
    }
}

/// Checks the `deliver_at` of an event with this stamp. A time that has passed is as good as none.
pub fn schedule(
    deliver_at: Option<Time>,
    stamp: Stamp,
    retention: Duration,
) -> Result<Option<Time>, Invalid> {
    if deliver_at.is_some_and(|at| at > stamp.time() + retention / 2) {
        let limit = humantime::format_duration(retention / 2);
        return Err(Invalid::new(
            "deliver_at",
            format!("is further ahead than half the retention ({limit})"),
        ));
    }
    Ok(deliver_at.filter(|at| *at > stamp.time()))
}

pub fn check_size(document: &[u8]) -> Result<(), Invalid> {
    if document.len() > MAX_EVENT_BYTES {
        let message = format!("the event has {} bytes, and the limit is 1 MiB", document.len());
        return Err(Invalid::new("", message).because(Fault::TooLarge));
    }
    Ok(())
}

pub fn check_type(field: &str, event_type: &str) -> Result<(), Invalid> {
    check_name(field, event_type)?;
    if event_type.contains('*') {
        return Err(Invalid::new(field, "may not hold `*`, which is for an endpoint's patterns"));
    }
    Ok(())
}

/// The values of [`FIELDS`]. A null is as good as absent, except in `data`.
fn fields(document: &[u8]) -> Result<[Option<Node<'_>>; FIELDS.len()], Invalid> {
    let mut values = [const { None }; FIELDS.len()];
    let mut seen = [false; FIELDS.len()];
    // Reading one more member than there are fields is sure to meet an unknown or repeated one.
    for member in first_members(json::text(document)?, FIELDS.len() + 1)? {
        let index = field_index(&member.name)?;
        if std::mem::replace(&mut seen[index], true) {
            return Err(Invalid::new(member.name, "is given twice"));
        }
        values[index] =
            Some(member.value).filter(|value| value.kind() != Kind::Null || member.name == "data");
    }
    Ok(values)
}

pub(crate) fn field_index(name: &str) -> Result<usize, Invalid> {
    FIELDS.iter().position(|field| *field == name).ok_or_else(|| {
        Invalid::new(excerpt(name), format!("is not a field of an event, which has: {}", FIELDS.join(", ")))
    })
}

fn required<T>(field: &str, value: Option<T>) -> Result<T, Invalid> {
    value.ok_or_else(|| Invalid::new(field, "is required"))
}

/// A string's text, or an integer's digits.
fn text(field: &str, value: &Node<'_>) -> Result<String, Invalid> {
    match value.kind() {
        Kind::String => {
            serde_json::from_str(value.raw()).map_err(|_| Invalid::new(field, "holds a lone surrogate"))
        }
        Kind::Number if !value.raw().contains(['.', 'e', 'E']) => Ok(value.raw().to_owned()),
        _ => Err(Invalid::new(field, "must be a string or an integer")),
    }
}

fn name(field: &str, value: Option<Node<'_>>, default: Option<&str>) -> Result<Option<String>, Invalid> {
    value.map_or(Ok(default.map(str::to_owned)), |value| text(field, &value).map(Some))
}

fn label(field: &str, value: &Node<'_>) -> Result<String, Invalid> {
    let label = text(field, value)?;
    check_label(field, &label)?;
    Ok(label)
}

fn labels(field: &str, list: Option<Node<'_>>, most: usize) -> Result<Vec<String>, Invalid> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let items = first_items(list.raw(), most + 1);
    if list.kind() != Kind::Array || items.len() > most {
        return Err(Invalid::new(field, format!("must be a list of at most {most} names")));
    }
    items.iter().enumerate().map(|(index, item)| label(&format!("{field}[{index}]"), item)).collect()
}

fn time(field: &str, value: Option<Node<'_>>) -> Result<Option<Time>, Invalid> {
    let parse = |value: Node<'_>| value.text().unwrap_or_default().parse::<Time>();
    value.map(parse).transpose().map_err(|error| error.within(field))
}

fn payload(field: &str, value: &Node<'_>) -> Result<Json, Invalid> {
    check_depth(field, value.raw())?;
    Ok(value.to_json())
}

fn object(field: &str, value: &Node<'_>) -> Result<Json, Invalid> {
    if value.kind() == Kind::Object {
        payload(field, value)
    } else {
        Err(Invalid::new(field, "must be an object"))
    }
}

#[cfg(test)]
mod tests;
