//! Event data that costs a copy to make and a short scan to recognise.
//!
//! Each event carries a stamp with its number and the time at which it was sent. The stamp opens with a
//! character that nothing else in a request's body uses, so the receiver finds it without parsing JSON.

use std::io::Write;

use rand::distr::{Alphanumeric, SampleString};

const MARK: u8 = b'~';
const DIGITS: usize = 10;
/// Enough distinct filler that no batch, message or database page holds the same bytes twice.
const POOL_BYTES: usize = 4 << 20;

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

/// JSON objects of one size: a stamp, a field to filter on, and random members that hardly compress.
pub struct Payloads {
    fillers: Vec<String>,
}

impl Payloads {
    pub fn new(size: usize) -> Self {
        let mut stamp_only = Vec::new();
        write_object(&mut stamp_only, Stamp { number: 0, sent: 0 }, "");
        let room = size.saturating_sub(stamp_only.len());
        Self { fillers: (0..POOL_BYTES.div_ceil(size)).map(|_| filler(room)).collect() }
    }

    pub fn write(&self, out: &mut Vec<u8>, stamp: Stamp) {
        write_object(out, stamp, &self.fillers[stamp.number as usize % self.fillers.len()]);
    }
}

fn write_object(out: &mut Vec<u8>, Stamp { number, sent }: Stamp, filler: &str) {
    let mark = char::from(MARK);
    write!(out, r#"{{"stamp":"{mark}{number:0DIGITS$x}{sent:0DIGITS$x}","status":"paid"{filler}}}"#)
        .expect("a vector takes any write");
}

/// Members of an object, each after a comma, that take `room` bytes in all.
fn filler(room: usize) -> String {
    const NAME: usize = 8;
    const VALUE: usize = 50;
    const OVERHEAD: usize = NAME + r#","":"""#.len();
    let random = |length| Alphanumeric.sample_string(&mut rand::rng(), length);
    let mut members = String::with_capacity(room);
    while let Some(left) = room.checked_sub(members.len() + OVERHEAD) {
        let length = if left < VALUE + OVERHEAD { left } else { VALUE };
        members += &format!(r#","{}":"{}""#, random(NAME), random(length));
    }
    members
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_payload_is_json_of_the_size_asked_and_gives_its_stamp_back() {
        for size in [100, 1024, 65_536] {
            let stamp = Stamp { number: 123_456, sent: 900_000_000 };
            let mut payload = Vec::new();
            Payloads::new(size).write(&mut payload, stamp);

            assert_eq!(payload.len(), size);
            assert_eq!(serde_json::from_slice::<serde_json::Value>(&payload).unwrap()["status"], "paid");
            assert_eq!(Stamp::find(&payload), Some(stamp));
        }
    }
}
