//! Lays what a document says over the stored event types.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use anyhow::{Result, bail};
use pombo_core::Json;
use pombo_core::catalogue::Schema;
use pombo_core::event::check_type;
use reqwest::StatusCode;
use serde::Serialize;
use serde_json::Value;

use super::{Entry, EventType};
use crate::Exit;
use crate::client::{self, Client};
use crate::output::{Output, counted};

pub struct Importer {
    pub client: Client,
    pub enforce: bool,
    pub dry_run: bool,
}

/// An event type as the API shows it. Fields that an import has no word on go back as they came.
type Fields = BTreeMap<String, Json>;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Outcome {
    New,
    Changed,
    Unchanged,
    Refused,
}

#[derive(Serialize)]
struct Report {
    name: String,
    outcome: Outcome,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Summary {
    dry_run: bool,
    enforce: bool,
    new: u64,
    changed: u64,
    unchanged: u64,
    refused: u64,
}

impl Importer {
    pub async fn import(&self, entries: Vec<Entry>, output: Output) -> Result<Exit> {
        let mut outcomes = Vec::new();
        for Entry { name, event_type } in entries {
            let (outcome, notes) = match async { self.import_one(&name, event_type?).await }.await {
                Ok(imported) => imported,
                Err(error) => (Outcome::Refused, vec![cause_of_refusal(error)?]),
            };
            outcomes.push(outcome);
            output.show(&Report { name, outcome, notes });
        }
        let [new, changed, unchanged, refused] =
            [Outcome::New, Outcome::Changed, Outcome::Unchanged, Outcome::Refused]
                .map(|outcome| outcomes.iter().filter(|each| **each == outcome).count() as u64);
        output.show(&Summary {
            dry_run: self.dry_run,
            enforce: self.enforce,
            new,
            changed,
            unchanged,
            refused,
        });
        Ok(Exit::from_answer(refused == 0))
    }

    async fn import_one(&self, name: &str, event_type: EventType) -> Result<(Outcome, Vec<String>)> {
        check_type("name", name)?;
        let path = ["event-types", name];
        let stored: Option<Fields> = client::if_found(self.client.get(&path, &[]).await)?;
        let mut fields = stored.clone().unwrap_or_default();
        let notes = self.lay_over(&mut fields, event_type)?;
        if stored.as_ref() == Some(&fields) {
            return Ok((Outcome::Unchanged, notes));
        }
        let query = [("dry_run", if self.dry_run { "true" } else { "false" })];
        self.client.put_with_query::<Fields>(&path, &query, &fields).await?;
        Ok((if stored.is_some() { Outcome::Changed } else { Outcome::New }, notes))
    }

    /// Returns what the person should know of the result.
    fn lay_over(&self, fields: &mut Fields, event_type: EventType) -> Result<Vec<String>> {
        let EventType { description, schema, example, deprecated, data_at, mut notes } = event_type;
        if !data_at.is_empty() {
            notes.insert(0, format!("its data is the body's `{}`", data_at.join(".")));
        }
        fields.extend(description.map(|text| ("description".to_owned(), Json::of(&text))));
        fields.extend(deprecated.map(|is_deprecated| ("deprecated".to_owned(), Json::of(&is_deprecated))));
        if let Some(schema) = schema {
            notes.extend(self.set_schema(fields, Json::of(&schema))?);
        }

        let schema = given(fields, "schema").map(Schema::compile).transpose()?;
        let check = |data: &Json| schema.as_ref().map_or(Ok(()), |schema| schema.check(data));
        if let Some(data) = example {
            match check(&Json::of(&data)) {
                Ok(()) => set_example(fields, &data),
                Err(error) if self.enforce => {
                    bail!("its own example fails its schema, and so might real events: {error}")
                }
                Err(error) => notes.push(format!("its example fails the schema, and was left out: {error}")),
            }
        }
        Ok(notes)
    }

    /// Without `--enforce`, which events are refused never changes.
    fn set_schema(&self, fields: &mut Fields, schema: Json) -> Result<Option<String>> {
        let is_enforced = given(fields, "enforce_schema").is_some_and(|flag| flag.as_str() == "true");
        if let Some(enforced) = given(fields, "schema").filter(|_| is_enforced && !self.enforce) {
            let note = "it keeps the other schema that is enforced now; --enforce replaces that";
            return Ok((*enforced != schema).then(|| note.to_owned()));
        }
        match Schema::compile(&schema) {
            Err(error) if self.enforce => Err(error.into()),
            Err(error) => Ok(Some(format!("its schema cannot be used, and was left out: {error}"))),
            Ok(_) => {
                fields.insert("schema".to_owned(), schema);
                fields.insert("enforce_schema".to_owned(), Json::of(&self.enforce));
                Ok(None)
            }
        }
    }
}

fn given<'a>(fields: &'a Fields, name: &str) -> Option<&'a Json> {
    fields.get(name).filter(|value| value.as_str() != "null")
}

/// A document has no word on an example's `context`, so the stored one stays.
fn set_example(fields: &mut Fields, data: &Value) {
    #[derive(Serialize)]
    struct Example<'a> {
        data: &'a Value,
        #[serde(skip_serializing_if = "Option::is_none")]
        context: Option<Json>,
    }
    let context = given(fields, "example").and_then(|stored| Some(stored.node().child("context")?.to_json()));
    fields.insert("example".to_owned(), Json::of(&Example { data, context }));
}

/// Passes on an error that is no fault of one event type's, such as a wrong key.
fn cause_of_refusal(error: anyhow::Error) -> Result<String> {
    const ITS_FAULT: [StatusCode; 2] = [StatusCode::UNPROCESSABLE_ENTITY, StatusCode::PAYLOAD_TOO_LARGE];
    match error.downcast_ref() {
        None => Ok(format!("{error:#}")),
        Some(client::Error::Refused { status, problem }) if ITS_FAULT.contains(status) => {
            Ok(problem.detail.clone())
        }
        Some(_) => Err(error),
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.outcome)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  - {note}"))
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { changed, unchanged, refused, .. } = self;
        let new = counted(self.new, "new event type", "new event types");
        writeln!(f, "{new}, {changed} changed, {unchanged} unchanged, {refused} refused.")?;
        f.write_str(match (self.dry_run, self.enforce) {
            (true, _) => "This was a dry run, and nothing has changed.",
            (false, true) => "An event whose data fails one of the imported schemas is refused from now on.",
            (false, false) => {
                "No event is refused that was not before. --enforce holds events to the schemas."
            }
        })
    }
}
