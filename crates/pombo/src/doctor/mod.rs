//! `pombo doctor`. It changes nothing, so it is safe to run against production.

mod bucket;
mod check;
mod mail;
mod outboxes;
mod postgres;
mod rabbitmq;

use std::process::ExitCode;

use pombo_tools::Exit;
use pombo_tools::output::{self, Output, counted};

use crate::services::Services;
use crate::settings::Settings;
use check::{Check, Status};

/// Check the settings, Postgres, RabbitMQ, any bucket or mail server and the clock, and say how to fix what is wrong
///
/// Run it with the settings of the other processes. It changes nothing.
#[derive(clap::Args)]
#[command(after_help = "Exits with 1 if a check failed.")]
pub struct Options {
    /// Count a warning as a failure
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

pub async fn run(options: Options) -> ExitCode {
    let checks = examine().await.unwrap_or_else(|error| {
        vec![Check::failure("settings", error, "Put that right and run this again, for the other checks.")]
    });
    for check in &checks {
        options.output.show(check);
    }
    let count = |status| checks.iter().filter(|check| check.status == status).count() as u64;
    let failures = count(Status::Failure);
    let warnings = count(Status::Warning);
    if !options.output.json {
        let failures = counted(failures, "failure", "failures");
        let warnings = counted(warnings, "warning", "warnings");
        output::say(format_args!("\n{failures}, {warnings}."));
    }
    Exit::from_answer(failures == 0 && !(options.strict && warnings > 0)).into()
}

async fn examine() -> anyhow::Result<Vec<Check>> {
    let settings = Settings::load(&[])?;
    crate::logging::filter(&settings)?;
    let services = Services::new(&settings)?;
    let (postgres, rabbitmq, bucket, mail, outboxes) = tokio::join!(
        postgres::examine(&services.store, &settings),
        rabbitmq::examine(&services, &settings),
        bucket::examine(&services.store, &settings),
        mail::examine(&settings),
        outboxes::examine(&services.store, &settings)
    );
    services.broker.close().await;
    Ok(examine_settings(&settings)
        .into_iter()
        .chain(postgres)
        .chain(rabbitmq)
        .chain(bucket)
        .chain(mail)
        .chain(outboxes)
        .collect())
}

fn examine_settings(settings: &Settings) -> Vec<Check> {
    let mut checks = vec![Check::ok("settings", "Every setting is known and valid.")];
    if settings.admin_key.is_none() {
        let fix = "A worker needs none. For ingest and api, make one with `openssl rand -hex 32`.";
        checks.push(Check::warning("settings", "POMBO_ADMIN_KEY is not set.", fix));
    }
    let rules = &settings.egress.addresses;
    if rules.allow_http {
        let detail = "POMBO_ALLOW_HTTP lets events travel unencrypted.";
        checks.push(Check::warning("addresses", detail, "Leave it out in production."));
    }
    for network in &rules.allow_networks {
        let detail = format!("POMBO_ALLOW_NETWORKS lets any tenant send requests into {network}.");
        let fix = "If only your own endpoints are there, use POMBO_PLATFORM_NETWORKS.";
        checks.push(Check::warning("addresses", detail, fix));
    }
    let needed = 2 * u64::from(settings.limits.total);
    if let Ok(limit) = rlimit::increase_nofile_limit(needed)
        && limit < needed
    {
        let detail =
            format!("A limit of {limit} open files allows a worker {} requests at a time.", limit / 2);
        let fix = format!("Raise the hard limit to {needed}, or lower POMBO_MAX_IN_FLIGHT.");
        checks.push(Check::warning("open_files", detail, fix));
    }
    checks
}
