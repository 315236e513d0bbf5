//! A place in a list of named things, newest first.

use std::fmt::{self, Display};
use std::str::FromStr;

use pombo_core::{Stamp, Time};

/// The name settles the order of things that were made at one instant.
pub struct Bookmark {
    pub created_at: Time,
    pub name: String,
}

impl Display for Bookmark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", Stamp::from(self.created_at).0, self.name)
    }
}

impl FromStr for Bookmark {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (nanos, name) = text.split_once('.').ok_or(())?;
        Ok(Self { created_at: Stamp(nanos.parse().map_err(drop)?).time(), name: name.to_owned() })
    }
}

/// The two parameters of a comparison with `(created_at, name)`. The first page starts at the end of time.
pub(crate) fn bounds(before: Option<Bookmark>) -> (Time, String) {
    before.map_or((Stamp::MAX.time(), String::new()), |bookmark| (bookmark.created_at, bookmark.name))
}
