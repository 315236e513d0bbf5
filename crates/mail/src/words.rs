//! The languages of mail. A translation is plain text.

use std::sync::LazyLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};

/// The first is for readers whose language is not here.
const LANGUAGES: [(&str, &str); 2] =
    [("en", include_str!("../locales/en.ftl")), ("pt-BR", include_str!("../locales/pt-BR.ftl"))];

static WORDS: LazyLock<[Words; 2]> = LazyLock::new(|| LANGUAGES.map(Words::new));

pub struct Words {
    pub tag: &'static str,
    bundle: FluentBundle<FluentResource>,
}

impl Words {
    pub fn of(locale: Option<&str>) -> &'static Self {
        let primary = |tag: &str| tag.split(['-', '_']).next().map(str::to_lowercase);
        WORDS.iter().find(|words| primary(words.tag) == locale.and_then(primary)).unwrap_or(&WORDS[0])
    }

    fn new((tag, source): (&'static str, &str)) -> Self {
        let mut bundle = FluentBundle::new_concurrent(tag.parse().into_iter().collect());
        let resource = FluentResource::try_new(source.to_owned()).map_err(|(_, errors)| errors);
        bundle.add_resource(resource.expect("the translations parse")).expect("no key is there twice");
        bundle.set_use_isolating(false);
        Self { tag, bundle }
    }

    pub fn say<const N: usize>(&self, key: &str, values: [(&str, FluentValue<'_>); N]) -> String {
        let message = self.bundle.get_message(key).and_then(|message| message.value());
        let Some(pattern) = message else { return key.to_owned() };
        self.bundle
            .format_pattern(pattern, Some(&FluentArgs::from_iter(values)), &mut Vec::new())
            .into_owned()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use pombo_core::delivery::Cause;
    use strum::VariantArray;

    use super::*;

    /// Each key, with the variables that its message uses.
    fn messages((_, source): (&str, &str)) -> BTreeMap<String, BTreeSet<String>> {
        let source = source.replace("\n\n ", " ").replace("\n ", " ");
        let variable = |rest: &str| rest.chars().take_while(char::is_ascii_alphabetic).collect();
        let message =
            |(key, text): (&str, &str)| (key.into(), text.split("{ $").skip(1).map(variable).collect());
        source.lines().filter_map(|line| line.split_once(" =")).map(message).collect()
    }

    #[test]
    fn both_languages_have_the_same_keys_and_variables_and_every_cause() {
        let [english, portuguese] = LANGUAGES.map(messages);
        assert_eq!(english, portuguese);
        for cause in Cause::VARIANTS {
            assert!(english.contains_key(&format!("cause-{}", <&str>::from(cause))), "{cause:?}");
        }
    }

    #[test]
    fn a_locale_is_matched_by_its_language_and_else_gets_english() {
        let tags = [Some("PT_pt"), Some("en-GB"), Some("de"), None].map(|locale| Words::of(locale).tag);
        assert_eq!(tags, ["pt-BR", "en", "en", "en"]);
    }
}
