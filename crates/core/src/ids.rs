//! Identifiers, each with a type of its own so that two cannot be swapped.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::sql::carried_as;
use crate::{Invalid, Time};

pub const MAX_NAME_LENGTH: usize = 255;
/// Starts the id that Pombo makes for a portal user whom the platform has not named. No page shows that as their name.
pub const UNNAMED_USER: &str = "unnamed-user";
const MESSAGE_PREFIX: &str = "msg_0";
const NANOS_PER_MILLI: i64 = 1_000_000;

/// Checks a name that a caller chose. Names travel in headers, paths and indexes.
pub fn check_name(field: &str, name: &str) -> Result<(), Invalid> {
    if let Some(bad) = name.chars().find(|character| !character.is_ascii_graphic()) {
        return Err(Invalid::new(field, format!("must hold only visible ASCII characters, but has {bad:?}")));
    }
    if name.is_empty() || name.len() > MAX_NAME_LENGTH {
        let message = format!("must be 1 to {MAX_NAME_LENGTH} characters long, but has {}", name.len());
        return Err(Invalid::new(field, message));
    }
    Ok(())
}

/// Checks a name that people read, an ordering key or a subject. None of these travels in a header, so accents are
/// welcome.
pub fn check_label(field: &str, text: &str) -> Result<(), Invalid> {
    if text.is_empty() || text.chars().count() > MAX_NAME_LENGTH || text.contains(char::is_control) {
        let message = format!("must be 1 to {MAX_NAME_LENGTH} characters long, with no control characters");
        return Err(Invalid::new(field, message));
    }
    Ok(())
}

/// A new id such as `evt_<UUIDv7>`.
pub fn generate(prefix: &str) -> String {
    format!("{prefix}_{}", Stamp::next().new_uuid())
}

/// An id that always comes out the same for the same `parts`, so that a repeated call names what the first one made. It has
/// 27 letters and digits after the prefix, and holds no stamp.
pub fn derive(prefix: &str, parts: &[&[u8]]) -> String {
    let with_length =
        |hash: Sha256, part: &&[u8]| hash.chain_update((part.len() as u64).to_be_bytes()).chain_update(part);
    let hash = parts.iter().fold(Sha256::new(), with_length).finalize();
    format!("{prefix}_1{}", hex::encode(&hash[..13]))
}

/// A new id in the form that [`derive`] gives.
pub fn random(prefix: &str) -> String {
    derive(prefix, &[&rand::random::<[u8; 16]>()])
}

/// One customer of the platform.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[schema(value_type = String)]
pub struct TenantId(Arc<str>);

impl TenantId {
    const PLATFORM: &str = "_platform";

    /// The tenant whose endpoints receive Pombo's own notices.
    pub fn platform() -> Self {
        Self(Self::PLATFORM.into())
    }

    /// A customer's name, which may not be a reserved one.
    pub fn customer(name: &str) -> Result<Self, Invalid> {
        check_name("tenant", name)?;
        if name.starts_with('_') {
            return Err(Invalid::new("tenant", "names that start with `_` are reserved"));
        }
        Ok(Self(name.into()))
    }

    /// A customer's name, or the platform's.
    pub fn any(name: &str) -> Result<Self, Invalid> {
        if name == Self::PLATFORM { Ok(Self::platform()) } else { Self::customer(name) }
    }

