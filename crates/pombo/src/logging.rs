//! Logs go to standard error, a line each.

use std::io::{IsTerminal, stderr};

use anyhow::Context;
use tracing_subscriber::EnvFilter;

use crate::settings::{LogFormat, Settings};

/// These libraries log what passes through them, payloads and passwords included, or repeat Pombo's own errors. A
/// filter can still turn one of them on.
const SILENCED: &str = "lapin=off,amq_protocol=off,tokio_postgres=warn,deadpool=off,hickory=off,\
                        hyper_util=warn,rustls=error,opentelemetry=warn";

pub fn filter(settings: &Settings) -> anyhow::Result<EnvFilter> {
    EnvFilter::try_new(format!("{SILENCED},{}", settings.log)).context("POMBO_LOG")
}

pub fn start(settings: &Settings) -> anyhow::Result<()> {
    let logs = tracing_subscriber::fmt().with_env_filter(filter(settings)?).with_writer(stderr);
    match settings.log_format {
        LogFormat::Json => logs.json().flatten_event(true).init(),
        LogFormat::Text => logs.with_target(false).with_ansi(stderr().is_terminal()).init(),
    }
    Ok(())
}
