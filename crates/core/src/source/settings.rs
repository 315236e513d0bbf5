//! A `[[sources]]` entry, and where it says that messages come from.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::Invalid;
use crate::address::parse_url;
use crate::ids::check_name;

/// The `source` labels of the other ways in.
const RESERVED_NAMES: [&str; 4] = ["http", "exchange", "inbound", "notice"];

/// There is no `Debug`, since an outbox's URL holds a password.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceSettings {
    pub name: String,
    /// Empty unless the source has a queue of Pombo's, which is bound to this.
    #[serde(default)]
    pub exchange: String,
    #[serde(default)]
    pub bindings: Vec<String>,
    /// A queue that exists.
    pub queue: Option<String>,
    pub outbox: Option<OutboxSettings>,
    pub sqs: Option<SqsSettings>,
    /// The template. Without one, a message is read as those of Pombo's own exchange are.
    pub event: Option<String>,
    #[serde(default)]
    pub generate_ids: bool,
    #[serde(default)]
    pub types: BTreeMap<String, String>,
    /// A table, or JSON as text.
    pub filter: Option<toml::Value>,
    #[serde(default)]
    pub parse: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutboxSettings {
    #[serde(default)]
    pub url: String,
    /// A file that holds the URL.
    pub url_file: Option<String>,
    pub table: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SqsSettings {
    pub url: String,
    pub region: String,
}

/// One routing key of an exchange, bound to a source's queue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub source: String,
    pub exchange: String,
    pub routing_key: String,
}

impl SourceSettings {
    /// Whether Pombo declares a queue for the source, and binds it.
    pub fn is_bound(&self) -> bool {
        !self.exchange.is_empty()
    }

    pub fn each_binding(&self) -> impl Iterator<Item = Binding> {
        self.bindings.iter().map(|routing_key| Binding {
            source: self.name.clone(),
            exchange: self.exchange.clone(),
            routing_key: routing_key.clone(),
        })
    }

    pub fn takes(&self, routing_key: &str) -> bool {
        !self.is_bound() || self.bindings.iter().any(|binding| is_routed(binding, routing_key))
    }

    pub(super) fn check(&self) -> Result<(), Invalid> {
        let Self { name, queue, outbox, sqs, .. } = self;
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if name.is_empty() || name.len() > 64 || !is_plain || RESERVED_NAMES.contains(&name.as_str()) {
            let message =
                format!("must be 1 to 64 letters, digits, `-` or `_`, and none of {RESERVED_NAMES:?}");
            return Err(Invalid::new("name", message));
        }
        let origins = [self.is_bound(), queue.is_some(), outbox.is_some(), sqs.is_some()];
        if origins.into_iter().filter(|is_given| *is_given).count() != 1 {
            return Err(Invalid::new(
                "exchange",
                "give exactly one of `exchange`, `queue`, `outbox` and `sqs`",
            ));
        }
        if queue.as_ref().is_some_and(|queue| queue.is_empty() || queue.len() > 255 || queue.contains('\0')) {
            return Err(Invalid::new("queue", "must be a name of 1 to 255 bytes"));
        }
        if outbox.as_ref().is_some_and(|outbox| outbox.url.is_empty() == outbox.url_file.is_none()) {
            return Err(Invalid::new("outbox.url", "give either this or `url_file`"));
        }
        if let Some(sqs) = sqs {
            parse_url("sqs.url", &sqs.url)?;
            check_name("sqs.region", &sqs.region)?;
        }
        self.check_bindings()
    }

    fn check_bindings(&self) -> Result<(), Invalid> {
        let Self { exchange, bindings, .. } = self;
        if !self.is_bound() && bindings.is_empty() {
            return Ok(());
        }
        if !self.is_bound() {
            return Err(Invalid::new(
                "bindings",
                "need an `exchange`; to skip some messages, give a `filter`",
            ));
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
        Ok(())
    }
}

/// Whether a binding has blanks at its ends, or a wildcard inside a word. The broker would take such a binding letter
/// for letter, and route nothing through it.
fn is_mistyped(binding: &str) -> bool {
    binding.trim() != binding || binding.split('.').any(|word| word.len() > 1 && word.contains(['*', '#']))
}

/// Whether a topic exchange would route the key through the binding: `*` is one word, and `#` any number of them.
/// The empty binding, which is usual on an exchange that ignores keys, takes every key.
pub(super) fn is_routed(binding: &str, routing_key: &str) -> bool {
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
