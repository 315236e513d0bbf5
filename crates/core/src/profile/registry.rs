//! Every profile that a process knows: the built-in ones, and the operator's.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use toml::{Table, Value};

use super::Profile;
use crate::Invalid;
use crate::ids::check_name;
use crate::invalid::excerpt;

const BUILT_IN: &str = include_str!("../../profiles.toml");

#[derive(Clone)]
pub struct Profiles(BTreeMap<String, Arc<Profile>>);

impl Profiles {
    /// Takes the operator's `[profiles]` table.
    pub fn load(own: Table) -> Result<Self, Invalid> {
        let mut document: BTreeMap<String, Table> =
            toml::from_str(BUILT_IN).expect("the built-in profiles parse");
        let mut tables = document.remove("profiles").unwrap_or_default();
        for (name, table) in own {
            if tables.insert(name.clone(), table).is_some() {
                let message = "is built in; give yours another name, and `extends` this one";
                return Err(Invalid::new(format!("profiles.{name}"), message));
            }
        }
        let load = |name: &String| {
            check_name("", name)?;
            let definition =
                serde_path_to_error::deserialize(resolve(&tables, name, 0)?).map_err(|error| {
                    Invalid::new(error.path().to_string().trim_matches('.'), error.inner().message())
                })?;
            Ok((name.clone(), Arc::new(Profile::new(name, definition)?)))
        };
        (tables.keys())
            .map(|name| load(name).map_err(|error: Invalid| error.within(format!("profiles.{name}"))))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn get(&self, name: &str) -> Result<&Arc<Profile>, Invalid> {
        self.0.get(name).ok_or_else(|| {
            let known = self.0.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            Invalid::new("profile", format!("`{}` is none of: {known}", excerpt(name)))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Profile>> {
        self.0.values()
    }

    /// Every delay of every profile. Each delay needs a queue.
    pub fn delays(&self) -> BTreeSet<Duration> {
        self.iter().flat_map(|profile| profile.retry.iter().copied()).collect()
    }
}

/// A profile's keys, laid over those of the profile that it extends.
fn resolve(tables: &Table, name: &str, depth: usize) -> Result<Table, Invalid> {
    let mut own = match tables.get(name) {
        _ if depth > tables.len() => return Err(Invalid::new("extends", "goes round in a circle")),
        Some(Value::Table(own)) => own.clone(),
        Some(_) => return Err(Invalid::new("", "must be a table")),
        None => return Err(Invalid::new("extends", format!("there is no profile `{name}`"))),
    };
    let mut resolved = match own.remove("extends") {
        Some(Value::String(parent)) => resolve(tables, &parent, depth + 1)?,
        Some(_) => return Err(Invalid::new("extends", "must be a profile's name")),
        // Some firewalls refuse a request that has no `Accept`.
        None => Table::from_iter([("accept".to_owned(), "*/*".into())]),
    };
    if let Some(Value::Table(inherited)) = resolved.get_mut("signature")
        && let Some(scheme) = own.get("signature").and_then(|signature| signature.get("scheme"))
    {
        forget_other_scheme(inherited, scheme);
    }
    for (key, value) in own {
        match (resolved.get_mut(&key), value) {
            (Some(Value::Table(inherited)), Value::Table(changes)) => inherited.extend(changes),
            (_, value) => {
                resolved.insert(key, value);
            }
        }
    }
    Ok(resolved)
}

/// TOML cannot unset a key, so a change of scheme drops the inherited keys that the new scheme has no use for.
fn forget_other_scheme(signature: &mut Table, scheme: &Value) {
    match scheme.as_str() {
        Some("none") => signature.clear(),
        Some("body") => {}
        _ => signature.retain(|key, _| !matches!(key, "prefix" | "encoding")),
    }
}
