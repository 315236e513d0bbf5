//! Attempts, records and retries deliveries.
