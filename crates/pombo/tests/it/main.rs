//! End-to-end tests: the real binary against real servers, seen only from outside.

#![allow(clippy::unwrap_used)]

mod addresses;
mod by_hand;
mod deploy;
mod dev;
mod docs;
mod egress_proxy;
mod envelopes;
mod erasure;
mod exchange;
mod faults;
mod filters;
mod formats;
mod freshness;
mod health;
mod intake;
mod isolation;
mod manage;
mod monitoring;
mod ordering;
mod pacing;
mod payloads;
mod plans;
mod platform;
mod portal;
mod profiles;
mod providers;
mod receiver_auth;
mod receivers;
mod replay;
mod replicas;
mod responses;
mod retention;
mod retries;
mod search;
mod secrets;
mod settings;
mod sources;
mod state_machine;
pub mod support;
mod tools;
mod traces;
mod traffic;
