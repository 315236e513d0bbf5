//! The data of a load's events.

use std::io::{self, Write};

use rand::distr::{Alphanumeric, SampleString};

use super::orders;
use super::scenario::Data;
use super::stamp::Stamp;

pub const EVENT_TYPE: &str = "order.paid";
/// Enough distinct filler that no batch, message or database page holds the same bytes twice.
const POOL_BYTES: usize = 4 << 20;

pub enum Payloads {
    /// Objects of one size that cost only a copy to make: a stamp, a field to filter on, and random members.
    Random {
        fillers: Vec<String>,
    },
    Orders {
        size: usize,
    },
}

impl Payloads {
    pub fn new(data: Data) -> Self {
        match data {
            Data::Random(size) => {
                let mut stamp_only = Vec::new();
                write_object(&mut stamp_only, Stamp { number: 0, sent: 0 }, "")
                    .expect("a vector takes any write");
                let room = size.saturating_sub(stamp_only.len());
                Self::Random { fillers: (0..POOL_BYTES.div_ceil(size)).map(|_| filler(room)).collect() }
            }
            Data::Orders(size) => Self::Orders { size },
        }
    }

    pub fn write(&self, out: &mut Vec<u8>, stamp: Stamp) -> io::Result<()> {
        match self {
            Self::Random { fillers } => {
                write_object(out, stamp, &fillers[stamp.number as usize % fillers.len()])
            }
            Self::Orders { size } => orders::write(out, stamp, *size),
        }
    }

    pub fn event_type(&self, number: u64) -> &'static str {
        match self {
            Self::Random { .. } => EVENT_TYPE,
            Self::Orders { .. } => orders::event_type(number),
        }
    }
}

fn write_object(out: &mut Vec<u8>, stamp: Stamp, filler: &str) -> io::Result<()> {
    write!(out, r#"{{"stamp":"{stamp}","status":"paid"{filler}}}"#)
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
            Payloads::new(Data::Random(size)).write(&mut payload, stamp).unwrap();

            assert_eq!(payload.len(), size);
            assert_eq!(serde_json::from_slice::<serde_json::Value>(&payload).unwrap()["status"], "paid");
            assert_eq!(Stamp::find(&payload), Some(stamp));
        }
    }
}
