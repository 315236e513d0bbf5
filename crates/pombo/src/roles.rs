//! Wires up the roles that this process plays, and drains them.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use pombo_access::{Authenticator, Problem};
use pombo_api::{Api, Pulls, Repeats, answer_repeats};
use pombo_broker::Broker;
use pombo_ingest::Ingest;
use pombo_mail::{Letterhead, Mailer};
use pombo_store::packs::PackReader;
use pombo_store::{POOL_SIZE, Store, TenantCache};
use pombo_tasks::Supervisor;
use pombo_worker::{Limits, Worker};
use prometheus::Registry;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::gauges::Gauges;
use crate::monitor::{self, Monitor};
use crate::services::Services;
use crate::settings::Settings;
use crate::{cors, runtime, server};

/// How much longer than the longest request a drain may take, so that the request's result is recorded.
const DRAIN_MARGIN: Duration = Duration::from_secs(10);

const MANAGEMENT_CONNECTIONS: usize = 8;
const PULL_CONNECTIONS: usize = 6;
const MAIL_CONNECTIONS: usize = 2;

#[derive(Clone, Copy, Default)]
pub struct Roles {
    pub ingest: bool,
    pub worker: bool,
    pub api: bool,
}

pub struct Running {
    /// Where the API and intake are served, if this process has either.
    pub address: Option<SocketAddr>,
    pub metrics_address: SocketAddr,
    supervisor: Supervisor,
    broker: Broker,
    drain_within: Duration,
}

/// What the roles of one process share.
struct Wiring<'a> {
    settings: &'a Settings,
    services: Services,
    tenant_cache: TenantCache,
    registry: Registry,
    supervisor: Supervisor,
}

impl Roles {
    pub const ALL: Self = Self { ingest: true, worker: true, api: true };

    fn names(self) -> Vec<&'static str> {
        let all = [("ingest", self.ingest), ("worker", self.worker), ("api", self.api)];
        all.into_iter().filter(|(_, is_played)| *is_played).map(|(name, _)| name).collect()
    }

    /// Returns once the roles are at work, which waits for Postgres. The probes answer from the start.
    pub async fn start(self, settings: &Settings, stop: &CancellationToken) -> Result<Running> {
        let admin_key = if self.ingest || self.api {
            let key = settings.admin_key.as_deref();
            Some(key.context("POMBO_ADMIN_KEY is required; make one with `openssl rand -hex 32`")?)
        } else {
            None
        };
        let services = Services::new(settings)?;
        if let Some(collector) = &settings.otlp_endpoint {
            pombo_traces::start(collector)?;
        }
        let listener = admin_key.map(|_| server::bind("POMBO_LISTEN", settings.listen)).transpose()?;
        let probes = server::bind("POMBO_METRICS_LISTEN", settings.metrics_listen)?;
        let address = listener.as_ref().map(|listener| listener.local_addr()).transpose()?;
        let metrics_address = probes.local_addr()?;
        tracing::info!(listen = address.map(tracing::field::display), metrics = %metrics_address, "listening");

        let tenant_cache = TenantCache::new(services.store.clone(), settings.profiles.clone());
        let wiring = Wiring {
            settings,
            services,
            tenant_cache,
            registry: monitor::registry(&self.names())?,
            supervisor: Supervisor::new(stop.clone()),
        };
        let started = CancellationToken::new();
        // The probes answer until the very end, so nothing stops them or waits for them.
        let probing = server::serve(
            probes,
            wiring.monitor(self, &started).router(),
            Default::default(),
            CancellationToken::new(),
        );
        tokio::spawn(wiring.supervisor.guard("serve the probes", probing));
        let open_files =
            rlimit::increase_nofile_limit(u64::MAX).context("could not raise the limit on open files")?;

        if let Some(prepared) = stop.run_until_cancelled(wiring.services.prepare(settings, self.ingest)).await
        {
            prepared?;
            wiring.services.spawn_upkeep(&wiring.supervisor, self.ingest);
            if self.ingest || self.worker {
                wiring.services.spawn_errand_search(&wiring.supervisor);
            }
            if self.worker {
                wiring.start_worker(self, open_files).await?;
            }
            if let (Some(listener), Some(admin_key)) = (listener, admin_key) {
                if self.api {
                    wiring.start_mail(listener.local_addr()?).await?;
                }
                let router = wiring.router(self, admin_key, listener.local_addr()?)?;
                let router = monitor::count_responses(router, &wiring.registry)?;
                wiring.supervisor.spawn(
                    "serve requests",
                    server::serve(listener, router, settings.trusted_proxies.as_slice().into(), stop.clone()),
                );
            }
            started.cancel();
            tracing::info!("started");
        }
        let longest =
            settings.profiles.iter().map(|profile| profile.definition.timeout).max().unwrap_or_default();
        let Wiring { supervisor, services: Services { broker, .. }, .. } = wiring;
        Ok(Running { address, metrics_address, supervisor, broker, drain_within: longest + DRAIN_MARGIN })
    }
}

