//! Sources: exchanges that a platform already publishes to, and how their messages become events.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use crate::event::{Defaults, MAX_SUBJECTS, NewEvent, check_size, field_index};
use crate::ids::{check_label, check_name};
use crate::json::{Kind, Node};
use crate::path::Path;
use crate::template::Template;
use crate::{Invalid, Json, TenantId};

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

/// One routing key of an exchange, bound to a source's queue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub source: String,
    pub exchange: String,
    pub routing_key: String,
}

impl SourceSettings {
    pub fn each_binding(&self) -> impl Iterator<Item = Binding> {
        self.bindings.iter().map(|routing_key| Binding {
            source: self.name.clone(),
            exchange: self.exchange.clone(),
            routing_key: routing_key.clone(),
        })
    }
}

/// A message from the broker, as far as events are made from it.
#[derive(Debug, Default)]
pub struct Published<'a> {
    pub body: &'a [u8],
    pub routing_key: String,
    pub message_id: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub timestamp: Option<String>,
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

    /// Whom a message of Pombo's own exchange is about.
    pub fn about(&self) -> About {
        let about =
            check_size(self.body).and_then(|()| Json::parse(self.body)).map(|event| About::read(&event));
        let about = about.unwrap_or_default();
        About {
            tenant: about.tenant.or_else(|| TenantId::customer(self.headers.get("tenant")?).ok()),
            event_id: about.event_id.or_else(|| self.message_id.clone()),
            ..about
        }
    }
}

/// As much as can be told of a message that is not a valid event, so that an erasure finds it.
#[derive(Debug, Default)]
pub struct About {
    pub tenant: Option<TenantId>,
    pub event_id: Option<String>,
    pub subjects: Vec<String>,
}

