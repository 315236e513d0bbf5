//! Who did what to what, and when.

use std::collections::HashMap;

use pombo_core::TenantId;
use pombo_store::audit::AuditEntry;
use serde::Serialize;
use serde_json::{Map, Value};

use super::labels;
use crate::standing::Endpoint;
use crate::templates::data;
use crate::visit::{TenantVisit, Visit};
use crate::visitor::Reply;

#[derive(Serialize)]
struct Row {
    entry: AuditEntry,
    detail: Map<String, Value>,
    endpoint: Option<Mention>,
}

/// The endpoint that an entry is about.
#[derive(Serialize)]
struct Mention {
    id: String,
    label: Option<String>,
    /// It is among the endpoints that were looked up, and so has a page.
    is_present: bool,
}

/// Finds what to call the endpoints of a page's entries, which it must be given newest first.
struct Names {
    present: Vec<Endpoint>,
    /// The description or host that an entry has recorded. It also serves the older entries that have none.
    recorded: HashMap<(Option<TenantId>, String), String>,
}

impl Names {
    fn row(&mut self, entry: AuditEntry) -> Row {
        let detail = entry.detail.as_ref().and_then(|detail| serde_json::from_str(detail.as_str()).ok());
        let detail = detail.unwrap_or_default();
        Row { endpoint: self.mention(&entry, &detail), entry, detail }
    }

    fn mention(&mut self, entry: &AuditEntry, detail: &Map<String, Value>) -> Option<Mention> {
        let text = |names: [&str; 2]| {
            names.iter().find_map(|name| detail.get(*name)?.as_str().filter(|text| !text.is_empty()))
        };
        let target = entry.target.as_deref().filter(|_| entry.action.starts_with("endpoint."));
        let id = target.or(text(["endpoint_id", "endpoint"]))?.to_owned();
        // An entry that is older than the endpoint is about a deleted one that had the same id.
        let present = self.present.iter().find(|it| it.view.id == id && it.view.created_at <= entry.at);
        if let Some(endpoint) = present {
            return Some(Mention { id, label: Some(endpoint.label.clone()), is_present: true });
        }
        let key = (entry.tenant.clone(), id.clone());
        self.recorded.extend(text(["description", "host"]).map(|name| (key.clone(), name.to_owned())));
        Some(Mention { id, label: self.recorded.get(&key).cloned(), is_present: false })
    }
}

pub async fn of_tenant(visit: TenantVisit) -> Reply {
    let endpoints = labels::endpoints(&visit).await?;
    show(&visit, Some(&visit.tenant), endpoints).await
}

pub async fn of_fleet(visit: Visit) -> Reply {
    show(&visit, None, Vec::new()).await
}

async fn show(visit: &Visit, tenant: Option<&TenantId>, present: Vec<Endpoint>) -> Reply {
    let page = visit.api().audit_log(&visit.who, tenant, &visit.paging()).await?;
    let mut names = Names { present, recorded: HashMap::new() };
    let page = page.map(|entry| names.row(entry));
    visit.show("audit", data! { page })
}

#[cfg(test)]
mod tests {
    use pombo_api::{EndpointFields, TenantFields};
    use serde_json::json;

    use crate::language::{Language, Words};
    use crate::sources;

    /// The actions that the code puts together from parts, by the text that does so.
    const COMPOSED: [(&str, &[&str]); 2] = [
        (
            "endpoint.{action}",
            &[
                "endpoint.created",
                "endpoint.updated",
                "endpoint.deleted",
                "endpoint.paused",
                "endpoint.resumed",
            ],
        ),
        ("{subject}.{}", &["tenant.paused", "tenant.resumed", "fleet.paused", "fleet.resumed"]),
    ];

    fn lacking(kind: &str, mut names: Vec<String>) -> Vec<String> {
        let words = Words::new(Language::English);
        names.retain(|name| !words.has(&format!("{kind}-{}", name.replace(['.', '_'], "-"))));
        names
    }

    #[test]
    fn every_action_that_the_code_can_write_has_its_words() {
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        let mut actions = Vec::new();
        for code in sources::of(&["api", "store"]).iter().filter(|code| code.contains("audit(")) {
            let named = sources::quoted(code)
                .filter(|text| text.split_once('.').is_some_and(|(a, b)| is_word(a) && is_word(b)));
            actions.extend(named.map(str::to_owned));
            for rest in code.split("action = format!(\"").skip(1) {
                let known = COMPOSED.iter().find(|(text, _)| rest.starts_with(text));
                actions.extend(known.expect("COMPOSED lists it").1.iter().map(ToString::to_string));
            }
        }
        assert!(actions.len() > 40, "{actions:?}");
        assert_eq!(lacking("action", actions), [""; 0]);
    }

    #[test]
    fn every_field_that_can_change_has_its_words() {
        for fields in [json!(EndpointFields::default()), json!(TenantFields::default())] {
            assert_eq!(lacking("changed", fields.as_object().unwrap().keys().cloned().collect()), [""; 0]);
        }
    }
}
