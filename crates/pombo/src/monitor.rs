//! `/metrics`, `/healthz` and `/readyz`.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use prometheus::{
    Registry, TEXT_FORMAT, TextEncoder, register_int_counter_vec_with_registry,
    register_int_gauge_vec_with_registry,
};
use tokio_util::sync::CancellationToken;

use crate::gauges::Gauges;
use crate::services::Services;

const READY_WITHIN: Duration = Duration::from_secs(2);

pub struct Monitor {
    pub services: Services,
    pub registry: Registry,
    pub gauges: Gauges,
    pub needs_broker: bool,
    /// Cancelled once the roles have started.
    pub started: CancellationToken,
    pub stop: CancellationToken,
}

impl Monitor {
    pub fn router(self) -> Router {
        Router::new()
            .route("/metrics", get(metrics))
            .route("/healthz", get(async || "ok\n"))
            .route("/readyz", get(ready))
            .with_state(Arc::new(self))
    }

    async fn check(&self) -> anyhow::Result<()> {
        ensure!(self.started.is_cancelled(), "starting");
        ensure!(!self.stop.is_cancelled(), "stopping");
        let postgres = async { self.services.store.db().await?.now().await };
        tokio::time::timeout(READY_WITHIN, postgres).await.context("Postgres did not answer")??;
        if let Some(cause) = self.services.store.why_unwritable() {
            bail!(cause);
        }
        if self.needs_broker {
            tokio::time::timeout(READY_WITHIN, self.services.broker.check())
                .await
                .context("RabbitMQ did not answer")??;
        }
        Ok(())
    }
}

async fn ready(State(monitor): State<Arc<Monitor>>) -> (StatusCode, String) {
    match monitor.check().await {
        Ok(()) => (StatusCode::OK, "ready\n".to_owned()),
        Err(cause) => (StatusCode::SERVICE_UNAVAILABLE, format!("{cause}\n")),
    }
}

async fn metrics(State(monitor): State<Arc<Monitor>>) -> Result<impl IntoResponse, StatusCode> {
    let families = [monitor.gauges.read(&monitor.services).await, monitor.registry.gather()].concat();
    let text =
        TextEncoder::new().encode_to_string(&families).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(CONTENT_TYPE, TEXT_FORMAT)], text))
}

/// A registry that already describes the process, and the `roles` that it plays.
pub fn registry(roles: &[&str]) -> prometheus::Result<Registry> {
    let registry = Registry::new();
    #[cfg(target_os = "linux")]
    registry.register(Box::new(prometheus::process_collector::ProcessCollector::for_self()))?;
    let help = "1 for each role that this process plays.";
    let info =
        register_int_gauge_vec_with_registry!("pombo_build_info", help, &["role", "version"], registry)?;
    for &role in roles {
        info.with_label_values(&[role, env!("CARGO_PKG_VERSION")]).set(1);
    }
    Ok(registry)
}

pub fn count_responses(router: Router, registry: &Registry) -> prometheus::Result<Router> {
    let help = "Answers of intake, the API and the portal, by the class of their status.";
    let all =
        register_int_counter_vec_with_registry!("pombo_http_responses_total", help, &["code"], registry)?;
    let classes = Arc::new(["2xx", "3xx", "4xx", "5xx"].map(|code| all.with_label_values(&[code])));
    Ok(router.layer(map_response(move |response: Response| {
        classes[usize::from(response.status().as_u16() / 100).clamp(2, 5) - 2].inc();
        std::future::ready(response)
    })))
}
