//! A self-hosted webhook sender.

fn main() {}
