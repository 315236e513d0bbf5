//! The names of objects: `<installation>/<period>/<tenant>-<last stamp>/<version>`.
//!
//! An object never changes. A pack that is written again gets a new version, which sorts after the old ones, and those
//! are deleted. The installation and the tenant are keyed hashes. So a name gives no tenant away, and two installations
//! that share a prefix by mistake leave each other's objects alone.

use pombo_core::keyring::Keyring;
use pombo_core::{Stamp, TenantId};

pub(super) fn installation_folder(keyring: &Keyring) -> String {
    format!("{:016x}", keyring.hash("", ""))
}

pub(super) fn period_folder(period: Stamp, keyring: &Keyring) -> String {
    format!("{}/{}", installation_folder(keyring), period.0)
}

/// The folder of one pack's versions.
pub(super) fn pack_folder(period: Stamp, tenant: &TenantId, last: Stamp, keyring: &Keyring) -> String {
    format!("{}/{:016x}-{}", period_folder(period, keyring), keyring.hash(tenant.as_str(), ""), last.0)
}

pub(super) fn new_version(pack_folder: &str) -> String {
    format!("{pack_folder}/{}-{:08x}", Stamp::next().0, rand::random::<u32>())
}

pub(super) fn folder_of(object: &str) -> &str {
    object.rsplit_once('/').unwrap_or_default().0
}

/// The last stamp of the object's pack. `None` if Pombo did not name the object.
pub(super) fn last_stamp_of(object: &str) -> Option<Stamp> {
    folder_of(object).rsplit_once('-')?.1.parse().ok().map(Stamp)
}

/// [`last_stamp_of`] a column `name`, in SQL.
pub(super) const LAST_STAMP_OF_NAME: &str = "substring(name FROM '-([0-9]+)/[^/]*$')::bigint";
