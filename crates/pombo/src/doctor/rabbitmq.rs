//! The checks that ask RabbitMQ.

use pombo_broker::{Error, Inspection, SourceQueue};
use pombo_tools::output::counted;

use super::check::Check;
use crate::services::Services;
use crate::settings::Settings;

/// The first version whose quorum queues expire messages, as the delay queues must.
const OLDEST_VERSION: (u32, u32) = (3, 10);
const CHECK_THE_URL: &str = "Check that it runs, the host, user, password and virtual host in POMBO_AMQP_URL, and that \
                             the user may configure, write and read there.";

pub async fn examine(services: &Services, settings: &Settings) -> Vec<Check> {
    let broker = &services.broker;
    let found = match broker.inspect().await {
        Ok(found) => found,
        Err(error) => return vec![Check::failure("rabbitmq", error, CHECK_THE_URL)],
    };
    let version = pombo_broker::version(&settings.amqp_url).await;
    let mut checks = vec![server(version.as_deref(), broker.try_publishing().await)];
    checks.extend(topology(&found));
    checks.push(consumers("ingest", found.intake_consumers, "events wait in the intake queue"));
    checks.push(consumers("worker", found.work_consumers, "nothing is delivered"));
    // If Postgres cannot say which sources there were, its own checks say why.
    for SourceQueue { name, messages, .. } in services.leftover_queues().await.unwrap_or_default() {
        let waiting = counted(messages.into(), "message waits", "messages wait");
        let detail =
            format!("{waiting} in {name}, which still fills, and whose source is not in the settings.");
        let fix = format!("Put the source back, or run `rabbitmqctl delete_queue {name}`.");
        checks.push(Check::warning("sources", detail, fix));
    }
    checks
}

fn server(version: Option<&str>, published: Result<(), Error>) -> Check {
    let name = version.map_or("RabbitMQ".to_owned(), |version| format!("RabbitMQ {version}"));
    match published {
        _ if version.and_then(major_and_minor).is_some_and(|found| found < OLDEST_VERSION) => {
            let (major, minor) = OLDEST_VERSION;
            Check::failure(
                "rabbitmq",
                format!("{name} is too old."),
                format!("Upgrade to {major}.{minor} or later."),
            )
        }
        Err(error @ Error::Blocked) => Check::failure(
            "rabbitmq",
            error,
            "Free what `rabbitmq-diagnostics alarms` names, or raise its limit.",
        ),
        Err(error) => Check::failure("rabbitmq", error, CHECK_THE_URL),
        Ok(()) => Check::ok("rabbitmq", format!("{name} answers, and takes messages.")),
    }
}

fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    Some((numbers.next()??, numbers.next()??))
}

fn topology(found: &Inspection) -> Vec<Check> {
    let mut checks = Vec::new();
    if !found.missing.is_empty() {
        let detail = match found.missing.as_slice() {
            [first, _, _, _, ..] => format!("Missing: {first} and {} more.", found.missing.len() - 1),
            few => format!("Missing: {}.", few.join(", ")),
        };
        checks.push(Check::warning("topology", detail, "Run `pombo migrate`, or start any role."));
    }
    for (queue, reason) in &found.different {
        let fix = format!("Move out what {queue} holds and delete it, or choose another POMBO_NAMESPACE.");
        checks.push(Check::failure("topology", reason, fix));
    }
    let exchanges = found.missing_sources.iter().map(|name| ("exchange", name));
    for (what, name) in exchanges.chain(found.missing_source_queues.iter().map(|name| ("queue", name))) {
        let detail = format!("A source reads the {what} {name}, which does not exist.");
        checks.push(Check::failure(
            "topology",
            detail,
            "Have its publisher declare it, or correct [[sources]].",
        ));
    }
    if checks.is_empty() {
        checks.push(Check::ok("topology", "Every exchange and queue is as it should be."));
    }
    checks
}

fn consumers(role: &'static str, count: u32, consequence: &str) -> Check {
    if count > 0 {
        return Check::ok(
            role,
            format!("{} consuming.", counted(count.into(), "process is", "processes are")),
        );
    }
    let fix = format!("Start `pombo {role}` or `pombo serve`, with the same POMBO_NAMESPACE.");
    Check::warning(role, format!("No process is consuming, so {consequence}."), fix)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::Status;

    #[test]
    fn versions_are_compared_as_numbers() {
        let passes = |version| server(Some(version), Ok(())).status == Status::Ok;
        assert_eq!(["3.9.29", "3.10.0", "4.0.0-rc.1"].map(passes), [false, true, true]);
    }
}
