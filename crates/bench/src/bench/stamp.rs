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
        Self::all(body).next()
    }

    pub fn all(body: &[u8]) -> impl Iterator<Item = Self> {
        memchr::memchr_iter(MARK, body).filter_map(|mark| Self::read(&body[mark + 1..]))
    }

    /// A form has the mark percent-encoded.
    pub fn in_form(body: &[u8]) -> Option<Self> {
        Self::read(&body[memchr::memmem::find(body, b"%7E")? + 3..])
    }

    fn read(text: &[u8]) -> Option<Self> {
        let digits = str::from_utf8(text.get(..2 * DIGITS)?).ok()?;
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
