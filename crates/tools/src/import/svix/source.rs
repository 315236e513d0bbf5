//! Reads what a Svix has, as the lines that Pombo's import takes.

use std::collections::BTreeMap;

use pombo_core::Json;
use pombo_core::endpoint::MAX_DESCRIPTION_LENGTH;
use pombo_core::ids::MAX_NAME_LENGTH;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::report::{Item, Kind};
use crate::client::{Client, Error};
use crate::import::lines::field;

const PROFILE: &str = "svix";

pub struct Source(pub Client);

#[derive(Deserialize)]
struct Page<T> {
    data: Vec<T>,
    iterator: Option<String>,
    done: bool,
}

/// Where a field has two names, older servers give only the second.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Application {
    pub id: String,
    pub uid: Option<String>,
    name: String,
    metadata: Option<BTreeMap<String, String>>,
    throttle_rate: Option<u32>,
    rate_limit: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Endpoint {
    id: String,
    uid: Option<String>,
    url: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    disabled: bool,
    event_types: Option<Vec<String>>,
    filter_types: Option<Vec<String>>,
    channels: Option<Vec<String>>,
    metadata: Option<BTreeMap<String, String>>,
    throttle_rate: Option<u32>,
    rate_limit: Option<u32>,
}

#[derive(Deserialize)]
struct Secret {
    key: String,
}

#[derive(Deserialize)]
struct Headers {
    headers: BTreeMap<String, String>,
    sensitive: Vec<String>,
}

impl Source {
    async fn list<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
    ) -> Result<Vec<T>, Error> {
        let mut all = Vec::new();
        let mut iterator: Option<String> = None;
        loop {
            let mut query = [query, &[("limit", "250"), ("order", "ascending")]].concat();
            query.extend(iterator.as_deref().map(|iterator| ("iterator", iterator)));
            let page: Page<T> = self.0.get(path, &query).await?;
            all.extend(page.data);
            if page.done || page.iterator.is_none() {
                return Ok(all);
            }
            iterator = page.iterator;
        }
    }

    /// Each with its name, and whole, as Svix's API also takes it.
    pub async fn event_types(&self) -> Result<Vec<(String, Json)>, Error> {
        let all: Vec<Json> =
            self.list(&["event-type"], &[("include_archived", "true"), ("with_content", "true")]).await?;
        Ok(all.into_iter().map(|whole| (field(&whole, "name").unwrap_or_default(), whole)).collect())
    }

    pub async fn applications(&self) -> Result<Vec<Application>, Error> {
        self.list(&["app"], &[]).await
    }

    /// The application, and then its endpoints. Fails only if Svix is away.
    pub async fn items_of(&self, application: &Application, tenant: &str) -> Result<Vec<Item>, Error> {
        let Application { id, uid, name, metadata, throttle_rate, rate_limit } = application;
        let mut own = Item::new(Kind::Application, uid.as_ref().unwrap_or(id).clone());
        let head = json!({"tenant": tenant, "tenant_settings": {
            "name": shortened("name", &name.replace(char::is_control, " "), MAX_NAME_LENGTH, &mut own.warnings),
            "profile": PROFILE,
            "metadata": metadata.as_ref().filter(|metadata| !metadata.is_empty()),
            "svix": {"id": id, "uid": uid, "throttle_rate": throttle_rate.or(*rate_limit)},
        }});
        let endpoints =
            unless_refused("its endpoints", self.list::<Endpoint>(&["app", id, "endpoint"], &[]).await)?;
        own.line = endpoints.as_ref().map(|_| Json::of(&head)).map_err(Clone::clone);

        let mut items = vec![own];
        for endpoint in endpoints.unwrap_or_default() {
            let mut item = Item::new(Kind::Endpoint, format!("{} of {}", endpoint.id, items[0].name));
            let path = |part| ["app", id, "endpoint", &endpoint.id, part];
            let secret = unless_refused("its secret", self.0.get(&path("secret"), &[]).await)?;
            let headers = unless_refused("its headers", self.0.get(&path("headers"), &[]).await)?;
            item.line =
                secret.and_then(|secret| endpoint.line(head.clone(), secret, headers?, &mut item.warnings));
            items.push(item);
        }
        Ok(items)
    }
}

impl Endpoint {
    fn line(
        self,
        mut line: Value,
        secret: Secret,
        headers: Headers,
        warnings: &mut Vec<String>,
    ) -> Result<Json, String> {
        if secret.key.starts_with("whpk_") {
            return Err("Svix gives only the public half of its Ed25519 key; create it with the private one"
                .to_owned());
        }
        for name in &headers.sensitive {
            warnings.push(format!(
                "Svix hides the value of its header `{name}`; set that before it gets a message"
            ));
        }
        if let Some(rate) = self.throttle_rate.or(self.rate_limit) {
            warnings.push(format!(
                "its limit of {rate} a second is left out, since Svix's server does not enforce it"
            ));
        }
        let fields = [
            ("id", json!(self.id)),
            ("uid", json!(self.uid)),
            ("url", json!(self.url)),
            (
                "description",
                json!(shortened("description", &self.description, MAX_DESCRIPTION_LENGTH, warnings)),
            ),
            ("paused", json!(self.disabled)),
            ("event_types", json!(self.event_types.or(self.filter_types))),
            ("channels", json!(self.channels)),
            ("metadata", json!(self.metadata.filter(|metadata| !metadata.is_empty()))),
            ("profile", json!(PROFILE)),
            ("secret", json!(secret.key)),
            ("shown_headers", json!(Vec::from_iter(headers.headers.keys()))),
            ("headers", json!(headers.headers)),
        ];
        for (name, value) in fields {
            line[name] = value;
        }
        Ok(Json::of(&line))
    }
}

fn shortened(field: &str, text: &str, most: usize, warnings: &mut Vec<String>) -> String {
    if text.chars().count() > most {
        warnings.push(format!("its {field} is cut to {most} characters"));
    }
    text.chars().take(most).collect()
}

/// Turns Svix's refusal into the cause for which one item is left out.
fn unless_refused<T>(what: &str, answer: Result<T, Error>) -> Result<Result<T, String>, Error> {
    match answer {
        Err(error @ Error::Unreachable { .. }) => Err(error),
        other => Ok(other.map_err(|error| format!("cannot read {what} from Svix: {error}"))),
    }
}
