//! Checks an event as the server will, so that one bad line does not refuse its whole batch.

use std::time::Duration;

use pombo_core::event::{Defaults, NewEvent};
use pombo_core::json::merge_patch;
use pombo_core::{Fault, Invalid, Json};

use crate::records::Record;

pub struct Event {
    pub id: String,
    pub event_type: String,
    /// The event as it was written, and with an id, so that sending it again after a lost answer adds nothing.
    pub json: Json,
}

impl Event {
    /// A refusal comes with the line at fault.
    pub fn read(record: &Record) -> Result<Self, (usize, Invalid)> {
        if record.is_too_large {
            return Err((record.line, Invalid::new("", "the event is over the limit of 1 MiB")));
        }
        Self::parse(record.text.trim_ascii()).map_err(|cause| match cause.fault {
            Fault::Syntax => record.syntax_error(),
            _ => (record.line, cause),
        })
    }

    fn parse(text: &[u8]) -> Result<Self, Invalid> {
        let defaults = Defaults { generate_id: true, ..Defaults::default() };
        // Only the server knows the retention, so `deliver_at` has no limit here.
        let NewEvent { event, id_is_generated, .. } = NewEvent::parse(text, defaults, Duration::MAX)?;
        let mut json = Json::parse(text)?;
        if id_is_generated {
            json = merge_patch(&json, &Json::of(&serde_json::json!({"id": event.id})))?;
        }
        Ok(Self { id: event.id, event_type: event.event_type, json })
    }
}
