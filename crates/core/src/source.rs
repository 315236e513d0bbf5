//! Sources: exchanges that a platform already publishes to, and how their messages become events.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use crate::event::{Defaults, NewEvent, check_size, field_index};
use crate::json::{Kind, Node};
use crate::template::Template;
use crate::{Invalid, Json};

const ROOTS: [&str; 5] = ["body", "routing_key", "message_id", "headers", "timestamp"];
/// The `source` labels of the other ways in.
const RESERVED_NAMES: [&str; 4] = ["http", "exchange", "inbound", "notice"];

/// A `[[sources]]` entry.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceSettings {
    pub name: String,
    pub exchange: String,
    pub bindings: Vec<String>,
    pub event: String,
    #[serde(default)]
    pub generate_ids: bool,
}

/// A message from the broker, as far as events are made from it.
#[derive(Debug, Default)]
pub struct Published<'a> {
    pub body: &'a [u8],
    pub routing_key: String,
    pub message_id: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub timestamp: Option<crate::Time>,
}

impl Published<'_> {
    /// Reads a message of Pombo's own exchange, whose body is the event.
    pub fn event(&self, retention: Duration) -> Result<NewEvent, Invalid> {
        let defaults = Defaults {
            tenant: self.headers.get("tenant").map(String::as_str),
            event_type: Some(self.routing_key.as_str()).filter(|key| !key.is_empty()),
            id: self.message_id.as_deref(),
            generate_id: false,
        };
        NewEvent::parse(self.body, defaults, retention)
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    pub settings: SourceSettings,
    template: Template,
    /// The parts of the template that identify the event, in which no path may be missing.
    identity: Vec<(&'static str, Template)>,
}

impl Source {
    pub fn new(settings: SourceSettings) -> Result<Self, Invalid> {
        let SourceSettings { name, exchange, bindings, event, generate_ids } = &settings;
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if name.is_empty() || name.len() > 64 || !is_plain || RESERVED_NAMES.contains(&name.as_str()) {
            let message =
                format!("must be 1 to 64 letters, digits, `-` or `_`, and none of {RESERVED_NAMES:?}");
            return Err(Invalid::new("name", message));
        }
        crate::ids::check_name("exchange", exchange)?;
        if bindings.is_empty() || bindings.iter().any(|binding| binding.len() > 255) {
            return Err(Invalid::new("bindings", "must list one or more routing keys of at most 255 bytes"));
        }

        let within_event = |error: Invalid| error.within("event");
        let json = Json::parse(event.as_bytes()).map_err(within_event)?;
        let template = Template::compile(&json).map_err(within_event)?;
        template.check_roots(&ROOTS).map_err(within_event)?;
        let node = json.node();
        for member in node.members() {
            field_index(&member.name).map_err(within_event)?;
        }
        if let Some(field) = ["tenant", "type", "data"].into_iter().find(|field| node.child(field).is_none())
        {
            return Err(within_event(Invalid::new(field, "is required")));
        }
        if node.child("id").is_some() == *generate_ids {
            return Err(within_event(Invalid::new("id", "give either this or `generate_ids = true`")));
        }
        let identity = (["tenant", "type", "id"].into_iter())
            .filter_map(|field| {
                Some(Template::compile(&node.child(field)?.to_json()).map(|part| (field, part)))
            })
            .collect::<Result<_, _>>()?;
        Ok(Self { settings, template, identity })
    }

    pub fn event(&self, message: &Published<'_>, retention: Duration) -> Result<NewEvent, Invalid> {
        check_size(message.body)?;
        let values = [
            Json::parse(message.body)?,
            Json::of(&message.routing_key),
            Json::of(&message.message_id),
            Json::of(&message.headers),
            Json::of(&message.timestamp),
        ];
        let scope = Node::scope(ROOTS.into_iter().zip(values.iter().map(Json::as_str)));
        for (field, part) in &self.identity {
            if let Some(path) =
                part.paths().find(|path| path.find(&scope).is_none_or(|n| n.kind() == Kind::Null))
            {
                return Err(Invalid::new(*field, format!("the message has no `{path}`")));
            }
        }
        let defaults = Defaults { generate_id: self.settings.generate_ids, ..Defaults::default() };
        NewEvent::parse(self.template.render(&scope)?.as_str().as_bytes(), defaults, retention)
    }
}

#[cfg(test)]
mod tests;
