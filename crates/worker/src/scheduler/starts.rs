//! The order in which jobs that have their slots get the CPU. A job *starts* when it gets its slots, and
//! *begins* when its task is spawned.
//!
//! The runtime serves its tasks first come, first served. If a busy tenant's thousand jobs all began at once, another
//! tenant's one job would wait behind them at each of its steps. So they begin a few at a time.

use std::collections::VecDeque;

use pombo_core::EndpointKey;

/// A tenant is busy once it has more slots than this.
const BUSY_ABOVE_SLOTS: u32 = 16;
/// Busy tenants' jobs begin this many slots at a time.
const SLOTS_PER_TURN: u32 = 8;

/// The slots that a started job has.
#[derive(Clone, Copy, Debug)]
pub struct Grant {
    pub endpoint: EndpointKey,
    pub slots: u32,
}

pub struct Starts<J> {
    at_once: Vec<(J, Grant)>,
    in_turns: VecDeque<(J, Grant)>,
}

impl<J> Starts<J> {
    pub fn new() -> Self {
        Self { at_once: Vec::new(), in_turns: VecDeque::new() }
    }

    pub fn len(&self) -> usize {
        self.at_once.len() + self.in_turns.len()
    }

    /// `tenant_slots` is how many slots the job's tenant has. A paced job has a time to keep, and takes no turns.
    pub fn push(&mut self, job: J, grant: Grant, tenant_slots: u32, is_paced: bool) {
        if tenant_slots > BUSY_ABOVE_SLOTS && !is_paced {
            self.in_turns.push_back((job, grant));
        } else {
            self.at_once.push((job, grant));
        }
    }

    /// The jobs to begin now: all that take no turns, and one turn's worth of the others.
    pub fn take(&mut self) -> Vec<(J, Grant)> {
        let mut starts = std::mem::take(&mut self.at_once);
        let mut slots = 0;
        while slots < SLOTS_PER_TURN
            && let Some((job, grant)) = self.in_turns.pop_front()
        {
            slots += grant.slots;
            starts.push((job, grant));
        }
        starts
    }
}
