//! What a profile's templates can read of an event.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::event::Event;
use crate::json::Node;
use crate::template::Template;
use crate::{Invalid, Json, TenantId};

/// A body can read them all. A line of text gets the first six, which are always fit for a header.
const ROOTS: [&str; 8] =
    ["id", "type", "tenant", "tenant_in_url", "created_at", "created_unix", "data", "context"];
const TEXT_ROOTS: usize = 6;
const ESCAPED_IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The template of a header's value or a routing key.
pub(crate) struct TextTemplate(Template);

impl TextTemplate {
    pub fn compile(text: &str) -> Result<Self, Invalid> {
        compile(&Json::of(text), &ROOTS[..TEXT_ROOTS]).map(Self)
    }

    pub fn render(&self, tenant: &TenantId, event: &Event) -> String {
        let value = with_scope(tenant, event, |scope| self.0.render(scope));
        let value = value.expect("names and times make no text near the limit");
        value.node().text().unwrap_or(value.as_str().into()).into_owned()
    }
}

pub(super) fn compile_body(source: &Json) -> Result<Template, Invalid> {
    compile(source, &ROOTS)
}

fn compile(source: &Json, roots: &[&str]) -> Result<Template, Invalid> {
    let template = Template::compile(source)?;
    template.check_roots(roots)?;
    Ok(template)
}

pub(super) fn with_scope<T>(tenant: &TenantId, event: &Event, read: impl FnOnce(&Node<'_>) -> T) -> T {
    // The event's own values are written as JSON into one text, since this runs for every attempt.
    let mut text = Vec::with_capacity(256);
    let own = [
        append(&mut text, &event.id),
        append(&mut text, &event.event_type),
        append(&mut text, tenant),
        append(&mut text, &Cow::from(utf8_percent_encode(tenant.as_str(), ESCAPED_IN_URL))),
        append(&mut text, &event.created_at),
        append(&mut text, &event.created_at.unix_seconds()),
    ];
    let text = str::from_utf8(&text).expect("JSON is UTF-8");
    let payloads = [&event.data].into_iter().chain(&event.context).map(Json::as_str);
    read(&Node::scope(ROOTS.into_iter().zip(own.map(|range| &text[range]).into_iter().chain(payloads))))
}

fn append(text: &mut Vec<u8>, value: &impl Serialize) -> Range<usize> {
    let start = text.len();
    serde_json::to_writer(&mut *text, value).expect("names, times and numbers always serialise");
    start..text.len()
}
