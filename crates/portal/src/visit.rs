//! A request from someone who has a session, to the portal, to one tenant, or to one of its endpoints.
//!
//! A page has no other way to learn who is asking, so none can skip the check for a forged form.

use std::collections::HashMap;
use std::ops::Deref;

use axum::body::Body;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use pombo_access::extract::{Path, read_form_body};
use pombo_access::{Authenticator, Credential, Need, Principal, Problem};
use pombo_api::{Api, Paging};
use pombo_core::TenantId;
use pombo_core::profile::Profile;
use pombo_core::tenant::Plan;
use pombo_store::tenants::StoredTenant;
use subtle::ConstantTimeEq;

use crate::escape::encoded;
use crate::form::Form;
use crate::standing::Endpoint;
use crate::templates::data;
use crate::visitor::{Reply, Visitor, forgery};

const PAGE_SIZE: u32 = 25;
/// Paging for the lists that a page needs whole. The limit is the most that one call gives.
pub const WHOLE_LIST: Paging = Paging { limit: Some(1000), cursor: None };

pub struct Visit {
    visitor: Visitor,
    pub who: Principal,
    /// The posted form. Empty unless the request is a POST.
    pub form: Form,
    path: HashMap<String, String>,
}

pub struct TenantVisit {
    visit: Visit,
    pub tenant: TenantId,
    /// `None` for a tenant that has never been registered, which can still have events.
    pub stored: Option<StoredTenant>,
}

pub struct EndpointVisit {
    visit: TenantVisit,
    pub endpoint: Endpoint,
}

pub async fn read_form(body: Body) -> Result<Form, Problem> {
    Ok(Form::parse(&read_form_body(body).await?))
}

pub fn tenant_path(tenant: &TenantId) -> String {
    format!("/t/{}", encoded(tenant.as_str()))
}

impl AsRef<Self> for Visit {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl AsRef<Visit> for TenantVisit {
    fn as_ref(&self) -> &Visit {
        self
    }
}

impl Visit {
    pub fn api(&self) -> &Api {
        &self.site.api
    }

    /// The `{name}` of the route.
    pub fn segment(&self, name: &str) -> &str {
        self.path.get(name).map_or("", String::as_str)
    }

    /// The page of a list that the query asks for.
    pub fn paging(&self) -> Paging {
        Paging { limit: Some(PAGE_SIZE), cursor: self.query.optional("cursor") }
    }
}

impl TenantVisit {
    /// `path` is within the tenant's pages.
    pub fn redirect_in_tenant(&self, path: &str) -> Reply {
        self.redirect(&(tenant_path(&self.tenant) + path))
    }

    /// The profile of the tenant's new endpoints, and of its connections.
    pub fn tenant_profile(&self) -> Result<&Profile, Problem> {
        let api = self.api();
        let own = self.stored.as_ref().and_then(|stored| stored.profile.as_ref());
        Ok(api.profiles.get(own.unwrap_or(&api.default_profile))?)
    }

    /// The types that the tenant may receive. The API holds only customers to it, and the pages also an operator.
    pub fn plan(&self) -> Result<Plan, Problem> {
        Ok(self.stored.as_ref().map(StoredTenant::plan).transpose()?.unwrap_or_default())
    }
}

impl EndpointVisit {
    pub fn id(&self) -> &str {
        &self.endpoint.view.id
    }

    /// `path` is within the endpoint's pages.
    pub fn redirect_in_endpoint(&self, path: &str) -> Reply {
        self.redirect_in_tenant(&format!("/endpoints/{}{path}", encoded(self.id())))
    }
}

impl<S: Send + Sync> FromRequest<S> for Visit {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let (mut parts, body) = request.into_parts();
        let visitor: Visitor = parts.extensions.remove().ok_or_else(Authenticator::refusal)?;
        let session = visitor.session.clone().ok_or_else(Authenticator::refusal)?;
        let Path(path) = Path::from_request_parts(&mut parts, state).await?;
        let mut form = Form::default();
        if !parts.method.is_safe() {
            form = read_form(body).await?;
            if !bool::from(form.text("csrf").as_bytes().ct_eq(session.csrf.as_bytes())) {
                return Err(forgery());
            }
        }
        let mut who = session.who;
        // Mail that this visit causes is in the language that its reader is using, whatever their link said.
        if let Credential::Portal { locale, .. } = &mut who.credential {
            *locale = Some(visitor.language.tag().to_owned());
        }
        Ok(Self { visitor, who, form, path })
    }
}

impl<S: Send + Sync> FromRequest<S> for TenantVisit {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let mut visit = Visit::from_request(request, state).await?;
        let tenant = TenantId::any(visit.segment("tenant"))?;
        let stored = match visit.api().tenant(&visit.who, &tenant).await {
            Ok(stored) => Some(stored),
            Err(problem) if problem.status == StatusCode::NOT_FOUND => None,
            Err(problem) => return Err(problem),
        };
        let known = stored.as_ref();
        visit.visitor.share(data! {
            tenant => known.and_then(|it| it.name.as_deref()).unwrap_or(tenant.as_str()),
            home => visit.site.base.clone() + &tenant_path(&tenant),
            may_manage => visit.who.may(Need::Manage, Some(&tenant)),
            sends_mail => visit.api().sends_mail,
            is_platform => tenant.is_platform(),
            plan => data! {
                max_endpoints => known.and_then(|it| it.max_endpoints),
                event_types => known.and_then(|it| it.event_types.as_ref()),
                verify_urls => known.is_some_and(|it| it.verify_urls),
            },
        });
        Ok(Self { visit, tenant, stored })
    }
}

impl<S: Send + Sync> FromRequest<S> for EndpointVisit {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let mut visit = TenantVisit::from_request(request, state).await?;
        let endpoint: Endpoint =
            visit.api().endpoint(&visit.who, &visit.tenant, visit.segment("id")).await?.into();
        visit.visit.visitor.share(data! { endpoint });
        Ok(Self { visit, endpoint })
    }
}

impl Deref for Visit {
    type Target = Visitor;

    fn deref(&self) -> &Visitor {
        &self.visitor
    }
}

impl Deref for TenantVisit {
    type Target = Visit;

    fn deref(&self) -> &Visit {
        &self.visit
    }
}

impl Deref for EndpointVisit {
    type Target = TenantVisit;

    fn deref(&self) -> &TenantVisit {
        &self.visit
    }
}
