//! Applications, which are tenants.

use std::sync::Arc;

use axum::Json as Reply;
use axum::extract::{FromRequest, Request, State};
use axum::http::StatusCode;
use pombo_access::extract::{IdempotencyKey, JsonBody, Query};
use pombo_access::{Caller, Code, Need, Principal, Problem};
use pombo_api::{KEYS_LAST, TenantFields};
use pombo_core::{Invalid, TenantId, Time, ids};
use pombo_store::Bookmark;
use pombo_store::tenants::{Application, StoredTenant};
use serde::{Deserialize, Serialize};
use tokio::time::sleep;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::directory::LEASE;
use crate::error::Result;
use crate::fields::{Given, Metadata, Rate, Save, check_uid, required, shown_metadata, stored_metadata};
use crate::list::{List, ListQuery, Order};
use crate::scope::{App, Names};
use crate::state::{PROFILE, Svix};

type Saved = (StatusCode, Reply<ApplicationOut>);

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ApplicationIn {
    /// Required, except in a patch.
    #[schema(value_type = String)]
    name: Given<String>,
    #[schema(value_type = Option<String>)]
    uid: Given<String>,
    #[schema(value_type = Option<Object>)]
    metadata: Given<Metadata>,
    /// Only kept and shown.
    #[schema(value_type = Option<u16>)]
    throttle_rate: Given<Rate>,
    #[schema(value_type = Option<u16>, deprecated)]
    rate_limit: Given<Rate>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplicationOut {
    id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    uid: Option<String>,
    /// Its id in Pombo's own API.
    tenant: TenantId,
    name: String,
    #[schema(value_type = Object)]
    metadata: Metadata,
    throttle_rate: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rate_limit: Option<i32>,
    created_at: Time,
    updated_at: Time,
}

fn names_of(tenant: &TenantId, stored: Option<Application>) -> Application {
    stored.unwrap_or_else(|| Application {
        id: tenant.to_string(),
        uid: Some(tenant.to_string()),
        throttle_rate: None,
    })
}

impl ApplicationOut {
    fn of(tenant: &StoredTenant) -> Self {
        let Application { id, uid, throttle_rate } = names_of(&tenant.id, tenant.svix.clone());
        Self {
            id,
            uid,
            tenant: tenant.id.clone(),
            name: tenant.name.clone().unwrap_or_else(|| tenant.id.to_string()),
            metadata: shown_metadata(tenant.metadata.as_ref()),
            throttle_rate,
            rate_limit: throttle_rate,
            created_at: tenant.created_at,
            updated_at: tenant.updated_at,
        }
    }
}

impl ApplicationIn {
    fn check(&self, save: Save) -> Result<(), Invalid> {
        let is_kept = save == Save::Patch && matches!(self.name, Given::No);
        if !is_kept && required("name", self.name.value())?.is_empty() {
            return Err(Invalid::new("name", "is empty"));
        }
        self.uid.value().map_or(Ok(()), |uid| check_uid("uid", uid, "app_"))
    }

    fn over(self, names: Application, stored: TenantFields, save: Save) -> (Application, TenantFields) {
        let rate = self.throttle_rate.or(self.rate_limit).map(|rate| rate.get().into());
        let names = Application {
            uid: self.uid.over(names.uid, save),
            throttle_rate: rate.over(names.throttle_rate, save),
            ..names
        };
        let name = self.name.over(stored.name, save);
        (
            names,
            TenantFields { name, metadata: stored_metadata(self.metadata, stored.metadata, save), ..stored },
        )
    }
}

impl Svix {
    /// Returns whether the application is new. It is not if another call has just taken its uid or its id.
    async fn create_or_find(
        &self,
        who: &Principal,
        id: String,
        new: ApplicationIn,
    ) -> Result<(bool, Arc<StoredTenant>), Problem> {
        let name = new.uid.value().unwrap_or(&id).clone();
        let blank = TenantFields { profile: Some(PROFILE.to_owned()), ..TenantFields::default() };
        let (names, fields) =
            new.over(Application { id, uid: None, throttle_rate: None }, blank, Save::Whole);
        match self.api.create_application(who, names, fields).await {
            Err(problem) if problem.code == Code::Conflict => {
                Ok((false, self.directory.find(who, &name).await?.ok_or(problem)?))
            }
            created => Ok((true, Arc::new(created?))),
        }
    }

    /// The application that a path names. If there is none, a call can bring one to create.
    pub(crate) async fn find_or_create(
        &self,
        (who, caller): (&Principal, Caller),
        name: &str,
        new: Option<ApplicationIn>,
    ) -> Result<TenantId, Problem> {
        if let Some(found) = self.directory.find(who, name).await? {
            return Ok(found.id.clone());
        }
        let new = new.ok_or_else(|| Problem::not_found("application"))?;
        new.check(Save::Whole).map_err(|error| error.within("application"))?;
        if new.uid.value().is_none_or(|uid| uid != name) {
            return Err(Invalid::new("application.uid", "must be the one in the path").into());
        }
        let creating = async {
            // A publisher's key is trusted from memory.
            let who = self.api.authenticator.authenticate(caller).await?;
            self.create_or_find(&who, ids::random("app"), new).await
        };
        Ok(Box::pin(creating).await?.1.id.clone())
    }

    async fn save(
        &self,
        who: &Principal,
        old: &StoredTenant,
        given: ApplicationIn,
        save: Save,
    ) -> Result<ApplicationOut> {
        let edit = |stored: TenantFields| {
            let (names, fields) = given.over(names_of(&old.id, stored.svix.clone()), stored, save);
            Ok(TenantFields { svix: Some(names), ..fields })
        };
        let saved = self.api.edit_tenant(who, &old.id, edit).await?;
        if saved.updated_at != old.updated_at {
            sleep(LEASE).await;
        }
        Ok(ApplicationOut::of(&saved))
    }
}

pub fn routes() -> OpenApiRouter<Svix> {
    OpenApiRouter::new().routes(routes!(list_applications)).routes(routes!(
        get_application,
        put_application,
        patch_application,
        delete_application
    ))
}

pub fn creation() -> OpenApiRouter<Svix> {
    OpenApiRouter::new().routes(routes!(create_application))
}

/// List the applications
#[utoipa::path(get, path = "/api/v1/app", tag = "Application", params(ListQuery), responses((status = 200, body = List<ApplicationOut>)))]
async fn list_applications(
    State(svix): State<Svix>,
    who: Principal,
    Query(query): Query<ListQuery>,
) -> Result<Reply<List<ApplicationOut>>> {
    let mut cursor = query.cursor::<Bookmark>(query.order.unwrap_or(Order::Ascending))?;
    // One more tells whether the list goes on, and another may be the platform's own tenant.
    let most = cursor.limit as i64 + 2;
    let found = svix.api.tenants_in_order(&who, cursor.ascends(), cursor.beyond.take(), most).await?;
    let keyed = found.iter().filter(|tenant| !tenant.id.is_platform()).map(|tenant| {
        (Bookmark { created_at: tenant.created_at, name: tenant.id.to_string() }, ApplicationOut::of(tenant))
    });
    Ok(Reply(cursor.page(keyed.collect())))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Creation {
    /// Gives the application that has this uid already, in the place of a 409.
    #[serde(default)]
    get_if_exists: bool,
}

/// Create an application
#[utoipa::path(post, path = "/api/v1/app", tag = "Application", params(Creation), request_body = ApplicationIn,
    responses((status = 200, body = ApplicationOut), (status = 201, body = ApplicationOut)))]
