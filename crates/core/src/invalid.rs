//! The one error for bad input.

use std::fmt::{self, Display};

/// Input that was refused, with the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid {
    pub fault: Fault,
    /// A path such as `events[3].type`; empty for the input as a whole.
    pub field: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Not JSON at all.
    Syntax,
    TooLarge,
    /// Well formed, but against a rule.
    Rule,
    /// The tenant's plan does not have this event type.
    NotInPlan,
    /// The data does not satisfy its event type's schema.
    SchemaMismatch,
    /// The address rules do not let Pombo call this URL.
    UrlNotAllowed,
    /// At odds with what is already stored.
    Conflict,
    /// Another event has this id.
    IdTaken,
    /// The tenant has as many, or as much, as it may.
    Limit,
}

impl Invalid {
    pub fn new(field: impl Into<String>, message: impl Display) -> Self {
        Self { fault: Fault::Rule, field: field.into(), message: message.to_string() }
    }

    pub fn because(self, fault: Fault) -> Self {
        Self { fault, ..self }
    }

    /// The same error, seen from the value that holds it in the field `parent`.
    pub fn within(self, parent: impl Display) -> Self {
        let dot = if self.field.is_empty() || self.field.starts_with('[') { "" } else { "." };
        Self { field: format!("{parent}{dot}{}", self.field), ..self }
    }
}

impl Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field.as_str() {
            "" => f.write_str(&self.message),
            field => write!(f, "{field}: {}", self.message),
        }
    }
}

impl std::error::Error for Invalid {}

/// Enough of someone's text to recognise it in an error, and safe to print.
pub(crate) fn excerpt(text: &str) -> String {
    const SHOWN: usize = 64;
    let shown: String = text.chars().take(SHOWN).collect();
    format!("{}{}", shown.escape_debug(), if shown.len() < text.len() { "…" } else { "" })
}
