//! Group commit, backoff and periodic chores.
