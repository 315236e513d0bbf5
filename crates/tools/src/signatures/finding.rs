//! One thing that is wrong with a signature.

use std::fmt::Display;

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub cause: Cause,
    pub explanation: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    MissingHeader,
    MalformedHeader,
    WrongProfile,
    StaleTimestamp,
    /// The secret is wrong, or the body changed in some way which cannot be undone.
    WrongSecret,
    SecretPadding,
    SecretPrefix,
    SecretEncoding,
    TrailingNewline,
    LineEndings,
    BodyEncoding,
    ReserialisedBody,
}

impl Cause {
    pub(super) fn because(self, explanation: impl Display) -> Finding {
        Finding { cause: self, explanation: explanation.to_string() }
    }
}
