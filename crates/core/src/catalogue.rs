//! The JSON Schemas that events of a type must satisfy.

use std::collections::HashMap;

use jsonschema::{PatternOptions, Validator};
use serde_json::Value;

use crate::event::Event;
use crate::{Fault, Invalid, Json};

pub const MAX_SCHEMA_BYTES: usize = 256 << 10;

pub struct Schema(Validator);

impl Schema {
    pub fn compile(source: &Json) -> Result<Self, Invalid> {
        if source.as_str().len() > MAX_SCHEMA_BYTES {
            return Err(Invalid::new("schema", format!("is larger than {} KiB", MAX_SCHEMA_BYTES >> 10)));
        }
        let schema: Value =
            serde_json::from_str(source.as_str()).map_err(|error| Invalid::new("schema", error))?;
        // Patterns use the linear-time engine, so that no pattern can stall intake.
        let validator = jsonschema::options().with_pattern_options(PatternOptions::regex()).build(&schema);
        validator.map(Self).map_err(|error| Invalid::new(field("schema", &error), error))
    }

    pub fn check(&self, data: &Json) -> Result<(), Invalid> {
        let value: Value = serde_json::from_str(data.as_str()).map_err(|error| {
            Invalid::new("data", format!("cannot be checked against its schema: {error}"))
        })?;
        // The value is masked, because the reason is logged and the value may be personal.
        self.0.validate(&value).map_err(|error| {
            Invalid::new(field("data", &error), error.masked()).because(Fault::SchemaMismatch)
        })
    }
}

fn field(root: &str, error: &jsonschema::ValidationError<'_>) -> String {
    root.to_owned() + &error.instance_path().as_str().replace('/', ".")
}

/// Schemas by event type. A type without a schema takes any data, and a type whose schema does not compile takes none.
#[derive(Default)]
pub struct Catalogue(pub HashMap<String, Result<Schema, Invalid>>);

impl Catalogue {
    pub fn check(&self, event: &Event) -> Result<(), Invalid> {
        match self.0.get(&event.event_type) {
            None => Ok(()),
            Some(Ok(schema)) => schema.check(&event.data),
            Some(Err(error)) => {
                Err(Invalid::new("type", format!("has a schema that cannot be used: {error}")))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{json, refusal};

    #[test]
    fn a_refusal_names_the_place_and_not_the_value() {
        let schema = json(r#"{"properties": {"phones": {"items": {"type": "integer"}}}}"#);
        let check = |data| Schema::compile(&schema).unwrap().check(&json(data));
        check(r#"{"phones": [1]}"#).unwrap();
        let error = refusal(check(r#"{"phones": [1, "555-0100"]}"#), "data.phones.1", "integer");
        assert!(!error.message.contains("555"), "{error}");
        refusal(check(r#""\ud800""#), "data", "cannot be checked");
    }

    #[test]
    fn a_schema_that_is_wrong_needs_another_document_or_could_backtrack_is_refused() {
        for source in [r#"{"type": "whole"}"#, r#"{"$ref": "other.json"}"#, r#"{"pattern": "(a+)\\1"}"#] {
            let error = Schema::compile(&json(source)).err().unwrap();
            assert!(error.field.starts_with("schema"), "{error}");
        }
    }
}
