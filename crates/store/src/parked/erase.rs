//! Deletes the parked messages that may hold what is being erased.
//!
//! A message is often parked because it could not be read. So besides what is known of it, its text is searched for
//! the names in quotes. The text is sealed, which is why that is done here and not in SQL.

use std::collections::HashMap;

use memchr::memmem;
use pombo_core::{Json, TenantId};
use tokio_postgres::Row;

use super::message::{Parked, WHOLE};
use crate::{Db, Result};

/// How much is read at a time to be searched. A message counts as at least [`LEAST_BYTES`].
const SEARCHED_BYTES: i64 = 8 << 20;
const LEAST_BYTES: i64 = 4 << 10;
const CANDIDATES_AT_ONCE: usize = 2000;

/// Which of a tenant's messages an erasure is for.
#[derive(Clone, Copy)]
pub enum Erasing<'a> {
    Event(&'a str),
    Subject(&'a str),
    All,
}

/// The names that a message's text must all have, if the message is to be deleted.
type Names<'a> = Vec<&'a str>;

impl Db {
    /// Returns how many messages it deleted. Belongs in a transaction.
    pub async fn erase_parked(&mut self, tenant: &TenantId, which: Erasing<'_>) -> Result<u64> {
        self.take_as_long_as_needed().await?;
        // The locks wait for the messages that ingest is making events of, or is rejecting under new ids.
        let sql = "DECLARE candidates CURSOR FOR
                   SELECT id, size, tenant, event_id, subjects FROM parked_messages WHERE tenant IN ($1, '')
                   ORDER BY position FOR UPDATE";
        self.execute(sql, &[tenant]).await?;
        let mut deleted = 0;
        loop {
            let candidates = self.all(&format!("FETCH {CANDIDATES_AT_ONCE} FROM candidates"), &[]).await?;
            if candidates.is_empty() {
                return Ok(deleted);
            }
            deleted += self.erase_among(&candidates, tenant, which).await?;
        }
    }

    async fn erase_among(
        &mut self,
        candidates: &[Row],
        tenant: &TenantId,
        which: Erasing<'_>,
    ) -> Result<u64> {
        let mut doomed: Vec<String> = Vec::new();
        let mut to_search: HashMap<&str, Names<'_>> = HashMap::new();
        let mut bytes = 0;
        for row in candidates {
            match self.names_to_find(row, tenant, which) {
                None => {}
                Some(names) if names.is_empty() => doomed.push(row.get("id")),
                Some(names) => {
                    to_search.insert(row.get("id"), names);
                    bytes += row.get::<_, i64>("size").max(LEAST_BYTES);
                }
            }
            if bytes >= SEARCHED_BYTES {
                doomed.extend(self.search_parked(&std::mem::take(&mut to_search)).await?);
                bytes = 0;
            }
        }
        doomed.extend(self.search_parked(&to_search).await?);
        self.execute("DELETE FROM parked_messages WHERE id = ANY ($1)", &[&doomed]).await
    }

    /// `None` if the message is known to be about something else.
    fn names_to_find<'a>(&self, row: &Row, tenant: &'a TenantId, which: Erasing<'a>) -> Option<Names<'a>> {
        let owner: &str = row.get("tenant");
        let mut names = Vec::new();
        if owner.is_empty() {
            names.push(tenant.as_str());
        }
        match which {
            Erasing::Event(id) => match row.get::<_, Option<&str>>("event_id") {
                Some(known) if known == id => {}
                Some(_) => return None,
                None => names.push(id),
            },
            Erasing::Subject(subject) => {
                if !row.get::<_, Vec<String>>("subjects").contains(&self.hash(owner, subject)) {
                    names.push(subject);
                }
            }
            Erasing::All => {}
        }
        Some(names)
    }

    /// The ids of the messages whose text has all of their names.
    async fn search_parked<'a>(&mut self, wanted: &HashMap<&str, Names<'a>>) -> Result<Vec<String>> {
        let sql = format!("SELECT {WHOLE} FROM parked_messages WHERE id = ANY ($1)");
        let rows = self.all(&sql, &[&Vec::from_iter(wanted.keys())]).await?;
        // A damaged message shows nothing to anyone, and must not stop an erasure.
        let mut messages =
            Vec::from_iter(rows.iter().filter_map(|row| Parked::open(row, &self.keyring).ok()));
        let mut spelt = HashMap::new();
        messages.retain(|message| {
            let has = |name: &&'a str| {
                let texts = spelt.entry(*name).or_insert_with(|| spellings(name));
                texts.iter().any(|text| memmem::find(&message.body, text).is_some())
            };
            wanted[message.id.as_str()].iter().all(has)
        });
        Ok(messages.into_iter().map(|message| message.id).collect())
    }
}

/// How a name may stand in a message that is not valid JSON: in either quote, escaped, or in another encoding.
fn spellings(name: &str) -> Vec<Vec<u8>> {
    let json = Json::of(name).into_string();
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(ascii @ ..128) => char::from(ascii).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let mut all = vec![json.encode_utf16().map(escape).collect::<String>().into_bytes()];
    for text in [json, format!("'{name}'")] {
        all.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        // Latin-1, if the name fits it.
        all.extend(text.chars().map(|each| u8::try_from(each).ok()).collect::<Option<Vec<_>>>());
        all.push(text.into_bytes());
    }
    all.dedup();
    all
}
