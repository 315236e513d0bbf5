//! Finds the items that make a batch fail, by halving the batch, so that the other items go through.

use std::ops::Range;

/// The ranges of a batch that have yet to be tried, in the batch's order. At first that is the whole batch.
pub struct Bisection(Vec<Range<usize>>);

impl Bisection {
    pub fn new(items: usize) -> Self {
        Self(Vec::from_iter((items > 0).then_some(0..items)))
    }

    /// Makes the halves of a failed range, of two items or more, the next to try.
    pub fn split(&mut self, range: Range<usize>) {
        let middle = range.start.midpoint(range.end);
        self.0.extend([middle..range.end, range.start..middle]);
    }
}

impl Iterator for Bisection {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        self.0.pop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_decided_once_and_in_order_and_only_the_bad_ones_fail() {
        let bad = [3, 4, 10];
        let mut parts = Bisection::new(11);
        let mut outcomes = Vec::new();
        while let Some(part) = parts.next() {
            let passes = !bad.iter().any(|item| part.contains(item));
            if passes || part.len() == 1 {
                outcomes.extend(part.map(|item| (item, passes)));
            } else {
                parts.split(part);
            }
        }
        assert_eq!(outcomes, Vec::from_iter((0..11).map(|item| (item, !bad.contains(&item)))));
    }
}