    pub fn is_platform(&self) -> bool {
        self.as_str() == Self::PLATFORM
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Display for TenantId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// When an event was accepted, in Unix nanoseconds. No two events of a tenant share one, so it is also the
/// event's key, its place in a list and its partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Stamp(pub i64);

impl Stamp {
    pub const MIN: Self = Self(i64::MIN);
    pub const MAX: Self = Self(i64::MAX);

    /// A stamp for now, later than any other stamp that this process made. The database refuses a clash with another
    /// process.
    pub fn next() -> Self {
        static LAST: AtomicI64 = AtomicI64::new(0);
        LAST.fetch_max(Time::now().nanos(), Ordering::Relaxed);
        Self(LAST.fetch_add(1, Ordering::Relaxed))
    }

    pub fn time(self) -> Time {
        Time::from_nanos(self.0)
    }

    /// A new `evt_<UUIDv7>` whose time is this stamp to the nanosecond, so that finding its event takes no index.
    pub fn new_event_id(self) -> String {
        format!("evt_{}", self.new_uuid())
    }

    /// The same in the form of Svix's ids: `msg_` and 27 letters and digits.
    pub fn new_message_id(self) -> String {
        format!("{MESSAGE_PREFIX}{:016x}{:010x}", self.0, rand::random::<u64>() >> 24)
    }

    fn new_uuid(self) -> Uuid {
        let millis = (self.0 / NANOS_PER_MILLI) as u128;
        let nanos = (self.0 % NANOS_PER_MILLI) as u128;
        let random = u128::from(rand::random::<u64>() >> 10);
        // The version and the variant have fixed places, and the 20 bits of nanoseconds go around the variant.
        let bits = millis << 80 | 7 << 76 | (nanos >> 8) << 64 | 2 << 62 | (nanos & 0xff) << 54 | random;
        Uuid::from_u128(bits)
    }

    /// The stamp that an id holds, if it has the form of [`Self::new_event_id`] or [`Self::new_message_id`].
    pub fn in_event_id(id: &str) -> Option<Self> {
        if let Some(digits) = id.strip_prefix(MESSAGE_PREFIX) {
            return i64::from_str_radix(digits.get(..16)?, 16).ok().map(Self);
        }
        let bits = Uuid::try_parse(id.strip_prefix("evt_")?).ok()?.as_u128();
        let nanos = (bits >> 64 & 0xfff) << 8 | bits >> 54 & 0xff;
        i64::try_from((bits >> 80) * NANOS_PER_MILLI as u128 + nanos).ok().map(Self)
    }
}

impl From<Time> for Stamp {
    fn from(time: Time) -> Self {
        Self(time.nanos())
    }
}

/// An endpoint's row. Unlike the id that users see, it is never reused after a deletion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EndpointKey(pub i64);

/// A delivery is one event on its way to one endpoint. Users see the pair as `dlv_<hex>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DeliveryKey {
    pub stamp: Stamp,
    pub endpoint: EndpointKey,
}

impl DeliveryKey {
    /// Sorts before every delivery of this event.
    pub fn first_of(stamp: Stamp) -> Self {
        Self { stamp, endpoint: EndpointKey(0) }
    }
}

impl Display for DeliveryKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "dlv_{:016x}{:x}", self.stamp.0, self.endpoint.0)
    }
}

impl FromStr for DeliveryKey {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let number = |digits| i64::from_str_radix(digits, 16).ok();
        let key = text.strip_prefix("dlv_").and_then(|digits| {
            let (stamp, endpoint) = digits.split_at_checked(16)?;
            Some(Self { stamp: Stamp(number(stamp)?), endpoint: EndpointKey(number(endpoint)?) })
        });
        key.ok_or_else(|| Invalid::new("", "is not a delivery id"))
    }
}

carried_as!(TenantId: &str, |tenant| tenant.as_str(), |name| Ok(TenantId(name.into())));
carried_as!(Stamp: i64, |stamp| stamp.0, |nanos| Ok(Stamp(nanos)));
carried_as!(EndpointKey: i64, |key| key.0, |key| Ok(EndpointKey(key)));

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_generated_id_is_a_uuid_v7_that_gives_its_stamp_back(nanos in 0..i64::MAX) {
            let id = Stamp(nanos).new_event_id();
            let (seconds, _) = Uuid::parse_str(&id[4..]).unwrap().get_timestamp().unwrap().to_unix();
            assert_eq!((Stamp::in_event_id(&id), seconds as i64), (Some(Stamp(nanos)), nanos / 1_000_000_000));
        }
    }
}
