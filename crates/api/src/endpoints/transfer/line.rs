//! A line of an import or an export: an endpoint's fields, with whose it is.

use std::collections::BTreeMap;

use pombo_core::address::parse_new_url;
use pombo_core::endpoint::{self, PreviousSecret, Record, take_basic};
use pombo_core::ids::check_name;
use pombo_core::json::{self, Kind, Member};
use pombo_core::{Invalid, Json, TenantId, Time};
use pombo_store::tenants::StoredTenant;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

use crate::{EndpointFields, TenantFields};

/// What a line has besides the [`EndpointFields`].
#[derive(Serialize, Deserialize)]
struct Head {
    tenant: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant_settings: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", default, deserialize_with = "crate::fields::object")]
    previous_secret: Option<PreviousSecret>,
}

const HEAD: [&str; 4] = ["tenant", "tenant_settings", "id", "previous_secret"];

pub struct Line {
    pub tenant: TenantId,
    pub settings: Option<TenantSettings>,
    pub endpoint: Option<NewEndpoint>,
}

pub struct TenantSettings {
    pub fields: TenantFields,
    pub paused: bool,
}

pub struct NewEndpoint {
    pub id: String,
    /// Where the line has no id, the URL tells its endpoint from the tenant's others.
    pub known_by: Option<Url>,
    pub fields: EndpointFields,
    pub previous_secret: Option<PreviousSecret>,
}

impl Line {
    pub fn read(line: &Json) -> Result<Self, Invalid> {
        if line.node().kind() != Kind::Object {
            return Err(Invalid::new("", "must be a JSON object"));
        }
        let head: Head = json::decode(line.as_str().as_bytes())?;
        let tenant = TenantId::any(&head.tenant)?;
        let settings = head.tenant_settings.as_ref().map(TenantSettings::read).transpose();
        let settings = settings.map_err(|error| error.within("tenant_settings"))?;
        let fields = without(line, |member| HEAD.contains(&member.name.as_ref()))?;
        if settings.is_some() && head.id.is_none() && fields.node().members().is_empty() {
            return Ok(Self { tenant, settings, endpoint: None });
        }
        let fields: EndpointFields = json::decode(fields.as_str().as_bytes())?;
        let (id, known_by) = match head.id {
            Some(id) => check_name("id", &id).map(|()| (id, None))?,
            None => {
                let kind = fields.kind.unwrap_or_default();
                // Nothing else tells such an endpoint from the tenant's others.
                if matches!(kind, endpoint::Kind::Pull | endpoint::Kind::Amqp) {
                    return Err(Invalid::new("id", "is required for an endpoint of this kind"));
                }
                let url = fields.url.as_deref().ok_or_else(|| Invalid::new("url", "is required"))?;
                let mut url = parse_new_url(kind.protocol(), "url", url, None)?;
                take_basic(&mut url);
                (format!("ep_{}", hex::encode(&Sha256::digest(url.as_str())[..12])), Some(url))
            }
        };
        let endpoint = NewEndpoint { id, known_by, fields, previous_secret: head.previous_secret };
        Ok(Self { tenant, settings, endpoint: Some(endpoint) })
    }

    /// The line for an endpoint, or for a tenant that has none. `None` if there is nothing to say of that tenant.
    pub fn write(tenant: &StoredTenant, record: Option<&Record>) -> Result<Option<Json>, Invalid> {
        #[derive(Serialize)]
        struct Whole {
            #[serde(flatten)]
            head: Head,
            #[serde(flatten)]
            fields: Option<EndpointFields>,
        }
        let head = Head {
            tenant: tenant.id.to_string(),
            tenant_settings: settings_of(tenant)?,
            id: record.map(|record| record.id.clone()),
            previous_secret: record.and_then(|record| record.credentials.overlap(Time::now()).cloned()),
        };
        let is_worth_a_line = record.is_some() || head.tenant_settings.is_some();
        Ok(is_worth_a_line.then(|| Json::of(&Whole { head, fields: record.map(unmasked) })))
    }
}

impl TenantSettings {
    fn read(settings: &Json) -> Result<Self, Invalid> {
        #[derive(Deserialize)]
        struct Pause {
            paused: Option<bool>,
        }
        let Pause { paused } = json::decode(settings.as_str().as_bytes())?;
        let fields = without(settings, |member| member.name == "paused")?;
        Ok(Self { fields: json::decode(fields.as_str().as_bytes())?, paused: paused.unwrap_or_default() })
    }
}

/// What has been set of a tenant, if anything has.
pub fn settings_of(tenant: &StoredTenant) -> Result<Option<Json>, Invalid> {
    let settings = without(&Json::of(tenant), |member| {
        matches!(member.name.as_ref(), "id" | "created_at")
            || matches!(member.value.raw(), "null" | "false" | "{}")
    })?;
    Ok(Some(settings).filter(|settings| !settings.node().members().is_empty()))
}

/// The fields that would make this endpoint again. A disabled one comes back paused, so that it stays silent.
fn unmasked(record: &Record) -> EndpointFields {
    let credentials = record.credentials.clone();
    let mut url = record.url.clone();
    // `Url` escapes what it must, except for a `%`.
    if let Some((user, password)) = credentials.basic.unwrap_or_default().replace('%', "%25").split_once(':')
        && let Some(url) = &mut url
    {
        url.set_username(user).and(url.set_password(Some(password))).expect("an endpoint's URL has a host");
    }
    EndpointFields {
        url: url.map(Into::into),
        aws: credentials.aws,
        headers: Some(credentials.headers),
        secret: Some(credentials.secret),
        paused: Some(record.condition.paused || record.condition.disabled),
        oauth2: credentials.oauth2,
        client_certificate: credentials.client_certificate,
        ..EndpointFields::of(record)
    }
}

fn without(object: &Json, is_dropped: impl Fn(&Member<'_>) -> bool) -> Result<Json, Invalid> {
    let node = object.node();
    let dropped = node.members().iter().filter(|member| is_dropped(member));
    let removals: BTreeMap<&str, ()> = dropped.map(|member| (member.name.as_ref(), ())).collect();
    json::merge_patch(object, &Json::of(&removals))
}
