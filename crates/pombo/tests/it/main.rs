//! End-to-end tests: the real binary against real servers, seen only from outside.

#![allow(clippy::unwrap_used)]

pub mod support;

mod manage;
