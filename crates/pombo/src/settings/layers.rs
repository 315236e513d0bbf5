//! Gathers settings from the file and the environment, each remembering where it was written.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io;
use std::str::FromStr;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

const PREFIX: &str = "POMBO_";

struct Entry {
    value: Value,
    /// How an error names the setting.
    name: String,
}

/// Settings by key. Each is taken out as it is read, so what remains is unknown.
pub struct Layers {
    entries: BTreeMap<String, Entry>,
    known: BTreeSet<String>,
}

impl Layers {
    /// Gathers the layers, from weakest to strongest: `defaults`, the file, the environment.
    pub fn gather(defaults: &[(&str, String)]) -> Result<Self> {
        let mut layers = Self { entries: BTreeMap::new(), known: BTreeSet::new() };
        layers.lay(
            defaults.iter().map(|(key, value)| (key.to_string(), value.as_str().into())).collect(),
            variable,
        )?;
        let mut variables = read_variables()?;
        if let Some(path) = variables.remove("config").as_ref().map(text) {
            let file = read_file(&path).with_context(|| format!("POMBO_CONFIG: {path}"))?;
            layers.lay(file, |key| format!("`{key}` in {path}"))?;
        }
        layers.lay(variables, variable)?;
        Ok(layers)
    }

    /// Puts one layer over the others. A secret and its file are one setting.
    fn lay(&mut self, layer: Table, name: impl Fn(&str) -> String) -> Result<()> {
        for (key, value) in &layer {
            let file = format!("{key}_file");
            ensure!(!layer.contains_key(&file), "{} and {} are both set; keep one", name(key), name(&file));
            self.entries.remove(key.strip_suffix("_file").unwrap_or(&file));
            self.entries.insert(key.clone(), Entry { value: value.clone(), name: name(key) });
        }
        Ok(())
    }

    fn take(&mut self, key: &str) -> Option<Entry> {
        self.known.insert(key.to_owned());
        self.entries.remove(key)
    }

    /// Reads a setting from its text. The error never quotes the text, since it may be a secret.
    pub fn with<T, E: Display>(
        &mut self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        let Some(Entry { value, name }) = self.take(key) else { return Ok(None) };
        parse(&text(&value)).map(Some).map_err(|error| anyhow!("{name}: {error}"))
    }

    pub fn parsed<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<Option<T>> {
        self.with(key, str::parse)
    }

    /// Like [`Self::with`], for a secret, which may instead be in the file that `<key>_file` names.
    pub fn secret<T, E: Display>(
        &mut self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        if let Some(Entry { value, name }) = self.entries.remove(&format!("{key}_file")) {
            let contents = read_secret(&text(&value)).with_context(|| name.clone())?;
            self.entries.insert(key.to_owned(), Entry { value: contents.into(), name });
        }
        self.with(key, parse)
    }

    /// Reads a table or a list of tables, which only the file can give.
    pub fn section<T: DeserializeOwned + Default>(&mut self, key: &str) -> Result<T> {
        let Some(Entry { value, name }) = self.take(key) else { return Ok(T::default()) };
        serde_path_to_error::deserialize(value)
            .map_err(|error| anyhow!("{name}, at `{}`: {}", error.path(), error.inner().message()))
    }

    pub fn refuse_unknown(self) -> Result<()> {
        match self.entries.into_values().next() {
            Some(Entry { name, .. }) => {
                bail!("{name} is not a setting. These are: {}", Vec::from_iter(self.known).join(", "))
            }
            None => Ok(()),
        }
    }
}

pub fn read_secret(path: &str) -> Result<String> {
    let contents = std::fs::read_to_string(path).with_context(|| path.to_owned())?;
    let contents = contents.trim_start_matches('\u{feff}').trim();
    ensure!(!contents.is_empty(), "{path} is empty");
    Ok(contents.to_owned())
}

/// Reads a list with commas between its items.
pub fn list<T, E>(text: &str, item: impl Fn(&str) -> Result<T, E>) -> Result<Vec<T>, E> {
    text.split(',').map(str::trim).filter(|text| !text.is_empty()).map(item).collect()
}

fn read_variables() -> Result<Table> {
    let mut variables = Table::new();
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy().into_owned();
        let is_setting = |key: &&str| !is_service_link(key) && !pombo_tools::VARIABLES.contains(key);
        if let Some(key) = name.strip_prefix(PREFIX).filter(is_setting) {
            let value = value.into_string().map_err(|_| anyhow!("{name} is not UTF-8"))?;
            // An empty value is how a compose file or a chart writes "not set".
            if !value.trim().is_empty() {
                variables.insert(key.to_lowercase(), value.into());
            }
        }
    }
    Ok(variables)
}

fn read_file(path: &str) -> Result<Table> {
    // The settings are gathered twice, and a pipe can be read only once.
    static CONTENTS: OnceLock<io::Result<String>> = OnceLock::new();
    let contents = CONTENTS.get_or_init(|| std::fs::read_to_string(path)).as_ref()?;
    contents.parse().map_err(|error: toml::de::Error| {
        // The parser's own message shows the line, which may hold a password.
        let before = error.span().and_then(|span| contents.get(..span.start)).unwrap_or_default();
        anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
    })
}

fn variable(key: &str) -> String {
    format!("{PREFIX}{}", key.to_uppercase())
}

/// A value as text, without the blanks around it.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// Whether Kubernetes made this variable up, as it does for any service whose name starts with `pombo`.
fn is_service_link(key: &str) -> bool {
    std::env::var_os("KUBERNETES_SERVICE_HOST").is_some()
        && (key.ends_with("SERVICE_HOST") || key.split('_').any(|word| word == "PORT"))
}
