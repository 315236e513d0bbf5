//! Signs and verifies webhooks.
