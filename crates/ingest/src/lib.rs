//! Validates, deduplicates, matches, stores and publishes events.