impl Running {
    /// Runs until the stop, and then drains. After a failure it ends at once, as a crash would, which loses nothing.
    pub async fn finish(self) -> Result<()> {
        let drain = async {
            self.supervisor.stop_token().cancelled().await;
            tokio::time::timeout(self.drain_within, self.supervisor.finished()).await
        };
        let drained = tokio::select! {
            biased;
            cause = self.supervisor.failed() => bail!("{cause}"),
            drained = drain => drained,
        };
        tokio::join!(self.broker.close(), pombo_traces::finish());
        drained.context("could not finish in time; another process will repeat what was not recorded")?;
        tracing::info!("stopped");
        Ok(())
    }
}

impl Wiring<'_> {
    fn monitor(&self, roles: Roles, started: &CancellationToken) -> Monitor {
        Monitor {
            services: self.services.clone(),
            registry: self.registry.clone(),
            gauges: Gauges::new(self.settings.pack_after),
            // A process that also takes requests must stay in service while the broker is away.
            needs_broker: !(roles.ingest || roles.api),
            started: started.clone(),
            stop: self.supervisor.stop_token(),
        }
    }

    async fn start_worker(&self, roles: Roles, open_files: u64) -> Result<()> {
        let Self { settings, services, .. } = self;
        // Each request takes a socket, and as many again can be idle in the pool.
        let total = settings.limits.total.min(u32::try_from(open_files / 2).unwrap_or(u32::MAX));
        if total < settings.limits.total {
            tracing::warn!(
                open_files,
                max_in_flight = total,
                "the limit on open files lowers POMBO_MAX_IN_FLIGHT"
            );
        }
        // Beside another role, the worker has the threads and the connections that it would have in a process of its
        // own. Two cores then both work, and tasks seldom wake each other across threads.
        let (store, runtime) = if roles.ingest || roles.api {
            (services.store.with_own_pool(POOL_SIZE), runtime::another()?)
        } else {
            (services.store.clone(), Handle::current())
        };
        let worker = Worker {
            tenant_cache: self.tenant_cache.loading_from(store.clone()),
            store,
            broker: services.broker.clone(),
            profiles: settings.profiles.clone(),
            egress: settings.egress.clone(),
            limits: Limits { total, ..settings.limits },
            pack_after: settings.pack_after,
        };
        let registry = self.registry.clone();
        let supervisor = self.supervisor.clone();
        runtime.spawn(async move { worker.start(&registry, &supervisor).await }).await?
    }

    async fn start_mail(&self, address: SocketAddr) -> Result<()> {
        let Self { settings, services, .. } = self;
        if let Err(error) = services.store.set_mail_on(settings.mail.is_some()).await {
            tracing::warn!(%error, "could not tell the workers whether there is a mail server");
        }
        let Some(mail) = settings.mail.clone() else { return Ok(()) };
        let letterhead = Letterhead {
            sender: mail.sender,
            platform: settings.portal.brand.name.clone(),
            public_url: self.public_url(address)?,
        };
        let store = services.store.with_own_pool(MAIL_CONNECTIONS);
        Mailer::new(store, mail.smtp, letterhead, &self.registry)?.start(&self.supervisor);
        Ok(())
    }

    fn public_url(&self, address: SocketAddr) -> Result<Url> {
        Ok(self.settings.public_url.clone().map_or_else(|| format!("http://{address}").parse(), Ok)?)
    }

    fn router(&self, roles: Roles, admin_key: &str, address: SocketAddr) -> Result<Router> {
        // Management has a pool apart from the delivery path's, so that no management call or stranger can keep
        // deliveries waiting.
        let management = self.services.store.with_own_pool(MANAGEMENT_CONNECTIONS);
        let authenticator = Authenticator::new(management.clone(), admin_key);
        let (ingest_routes, ingest_document) = pombo_ingest::routes().split_for_parts();
        let (api_routes, api_document) = pombo_api::routes().split_for_parts();
        let document = pombo_api::complete_document(api_document.merge_from(ingest_document)).to_string();
        let document = ([(CONTENT_TYPE, "application/json")], axum::body::Bytes::from(document));

        let mut router = Router::new().route("/openapi.json", get(async || document));
        // The API takes events too, since Svix's has them under the same paths as its other calls.
        let intake = self
            .ingest(roles, management.clone(), authenticator.clone())
            .start(&self.registry, &self.supervisor)?;
        if roles.ingest {
            router = router.merge(ingest_routes.with_state(intake.clone()));
        }
        if roles.api {
            let api = self.api(management, authenticator, address)?;
            let portal = pombo_portal::router(api.clone(), self.settings.portal.clone());
            let svix = pombo_svix::router(api.clone(), intake, self.services.store.clone());
            let repeats = from_fn_with_state(Repeats::new(&api), answer_repeats);
            router = router.merge(api_routes.route_layer(repeats).with_state(api)).merge(portal).merge(svix);
        }
        let wrong_method =
            async || Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this path does not take that method");
        router =
            router.method_not_allowed_fallback(wrong_method).fallback(async || Problem::not_found("path"));
        let origins = &self.settings.portal.frame_origins;
        if !origins.is_empty() {
            router = router.layer(cors::allow(origins.clone()));
        }
        Ok(router.with_state(()))
    }

    fn ingest(&self, roles: Roles, management: Store, authenticator: Authenticator) -> Ingest {
        let Self { settings, services, .. } = self;
        Ingest {
            store: services.store.clone(),
            management,
            tenant_cache: self.tenant_cache.clone(),
            broker: services.broker.clone(),
            authenticator,
            profiles: settings.profiles.clone(),
            default_profile: settings.default_profile.clone(),
            sources: settings.sources.clone(),
            consumes: roles.ingest,
        }
    }

    fn api(&self, store: Store, authenticator: Authenticator, address: SocketAddr) -> Result<Api> {
        let Self { settings, services, .. } = self;
        Ok(Api {
            packs: PackReader::new(store.clone()),
            store,
            broker: services.broker.clone(),
            tenant_cache: self.tenant_cache.clone(),
            authenticator,
            profiles: settings.profiles.clone(),
            default_profile: settings.default_profile.clone(),
            addresses: settings.egress.addresses.clone(),
            public_url: self.public_url(address)?,
            sends_mail: settings.mail.is_some(),
            sources: settings.sources.iter().map(|source| source.settings.name.clone()).collect(),
            turns: pombo_api::Turns::for_changes(),
            pulls: Pulls::start(
                services.store.with_own_pool(PULL_CONNECTIONS),
                &self.registry,
                &self.supervisor,
            )?,
        })
    }
}
