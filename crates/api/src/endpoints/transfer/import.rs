//! Creates many tenants and endpoints in one transaction, each by the path that a single one takes.
//!
//! Each line is a step of the transaction, and a line that is refused is undone. A dry run does the same work, and
//! does not commit.

use std::collections::{BTreeMap, HashSet};

use pombo_access::{Need, Principal, Problem};
use pombo_core::{Invalid, Json, TenantId};
use pombo_store::Db;
use pombo_store::tenants::StoredTenant;
use pombo_store::transfer::{Existing, Item};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::line::{Line, NewEndpoint, TenantSettings, settings_of};
use crate::audit::audit;
use crate::scope::{check_not_purging, find_endpoint, find_tenant};
use crate::{Api, TenantFields};

/// Room for all of one tenant's endpoints and more, so that a dry run can meet the tenant's limits.
const MAX_LINES: usize = 2000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Import {
    /// Each has `tenant`, an endpoint's fields, and optionally `id`, `previous_secret` and `tenant_settings`.
    #[schema(max_items = 2000)]
    lines: Vec<Json>,
    /// Checks everything, and changes nothing.
    dry_run: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct Imported {
    /// One for each line, in their order.
    results: Vec<LineResult>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ImportResult)]
struct LineResult {
    outcome: Outcome,
    /// Why the line was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    cause: Option<String>,
}

/// `kept` is for what exists, or was imported before and may have been deleted since.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ImportOutcome)]
enum Outcome {
    Created,
    Kept,
    Refused,
}

impl LineResult {
    fn refused(cause: String) -> Self {
        Self { outcome: Outcome::Refused, cause: Some(cause) }
    }
}

impl Api {
    pub(super) async fn import(&self, who: &Principal, import: Import) -> Result<Imported, Problem> {
        who.require(Need::Administer, None)?;
        if import.lines.len() > MAX_LINES {
            return Err(Invalid::new("lines", format!("has more than {MAX_LINES} entries")).into());
        }
        let mut results = BTreeMap::new();
        let mut lines = Vec::new();
        for (index, line) in import.lines.iter().enumerate() {
            match Line::read(line) {
                Ok(line) => lines.push((index, line)),
                Err(error) => drop(results.insert(index, LineResult::refused(error.to_string()))),
            }
        }
        // Every import locks tenants in one order, or two could deadlock.
        lines.sort_by(|(_, one), (_, other)| one.tenant.cmp(&other.tenant));

        let items: Vec<_> = lines.iter().flat_map(|(_, line)| items_of(line)).collect();
        let mut importer = Importer::begin(self, who, &items).await?;
        for (index, line) in lines {
            results.insert(index, importer.step(line).await?);
        }
        let results: Vec<_> = results.into_values().collect();
        if !import.dry_run.unwrap_or_default() {
            importer.commit(&results).await?;
        }
        Ok(Imported { results })
    }
}

/// What a line would make: its tenant's settings, its endpoint, or both.
fn items_of(line: &Line) -> Vec<Item> {
    let ids =
        [line.settings.as_ref().map(|_| ""), line.endpoint.as_ref().map(|endpoint| endpoint.id.as_str())];
    ids.into_iter().flatten().map(|id| item(&line.tenant, id)).collect()
}

fn item(tenant: &TenantId, endpoint: &str) -> Item {
    Item { tenant: tenant.clone(), endpoint: endpoint.to_owned() }
}

struct Importer<'a> {
    api: &'a Api,
    who: &'a Principal,
    db: Db,
    /// What neither an earlier import nor an earlier line has dealt with.
    fresh: HashSet<Item>,
    existing: Existing,
    /// The tenant of the last step that was kept, whose lock the transaction holds.
    locked: Option<TenantId>,
    /// The tenants that have taken their settings. Their plans are stored last, since the endpoints that come with a
    /// plan may be older than it.
    planned: Vec<StoredTenant>,
}

impl<'a> Importer<'a> {
    async fn begin(api: &'a Api, who: &'a Principal, items: &[Item]) -> Result<Self, Problem> {
        let mut db = api.store.begin().await?;
        let fresh = db.mark_imported(items).await?;
        let existing = db.existing_endpoints(&Vec::from_iter(fresh.iter().map(|item| &item.tenant))).await?;
        db.begin_steps().await?;
        Ok(Self { api, who, db, fresh, existing, locked: None, planned: Vec::new() })
    }

