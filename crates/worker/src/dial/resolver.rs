//! Looks up receivers' names, and tells a name that is broken from a resolver that is.
//!
//! Both show as SERVFAIL or silence. So after such a failure the resolver is asked for a random name, which no cache
//! can hold. Only a resolver that reaches the internet can say that there is no such name.

use std::net::{IpAddr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Context;
use futures_util::future::{Either, select};
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::lookup::Lookup;
use hickory_resolver::proto::op::Query;
use hickory_resolver::proto::rr::{Name, RecordType};
use hickory_resolver::{Hosts, TokioResolver};
use pombo_core::delivery::Cause;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until, timeout};

use super::failure::{Failure, Fault};

/// A name that gets its record after a failed attempt is found this much later, whatever its zone says.
const REMEMBER_ABSENCE: Duration = Duration::from_secs(1);
/// How long a good answer waits for the other family's. Many hosts have no IPv6, so an A record is worth more.
const WAIT_FOR_AAAA: Duration = Duration::from_millis(250);
const WAIT_FOR_A: Duration = Duration::from_secs(2);

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
const PROBE_SPACING: Duration = Duration::from_millis(250);
/// A failed probe counts for this long, since resolvers remember their failures for some seconds too.
const OUTAGE_LINGERS: Duration = Duration::from_secs(5);
/// How often a resolver that has never passed a probe is given another chance.
const FIRST_PROBE_SPACING: Duration = Duration::from_secs(600);

pub struct Resolver {
    /// Lookups are asynchronous, so that one customer's slow DNS ties up no thread that another needs.
    dns: TokioResolver,
    hosts: Hosts,
    /// Locked during a probe, so that many failures share one.
    probes: Mutex<Probes>,
    has_passed_a_probe: AtomicBool,
}

#[derive(Default)]
struct Probes {
    last_began: Option<Instant>,
    last_failed: Option<Instant>,
}

impl Probes {
    fn show_outage_since(&self, began: Instant) -> bool {
        self.last_failed.is_some_and(|failed| failed + OUTAGE_LINGERS >= began)
    }
}

/// What the resolver said of a name, in one family or both.
#[derive(Default)]
struct Answer {
    addresses: Vec<IpAddr>,
    /// A query got neither records nor word that there are none.
    has_failed: bool,
    /// The name has no records of any kind.
    is_absent: bool,
}

impl Resolver {
    /// With no `servers`, takes the system's.
    pub fn new(servers: &[SocketAddr]) -> anyhow::Result<Self> {
        let server = |address: &SocketAddr| {
            let mut server = NameServerConfig::udp_and_tcp(address.ip());
            server.connections.iter_mut().for_each(|connection| connection.port = address.port());
            server
        };
        let mut dns = if servers.is_empty() {
            TokioResolver::builder_tokio().context("could not read the system's DNS settings")?
        } else {
            let config = ResolverConfig::from_name_servers(servers.iter().map(server).collect());
            TokioResolver::builder_with_config(config, Default::default())
        };
        dns.options_mut().negative_max_ttl = Some(REMEMBER_ABSENCE);
        dns.options_mut().use_hosts_file = ResolveHosts::Never;
        Ok(Self {
            dns: dns.build()?,
            hosts: Hosts::from_system().unwrap_or_default(),
            probes: Mutex::default(),
            has_passed_a_probe: false.into(),
        })
    }

    /// IPv4 addresses come first. The name is taken as absolute. If there is none such, and it `may_be_internal`, the
    /// system's search domains are tried.
    pub async fn lookup(self: &Arc<Self>, host: &str, may_be_internal: bool) -> Result<Vec<IpAddr>, Failure> {
        let unresolved =
            || Failure::new(Cause::Dns, format!("The name {host} did not resolve: check it, and its DNS."));
        // From raw labels, since the parser of text refuses an underscore inside a name.
        let labels = host.strip_suffix('.').unwrap_or(host).split('.').map(str::as_bytes);
        let mut name = Name::from_labels(labels).map_err(|_| unresolved())?;
        let listed = self.in_hosts_file(&name);
        if !listed.is_empty() {
            return Ok(listed);
        }

        let may_search = may_be_internal && !host.ends_with('.');
        // As for the system's own programs, a name without a dot is first looked for in the search domains.
        name.set_fqdn(!may_search || host.contains('.'));
        let began = Instant::now();
        let mut answer = self.ask(&name).await;
        if may_search && name.is_fqdn() && answer.addresses.is_empty() && !answer.has_failed {
            let mut relative = name.clone();
            relative.set_fqdn(false);
            answer.addresses = self.ask(&relative).await.addresses;
        }
        if answer.has_failed && self.is_down(began).await {
            return Err(Self::outage());
        }
        if answer.has_failed && answer.addresses.is_empty() {
            // The resolver works now, but may have come back only since the query.
            answer = self.ask(&name).await;
        }
        match answer {
            Answer { addresses, .. } if !addresses.is_empty() => {
                self.probe_for_the_first_time(&name);
                Ok(addresses)
            }
            Answer { has_failed: true, .. } => Err(Failure::name_servers(host)),
            Answer { has_failed: false, .. } => Err(unresolved()),
        }
    }

