//! Writes the two kinds of mail. Both are plain text, in which a customer's words can do nothing.

use std::str::FromStr;

use lettre::Message;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Mailbox, MessageBuilder};
use pombo_core::{Invalid, Time, ids};
use pombo_store::mail::{AlertKind, Recipient};
use url::Url;

use crate::digest::{Digest, Report};
use crate::smtp::Failure;
use crate::words::Words;

const LONGEST_NAME: usize = 100;
/// Failing and then recovering, or being disabled, is told in so many words. More changes are counted.
const CHANGES_TOLD: i32 = 2;

/// The address that mail is from, perhaps with a name.
#[derive(Clone)]
pub struct Sender(Mailbox);

impl Sender {
    pub fn domain(&self) -> &str {
        self.0.email.domain()
    }
}

impl FromStr for Sender {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let shape = "must look like webhooks@example.com or \"Acme, Inc.\" <webhooks@example.com>";
        text.parse().map(Self).map_err(|_| Invalid::new("", shape))
    }
}

/// What every mail has in common.
pub struct Letterhead {
    pub sender: Sender,
    /// The name by which customers know the platform.
    pub platform: String,
    pub public_url: Url,
}

impl Letterhead {
    /// Has nothing that a customer chose, not even the tenant's name, so it is of no use for writing to strangers.
    pub(crate) fn confirmation(&self, recipient: &Recipient) -> Result<Message, Failure> {
        let words = Words::of(recipient.locale.as_deref());
        let platform = || ("platform", one_line(&self.platform).into());
        let text = words.say("confirmation", [platform(), ("link", self.link(recipient).into())]);
        let subject = words.say("confirmation-subject", [platform()]);
        self.start(recipient, words)?.subject(subject).body(text).map_err(unwritable)
    }

    pub(crate) fn alerts(&self, recipient: &Recipient, digest: &Digest) -> Result<Message, Failure> {
        let words = Words::of(recipient.locale.as_deref());
        let platform = || ("platform", one_line(&self.platform).into());
        let link = format!("{}/unsubscribe", self.link(recipient));
        let total: usize = digest.counts.values().sum();

        let subject = if let [only] = &digest.reports[..] {
            words.say(&key("subject", only.alert.kind), [platform(), ("host", host(only).into())])
        } else {
            let count = |(kind, count): (&AlertKind, &usize)| {
                words.say(&key("count", *kind), [("count", (*count).into())])
            };
            let counts = Vec::from_iter(digest.counts.iter().map(count)).join(", ");
            words.say("subject-many", [platform(), ("counts", counts.into())])
        };

        let account = one_line(recipient.tenant_name.as_deref().unwrap_or(recipient.tenant.as_str()));
        let mut paragraphs = vec![words.say("account", [("account", account.into())])];
        paragraphs.extend(digest.reports.iter().map(|report| describe(words, report)));
        if total > digest.reports.len() {
            paragraphs.push(words.say("more", [("count", (total - digest.reports.len()).into())]));
        }
        paragraphs.extend(digest.counts.keys().map(|kind| words.say(&key("advice", *kind), [platform()])));
        paragraphs.push(words.say("unsubscribe", [platform(), ("link", link.as_str().into())]));

        (self.start(recipient, words)?.subject(subject))
            .raw_header(header("List-Unsubscribe", &format!("<{link}>")))
            .raw_header(header("List-Unsubscribe-Post", "List-Unsubscribe=One-Click"))
            .body(paragraphs.join("\n\n"))
            .map_err(unwritable)
    }

    fn start(&self, recipient: &Recipient, words: &Words) -> Result<MessageBuilder, Failure> {
        let mut from = self.sender.0.clone();
        from.name.get_or_insert_with(|| one_line(&self.platform));
        Ok(Message::builder()
            .from(from)
            .to(Mailbox::new(None, recipient.contact.address.parse().map_err(unwritable)?))
            .message_id(Some(format!("<{}@{}>", ids::generate("mail"), self.sender.domain())))
            .header(ContentType::TEXT_PLAIN)
            .raw_header(header("Content-Language", words.tag))
            // Keeps out-of-office replies away.
            .raw_header(header("Auto-Submitted", "auto-generated")))
    }

    fn link(&self, recipient: &Recipient) -> String {
        format!("{}/portal/mail/{}", self.public_url.as_str().trim_end_matches('/'), recipient.contact.token)
    }
}

fn describe(words: &Words, report: &Report) -> String {
    let Report { alert, endpoint, failure } = report;
    let is_gone = alert.kind == AlertKind::Disabled && endpoint.disabled_reason.as_deref() == Some("gone");
    let (sentence, time) = match alert.kind {
        AlertKind::Disabled if is_gone => ("disabled-gone", alert.raised_at),
        AlertKind::Disabled => ("disabled-failing", alert.raised_at),
        AlertKind::Failing => ("failing", endpoint.failing_since.unwrap_or(alert.raised_at)),
        AlertKind::Recovered => ("recovered", alert.raised_at),
    };
    let name = match one_line(&endpoint.record.settings.description).as_str() {
        "" => format!("{} ({})", alert.endpoint_id, host(report)),
        description => format!("\"{description}\" ({})", host(report)),
    };
    let mut lines =
        vec![words.say(sentence, [("endpoint", name.into()), ("time", when(words, time).into())])];
    if let Some(failure) = failure.as_ref().filter(|_| !is_gone) {
        let status = ("status", failure.status_code.unwrap_or_default().into());
        let cause = words.say(&key("cause", failure.cause), [status]);
        lines.push(words.say("latest-failure", [("cause", cause.into())]));
    }
    if alert.changes > CHANGES_TOLD {
        lines.push(words.say("changes", [("count", alert.changes.into())]));
    }
    lines.join("\n")
}

/// The rest of a URL can hold a token.
fn host(report: &Report) -> &str {
    report.endpoint.record.host().unwrap_or_default()
}

fn when(words: &Words, time: Time) -> String {
    let time = jiff::Timestamp::from(time);
    let parts = [("year", "%Y"), ("month", "%m"), ("day", "%d"), ("clock", "%H:%M")];
    words.say("time", parts.map(|(name, format)| (name, time.strftime(format).to_string().into())))
}

/// A name that can neither pass for a paragraph of ours, nor turn the rest of its line around.
fn one_line(text: &str) -> String {
    let is_break = |c: char| {
        c.is_whitespace() || c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let line = Vec::from_iter(text.split(is_break).filter(|word| !word.is_empty())).join(" ");
    match line.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn key(prefix: &str, name: impl Into<&'static str>) -> String {
    format!("{prefix}-{}", name.into())
}

fn header(name: &'static str, value: &str) -> HeaderValue {
    HeaderValue::new(HeaderName::new_from_ascii_str(name), value.to_owned())
}

fn unwritable(error: impl ToString) -> Failure {
    Failure::Unwritable(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_one_short_line() {
        assert_eq!(one_line(" Loja\r\n\r\nBcc:\u{2028}x\0\u{202e}y "), "Loja Bcc: x y");
        assert_eq!(one_line(&"é".repeat(500)), "é".repeat(LONGEST_NAME) + "…");
    }
}
