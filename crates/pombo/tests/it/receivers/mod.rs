//! Ordinary receivers with untidy habits, and outages that are not theirs.

mod names;
