//! What each event carries for the receiver to recognise it by.
//!
//! A stamp opens with a character that nothing else in a request's body uses, so the receiver finds it without
//! parsing JSON.

use std::fmt::{self, Display, Formatter};

const MARK: u8 = b'~';
const DIGITS: usize = 10;

/// An event's number in its run, and when it was sent, in microseconds of the run's clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub number: u64,
    pub sent: u64,
}

impl Stamp {
    pub fn find(body: &[u8]) -> Option<Self> {
        let start = body.iter().position(|&byte| byte == MARK)? + 1;
        let digits = str::from_utf8(body.get(start..start + 2 * DIGITS)?).ok()?;
        let (number, sent) = digits.split_at_checked(DIGITS)?;
        Some(Self {
            number: u64::from_str_radix(number, 16).ok()?,
            sent: u64::from_str_radix(sent, 16).ok()?,
        })
    }
}

impl Display for Stamp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:0DIGITS$x}{:0DIGITS$x}", char::from(MARK), self.number, self.sent)
    }
}