async fn create_application(
    State(svix): State<Svix>,
    caller: Caller,
    key: IdempotencyKey,
    Query(creation): Query<Creation>,
    request: Request,
) -> Result<Saved> {
    let who = svix.directory.caller(caller).await?;
    who.require(Need::Administer, None)?;
    let JsonBody(new) = JsonBody::<ApplicationIn>::from_request(request, &()).await?;
    new.check(Save::Whole)?;

    // The id comes from the key, so an application itself tells whether this call is a repeat of its creation.
    let own_id = key.bytes().map(|key| ids::derive("app", &[who.actor().as_bytes(), key]));
    let is_own = |found: &StoredTenant| {
        found.svix.as_ref().is_some_and(|names| Some(&names.id) == own_id.as_ref())
            && Time::now().since(found.created_at) < KEYS_LAST
    };
    let existing = match new.uid.value() {
        Some(uid) => svix.directory.find(&who, uid).await?,
        None => None,
    };
    let (is_new, tenant) = match existing {
        Some(found) => (false, found),
        None => Box::pin(create_once(&svix, caller, own_id.as_deref(), new)).await?,
    };
    let status = match is_new || is_own(&tenant) {
        true => StatusCode::CREATED,
        false if creation.get_if_exists => StatusCode::OK,
        false => return Err(Problem::of(Code::Conflict, "another application has this uid").into()),
    };
    Ok((status, Reply(ApplicationOut::of(&tenant))))
}