    pub fn outage() -> Failure {
        Failure::ours(Fault::Dns, "this worker's DNS resolver is down, or cannot reach the internet".into())
    }

    fn in_hosts_file(&self, name: &Name) -> Vec<IpAddr> {
        let listed = |kind| self.hosts.lookup_static_host(&Query::query(name.clone(), kind));
        [RecordType::A, RecordType::AAAA].into_iter().filter_map(listed).flat_map(addresses_in).collect()
    }

    /// Asks for both families at once. A good answer in one outweighs the other's failure, unless it is IPv6 alone.
    async fn ask(&self, name: &Name) -> Answer {
        let a = pin!(self.query(name, RecordType::A));
        let aaaa = pin!(self.query(name, RecordType::AAAA));
        let (mut ipv4, ipv6) = match select(a, aaaa).await {
            Either::Left((ipv4, _)) if ipv4.is_absent => return ipv4,
            Either::Left((ipv4, aaaa)) => {
                let ipv6 = following(&ipv4, aaaa, WAIT_FOR_AAAA).await;
                (ipv4, ipv6)
            }
            Either::Right((ipv6, a)) => (following(&ipv6, a, WAIT_FOR_A).await, ipv6),
        };
        ipv4.addresses.extend(ipv6.addresses);
        ipv4.has_failed |= ipv6.has_failed && ipv4.addresses.is_empty();
        ipv4
    }

    async fn query(&self, name: &Name, kind: RecordType) -> Answer {
        match self.dns.lookup(name.clone(), kind).await {
            Ok(lookup) => Answer { addresses: addresses_in(lookup), ..Answer::default() },
            Err(error) => Answer {
                addresses: Vec::new(),
                has_failed: !error.is_no_records_found(),
                is_absent: error.is_nx_domain(),
            },
        }
    }

    /// Whether the resolver fails a probe now, or has failed one since `began`.
    pub async fn is_down(&self, began: Instant) -> bool {
        let asked = Instant::now();
        let mut probes = self.probes.lock().await;
        if !probes.show_outage_since(began) && probes.last_began.is_none_or(|last| last < asked) {
            if let Some(last) = probes.last_began {
                sleep_until(last + PROBE_SPACING).await;
            }
            let probe_began = Instant::now();
            if !self.probe().await {
                probes.last_failed = Some(Instant::now());
            }
            probes.last_began = Some(probe_began);
        }
        probes.show_outage_since(began)
    }

    /// [`Self::is_down`], as evidence about the route. A resolver that has never reached the internet gives none.
    pub async fn has_lost_the_internet(&self, began: Instant) -> bool {
        self.has_passed_a_probe.load(Relaxed) && self.is_down(began).await
    }

    /// Whether a probe has failed since `began`. Starts no probe.
    pub async fn was_down(&self, began: Instant) -> bool {
        self.probes.lock().await.show_outage_since(began)
    }

    /// Asks for a random name under `com`. A validating resolver could deny a random top-level name from its cache,
    /// without reaching the internet.
    async fn probe(&self) -> bool {
        let name = format!("pombo-probe-{:016x}.com.", rand::random::<u64>());
        let name = Name::from_ascii(name).expect("letters and digits make a valid name");
        let answer = timeout(PROBE_TIMEOUT, self.query(&name, RecordType::A)).await;
        let has_passed = answer.is_ok_and(|answer| !answer.has_failed);
        self.has_passed_a_probe.fetch_or(has_passed, Relaxed);
        has_passed
    }

    /// Learns, while the resolver is known to work, whether it reaches the internet at all.
    fn probe_for_the_first_time(self: &Arc<Self>, resolved: &Name) {
        if self.has_passed_a_probe.load(Relaxed) || resolved.is_localhost() {
            return;
        }
        let Ok(mut probes) = self.probes.try_lock() else { return };
        if probes.last_began.is_none_or(|last| last.elapsed() > FIRST_PROBE_SPACING) {
            probes.last_began = Some(Instant::now());
            let resolver = self.clone();
            tokio::spawn(async move { resolver.probe().await });
        }
    }
}

/// The other family's answer, for which it waits only `longest_wait` if the first answer will do.
async fn following(first: &Answer, second: impl Future<Output = Answer>, longest_wait: Duration) -> Answer {
    if first.addresses.is_empty() {
        return second.await;
    }
    timeout(longest_wait, second).await.unwrap_or(Answer { has_failed: true, ..Answer::default() })
}

fn addresses_in(lookup: Lookup) -> Vec<IpAddr> {
    lookup.answers().iter().filter_map(|record| record.data.ip_addr()).collect()
}