    /// Fails only through our own fault.
    async fn step(&mut self, line: Line) -> Result<LineResult, Problem> {
        let items = items_of(&line);
        let Line { tenant, settings, endpoint } = line;
        let is_for_an_endpoint = endpoint.is_some();
        let settings = settings.filter(|_| self.fresh.contains(&item(&tenant, "")));
        let endpoint = endpoint.filter(|endpoint| self.is_new(&tenant, endpoint));
        let mut is_created = endpoint.is_some();

        if self.existing.deleted_tenants.contains(&tenant) {
            let cause = "its tenant has been deleted; to bring it back, create the tenant first";
            return Ok(LineResult::refused(cause.into()));
        }
        if settings.is_some() || endpoint.is_some() {
            match self.write(&tenant, settings, endpoint).await {
                Ok(planned) => {
                    is_created |= planned.is_some() && !is_for_an_endpoint;
                    self.planned.extend(planned);
                }
                Err(problem) if problem.status_code().is_server_error() => return Err(problem),
                Err(problem) => {
                    self.db.undo_step().await?;
                    return Ok(LineResult::refused(problem.detail));
                }
            }
            self.db.keep_step().await?;
            self.locked = Some(tenant);
        }
        for item in &items {
            self.fresh.remove(item);
        }
        Ok(LineResult { outcome: if is_created { Outcome::Created } else { Outcome::Kept }, cause: None })
    }

    fn is_new(&self, tenant: &TenantId, endpoint: &NewEndpoint) -> bool {
        let item = item(tenant, &endpoint.id);
        let has_its_url =
            endpoint.known_by.clone().is_some_and(|url| self.existing.urls.contains(&(tenant.clone(), url)));
        self.fresh.contains(&item) && !self.existing.ids.contains(&item) && !has_its_url
    }

    /// Returns the tenant, if it took the settings.
    async fn write(
        &mut self,
        tenant: &TenantId,
        settings: Option<TenantSettings>,
        endpoint: Option<NewEndpoint>,
    ) -> Result<Option<StoredTenant>, Problem> {
        if self.locked.as_ref() != Some(tenant) {
            self.db.touch_tenant(tenant).await?;
            check_not_purging(&mut self.db, tenant).await?;
        }
        let planned = match settings {
            Some(settings) => self.offer_settings(tenant, settings).await?,
            None => None,
        };
        if let Some(endpoint) = endpoint {
            self.create(tenant, endpoint).await?;
        }
        Ok(planned)
    }

    /// A tenant that has any setting of its own keeps all of them, and gains only the names that it had in Svix.
    async fn offer_settings(
        &mut self,
        tenant: &TenantId,
        settings: TenantSettings,
    ) -> Result<Option<StoredTenant>, Problem> {
        let Self { api, who, db, .. } = self;
        let present = find_tenant(db, tenant).await?;
        if settings_of(&present)?.is_some() {
            let Some(svix) = settings.fields.svix.filter(|_| present.svix.is_none()) else { return Ok(None) };
            let with_names = |own| Ok(TenantFields { svix: Some(svix), ..own });
            return api.change_tenant(db, who, tenant, with_names).await.map(Some);
        }
        let planned = api.change_tenant(db, who, tenant, |_| Ok(settings.fields)).await?;
        let unplanned =
            StoredTenant { max_endpoints: None, event_types: None, verify_urls: false, ..planned.clone() };
        db.update_tenant(&unplanned).await?;
        if settings.paused {
            db.set_paused(Some(tenant), true).await?;
            audit(db, who, Some(tenant), "tenant.paused", None, None).await?;
        }
        Ok(Some(planned))
    }

    async fn create(&mut self, tenant: &TenantId, endpoint: NewEndpoint) -> Result<(), Problem> {
        let Self { api, who, db, .. } = self;
        api.insert(db, who, tenant, &endpoint.id, endpoint.fields).await?;
        if endpoint.previous_secret.is_some() {
            let old = find_endpoint(db, tenant, &endpoint.id).await?;
            let mut new = old.clone();
            new.credentials.previous_secret = endpoint.previous_secret;
            api.check_endpoint(Some(&old), &new).map_err(|error| error.within("previous_secret"))?;
            db.update_endpoint(&old, &new).await?;
        }
        Ok(())
    }

    async fn commit(mut self, results: &[LineResult]) -> Result<(), Problem> {
        for tenant in &self.planned {
            self.db.update_tenant(tenant).await?;
        }
        // What is still fresh was refused, and a corrected line must be able to bring it in.
        self.db.unmark_imported(&Vec::from_iter(self.fresh)).await?;
        let mut counts = BTreeMap::<_, usize>::new();
        for result in results {
            *counts.entry(result.outcome).or_default() += 1;
        }
        if counts.contains_key(&Outcome::Created) {
            audit(&mut self.db, self.who, None, "endpoints.imported", None, Some(Json::of(&counts))).await?;
        }
        self.db.commit().await?;
        self.api.store.raise_directory_version().await;
        Ok(())
    }
}
