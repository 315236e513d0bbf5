//! Tells a receiver that cannot be reached from a worker that can reach nobody. No packet is sent for that.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use pombo_core::address::{AddressRules, Owner};
use tokio::time::Instant;

/// Addresses that are reserved for documentation, so only a default route covers them.
const ANY_IPV4: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1));
const ANY_IPV6: IpAddr = IpAddr::V6(Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1));

/// A *witness* is a host that has answered lately. If this many fall silent together, while no other host answers, the
/// fault is probably our route.
const WITNESSES: usize = 2;
/// A host is a witness for this long after it was last heard, so hosts that are really gone excuse nobody for longer.
const WITNESS_FOR: Duration = Duration::from_secs(300);
/// A witness counts once it has been silent for this long, since any dial takes a moment.
pub const SILENCE: Duration = Duration::from_secs(1);

pub struct Routes {
    /// A host that has never had a route in one family is not in an outage for the lack of it.
    expects_ipv4: AtomicBool,
    expects_ipv6: AtomicBool,
    /// Public and private hosts are watched apart, since the private network goes on answering when the internet is
    /// lost.
    public: Arc<Watch>,
    private: Arc<Watch>,
}

impl Routes {
    pub fn new() -> Self {
        let has_ipv6 = is_routed(ANY_IPV6);
        Self {
            expects_ipv4: (is_routed(ANY_IPV4) || !has_ipv6).into(),
            expects_ipv6: has_ipv6.into(),
            public: Arc::default(),
            private: Arc::default(),
        }
    }

    pub fn note_connection(&self, address: IpAddr) {
        if !address.is_loopback() {
            self.family(address).0.store(true, Relaxed);
        }
    }

    /// Whether the routing table has no way to any of `addresses`, because it has lost its default route.
    pub fn are_lost(&self, addresses: &[IpAddr]) -> bool {
        let has_lost_default = |address: &IpAddr| {
            let (is_expected, any) = self.family(*address);
            is_expected.load(Relaxed) && !is_routed(any)
        };
        !addresses.iter().copied().any(is_routed) && addresses.iter().any(has_lost_default)
    }

    pub fn watch(&self, address: IpAddr) -> &Arc<Watch> {
        let is_public = AddressRules::default().check_address(Owner::Customer, address, true).is_ok();
        if is_public { &self.public } else { &self.private }
    }

    fn family(&self, address: IpAddr) -> (&AtomicBool, IpAddr) {
        if address.is_ipv4() { (&self.expects_ipv4, ANY_IPV4) } else { (&self.expects_ipv6, ANY_IPV6) }
    }
}

/// Connecting a UDP socket only consults the routing table.
fn is_routed(address: IpAddr) -> bool {
    let local: IpAddr =
        if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    UdpSocket::bind((local, 0)).and_then(|socket| socket.connect((address, 443))).is_ok()
}

/// Which hosts answer, and which have stopped.
#[derive(Default)]
pub struct Watch(Mutex<Hosts>);

#[derive(Default)]
struct Hosts {
    heard: HashMap<String, Instant>,
    last_heard: Option<Instant>,
    /// The hosts of `heard` that were dialled after anyone was last heard, and when they first were.
    silent: HashMap<String, Instant>,
    last_outage: Option<Instant>,
}

impl Hosts {
    fn is_witness(&self, host: &str) -> bool {
        self.heard.get(host).is_some_and(|heard| heard.elapsed() < WITNESS_FOR)
    }
}

impl Watch {
    /// Anything came back from `host`, be it only a refusal.
    pub fn heard(&self, host: &str) {
        let mut hosts = self.0.lock();
        let now = Instant::now();
        hosts.last_heard = Some(now);
        hosts.silent.clear();
        if let Some(heard) = hosts.heard.get_mut(host) {
            *heard = now;
            return;
        }
        if hosts.heard.len() == hosts.heard.capacity() {
            hosts.heard.retain(|_, heard| heard.elapsed() < WITNESS_FOR);
        }
        hosts.heard.insert(host.to_owned(), now);
    }

    /// Returns whether `host` is a witness.
    pub fn dialling(&self, host: &str) -> bool {
        let mut hosts = self.0.lock();
        let is_witness = hosts.is_witness(host);
        if is_witness {
            hosts.silent.entry(host.to_owned()).or_insert_with(Instant::now);
        }
        is_witness
    }

    /// Whether nobody was heard in the second half of a wait. The first half may have come before the outage.
    pub fn is_quiet(&self, began: Instant) -> bool {
        self.0.lock().last_heard.is_none_or(|heard| heard <= began + began.elapsed() / 2)
    }

    pub fn has_witnesses(&self) -> bool {
        let hosts = self.0.lock();
        let testifies =
            |(host, since): &(&String, &Instant)| since.elapsed() >= SILENCE && hosts.is_witness(host);
        hosts.silent.iter().filter(testifies).nth(WITNESSES - 1).is_some()
    }

    pub fn note_outage(&self) {
        self.0.lock().last_outage = Some(Instant::now());
    }

    pub fn had_outage_since(&self, began: Instant) -> bool {
        self.0.lock().last_outage.is_some_and(|outage| outage >= began)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn it_takes_two_hosts_that_answered_lately_and_no_other_answer_to_show_an_outage() {
        let watch = Watch::default();
        watch.heard("a");
        watch.heard("b");
        assert_eq!(["a", "a", "new", "newer"].map(|host| watch.dialling(host)), [true, true, false, false]);
        tokio::time::sleep(SILENCE).await;
        assert!(!watch.has_witnesses());

        watch.dialling("b");
        tokio::time::sleep(SILENCE).await;
        assert!(watch.has_witnesses());

        watch.heard("c");
        assert!(!watch.has_witnesses());
    }

    #[test]
    fn a_family_that_this_host_never_had_is_not_lost() {
        let routes = Routes { expects_ipv6: false.into(), ..Routes::new() };
        assert!(!routes.are_lost(&[ANY_IPV6]));
        assert!(!routes.are_lost(&[Ipv4Addr::LOCALHOST.into()]));
    }
}
