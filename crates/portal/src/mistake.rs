//! Turns a refusal of what was typed into the field to mark, and a message in the reader's language.

use pombo_access::Problem;
use serde::Serialize;

/// Words of the API's messages, and the translation that says the same. The first that fits counts.
const TRANSLATIONS: &[(&str, &str)] = &[
    ("twice in one object", "key-twice"),
    ("is not in the body of", "not-in-body"),
    ("is not valid JSON", "json"),
    ("is not closed by", "unclosed"),
    ("is not a path", "path"),
    ("is not a URL", "url"),
    ("after its host", "url-password"),
    ("must start with https", "https"),
    ("must start with amqps", "amqps"),
    ("must hold a user and password", "login"),
    ("must be the queue's", "queue-url"),
    ("may have no", "plain-url"),
    ("cannot be combined with", "combined"),
    ("with no blank", "no-blank"),
    (", which is five minutes", "batch-wait"),
    ("private, loopback", "private"),
    ("may not hold a user", "url-user"),
    ("must be 1 to", "label"),
    ("starts or ends with a space", "padded"),
    ("control character", "control"),
    ("is not ASCII", "accent"),
    ("only ASCII before the @", "accent"),
    ("must be one mail address", "mail-address"),
    ("new addresses can be added", "new-addresses"),
    ("is required", "required"),
    ("is not a number", "number"),
    ("thousands or decimals", "separator"),
    ("is not one of the choices", "choice"),
    ("is longer than", "too-long"),
    ("is larger than", "too-large"),
    ("has more than", "too-many"),
    ("is nested more than", "too-deep"),
    ("leave it out to receive every type", "no-events"),
    ("whole segment", "pattern"),
    ("visible ASCII", "name"),
    ("must be an object that maps", "filter"),
    ("must be an object", "object"),
    ("in place of a path", "operator"),
    ("is not an operator", "operator"),
    ("must be a list", "operand"),
    ("must be a number or a string", "operand"),
    ("must be true or false", "operand"),
    ("has no colon", "header-line"),
    ("valid header name", "header-name"),
    ("is set by the", "header-reserved"),
    ("is given twice", "header-twice"),
    ("8 KiB together", "headers-too-many"),
    ("give only one of", "two-authorizations"),
    ("origin has changed", "moved"),
    ("keeps a stored value", "nothing-stored"),
    ("give both again", "half-stored"),
    ("beside a new value", "mask-left"),
    ("was changed elsewhere", "changed-elsewhere"),
    ("must be from 0.001", "rate"),
    ("must be from 1 to", "range"),
    ("private key in PEM", "private-key"),
    ("cannot be used with the certificate", "private-key"),
    ("certificates", "certificate"),
    ("RFC 3339", "time"),
    ("which is the limit", "limit"),
    ("MiB together", "budget"),
    ("replays are running", "replays"),
    ("overlap runs until", "overlap"),
    ("has already ended", "ended"),
    ("has been deleted", "deleted"),
    ("erased", "erased"),
    ("has been retracted", "retracted"),
    ("is not in the tenant's plan", "not-in-plan"),
    ("yet to answer its challenge", "unverified"),
    ("not waiting to be verified", "verified"),
    ("is being deleted", "tenant-deleted"),
    ("types to choose from", "too-many-types"),
    ("before `until`", "period"),
    ("must be a day", "day"),
    ("are reserved", "reserved"),
    ("must be from 0 to", "range"),
    ("is not this tenant's id", "tenant-id"),
];

#[derive(Debug, Serialize)]
pub struct Mistake {
    /// The name of a form's field, or empty.
    pub field: String,
    /// Where inside that field, such as a header's name.
    place: String,
    pub translation: Option<&'static str>,
    /// The message's numbers, such as a limit, or a line and a column. A translation reads the `first` and the `last`.
    numbers: Vec<u64>,
    /// The first thing that the message quotes, such as a path.
    quoted: String,
    /// What the message lists at its end, after a colon.
    choices: String,
    /// The message in English, shown where there is no translation.
    message: String,
}

impl Mistake {
    /// Gives the problem back if other input would not help.
    pub fn of(problem: Problem) -> Result<Self, Problem> {
        if !matches!(problem.status, 400 | 409 | 413 | 422) {
            return Err(problem);
        }
        let path = problem.field.unwrap_or_default();
        let message = problem.detail.strip_prefix(&format!("{path}: ")).unwrap_or(&problem.detail);
        let (field, place) = match path.split_once(['.', '[']) {
            Some((field @ ("headers" | "template" | "filter"), _)) => (field, &path[field.len()..]),
            Some((field @ ("event_types" | "alert_emails"), _)) => (field, ""),
            _ => (path.as_str(), ""),
        };
        let rule = message.split_once(", but has").map_or(message, |(rule, _)| rule);
        Ok(Self {
            field: field.to_owned(),
            place: place.trim_start_matches('.').to_owned(),
            translation: TRANSLATIONS.iter().find(|(words, _)| message.contains(words)).map(|(_, key)| *key),
            numbers: rule.split([' ', ',']).filter_map(|word| word.parse().ok()).collect(),
            quoted: message.split('`').nth(1).unwrap_or_default().to_owned(),
            choices: message.rsplit_once(": ").map_or("", |(_, list)| list).to_owned(),
            message: message.to_owned(),
        })
    }

    /// Splits an outcome into its value and its mistake, for a page that shows one or the other.
    pub fn split<T>(outcome: Result<T, Problem>) -> Result<(Option<T>, Option<Self>), Problem> {
        match outcome {
            Ok(found) => Ok((Some(found), None)),
            Err(problem) => Ok((None, Some(Self::of(problem)?))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::{Language, Words};
    use crate::sources;

    #[test]
    fn every_translation_exists() {
        let words = Words::new(Language::Portuguese);
        assert_eq!(TRANSLATIONS.iter().find(|(_, key)| !words.has(&format!("mistake-{key}"))), None);
    }

    /// A message that is reworded would otherwise lose its translation unnoticed.
    #[test]
    fn some_message_still_has_the_words_of_each_translation() {
        let code = sources::of(&["core", "api", "mail", "portal"]).join("\n");
        let messages = sources::quoted(&code).collect::<Vec<_>>().join("\n");
        assert_eq!(TRANSLATIONS.iter().find(|(words, _)| !messages.contains(words)), None);
    }
}
