//! Who is calling, and the one table of what each may do.

use axum::http::StatusCode;
use pombo_core::TenantId;
use pombo_store::credentials::SessionHolder;

use crate::Problem;

#[derive(Clone, Debug)]
pub struct Principal {
    pub credential: Credential,
    pub role: Role,
    /// The tenant that the caller is confined to. `None` reaches every tenant.
    pub tenant: Option<TenantId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Credential {
    /// `POMBO_ADMIN_KEY`.
    AdminKey,
    Key {
        id: String,
    },
    Portal {
        user: String,
        locale: Option<String>,
        feature_flags: Vec<String>,
    },
    /// The token of one pull endpoint, which has this id.
    Pull {
        endpoint: String,
    },
}

/// A portal's owners and admins can do the same things, and are both [`Role::Admin`]. With that role they can only do
/// what a [`Role::Manager`] key can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Admin,
    Manager,
    Publisher,
    Viewer,
    /// Can do nothing but what [`Principal::require_pull`] allows.
    Receiver,
}

impl Role {
    /// A name that this version does not know gets the least powerful role.
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "owner" | "admin" => Self::Admin,
            "manager" => Self::Manager,
            "publisher" => Self::Publisher,
            _ => Self::Viewer,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Publish,
    Read,
    /// Change endpoints, connections and deliveries, and see secrets and a URL's query values.
    Manage,
    /// What is the platform's to decide, and not its customer's: profiles, erasure, sessions, a tenant's pause.
    Administer,
}

impl From<SessionHolder> for Principal {
    fn from(session: SessionHolder) -> Self {
        Self {
            credential: Credential::Portal {
                user: session.user,
                locale: session.locale,
                feature_flags: session.feature_flags,
            },
            role: Role::named(&session.role),
            tenant: Some(session.tenant),
        }
    }
}

impl Principal {
    /// `tenant` is `None` for what spans the fleet, such as keys and event types.
    pub fn may(&self, need: Need, tenant: Option<&TenantId>) -> bool {
        (self.tenant.is_none() || self.tenant.as_ref() == tenant) && self.role_allows(need)
    }

    pub fn require(&self, need: Need, tenant: Option<&TenantId>) -> Result<(), Problem> {
        if self.may(need, tenant) {
            return Ok(());
        }
        let detail = match &self.tenant {
            Some(own) if self.role_allows(need) => format!("this token reaches only the tenant `{own}`"),
            _ => "this token's role does not allow that".to_owned(),
        };
        Err(Problem::new(StatusCode::FORBIDDEN, detail))
    }

    /// An endpoint's events can be pulled and acked with its own token, and by whoever manages it.
    pub fn require_pull(&self, tenant: &TenantId, endpoint: &str) -> Result<(), Problem> {
        match &self.credential {
            Credential::Pull { endpoint: own } if own == endpoint && self.tenant.as_ref() == Some(tenant) => {
                Ok(())
            }
            Credential::Pull { .. } => {
                Err(Problem::new(StatusCode::FORBIDDEN, "this token is another endpoint's"))
            }
            _ => self.require(Need::Manage, Some(tenant)),
        }
    }

    /// Whether the caller is one of a tenant's own people or programs, and not the platform.
    pub fn is_customer(&self) -> bool {
        self.tenant.is_some() && !self.role_allows(Need::Administer)
    }

    /// The flags that decide which event types a customer sees. `None` for the platform, which sees all.
    pub fn feature_flags(&self) -> Option<&[String]> {
        match &self.credential {
            Credential::Portal { feature_flags, .. } => Some(feature_flags),
            _ => self.is_customer().then_some(&[]),
        }
    }

    fn role_allows(&self, need: Need) -> bool {
        let is_portal = matches!(self.credential, Credential::Portal { .. });
        match (self.role, need) {
            (Role::Admin | Role::Manager, Need::Read | Need::Manage) | (Role::Viewer, Need::Read) => true,
            (Role::Admin, Need::Publish | Need::Administer) | (Role::Publisher, Need::Publish) => !is_portal,
            (Role::Manager | Role::Publisher | Role::Viewer | Role::Receiver, _) => false,
        }
    }

    /// How the audit log names the caller.
    pub fn actor(&self) -> String {
        match &self.credential {
            Credential::AdminKey => "key:admin".to_owned(),
            Credential::Key { id } => format!("key:{id}"),
            Credential::Portal { user, .. } => format!("portal:{user}"),
            Credential::Pull { endpoint } => format!("pull:{endpoint}"),
        }
    }
}
