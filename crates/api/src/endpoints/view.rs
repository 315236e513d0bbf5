//! An endpoint as a caller sees it.

use std::collections::BTreeMap;

use pombo_access::{Need, Principal};
use pombo_core::endpoint::{
    AwsKey, Batching, ChatFormat, ClientCertificate, Encoding, Kind, Method, OAuth2, Record,
};
use pombo_core::mask::MASK;
use pombo_core::{EndpointKey, Json, TenantId, Time};
use pombo_store::backlog::EndpointBacklog;
use pombo_store::endpoints::{EndpointState, StoredEndpoint};
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;

use super::EndpointFields;
use crate::Api;
use crate::mask::shown_url;
use crate::sent_back::ReadOnly;

pub(super) const READ_ONLY: ReadOnly = ReadOnly(&[
    "id",
    "tenant",
    "state",
    "health",
    "public_key",
    "previous_secret_until",
    "created_at",
    "backlog",
    "pull_token",
]);

/// Where a tenant's events go. Each credential is shown as `***`.
#[derive(Serialize, ToSchema)]
#[schema(as = Endpoint)]
pub struct EndpointView {
    #[serde(skip)]
    pub key: EndpointKey,
    pub id: String,
    pub tenant: TenantId,
    pub kind: Kind,
    /// A viewer sees it without its query's values. Null for `pull`.
    pub url: Option<String>,
    pub uid: Option<String>,
    pub description: String,
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Json>,
    pub alert_emails: Vec<String>,
    pub profile: String,
    pub event_types: Option<Vec<String>>,
    pub channels: Option<Vec<String>>,
    #[schema(value_type = Option<Object>)]
    pub filter: Option<Json>,
    pub template: Option<Json>,
    /// Null if the endpoint is from before the first version, which it then gets.
    pub version: Option<String>,
    pub method: Option<Method>,
    pub encoding: Option<Encoding>,
    pub format: Option<ChatFormat>,
    pub batch: Option<Batching>,
    pub redirect_is_success: bool,
    pub exchange: Option<String>,
    pub routing_key: Option<String>,
    pub aws: Option<AwsKey>,
    pub headers: BTreeMap<String, String>,
    pub shown_headers: Vec<String>,
    pub oauth2: Option<OAuth2>,
    pub client_certificate: Option<ClientCertificate>,
    pub ca_certificate: Option<String>,
    pub rate_limit: Option<f64>,
    pub max_in_flight: Option<u32>,
    pub ordered: bool,
    /// The endpoint's own pause. `health` has those of its tenant and the fleet.
    pub paused: bool,
    pub state: EndpointState,
    pub health: Health,
    /// What verifies its signatures, where its secret is an Ed25519 key.
    pub public_key: Option<String>,
    /// When the overlap of a rotation ends.
    pub previous_secret_until: Option<Time>,
    pub created_at: Time,
    #[serde(skip)]
    pub updated_at: Time,
    /// Only in the reply that created the endpoint.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub secret: Option<String>,
    /// Only in the reply that made the endpoint a pull endpoint.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub pull_token: Option<String>,
    /// Only in the list of every tenant's endpoints.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub backlog: Option<EndpointBacklog>,
}

/// Why an endpoint is in its state.
#[derive(Serialize, ToSchema)]
pub struct Health {
    /// Attempts that have failed since the last success.
    pub failure_streak: i64,
    /// When the first of them was made.
    pub failing_since: Option<Time>,
    pub disabled_at: Option<Time>,
    /// `gone` after a 410, or `failing` after days without a success.
    pub disabled_reason: Option<String>,
    /// Since when deliveries have been held, with only probes going out.
    pub circuit_opened_at: Option<Time>,
    /// Until when the receiver asked, with `Retry-After`, to be left alone.
    pub held_until: Option<Time>,
    /// The URL has yet to answer a challenge.
    pub unverified: bool,
    pub tenant_paused: bool,
    pub fleet_paused: bool,
}

impl Api {
    pub(super) fn view(&self, who: &Principal, stored: StoredEndpoint) -> EndpointView {
        let record = &stored.record;
        let now = Time::now();
        let fields = EndpointFields::of(record);
        let mut headers = fields.headers.unwrap_or_default();
        if !who.may(Need::Manage, Some(&record.tenant)) {
            headers.values_mut().for_each(|value| *value = MASK.to_owned());
        }
        let shown = |url: String| Url::parse(&url).map_or(url, |url| shown_url(who, &record.tenant, &url));
        EndpointView {
            key: record.key,
            id: record.id.clone(),
            tenant: record.tenant.clone(),
            kind: record.settings.kind,
            url: fields.url.map(shown),
            version: fields.version,
            method: fields.method,
            encoding: fields.encoding,
            format: fields.format,
            batch: fields.batch,
            redirect_is_success: record.settings.redirect_is_success,
            exchange: fields.exchange,
            routing_key: fields.routing_key,
            aws: fields.aws,
            description: fields.description.unwrap_or_default(),
            metadata: fields.metadata,
            alert_emails: fields.alert_emails.unwrap_or_default(),
            profile: record.settings.profile.clone(),
            uid: fields.uid,
            event_types: fields.event_types,
            channels: fields.channels,
            filter: fields.filter,
            template: fields.template,
            headers,
            shown_headers: fields.shown_headers.unwrap_or_default(),
            oauth2: fields.oauth2.map(|oauth2| OAuth2 { token_url: shown(oauth2.token_url), ..oauth2 }),
            client_certificate: fields.client_certificate,
            ca_certificate: fields.ca_certificate,
            rate_limit: fields.rate_limit,
            max_in_flight: fields.max_in_flight,
            ordered: record.settings.ordered,
            paused: record.condition.paused,
            state: stored.state,
            health: Health {
                failure_streak: stored.failure_streak,
                failing_since: stored.failing_since,
                disabled_at: stored.disabled_at,
                disabled_reason: stored.disabled_reason,
                circuit_opened_at: record.condition.circuit_opened_at,
                held_until: record.condition.held_until.filter(|until| *until > now),
                unverified: record.condition.unverified,
                tenant_paused: stored.tenant_paused,
                fleet_paused: stored.fleet_paused,
            },
            public_key: self.public_key(record),
            previous_secret_until: record.credentials.overlap(now).map(|previous| previous.until),
            created_at: stored.created_at,
            updated_at: stored.updated_at,
            secret: None,
            pull_token: None,
            backlog: None,
        }
    }

    pub(super) fn public_key(&self, record: &Record) -> Option<String> {
        let profile = self.profiles.get(&record.settings.profile).ok()?;
        profile.key(&record.credentials.secret).ok()?.public_key()
    }
}
