//! The keys that every deployment under test is given.

pub const ADMIN_KEY: &str = "an-admin-key-for-the-tests-and-nothing-else";
pub const ENCRYPTION_KEY: &str = "YSBrZXkgZm9yIHRoZSB0ZXN0cywgbm90aGluZyBlbHM=";
