//! Exit codes, which mean the same in every tool.

use std::process::ExitCode;

use crate::client;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Yes = 0,
    /// The tool did its job, and the answer is no: an event was refused, or a check failed.
    No = 1,
    /// The arguments, a file, the key or a login are wrong. The argument parser uses this code too.
    Misused = 2,
    /// A server is away, so the same command may work later.
    Unreachable = 3,
}

impl Exit {
    pub fn from_answer(is_yes: bool) -> Self {
        if is_yes { Self::Yes } else { Self::No }
    }

    pub(crate) fn of(error: &anyhow::Error) -> Self {
        let is_away = matches!(error.downcast_ref(), Some(client::Error::Unreachable { .. }))
            || error.downcast_ref::<pombo_broker::Error>().is_some_and(|error| !error.blames_the_url());
        if is_away { Self::Unreachable } else { Self::Misused }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
