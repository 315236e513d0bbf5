//! Sources: the exchanges, queues and tables that a platform already publishes to, and how their messages become events.

mod mapping;
mod published;
mod settings;
#[cfg(test)]
mod tests;

use std::time::Duration;

use crate::event::{Defaults, NewEvent, check_type};
use crate::filter::Filter;
use crate::invalid::excerpt;
use crate::json::Node;
use crate::path::Path;
use crate::{Invalid, Json};
use mapping::Mapping;

pub use published::{About, Published};
pub use settings::{Binding, OutboxSettings, SourceSettings, SqsSettings};

const ROOTS: [&str; 5] = ["body", "routing_key", "message_id", "headers", "timestamp"];

#[derive(Clone)]
pub struct Source {
    pub settings: SourceSettings,
    parse: Vec<Path>,
    filter: Option<Filter>,
    mapping: Option<Mapping>,
}

/// What a message has under each of the [`ROOTS`], or why that cannot be read.
struct Roots([Result<Json, Invalid>; ROOTS.len()]);

impl Source {
    pub fn new(settings: SourceSettings) -> Result<Self, Invalid> {
        settings.check()?;
        for (from, to) in &settings.types {
            check_type(&format!("types.{}", excerpt(from)), to)?;
        }
        let parse =
            settings.parse.iter().map(|text| Path::parse(text).map_err(|cause| Invalid::new("parse", cause)));
        let parse: Vec<_> = parse.collect::<Result<_, _>>()?;
        let filter = settings
            .filter
            .as_ref()
            .map(compile_filter)
            .transpose()
            .map_err(|error| error.within("filter"))?;
        let paths = parse.iter().map(|path| ("parse", path));
        for (field, path) in paths.chain(filter.iter().flat_map(Filter::paths).map(|path| ("filter", path))) {
            path.check_root(&ROOTS).map_err(|error| error.within(field))?;
        }
        let mapping =
            settings.event.as_ref().map(|text| Mapping::compile(text, &ROOTS, settings.generate_ids));
        Ok(Self {
            parse,
            filter,
            mapping: mapping.transpose().map_err(|error| error.within("event"))?,
            settings,
        })
    }

    /// `None` if the filter skips the message.
    pub fn event(&self, message: &Published<'_>, retention: Duration) -> Result<Option<NewEvent>, Invalid> {
        // A binding outlives the settings that made it, and so do the messages that came through it.
        if !self.settings.takes(&message.routing_key) {
            return Err(Invalid::new("routing_key", "matches none of the source's `bindings`"));
        }
        let roots = self.roots(message);
        let scope = roots.scope();
        // A filter that looks into what cannot be read decides nothing, so that such a message is kept as rejected.
        let can_judge =
            |filter: &&Filter| filter.paths().iter().all(|path| scope.child(path.root()).is_some());
        if self.filter.as_ref().filter(can_judge).is_some_and(|filter| !filter.matches(&scope)) {
            return Ok(None);
        }
        let body = roots.whole_body()?;
        let mapped;
        let (document, defaults) = match &self.mapping {
            Some(mapping) => {
                mapped = mapping.document(&scope, |name, value| value.map_err(|error| error.within(name)))?;
                (&mapped, Defaults::default())
            }
            None => (body, message.defaults()),
        };
        let SourceSettings { generate_ids, types, .. } = &self.settings;
        let defaults = Defaults { generate_id: *generate_ids, renamed_types: Some(types), ..defaults };
        NewEvent::parse(document.as_str().as_bytes(), defaults, retention).map(Some)
    }

    pub fn about(&self, message: &Published<'_>) -> About {
        let Some(mapping) = &self.mapping else { return message.about() };
        let or_null =
            |_: &str, value: Result<String, Invalid>| Ok(value.unwrap_or_else(|_| "null".to_owned()));
        let document = mapping.document(&self.roots(message).scope(), or_null);
        document.map(|document| About::read(&document)).unwrap_or_default()
    }

    fn roots(&self, message: &Published<'_>) -> Roots {
        let mut values = [
            message.json_body(),
            Ok(Json::of(&message.routing_key)),
            Ok(Json::of(&message.message_id)),
            Ok(Json::of(&message.headers)),
            Ok(Json::of(&message.timestamp)),
        ];
        for path in &self.parse {
            for (root, value) in ROOTS.into_iter().zip(&mut values) {
                if let Some(opened) = value.as_ref().ok().and_then(|whole| with_parsed(root, whole, path)) {
                    *value = opened;
                }
            }
        }
        Roots(values)
    }
}

impl Roots {
    /// Leaves out what cannot be read.
    fn scope(&self) -> Node<'_> {
        Node::scope(
            ROOTS
                .into_iter()
                .zip(&self.0)
                .filter_map(|(root, value)| Some((root, value.as_ref().ok()?.as_str()))),
        )
    }

    /// The body, if every root can be read.
    fn whole_body(&self) -> Result<&Json, Invalid> {
        match self.0.iter().find_map(|value| value.as_ref().err()) {
            Some(error) => Err(error.clone()),
            None => self.0[0].as_ref().map_err(Invalid::clone),
        }
    }
}

/// `whole` with the string at `path` replaced by the JSON in it. `None` if no string is there, as when the publisher
/// has expanded it already.
fn with_parsed(root: &str, whole: &Json, path: &Path) -> Option<Result<Json, Invalid>> {
    let text = whole.as_str();
    let scope = Node::scope([(root, text)]);
    let string = path.find(&scope)?;
    let inner = Json::parse(string.text()?.as_bytes()).map_err(|error| error.within(path));
    let start = string.raw().as_ptr().addr() - text.as_ptr().addr();
    let (before, after) = (&text[..start], &text[start + string.raw().len()..]);
    Some(inner.map(|inner| Json::trusted([before, inner.as_str(), after].concat())))
}

fn compile_filter(source: &toml::Value) -> Result<Filter, Invalid> {
    let json = match source {
        toml::Value::String(text) => Json::parse(text.as_bytes())?,
        table => Json::of(table),
    };
    let filter = Filter::compile(&json)?;
    // TOML reads an unquoted `body.kind = 1` as a table, which would have to equal the whole body.
    let compares_whole = |name| {
        json.node()
            .child(name)
            .is_some_and(|value| value.members().iter().any(|each| !each.name.starts_with('$')))
    };
    if source.is_table() && ["body", "headers"].into_iter().any(compares_whole) {
        return Err(Invalid::new("", "must have each path in quotes, as in `\"body.kind\" = \"order\"`"));
    }
    Ok(filter)
}