async fn create_once(
    svix: &Svix,
    caller: Caller,
    own_id: Option<&str>,
    new: ApplicationIn,
) -> Result<(bool, Arc<StoredTenant>), Problem> {
    let who = svix.api.authenticator.authenticate(caller).await?;
    let id = match own_id {
        Some(id) => match svix.directory.find(&who, id).await? {
            Some(earlier) if Time::now().since(earlier.created_at) < KEYS_LAST => {
                return Ok((false, earlier));
            }
            Some(_) => ids::random("app"),
            None => id.to_owned(),
        },
        None => ids::random("app"),
    };
    svix.create_or_find(&who, id, new).await
}

/// Read an application
#[utoipa::path(get, path = "/api/v1/app/{app_id}", tag = "Application", responses((status = 200, body = ApplicationOut)))]
async fn get_application(app: App) -> Result<Reply<ApplicationOut>> {
    Ok(Reply(ApplicationOut::of(&app.svix.api.tenant(&app.who, &app.tenant).await?)))
}

/// Replace an application, or create one
#[utoipa::path(put, path = "/api/v1/app/{app_id}", tag = "Application", request_body = ApplicationIn,
    responses((status = 200, body = ApplicationOut), (status = 201, body = ApplicationOut)))]
async fn put_application(
    State(svix): State<Svix>,
    who: Principal,
    names: Names,
    JsonBody(given): JsonBody<ApplicationIn>,
) -> Result<Saved> {
    who.require(Need::Administer, None)?;
    given.check(Save::Whole)?;
    if let Some(old) = svix.directory.find(&who, names.get("app_id")).await? {
        return Ok((StatusCode::OK, Reply(svix.save(&who, &old, given, Save::Whole).await?)));
    }
    match svix.create_or_find(&who, ids::random("app"), given).await? {
        (true, tenant) => Ok((StatusCode::CREATED, Reply(ApplicationOut::of(&tenant)))),
        (false, _) => Err(Problem::of(Code::Conflict, "another application has this uid").into()),
    }
}

/// Change some of an application's fields
#[utoipa::path(patch, path = "/api/v1/app/{app_id}", tag = "Application", request_body = ApplicationIn, responses((status = 200, body = ApplicationOut)))]
async fn patch_application(
    app: App,
    JsonBody(given): JsonBody<ApplicationIn>,
) -> Result<Reply<ApplicationOut>> {
    given.check(Save::Patch)?;
    let old = app.svix.api.tenant(&app.who, &app.tenant).await?;
    app.svix.save(&app.who, &old, given, Save::Patch).await.map(Reply)
}

/// Delete an application, with its endpoints and its log
#[utoipa::path(delete, path = "/api/v1/app/{app_id}", tag = "Application", responses((status = 204)))]
async fn delete_application(app: App) -> Result<StatusCode> {
    app.svix.api.delete_tenant(&app.who, &app.tenant).await?;
    sleep(LEASE).await;
    Ok(StatusCode::NO_CONTENT)
}
