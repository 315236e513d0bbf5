//! Reads the diagram of a delivery's life from the manual.

use std::collections::BTreeSet;

/// The names of two states of the diagram.
pub type Edge = (&'static str, &'static str);

const MANUAL: &str = include_str!("../../../../../docs/architecture.md");

pub fn moves() -> BTreeSet<Edge> {
    let diagram = MANUAL.split("```").find(|block| block.starts_with("mermaid")).unwrap();
    let mut moves = BTreeSet::new();
    for line in diagram.lines().filter(|line| line.contains("-->")) {
        let from = line.split_whitespace().next().unwrap();
        let to = line.split_whitespace().last().unwrap();
        for from in states_in(from) {
            moves.extend(states_in(to).into_iter().map(|to| (from, to)));
        }
    }
    // A success leaves a delivery that is already delivered as it is.
    moves.remove(&("delivered", "delivered"));
    moves
}

/// An arrow that touches a box stands for one from each state in the box.
fn states_in(name: &'static str) -> Vec<&'static str> {
    match name {
        "waiting" => vec!["queued", "leased", "held"],
        "ended" => vec!["delivered", "exhausted", "canceled"],
        state => vec![state],
    }
}
