//! The check that asks each outbox's database.

use pombo_store::Store;
use pombo_store::outbox::Outbox;

use super::check::Check;
use crate::settings::Settings;

pub async fn examine(store: &Store, settings: &Settings) -> Vec<Check> {
    let mut checks = Vec::new();
    for source in settings.sources.iter().map(|source| &source.settings) {
        let Some(outbox) = &source.outbox else { continue };
        checks.push(match async { Outbox::new(store, outbox)?.open().await }.await {
            Ok(_) => Check::ok("outbox", format!("The table of `{}` can be read and emptied.", source.name)),
            Err(error) => {
                let fix = "Check its `url` and `table`, that the table has `position`, `id` and `event`, and that the \
                           user may SELECT and DELETE there.";
                Check::failure("outbox", format!("`{}`: {error}", source.name), fix)
            }
        });
    }
    checks
}