impl About {
    fn read(event: &Json) -> Self {
        let event = event.node();
        let label = |node: &Node<'_>| {
            let text = node.text().or((node.kind() == Kind::Number).then(|| node.raw().into()))?;
            check_label("", &text).is_ok().then(|| text.into_owned())
        };
        let subjects = event.child("subjects").map_or(&[][..], Node::items);
        Self {
            tenant: event.child("tenant").and_then(label).and_then(|name| TenantId::customer(&name).ok()),
            event_id: event.child("id").and_then(label),
            subjects: subjects.iter().take(MAX_SUBJECTS).filter_map(label).collect(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    pub settings: SourceSettings,
    fields: Vec<(String, Field)>,
}

/// One member of a source's template. The kinds differ in what a path that finds nothing does to them.
#[derive(Clone, Debug)]
enum Field {
    /// `tenant`, `type` and `id`: the message is rejected.
    Identity(Template),
    /// The message is rejected only if no path finds anything, since then nothing of it would be delivered.
    Data(Template),
    /// The path is null, as in any template.
    Context(Template),
    /// The field is left out, where it would otherwise be half a key, shared by unrelated events.
    Optional(Template),
    /// A list of `subjects`: that item is left out.
    List(Vec<Template>),
}

impl Field {
    fn compile(name: &str, value: &Node<'_>) -> Result<Self, Invalid> {
        let compile = |value: &Node<'_>| Template::compile(&value.to_json());
        Ok(match name {
            "tenant" | "type" | "id" => Self::Identity(compile(value)?),
            "data" => Self::Data(compile(value)?),
            "context" => Self::Context(compile(value)?),
            _ if value.kind() == Kind::Array => {
                Self::List(value.items().iter().map(compile).collect::<Result<_, _>>()?)
            }
            _ => Self::Optional(compile(value)?),
        })
    }

    /// The field's value, as JSON text. A null is a field that is left out.
    fn render(&self, scope: &Node<'_>) -> Result<String, Invalid> {
        let is_absent = |path: &&Path| path.find(scope).is_none_or(|found| found.kind() == Kind::Null);
        let is_blank = |path: &Path| path.find(scope).is_some_and(|found| found.raw() == r#""""#);
        let is_whole =
            |template: &&Template| !template.paths().any(|path| is_absent(&path) || is_blank(path));
        let render = |template: &Template| template.render(scope).map(Json::into_string);
        let (template, lacking) = match self {
            Self::Identity(template) => (template, template.paths().find(is_absent)),
            Self::Data(template) => {
                let finds_nothing = template.paths().all(|path| path.find(scope).is_none());
                (template, template.paths().next().filter(|_| finds_nothing))
            }
            Self::Optional(template) if !is_whole(&template) => return Ok("null".to_owned()),
            Self::Optional(template) | Self::Context(template) => (template, None),
            Self::List(items) => {
                let items: Vec<_> = items.iter().filter(is_whole).map(render).collect::<Result<_, _>>()?;
                return Ok(format!("[{}]", items.join(",")));
            }
        };
        match lacking {
            Some(path) => Err(Invalid::new("", format!("the message has no `{path}`"))),
            None => render(template),
        }
    }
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
        check_name("exchange", exchange)?;
        if bindings.is_empty() || bindings.iter().any(|binding| binding.len() > 255) {
            return Err(Invalid::new("bindings", "must list one or more routing keys of at most 255 bytes"));
        }

        if let Some(binding) = bindings.iter().find(|binding| is_mistyped(binding)) {
            let message = format!(
                "`{binding}` must be one routing key, with no blank at its ends, in which `*` and `#` are whole words"
            );
            return Err(Invalid::new("bindings", message));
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
        let fields: Vec<_> = (node.members().iter())
            .map(|member| Ok((member.name.to_string(), Field::compile(&member.name, &member.value)?)))
            .collect::<Result<_, Invalid>>()?;
        for (name, field) in &fields {
            let Field::Identity(template) = field else { continue };
            // With one id for all, every message after the first would be dropped as a duplicate.
            let wants_path = name == "id" || node.child(name).is_some_and(|value| value.raw().contains('{'));
            if wants_path && template.paths().next().is_none() {
                return Err(within_event(Invalid::new(
                    name,
                    "has no path; write one in double braces, as `{{message_id}}`",
                )));
            }
        }
        Ok(Self { settings, fields })
    }

    pub fn takes(&self, routing_key: &str) -> bool {
        self.settings.bindings.iter().any(|binding| is_bound(binding, routing_key))
    }

    pub fn event(&self, message: &Published<'_>, retention: Duration) -> Result<NewEvent, Invalid> {
        // A binding outlives the settings that made it, and so do the messages that came through it.
        if !self.takes(&message.routing_key) {
            return Err(Invalid::new("routing_key", "matches none of the source's `bindings`"));
        }
        let document = self.document(message, |name, value| value.map_err(|error| error.within(name)))?;
        let defaults = Defaults { generate_id: self.settings.generate_ids, ..Defaults::default() };
        NewEvent::parse(document.as_str().as_bytes(), defaults, retention)
    }

    pub fn about(&self, message: &Published<'_>) -> About {
        let document = self.document(message, |_, value| Ok(value.unwrap_or_else(|_| "null".to_owned())));
        document.map(|document| About::read(&document)).unwrap_or_default()
    }

    /// The event as JSON. `judge` decides what becomes of a field that could not be made.
    fn document(
        &self,
        message: &Published<'_>,
        judge: impl Fn(&str, Result<String, Invalid>) -> Result<String, Invalid>,
    ) -> Result<Json, Invalid> {
        check_size(message.body)?;
        let values = [
            Json::parse(message.body)?,
            Json::of(&message.routing_key),
            Json::of(&message.message_id),
            Json::of(&message.headers),
            Json::of(&message.timestamp),
        ];
        let scope = Node::scope(ROOTS.into_iter().zip(values.iter().map(Json::as_str)));
        let members: Vec<_> = (self.fields.iter())
            .map(|(name, field)| Ok(format!("\"{name}\":{}", judge(name, field.render(&scope))?)))
            .collect::<Result<_, Invalid>>()?;
        Ok(Json::trusted(format!("{{{}}}", members.join(","))))
    }
}

/// Whether a binding has blanks at its ends, or a wildcard inside a word. The broker would take such a binding letter
/// for letter, and route nothing through it.
fn is_mistyped(binding: &str) -> bool {
    binding.trim() != binding || binding.split('.').any(|word| word.len() > 1 && word.contains(['*', '#']))
}

/// Whether a topic exchange would route the key through the binding: `*` is one word, and `#` any number of them.
/// The empty binding, which is usual on an exchange that ignores keys, takes every key.
fn is_bound(binding: &str, routing_key: &str) -> bool {
    if binding.is_empty() {
        return true;
    }
    let words: Vec<_> = routing_key.split('.').collect();
    // `matched[n]` says whether the binding so far can stand for the first `n` words.
    let mut matched = vec![false; words.len() + 1];
    matched[0] = true;
    for part in binding.split('.') {
        if part == "#" {
            for end in 1..matched.len() {
                matched[end] |= matched[end - 1];
            }
        } else {
            for end in (1..matched.len()).rev() {
                matched[end] = matched[end - 1] && (part == "*" || part == words[end - 1]);
            }
            matched[0] = false;
        }
    }
    matched[words.len()]
}

#[cfg(test)]
mod tests;
