//! The checks that ask RabbitMQ.

use pombo_broker::{Broker, Inspection};
use pombo_tools::output::counted;

use super::Check;

pub async fn examine(broker: &Broker) -> Vec<Check> {
    let found = match broker.inspect().await {
        Ok(found) => found,
        Err(error) => {
            let fix = "Check that it runs, the host, user, password and virtual host in POMBO_AMQP_URL, and that the \
                       user may configure, write and read there.";
            return vec![Check::failure("rabbitmq", error, fix)];
        }
    };
    let mut checks = vec![Check::ok("rabbitmq", "RabbitMQ answers.")];
    checks.extend(topology(&found));
    checks.push(consumers("ingest", found.intake_consumers, "events wait in the intake queue"));
    checks.push(consumers("worker", found.work_consumers, "nothing is delivered"));
    if found.rejected > 0 {
        let detail = format!("{} rejected.", counted(found.rejected.into(), "message was", "messages were"));
        checks.push(Check::warning("rejected", detail, "`pombo rejected list` says why."));
    }
    checks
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
    for exchange in &found.missing_sources {
        let detail = format!("A source reads the exchange {exchange}, which does not exist.");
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
