//! The versions of event types' payloads, now and in the past. `pombo_core::versions` has the rules.

use std::collections::BTreeMap;
use std::time::Duration;

use pombo_core::versions::{History, Versions, compare};
use pombo_core::{Json, Stamp, Time, json};

use crate::{Db, Result};

/// A new set of versions takes effect this long after it is written, by when it has committed. An event that it
/// applies to is then never sent by a worker that has yet to see it.
pub const VERSIONS_APPLY_AFTER: Duration = Duration::from_millis(200);

/// The present versions of `event_types t`, as a column.
pub(crate) const CURRENT_VERSIONS: &str =
    "(SELECT versions FROM event_type_versions WHERE type = t.name ORDER BY since DESC LIMIT 1) AS versions";

impl Db {
    /// Gives a type these versions for its events to come. Belongs in a transaction that began with
    /// [`Db::touch_fleet`].
    pub(crate) async fn set_versions(&mut self, name: &str, versions: &BTreeMap<String, Json>) -> Result<()> {
        let sql = "INSERT INTO event_type_versions (since, type, versions)
                   SELECT greatest($1, (SELECT max(since) + 1 FROM event_type_versions)), $2, $3
                   WHERE $3 <> coalesce(
                       (SELECT versions FROM event_type_versions WHERE type = $2 ORDER BY since DESC LIMIT 1), '{}')";
        let since = Stamp::from(Time::now() + VERSIONS_APPLY_AFTER);
        self.execute(sql, &[&since, &name, &Json::of(versions)]).await.map(drop)
    }

    /// The names of the versions that any type has now, oldest first.
    pub async fn version_names(&mut self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT ON (type) versions FROM event_type_versions ORDER BY type, since DESC";
        let mut names = Vec::new();
        for row in self.all(sql, &[]).await? {
            names.extend(json::decode::<BTreeMap<String, Json>>(row.get(0))?.into_keys());
        }
        names.sort_by(|one, other| compare(one, other));
        names.dedup();
        Ok(names)
    }

    /// With the first stamp of the newest set, or else the lowest stamp.
    pub(crate) async fn version_history(&mut self) -> Result<(Stamp, History)> {
        let mut newest = Stamp::MIN;
        let mut history = History::default();
        for row in self.all("SELECT * FROM event_type_versions ORDER BY since", &[]).await? {
            newest = row.get("since");
            let versions = Versions::compile(&json::decode(row.get("versions"))?)?;
            history.push(row.get("type"), newest, versions);
        }
        Ok((newest, history))
    }
}
