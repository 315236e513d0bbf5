//! Brings in event types from an OpenAPI or AsyncAPI document.
//!
//! [`messages`] finds what the document says is sent, [`envelope`] finds the event's data in each body, and [`schema`]
//! makes that part's schema stand alone.

mod document;
mod envelope;
mod importer;
mod messages;
mod schema;
#[cfg(test)]
mod tests;

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use document::Document;
use messages::Message;

pub use importer::Importer;

pub struct Entry {
    pub name: String,
    pub event_type: Result<EventType>,
}

/// What a document says of an event type. The schema and the example are those of its `data`.
#[derive(Debug, PartialEq)]
pub struct EventType {
    description: Option<String>,
    schema: Option<Value>,
    example: Option<Value>,
    deprecated: Option<bool>,
    /// Where the data is in the document's body. Empty if it is all of it.
    data_at: Vec<String>,
    notes: Vec<String>,
}

/// `data_at` is a path with dots. Without one, an envelope is recognised by the names of its fields.
pub fn read(text: &str, data_at: Option<&str>) -> Result<Vec<Entry>> {
    let document = Document::parse(text)?;
    let mut entries: Vec<Entry> = Vec::new();
    for (key, message) in messages::find(&document)? {
        let found = message.and_then(|message| event_type(&document, message, data_at));
        let name = found.as_ref().ok().and_then(|(name, _)| name.clone()).unwrap_or(key);
        let event_type = found.map(|(_, event_type)| event_type);
        match entries.iter_mut().find(|earlier| earlier.name == name) {
            None => entries.push(Entry { name, event_type }),
            // One message is often sent on several channels.
            Some(earlier) if earlier.event_type.as_ref().ok() == event_type.as_ref().ok() => {}
            Some(earlier) => {
                earlier.event_type = Err(anyhow!("the document describes it twice, in different ways"))
            }
        }
    }
    ensure!(!entries.is_empty(), "it describes no webhook and no message");
    Ok(entries)
}

/// Also gives the type's name, if its envelope fixes one.
fn event_type(
    document: &Document,
    message: Message<'_>,
    data_at: Option<&str>,
) -> Result<(Option<String>, EventType)> {
    let Message { description, body, example, deprecated, mut notes } = message;
    let example = example.or(body.map(|body| schema::example(document, body)).transpose()?.flatten());
    let data_at = match data_at {
        Some(path) => path.split('.').filter(|name| !name.is_empty()).map(str::to_owned).collect(),
        None => Vec::from_iter(envelope::data_field(document, body, example)?.map(str::to_owned)),
    };
    let mut name = None;
    let mut data = None;
    if let Some(body) = body {
        if !data_at.is_empty() {
            name = envelope::fixed_type(document, body)?;
        }
        data = Some(envelope::schema_at(document, body, &data_at)?);
    }
    let mut data_example =
        example.and_then(|body| data_at.iter().try_fold(body, |value, name| value.get(name)));
    if example.is_some() && data_example.is_none() {
        notes.push(format!("its example has no `{}`, and was left out", data_at.join(".")));
    }
    if let (None, Some(data)) = (data_example, &data) {
        data_example = schema::example(document, data)?;
    }
    let example = data_example.cloned();
    let schema = data.as_ref().map(|data| schema::standalone(document, data)).transpose()?;
    Ok((name, EventType { description, schema, example, deprecated, data_at, notes }))
}
