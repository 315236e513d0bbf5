//! Channels, by which a publisher aims an event at some of its tenant's endpoints, such as those of one project.

use std::collections::BTreeSet;

use crate::Invalid;
use crate::ids::check_name;

pub const MAX_CHANNELS: usize = 10;

/// The channels that an endpoint listens to. `None` gets every event.
#[derive(Clone, Debug, Default)]
pub struct Channels(Option<Vec<String>>);

impl Channels {
    pub fn new(names: Option<&[String]>) -> Result<Self, Invalid> {
        if names.is_some_and(<[_]>::is_empty) {
            return Err(Invalid::new("channels", "is empty; leave it out to receive every event"));
        }
        check(names.unwrap_or_default())?;
        Ok(Self(names.map(<[_]>::to_vec)))
    }

    /// Whether an event that has these channels is for the endpoint.
    pub fn include(&self, of_event: &[String]) -> bool {
        self.0.as_ref().is_none_or(|own| own.iter().any(|name| of_event.contains(name)))
    }
}

pub fn check(names: &[String]) -> Result<(), Invalid> {
    if names.len() > MAX_CHANNELS {
        return Err(Invalid::new("channels", format!("has more than {MAX_CHANNELS} entries")));
    }
    for (index, name) in names.iter().enumerate() {
        let field = format!("channels[{index}]");
        check_name(&field, name)?;
        // The portal and CSV files list channels with commas.
        if name.contains(',') {
            return Err(Invalid::new(
                field,
                "may not hold a comma; give each channel as an entry of its own",
            ));
        }
    }
    Ok(())
}

/// Bytes that two lists share if they have the same channels, and none for an empty one. Packs store their hash, so the
/// form cannot change.
pub fn canonical(names: &[String]) -> Vec<u8> {
    BTreeSet::from_iter(names).into_iter().flat_map(|name| [b','].into_iter().chain(name.bytes())).collect()
}
