//! What the tables should hold for one endpoint, worked out without SQL.

use std::collections::{BTreeMap, BTreeSet};

use pombo_core::Stamp;
use pombo_core::delivery::{Move, Place, Selection, Status};
use pombo_store::waiting::{RowMove, WaitingRow};

use super::diagram::Edge;

/// A row's stamp, and its number as a resend.
pub type RowKey = (Stamp, i32);

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub place: Place,
    pub generation: i32,
    pub failures: usize,
    pub is_manual: bool,
    pub ordering_key: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tables {
    pub waiting: BTreeMap<RowKey, Row>,
    pub ended: BTreeMap<Stamp, Status>,
}

pub fn key_of(row: WaitingRow) -> RowKey {
    (row.delivery.stamp, row.resend)
}

impl Row {
    pub fn held(generation: i32, is_manual: bool) -> Self {
        Self { place: Place::Held, generation, failures: 0, is_manual, ordering_key: None }
    }

    pub fn move_to(&mut self, place: Place) {
        self.place = place;
        self.generation += 1;
    }
}

impl Tables {
    pub fn is_current(&self, row: WaitingRow) -> bool {
        self.waiting.get(&key_of(row)).is_some_and(|found| found.generation == row.generation)
    }

    /// A batch may have several moves of one row, and Postgres chooses among those. So this takes its word for which
    /// moves took effect, and checks that each of them could and that no other could.
    pub fn record(&mut self, moves: &[RowMove], took_effect: &[bool]) {
        let could = |tables: &Self, each: &RowMove| match each.kind {
            Move::Deliver => tables.waiting.contains_key(&key_of(each.row)),
            _ => tables.is_current(each.row),
        };
        for (each, _) in moves.iter().zip(took_effect).filter(|(_, took_effect)| **took_effect) {
            assert!(could(self, each), "{:?} of {:?} took effect too late", each.kind, each.row);
            self.make(each);
        }
        for (each, _) in moves.iter().zip(took_effect).filter(|(_, took_effect)| !**took_effect) {
            assert!(!could(self, each), "{:?} of {:?} was in time, and took no effect", each.kind, each.row);
        }
        // Any success ends the delivery itself, whatever became of the row that it was sent for.
        for each in moves.iter().filter(|each| each.kind == Move::Deliver) {
            self.end((each.row.delivery.stamp, 0), Status::Delivered);
        }
    }

    fn make(&mut self, each: &RowMove) {
        let key = key_of(each.row);
        let row = self.waiting.get_mut(&key).unwrap();
        match each.kind {
            Move::Retry(_) => {
                row.move_to(each.retry_place);
                row.failures += 1;
            }
            Move::Hold | Move::HoldFor(_) => row.move_to(Place::Held),
            Move::Deliver => self.end(key, Status::Delivered),
            Move::Exhaust => self.end(key, Status::Exhausted),
            Move::Cancel => self.end(key, Status::Canceled),
            Move::Skip => drop(self.waiting.remove(&key)),
        }
    }

    fn end(&mut self, key: RowKey, status: Status) {
        self.waiting.remove(&key);
        if let (stamp, 0) = key {
            self.ended.insert(stamp, status);
        }
    }

    /// Returns whether anything was waiting.
    pub fn cancel(&mut self, stamp: Stamp) -> bool {
        let keys: Vec<_> = self.waiting.keys().copied().filter(|key| key.0 == stamp).collect();
        for key in &keys {
            self.end(*key, Status::Canceled);
        }
        !keys.is_empty()
    }

    pub fn would_replay(&self, stamp: Stamp, selection: Selection) -> bool {
        if self.waiting.keys().any(|key| key.0 == stamp && key.1 != 0) {
            return false;
        }
        if let Some(row) = self.waiting.get(&(stamp, 0)) {
            let is_between_retries = row.failures > 0 && !matches!(row.place, Place::Leased | Place::Paced);
            return is_between_retries && selection != Selection::Missing;
        }
        match (self.ended.get(&stamp), selection) {
            (None, _) => true,
            (Some(status), Selection::Failed) => *status == Status::Exhausted,
            (Some(_), Selection::Missing) => false,
            (Some(_), Selection::All) => true,
        }
    }

    /// Whether no earlier delivery of the row's ordering key is still waiting.
    pub fn is_first_of_its_key(&self, key: RowKey) -> bool {
        let ordering_key = &self.waiting[&key].ordering_key;
        ordering_key.is_none()
            || self.waiting.range(..key).all(|(_, earlier)| earlier.ordering_key != *ordering_key)
    }

    /// The moves that lead from these tables to `next`, by the diagram's names.
    pub fn moves_to(&self, next: &Self) -> BTreeSet<Edge> {
        let waiting = self.waiting.keys().chain(next.waiting.keys()).map(|(stamp, _)| stamp);
        let stamps = waiting.chain(self.ended.keys()).chain(next.ended.keys());
        let states = stamps.map(|stamp| (self.state_of(*stamp), next.state_of(*stamp)));
        states.filter(|(before, after)| before != after).map(|((from, _), (to, _))| (from, to)).collect()
    }

    /// The delivery's state, and its generation while it waits.
    fn state_of(&self, stamp: Stamp) -> (&'static str, Option<i32>) {
        let Some(row) = self.waiting.get(&(stamp, 0)) else {
            return (self.ended.get(&stamp).map_or("none", |status| status.into()), None);
        };
        let state = match row.place {
            Place::Live | Place::Bulk => "queued",
            Place::Leased | Place::Paced => "leased",
            Place::Held => "held",
        };
        (state, Some(row.generation))
    }
}
