//! The portal's languages: choosing one, and writing words and numbers in it.
//!
//! A translation is HTML that we wrote, and may hold markup. What goes into it is escaped first.

use std::path::Path;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};
use minijinja::value::Kwargs;
use minijinja::{Error, ErrorKind, Value};
use rust_embed::Embed;

use crate::escape::escaped;
use crate::files;

#[derive(Embed)]
#[folder = "locales"]
struct Files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    English,
    Portuguese,
}

impl Language {
    pub const ALL: [Self; 2] = [Self::English, Self::Portuguese];

    pub fn tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Portuguese => "pt-BR",
        }
    }

    /// The language of the first tag that we have one for. A browser lists its tags best first.
    pub fn choose<'a>(tags: impl IntoIterator<Item = &'a str>) -> Self {
        let primary = |tag: &str| tag.trim().split(['-', '_', ';']).next().map(str::to_lowercase);
        let spoken = |tag| Self::ALL.into_iter().find(|language| primary(language.tag()) == primary(tag));
        tags.into_iter().find_map(spoken).unwrap_or(Self::English)
    }

    /// Writes a number with its thousands marked, and one decimal at most.
    pub fn number(self, number: f64) -> String {
        let (thousands, point) = match self {
            Self::English => (',', '.'),
            Self::Portuguese => ('.', ','),
        };
        let plain = format!("{number:.1}");
        let (whole, tenths) = plain.split_once('.').unwrap_or((&plain, "0"));
        let mut text = String::new();
        for (at, digit) in whole.chars().enumerate() {
            if at > 0 && (whole.len() - at).is_multiple_of(3) {
                text.push(thousands);
            }
            text.push(digit);
        }
        if tenths == "0" { text } else { format!("{text}{point}{tenths}") }
    }

    /// The files of the language's folder, one for each area of the portal, as one text.
    fn source(self) -> String {
        let names = Files::iter().filter(|name| Path::new(name.as_ref()).starts_with(self.tag()));
        names.map(|name| files::text::<Files>(&name)).collect::<Vec<_>>().join("\n")
    }
}

pub struct Words {
    language: Language,
    bundle: FluentBundle<FluentResource>,
}

impl Words {
    pub fn new(language: Language) -> Self {
        let mut bundle = FluentBundle::new_concurrent(language.tag().parse().into_iter().collect());
        let resource = FluentResource::try_new(language.source()).map_err(|(_, errors)| errors);
        bundle.add_resource(resource.expect("the translations parse")).expect("no key is there twice");
        bundle.set_use_isolating(false);
        bundle.set_formatter(Some(match language {
            Language::English => |value, _| number_in(Language::English, value),
            Language::Portuguese => |value, _| number_in(Language::Portuguese, value),
        }));
        Self { language, bundle }
    }

    pub fn has(&self, key: &str) -> bool {
        self.bundle.has_message(key)
    }

    pub fn say(&self, key: &str, values: &Kwargs) -> Result<Value, Error> {
        let mut arguments = FluentArgs::new();
        for name in values.args() {
            let value: Value = values.get(name)?;
            match f64::try_from(value.clone()).ok().filter(|_| value.is_number()) {
                Some(number) => arguments.set(name, number),
                None => arguments.set(name, escaped(&value)),
            }
        }
        let mut errors = Vec::new();
        let pattern = self.bundle.get_message(key).and_then(|message| message.value());
        match pattern.map(|pattern| self.bundle.format_pattern(pattern, Some(&arguments), &mut errors)) {
            Some(text) if errors.is_empty() => Ok(Value::from_safe_string(text.into_owned())),
            _ => {
                let detail = format!("cannot say `{key}` in {}: {errors:?}", self.language.tag());
                Err(Error::new(ErrorKind::InvalidOperation, detail))
            }
        }
    }
}

fn number_in(language: Language, value: &FluentValue<'_>) -> Option<String> {
    if let FluentValue::Number(number) = value { Some(language.number(number.value)) } else { None }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use pombo_core::delivery::HoldReason;
    use strum::VariantArray;

    use super::*;

    /// Each key, with the variables that its message uses.
    fn messages(language: Language) -> BTreeMap<String, BTreeSet<String>> {
        let source = language.source().replace("\n ", " ");
        let variable = |rest: &str| rest.chars().take_while(char::is_ascii_alphabetic).collect();
        let message =
            |(key, text): (&str, &str)| (key.into(), text.split("{ $").skip(1).map(variable).collect());
        source.lines().filter_map(|line| line.split_once(" =")).map(message).collect()
    }

    #[test]
    fn both_languages_have_every_key_with_the_same_variables() {
        let [english, portuguese] = Language::ALL.map(messages);
        assert!(english.len() > 100);
        assert_eq!(english, portuguese);
    }

    #[test]
    fn every_hold_reason_has_its_words() {
        let english = messages(Language::English);
        for reason in HoldReason::VARIANTS {
            let key = format!("held-{}", <&str>::from(reason).replace('_', "-"));
            assert!(english.contains_key(&key), "{key} is missing");
        }
    }

    #[test]
    fn the_first_tag_that_we_speak_wins() {
        assert_eq!(Language::choose(["de", " pt_PT;q=0.8", "en"]), Language::Portuguese);
        assert_eq!(Language::choose(["EN-gb", "pt-BR"]), Language::English);
        assert_eq!(Language::choose(["de"]), Language::English);
    }

    #[test]
    fn numbers_are_written_as_the_reader_writes_them() {
        assert_eq!(Language::English.number(1_234_567.84), "1,234,567.8");
        assert_eq!(Language::Portuguese.number(1_234_567.84), "1.234.567,8");
        assert_eq!(Language::Portuguese.number(999.0), "999");
    }
}
