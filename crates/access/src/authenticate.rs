//! From a bearer token to a [`Principal`].

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRef, FromRequestParts};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use moka::sync::Cache;
use pombo_core::TenantId;
use pombo_store::Store;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::{Credential, Principal, Problem, RateLimit, Role};

/// Requests a second, for each key or portal user that is confined to a tenant.
pub const TENANT_RATE: u32 = 100;
/// Lookups a second, for each client address, of tokens that have never been seen to work.
const STRANGER_RATE: u32 = 100;

/// A token's SHA-256, which is all that is stored. Tokens are random, so a slow hash would add nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Token([u8; 32]);

impl Token {
    pub const KEY_PREFIX: &str = "pombo_key_";
    pub const PULL_PREFIX: &str = "pombo_pull_";
    pub const SESSION_PREFIX: &str = "pombo_session_";
    pub const SIGN_IN_PREFIX: &str = "pombo_sign_in_";

    pub fn new(text: &str) -> Self {
        Self(Sha256::digest(text).into())
    }

    fn from_hash(hash: &[u8]) -> Option<Self> {
        hash.try_into().ok().map(Self)
    }

    /// A new token's text, which is shown once.
    pub fn generate(prefix: &str) -> String {
        format!("{prefix}{}", hex::encode(rand::random::<[u8; 32]>()))
    }

    pub fn hash(&self) -> &[u8] {
        &self.0
    }
}

/// A request's token and client address, not yet checked.
#[derive(Clone, Copy)]
pub struct Caller {
    pub token: Token,
    pub address: Option<IpAddr>,
}

impl Caller {
    pub fn new(token: &str, parts: &Parts) -> Self {
        Self { token: Token::new(token), address: Self::address(parts) }
    }

    pub fn address(parts: &Parts) -> Option<IpAddr> {
        parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip())
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let header = parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        match header {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                Ok(Self::new(token.trim(), parts))
            }
            _ => Err(Problem::unauthorized("send the header `Authorization: Bearer <key>`")),
        }
    }
}

#[derive(Clone)]
pub struct Authenticator(Arc<Inner>);

struct Inner {
    store: Store,
    admin_key: Token,
    seen: Cache<Token, Principal>,
    /// Sign-in tokens are cached apart from the other tokens, since only the portal takes them.
    seen_sign_ins: Cache<Token, Principal>,
    strangers: RateLimit<Option<IpAddr>>,
    tenants: RateLimit<(TenantId, Credential)>,
}

impl Authenticator {
    pub fn new(store: Store, admin_key: &str) -> Self {
        Self(Arc::new(Inner {
            store,
            admin_key: Token::new(admin_key),
            seen: Cache::new(10_000),
            seen_sign_ins: Cache::new(10_000),
            strangers: RateLimit::per_second(STRANGER_RATE),
            tenants: RateLimit::per_second(TENANT_RATE),
        }))
    }

    /// Asks Postgres each time, so that a revocation takes effect at once.
    pub async fn authenticate(&self, caller: Caller) -> Result<Principal, Problem> {
        if let Some(admin) = self.admin(caller.token) {
            return Ok(admin);
        }
        self.check(caller, &self.0.seen, self.look_up(caller.token)).await
    }

    /// Like [`Self::authenticate`], for a browser's token that stands for a key.
    pub async fn authenticate_sign_in(&self, caller: Caller) -> Result<Principal, Problem> {
        self.check(caller, &self.0.seen_sign_ins, self.look_up_sign_in(caller.token)).await
    }

    /// Skips Postgres for a token that has worked before. This is for intake, whose statement that stores the events
    /// also checks that the key still exists.
    pub async fn authenticate_from_memory(&self, caller: Caller) -> Result<Principal, Problem> {
        match self.admin(caller.token).or_else(|| self.0.seen.get(&caller.token)) {
            Some(principal) => Ok(principal),
            None => Box::pin(self.authenticate(caller)).await,
        }
    }

    /// Counts a database lookup for someone who has shown no working credential.
    pub fn limit_stranger(&self, address: Option<IpAddr>) -> Result<(), Problem> {
        self.0.strangers.check(&address)
    }

    pub fn forget(&self, token: Token) {
        self.0.seen.invalidate(&token);
    }

    pub fn refusal() -> Problem {
        Problem::unauthorized("the token is wrong, revoked or expired")
    }

    fn admin(&self, token: Token) -> Option<Principal> {
        let admin = Principal { credential: Credential::AdminKey, role: Role::Admin, tenant: None };
        bool::from(token.0.ct_eq(&self.0.admin_key.0)).then_some(admin)
    }

    /// Charges a lookup to whoever the token was last seen to stand for, or else to the client's address.
    async fn check(
        &self,
        caller: Caller,
        seen: &Cache<Token, Principal>,
        lookup: impl Future<Output = Result<Option<Principal>, Problem>>,
    ) -> Result<Principal, Problem> {
        match seen.get(&caller.token) {
            Some(Principal { tenant: Some(tenant), credential, .. }) => {
                self.0.tenants.check(&(tenant, credential))?
            }
            Some(_) => {}
            None => self.limit_stranger(caller.address)?,
        }
        let Some(principal) = lookup.await? else {
            seen.invalidate(&caller.token);
            return Err(Self::refusal());
        };
        seen.insert(caller.token, principal.clone());
        Ok(principal)
    }

    async fn look_up_sign_in(&self, token: Token) -> Result<Option<Principal>, Problem> {
        let hash = self.0.store.db().await?.signed_in_key(token.hash()).await?;
        let Some(key) = hash.as_deref().and_then(Token::from_hash) else { return Ok(None) };
        match self.admin(key) {
            Some(admin) => Ok(Some(admin)),
            None => self.look_up(key).await,
        }
    }

    async fn look_up(&self, token: Token) -> Result<Option<Principal>, Problem> {
        let mut db = self.0.store.db().await?;
        if let Some(key) = db.key_holder(token.hash()).await? {
            let credential = Credential::Key { id: key.id };
            return Ok(Some(Principal { credential, role: Role::named(&key.role), tenant: key.tenant }));
        }
        if let Some(session) = db.session_holder(token.hash()).await? {
            return Ok(Some(session.into()));
        }
        Ok(db.pull_token_holder(token.hash()).await?.map(|(tenant, endpoint)| Principal {
            credential: Credential::Pull { endpoint },
            role: Role::Receiver,
            tenant: Some(tenant),
        }))
    }
}

impl<S: Sync> FromRequestParts<S> for Principal
where
    Authenticator: FromRef<S>,
{
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let caller = Caller::from_request_parts(parts, state).await?;
        Authenticator::from_ref(state).authenticate(caller).await
    }
}
