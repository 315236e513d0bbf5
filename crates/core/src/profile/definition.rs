//! A profile as it is written in TOML.

use std::collections::BTreeMap;
use std::time::Duration;

use humantime_serde::Serde;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::signature::Signature;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    /// A template, as JSON text.
    pub body: String,
    pub user_agent: String,
    /// `None` only in a definition that release 0.1.0 logged. That release sent no `Accept`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accept: Option<String>,
    /// `None` is `application/json`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    /// Values are templates, as plain text.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub signature: Signature,
    #[serde(with = "humantime_serde")]
    pub timeout: Duration,
    pub retry: Vec<Serde<Duration>>,
    #[serde(default)]
    pub honour_retry_after: bool,
    #[serde(default)]
    pub circuit_breaker: bool,
    #[serde(default)]
    pub disable_on_gone: bool,
    #[serde(default, serialize_with = "humantime_serde::serialize", deserialize_with = "duration_or_never")]
    pub disable_after: Option<Duration>,
}

fn duration_or_never<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let text = Option::<String>::deserialize(deserializer)?.filter(|text| text != "never");
    text.map(|text| humantime::parse_duration(&text)).transpose().map_err(de::Error::custom)
}
