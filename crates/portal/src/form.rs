//! What was typed into a form, or stands in a query.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use minijinja::value::{Kwargs, Object};
use minijinja::{Error, Value};
use pombo_core::mask::MASK;
use pombo_core::{Invalid, Json, Time};
use url::form_urlencoded;

use crate::json;

/// A field that is missing reads as empty, and a repeated field has a line for each value.
#[derive(Clone, Debug, Default)]
pub struct Form(BTreeMap<String, String>);

impl Form {
    pub fn parse(encoded: &[u8]) -> Self {
        let mut fields = BTreeMap::<String, String>::new();
        for (name, value) in form_urlencoded::parse(encoded) {
            let value = value.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
            fields.entry(name.into()).and_modify(|all| all.extend(["\n", &value])).or_insert(value);
        }
        Self(fields)
    }

    pub fn with(mut self, name: &str, value: Option<impl ToString>) -> Self {
        self.0.insert(name.to_owned(), value.map(|value| value.to_string()).unwrap_or_default());
        self
    }

    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.text(name).is_empty()
    }

    pub fn optional(&self, name: &str) -> Option<String> {
        self.has(name).then(|| self.text(name).to_owned())
    }

    pub fn required(&self, name: &str) -> Result<String, Invalid> {
        self.optional(name).ok_or_else(|| Invalid::new(name, "is required"))
    }

    /// A password or a key, whose empty field keeps the stored value.
    pub fn credential(&self, name: &str, is_stored: bool) -> Result<String, Invalid> {
        if is_stored && !self.has(name) { Ok(MASK.to_owned()) } else { self.required(name) }
    }

    /// One of the values that the form offers.
    pub fn choice<T: FromStr>(&self, name: &str) -> Result<Option<T>, Invalid> {
        self.read(name, |text| text.parse().map_err(|_| Invalid::new("", "is not one of the choices")))
    }

    /// Reads a number with a decimal point or a decimal comma.
    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>, Invalid> {
        self.read(name, |text| {
            if is_ambiguous(text) {
                return Err(Invalid::new("", "has a separator that could mean thousands or decimals"));
            }
            text.replace(',', ".").parse().map_err(|_| Invalid::new("", "is not a number"))
        })
    }

    /// Reads a time. The page's script adds the reader's offset. Without the script, the page shows times in UTC, so a
    /// time with no offset is read as UTC.
    pub fn time(&self, name: &str) -> Result<Option<Time>, Invalid> {
        self.read(name, |text| text.parse().or_else(|_| format!("{text}Z").parse()))
    }

    pub fn json(&self, name: &str) -> Result<Option<Json>, Invalid> {
        self.read(name, |text| Json::parse(text.as_bytes()))
    }

    /// Reads JSON that was shown indented. If it was left alone, it keeps the bytes that are stored.
    pub fn edited_json(&self, name: &str, stored: Option<Json>) -> Result<Option<Json>, Invalid> {
        match stored {
            Some(stored) if json::indented(&stored) == self.text(name) => Ok(Some(stored)),
            _ => self.json(name),
        }
    }

    /// Reads names or addresses, however the reader has set them apart.
    pub fn list(&self, name: &str) -> Vec<String> {
        let items = self.text(name).split(|each: char| each.is_whitespace() || each == ',');
        items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    fn read<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T, Invalid>) -> Result<Option<T>, Invalid> {
        self.optional(name).map(|text| parse(&text).map_err(|error| error.within(name))).transpose()
    }

    /// A link to the same page with this query, less the notice of what a form did.
    pub fn link(mut self) -> String {
        self.0.retain(|name, value| name != "done" && !value.is_empty());
        format!("?{}", self.encoded())
    }

    /// A link to the same page, whose query is this one with some changes.
    pub fn link_with(&self, changes: &Kwargs) -> Result<String, Error> {
        let mut query = self.clone();
        for name in changes.args() {
            query = query.with(name, changes.get::<Option<String>>(name)?);
        }
        Ok(query.link())
    }

    pub fn encoded(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish()
    }
}

/// `1,000` and `1.000` are each a thousand to some readers, and one to others.
fn is_ambiguous(number: &str) -> bool {
    number.split_once([',', '.']).is_some_and(|(before, after)| {
        matches!(before.parse::<u16>(), Ok(1..1000)) && after.len() == 3 && after.parse::<u16>().is_ok()
    })
}

/// Writes a number so that [`Form::number`] takes it back.
pub fn unambiguous(number: f64) -> String {
    let text = number.to_string();
    if is_ambiguous(&text) { text + "0" } else { text }
}

impl Object for Form {
    fn get_value(self: &Arc<Self>, name: &Value) -> Option<Value> {
        Some(self.text(name.as_str()?).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn input_is_read_as_people_type_and_paste_it() {
        let form = Form::parse(b"json=%EF%BB%BF+%7B%0D%0A%7D+&rate=+0,5&at=2026-10-23T11:30&box=a&box=b");
        assert_eq!(form.json("json").unwrap().unwrap().as_str(), "{\n}");
        assert_eq!(form.number("rate"), Ok(Some(0.5)));
        assert_eq!(form.time("at").unwrap().unwrap().to_string(), "2026-10-23T11:30:00.000Z");
        assert_eq!(form.text("box"), "a\nb");
        assert_eq!(form.number::<u32>("rate").unwrap_err().field, "rate");
    }

    #[test]
    fn a_separator_that_could_mean_thousands_is_refused_and_never_offered() {
        let read = |text: &str| Form::default().with("rate", Some(text)).number::<f64>("rate");
        for text in ["1,000", "1.000", "100.000", "1,000.5", "1.000.000"] {
            assert!(read(text).is_err(), "{text}");
        }
        for number in [0.001, 1.125, 12.5, 1000.0, 1000.125] {
            assert_eq!(read(&unambiguous(number)), Ok(Some(number)));
        }
    }
}
