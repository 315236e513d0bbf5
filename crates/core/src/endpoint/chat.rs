//! Events as messages of Slack, Discord and Teams.
//!
//! An event's text is anyone's, so it goes only where the service reads no markup and mentions nobody. It is cut to
//! the service's limits, counted in bytes, which are never fewer than whatever the service counts.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use serde_json::json;
use strum::{EnumString, IntoStaticStr, VariantArray};
use url::Url;
use utoipa::ToSchema;

use crate::Json;

/// Over the size of any message, even if its every byte needs an escape.
pub(super) const LARGEST_MESSAGE_BYTES: usize = 27 << 10;
/// Discord's firewall may refuse a client that does not introduce itself in this form.
pub(super) const DISCORD_USER_AGENT: &str = "DiscordBot (https://webhooks.invalid, 1) Pombo";
/// Slack's limit on a header, which is the lowest of the three.
const TITLE_BYTES: usize = 150;
/// Under Discord's 4,096 with a fence around it, and under Teams's 28 kB with every byte escaped.
const TEXT_BYTES: usize = 4000;
const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// The chat service whose incoming webhook the endpoint's URL is.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ChatFormat {
    Slack,
    Discord,
    Teams,
}

impl ChatFormat {
    /// The service that has this URL, if it is one of an incoming webhook.
    pub fn of_url(url: &Url) -> Option<Self> {
        let host = url.domain()?;
        let is_under = |domain: &str| host.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'));
        if matches!(host, "hooks.slack.com" | "hooks.slack-gov.com") {
            Some(Self::Slack)
        } else if matches!(host, "discord.com" | "discordapp.com") || is_under("discord.com") {
            Some(Self::Discord)
        } else {
            (is_under("logic.azure.com") || is_under("api.powerplatform.com")).then_some(Self::Teams)
        }
    }

    /// The messages a second that the service keeps taking. Teams answers 202 to more, and then drops them.
    pub(super) fn rate_limit(self) -> f64 {
        match self {
            Self::Slack => 1.0,
            Self::Discord => 30.0 / 60.0,
            Self::Teams => 25.0 / 300.0,
        }
    }

    /// A message that shows `body`: its text if it is a string, and otherwise a line for each of its values.
    pub(super) fn message(self, title: &str, body: &Json) -> Json {
        let text = lines(body);
        Json::of(&match self {
            Self::Slack => slack(title, &text),
            Self::Discord => discord(title, &text),
            Self::Teams => teams(title, &text),
        })
    }
}

fn lines(body: &Json) -> String {
    let mut text = String::new();
    let _ = body.node().visit_leaves(|path, value| {
        if !path.is_empty() {
            text.extend([&path.join("."), ": "]);
        }
        text.extend([value, "\n"]);
        if text.len() > TEXT_BYTES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    // Slack refuses an empty text.
    if text.trim().is_empty() { "-".to_owned() } else { cut(text.trim_end(), TEXT_BYTES) }
}

fn cut(text: &str, most_bytes: usize) -> String {
    if text.len() <= most_bytes {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(most_bytes - '…'.len_utf8())])
}

/// Follows each `mark` with a space of no width, so that two of them are not markup.
fn kept_apart(text: &str, mark: char) -> String {
    text.replace(mark, &format!("{mark}{ZERO_WIDTH_SPACE}"))
}

fn slack(title: &str, text: &str) -> serde_json::Value {
    let title = cut(title, TITLE_BYTES);
    json!({
        // What a notification shows. It is the one place where Slack reads `<!channel>`.
        "text": title.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        "mrkdwn": false,
        "unfurl_links": false,
        "unfurl_media": false,
        "blocks": [
            {"type": "header", "text": {"type": "plain_text", "text": title, "emoji": false}},
            {"type": "rich_text", "elements": [
                {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": text}]},
            ]},
        ],
    })
}

/// Discord has no way to turn Markdown off, but reads none in an author's name or inside a fence.
fn discord(title: &str, text: &str) -> serde_json::Value {
    let text = cut(&kept_apart(text, '`'), TEXT_BYTES);
    json!({
        "embeds": [{"author": {"name": cut(title, TITLE_BYTES)}, "description": format!("```\n{text}\n```")}],
        "allowed_mentions": {"parse": []},
    })
}

/// A `TextRun` has no Markdown, but may expand `{{DATE(…)}}`.
fn teams(title: &str, text: &str) -> serde_json::Value {
    let run = |text: &str, most_bytes| cut(&kept_apart(text, '{'), most_bytes);
    json!({
        "type": "message",
        "attachments": [{
            "contentType": "application/vnd.microsoft.card.adaptive",
            "content": {"type": "AdaptiveCard", "version": "1.2", "body": [
                {"type": "RichTextBlock", "inlines": [
                    {"type": "TextRun", "text": run(title, TITLE_BYTES), "weight": "Bolder"},
                ]},
                {"type": "RichTextBlock", "inlines": [
                    {"type": "TextRun", "text": run(text, TEXT_BYTES), "fontType": "Monospace"},
                ]},
            ]},
        }],
    })
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn message(format: ChatFormat, title: &str, body: Value) -> Value {
        serde_json::from_str(format.message(title, &Json::of(&body)).as_str()).unwrap()
    }

    #[test]
    fn text_cannot_mention_or_leave_its_block() {
        let body = json!({"data": {"note": "<!channel> ``` @everyone {{DATE(x)}}"}});
        let slack = message(ChatFormat::Slack, "<!here>&", body.clone());
        assert_eq!(slack["text"], "&lt;!here&gt;&amp;");
        assert_eq!(
            slack["blocks"][1]["elements"][0]["elements"][0],
            json!({"type": "text", "text": "data.note: <!channel> ``` @everyone {{DATE(x)}}"})
        );
        let discord = message(ChatFormat::Discord, "a", body.clone());
        assert_eq!(discord["embeds"][0]["description"].as_str().unwrap().matches("``").count(), 2);
        assert_eq!(discord["allowed_mentions"], json!({"parse": []}));
        let teams = message(ChatFormat::Teams, "a", body);
        let run = &teams["attachments"][0]["content"]["body"][1]["inlines"][0]["text"];
        assert!(run.as_str().is_some_and(|text| text.contains("DATE") && !text.contains("{{")));
    }

    #[test]
    fn the_largest_event_fits_each_service() {
        for filler in ["`", "{", "\u{1}", "🐦"] {
            let body = json!(filler.repeat(100_000));
            let title = "<".repeat(255);
            for format in ChatFormat::VARIANTS {
                assert!(format.message(&title, &Json::of(&body)).as_str().len() <= LARGEST_MESSAGE_BYTES);
            }
            let discord = message(ChatFormat::Discord, &title, body.clone());
            let description = discord["embeds"][0]["description"].as_str().unwrap();
            assert!(description.chars().count() <= 4096 && description.ends_with("…\n```"));
            let slack = message(ChatFormat::Slack, &title, body);
            assert!(slack["blocks"][0]["text"]["text"].as_str().unwrap().chars().count() <= 150);
        }
    }

    #[test]
    fn only_a_services_own_hosts_are_its() {
        let of = |url: &str| ChatFormat::of_url(&url.parse().unwrap());
        assert_eq!(of("https://hooks.slack.com/services/T/B/x"), Some(ChatFormat::Slack));
        assert_eq!(of("https://prod-1.westus.logic.azure.com/workflows/x"), Some(ChatFormat::Teams));
        assert_eq!(of("https://notdiscord.com/api/webhooks/1/x"), None);
    }
}
