//! A document in JSON or YAML, and the `$ref`s inside it.

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use serde_json::Value;

const MAX_BYTES: usize = 32 << 20;
const MAX_REFERENCES_IN_A_ROW: usize = 32;

pub struct Document(pub Value);

impl Document {
    /// Both parsers bound the nesting, and YAML's also bounds what aliases expand to.
    pub fn parse(text: &str) -> Result<Self> {
        ensure!(text.len() <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
        if text.trim_start().starts_with('{') {
            return serde_json::from_str(text).map(Self).context("it is not valid JSON");
        }
        let options = serde_saphyr::options! {
            // Hundreds of webhooks may share one anchor.
            budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false },
            // In an example, `NO` is a country and `01310` a postcode.
            strict_booleans: true,
            leading_zero_numbers_as_strings: true,
            with_snippet: false,
        };
        serde_saphyr::from_str_with_options(text, options)
            .map(Self)
            .context("it is not YAML that can be read")
    }

    pub fn target(&self, reference: &str) -> Result<&Value> {
        let pointer = reference.strip_prefix('#').with_context(|| {
            format!("`$ref: {reference}` leads out of the document. Nothing is fetched, so bundle it into one file first")
        })?;
        (self.0.pointer(&percent_decode_str(pointer).decode_utf8_lossy()))
            .with_context(|| format!("`$ref: {reference}` names nothing in the document"))
    }

    /// The value, and then each that its `$ref`s lead to.
    fn chain<'a>(&'a self, value: &'a Value) -> Result<Vec<&'a Value>> {
        let mut chain = vec![value];
        while let Some(reference) = chain[chain.len() - 1]["$ref"].as_str() {
            if chain.len() > MAX_REFERENCES_IN_A_ROW {
                bail!("`$ref: {reference}` goes round in a circle");
            }
            chain.push(self.target(reference)?);
        }
        Ok(chain)
    }

    /// A field of an object that may be a `$ref`, or null. One that stands beside the `$ref` wins.
    pub fn field<'a>(&'a self, object: &'a Value, name: &str) -> Result<&'a Value> {
        Ok(self.chain(object)?.into_iter().find_map(|each| each.get(name)).unwrap_or(&Value::Null))
    }
}
