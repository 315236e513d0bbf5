//! The checks that ask Postgres.

use std::time::Duration;

use pombo_core::{Time, format_retention};
use pombo_store::inspect::Inspection;
use pombo_store::{Db, Error, Result, Store};
use pombo_tools::output::counted;

use super::check::{Check, Status};
use crate::settings::Settings;
use crate::startup::ignored_retention;

const OLDEST_VERSION: i32 = 15;
/// Pombo follows the database's clock, so with this much drift one of the two clocks is worth a look.
const NOTABLE_DRIFT: Duration = Duration::from_secs(1);
/// With this much drift, receivers may refuse a signature's timestamp, if the database's clock is the wrong one.
const BREAKING_DRIFT: Duration = Duration::from_secs(60);
const LATE_RETENTION_SECONDS: f64 = 3600.0;
const LATE_SECONDS: f64 = 60.0;

pub async fn examine(store: &Store, settings: &Settings) -> Vec<Check> {
    let mut checks = Vec::new();
    if let Err(error) = ask(store, settings, &mut checks).await {
        let fix = if error.is_refused_login() {
            "Check the user, the password and the database's name in POMBO_DATABASE_URL."
        } else if error.is_outage() {
            "Check that it runs, and the host, port and sslmode in POMBO_DATABASE_URL."
        } else {
            "Check that POMBO_DATABASE_URL names a database of Pombo's own, and its owner."
        };
        checks.push(Check::failure("postgres", error, fix));
    }
    checks
}

async fn ask(store: &Store, settings: &Settings, checks: &mut Vec<Check>) -> Result<()> {
    let mut db = store.db().await?;
    let found = db.inspect().await?;
    checks.extend([server(&found), clock(&mut db).await?, schema(&mut db).await?]);
    if checks.last().is_some_and(|schema| schema.status == Status::Ok) {
        checks.extend([keys(store).await?, profiles(&mut db, settings).await?, backlog(&mut db).await?]);
        match store.check_bucket_setting().await {
            Err(error @ Error::Unsuitable(_)) => {
                checks.push(Check::failure("bucket", error, "Set it as the other processes have it."));
            }
            checked => checked?,
        }
        checks.push(retention(&mut db, settings).await?);
        let rejected = db.count_parked().await?.rejected.unsigned_abs();
        if rejected > 0 {
            let detail = format!("{} rejected.", counted(rejected, "message was", "messages were"));
            checks.push(Check::warning("rejected", detail, "`pombo rejected list` says why."));
        }
    }
    Ok(())
}

fn server(found: &Inspection) -> Check {
    let version = found.major_version;
    let failure =
        |detail: &str, fix: &str| Check::failure("postgres", format!("PostgreSQL {version} {detail}"), fix);
    if version < OLDEST_VERSION {
        failure("is too old.", &format!("Upgrade to {OLDEST_VERSION} or later."))
    } else if found.is_read_only {
        failure("is read-only.", "Point POMBO_DATABASE_URL at the primary, or end its read-only mode.")
    } else if !found.may_create {
        failure(
            "does not let this user create tables and schemas.",
            "Make the user the owner of the database.",
        )
    } else if !found.is_durable {
        let detail = "A commit is answered before it is on disk, so a crash can lose accepted events.";
        Check::warning("postgres", detail, "Turn on fsync and synchronous_commit.")
    } else {
        Check::ok("postgres", format!("PostgreSQL {version} answers, and takes writes."))
    }
}

async fn clock(db: &mut Db) -> Result<Check> {
    let before = Time::now();
    let theirs = db.now().await?;
    let after = Time::now();
    // Whatever falls within the round trip is no drift.
    let ahead = before.since(theirs);
    let behind = theirs.since(after);
    let (drift, way) = if ahead > behind { (ahead, "ahead of") } else { (behind, "behind") };
    let detail = format!("This machine is {:.1} s {way} the database.", drift.as_secs_f64());
    let fix = "Keep both clocks in time with NTP. Signatures carry the database's time.";
    Ok(match drift {
        _ if drift >= BREAKING_DRIFT => Check::failure("clock", detail, fix),
        _ if drift >= NOTABLE_DRIFT => Check::warning("clock", detail, fix),
        _ => Check::ok("clock", "This machine is within a second of the database."),
    })
}

async fn schema(db: &mut Db) -> Result<Check> {
    Ok(match db.inspect_schema().await {
        Ok(pending) if pending.is_empty() => Check::ok("schema", "Every migration is applied."),
        Ok(pending) => {
            let detail = format!("Not yet applied: {}.", pending.join(", "));
            Check::warning("schema", detail, "Run `pombo migrate`, or start any role.")
        }
        Err(error @ Error::Unsuitable(_)) => {
            Check::failure("schema", error, "Until then, no role of this version starts.")
        }
        Err(error) => return Err(error),
    })
}

async fn retention(db: &mut Db, settings: &Settings) -> Result<Check> {
    let retention = db.retention().await?;
    let overdue_seconds = db.retention_overdue_seconds().await?;
    Ok(if let Some(warning) = ignored_retention(settings, retention) {
        Check::warning("retention", warning, "Or set POMBO_RETENTION to match, or leave it out.")
    } else if overdue_seconds > LATE_RETENTION_SECONDS {
        let detail = format!("Some events should have been dropped {overdue_seconds:.0} s ago.");
        Check::warning(
            "retention",
            detail,
            "Check that a worker runs, and that no dump or open transaction holds the log.",
        )
    } else {
        Check::ok("retention", format!("Events are kept for {}.", format_retention(retention)))
    })
}

async fn keys(store: &Store) -> Result<Check> {
    let fix = "Set the key that wrote them, or add it to POMBO_PREVIOUS_ENCRYPTION_KEYS.";
    match store.check_keys().await {
        Ok(()) => Ok(Check::ok("encryption", "The keys can decrypt every stored secret.")),
        Err(error @ Error::WrongKey(_)) => Ok(Check::failure("encryption", error, fix)),
        Err(error) => Err(error),
    }
}

async fn profiles(db: &mut Db, settings: &Settings) -> Result<Check> {
    let mut lacking = db.profiles_in_use().await?;
    lacking.retain(|name| settings.profiles.get(name).is_err());
    if lacking.is_empty() {
        return Ok(Check::ok("profiles", "Every profile in use is defined."));
    }
    let detail = format!("In use, but not in the settings: {}.", lacking.join(", "));
    Ok(Check::failure(
        "profiles",
        detail,
        "Define each under [profiles], in the file that POMBO_CONFIG names.",
    ))
}

async fn backlog(db: &mut Db) -> Result<Check> {
    let waiting = db.backlog().await?;
    let counts =
        format!("Deliveries: {} due, {} retrying, {} held.", waiting.due, waiting.retrying, waiting.held);
    if waiting.oldest_due_seconds < LATE_SECONDS {
        return Ok(Check::ok("backlog", counts));
    }
    let detail = format!("{counts} The oldest has been due for {:.0} s.", waiting.oldest_due_seconds);
    let fix = if waiting.oldest_queued_seconds < LATE_SECONDS {
        "The work queues are moving, so a receiver is slow. GET /v1/backlog names the endpoints that are furthest behind."
    } else {
        "The work queues are behind. Add workers."
    };
    Ok(Check::warning("backlog", detail, fix))
}
