//! Finds the items that make a group fail, by halving it, so that the other items go through.

use std::ops::Range;

/// The parts of a group that have yet to be tried, in the group's order. At first that is the whole group.
pub struct Parts(Vec<Range<usize>>);

impl Parts {
    pub fn new(items: usize) -> Self {
        Self(Vec::from_iter((items > 0).then_some(0..items)))
    }

    /// Makes the halves of a failed part the next to try. Returns false if the part is one item, the culprit.
    pub fn split(&mut self, part: &Range<usize>) -> bool {
        if part.len() < 2 {
            return false;
        }
        let middle = part.start.midpoint(part.end);
        self.0.extend([middle..part.end, part.start..middle]);
        true
    }
}

impl Iterator for Parts {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        self.0.pop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_settled_once_and_in_order_and_only_the_bad_ones_fail() {
        let bad = [3, 4, 10];
        let mut parts = Parts::new(11);
        let mut outcomes = Vec::new();
        while let Some(part) = parts.next() {
            let passes = !bad.iter().any(|item| part.contains(item));
            if passes || !parts.split(&part) {
                outcomes.extend(part.map(|item| (item, passes)));
            }
        }
        assert_eq!(outcomes, Vec::from_iter((0..11).map(|item| (item, !bad.contains(&item)))));
    }
}
