//! Sends spans to a collector, in batches and from a thread of their own. A slow collector costs spans, never time.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result};
use opentelemetry::KeyValue;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider, SpanData, SpanExporter};
use tokio::runtime::{self, Runtime};
use url::Url;

const PATH: &str = "/v1/traces";
const TIMEOUT: Duration = Duration::from_secs(10);

static TRACING: OnceLock<(SdkTracerProvider, SdkTracer)> = OnceLock::new();

pub(crate) fn tracer() -> Option<&'static SdkTracer> {
    TRACING.get().map(|(_, tracer)| tracer)
}

/// Starts exporting to the base URL of an OTLP/HTTP collector. The library reads the `OTEL_*` variables for everything
/// else.
pub fn start(collector: &Url) -> Result<()> {
    let mut url = collector.clone();
    url.set_path(&format!("{}{PATH}", collector.path().trim_end_matches('/').trim_end_matches(PATH)));
    let client = reqwest::Client::builder().no_proxy().timeout(TIMEOUT);
    let client = if url.scheme() == "http" { client.tls_certs_only([]) } else { client }.build()?;
    let otlp =
        opentelemetry_otlp::SpanExporter::builder().with_http().with_http_client(client).with_endpoint(url);
    let otlp = otlp.build().context("cannot export traces")?;

    let name = std::env::var("OTEL_SERVICE_NAME").ok().filter(|name| !name.is_empty());
    let resource = Resource::builder()
        .with_service_name(name.unwrap_or("pombo".to_owned()))
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
    let exporter = Exporter { otlp, runtime: runtime::Builder::new_current_thread().enable_all().build()? };
    let provider =
        SdkTracerProvider::builder().with_resource(resource.build()).with_batch_exporter(exporter).build();
    let tracer = provider.tracer("pombo");
    TRACING.set((provider, tracer)).ok().context("traces were started twice")
}

/// Sends what is left, or gives up after a few seconds.
pub async fn finish() {
    if let Some((provider, _)) = TRACING.get()
        && let Ok(Err(error)) = tokio::task::spawn_blocking(|| provider.shutdown()).await
    {
        tracing::warn!(%error, "could not send the last traces");
    }
}

/// The library's thread has no runtime, which the HTTP client needs.
#[derive(Debug)]
struct Exporter {
    otlp: opentelemetry_otlp::SpanExporter,
    runtime: Runtime,
}

impl SpanExporter for Exporter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        self.runtime.block_on(self.otlp.export(batch))
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.otlp.set_resource(resource);
    }
}
