//! The result of one check, with how to fix what is wrong.

use std::fmt::{self, Display};

use serde::Serialize;

#[derive(Serialize)]
pub struct Check {
    check: &'static str,
    pub status: Status,
    detail: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Warning,
    Failure,
}

impl Check {
    pub fn ok(check: &'static str, detail: impl Display) -> Self {
        Self { check, status: Status::Ok, detail: format!("{detail:#}"), fix: None }
    }

    pub fn warning(check: &'static str, detail: impl Display, fix: impl Display) -> Self {
        Self { status: Status::Warning, fix: Some(fix.to_string()), ..Self::ok(check, detail) }
    }

    pub fn failure(check: &'static str, detail: impl Display, fix: impl Display) -> Self {
        Self { status: Status::Failure, ..Self::warning(check, detail, fix) }
    }
}

impl Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match self.status {
            Status::Ok => "ok",
            Status::Warning => "warn",
            Status::Failure => "FAIL",
        };
        write!(f, "{status:6}{:12}{}", self.check, self.detail)?;
        if let Some(fix) = &self.fix {
            write!(f, "\n{:18}{fix}", "")?;
        }
        Ok(())
    }
}
