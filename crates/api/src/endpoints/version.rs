//! Pins an endpoint to a version of the payloads.

use pombo_access::Problem;
use pombo_core::Invalid;
use pombo_core::endpoint::Record;
use pombo_store::Db;

/// A new endpoint gets the newest version. Only a version that is being chosen must exist, so an endpoint can still be
/// edited after the platform has dropped its own.
pub(super) async fn pin_version(db: &mut Db, old: Option<&Record>, new: &mut Record) -> Result<(), Problem> {
    if old.is_some_and(|old| old.settings.version == new.settings.version) {
        return Ok(());
    }
    let mut names = db.version_names().await?;
    match &new.settings.version {
        None => new.settings.version = names.pop(),
        Some(chosen) => check_version(chosen, &names)?,
    }
    Ok(())
}

fn check_version(chosen: &str, names: &[String]) -> Result<(), Invalid> {
    if names.iter().any(|name| name == chosen) {
        return Ok(());
    }
    let message = match names {
        [] => "cannot be set, since no event type has versions".to_owned(),
        _ => format!("must be one of: {}", names.join(", ")),
    };
    Err(Invalid::new("version", message))
}
