//! Where a request may go. Customers choose the URLs, so by default that is only the public internet, over HTTPS.

use std::net::{IpAddr, SocketAddr};
use std::sync::LazyLock;

use ipnet::IpNet;
use url::{Host, Position, Url};

use crate::{Invalid, TenantId};

pub const MAX_URL_LENGTH: usize = 2048;

/// IANA's special-purpose blocks, multicast, and Azure's host agent, which has a public address.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
     192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
     ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20"
        .split_whitespace()
        .map(|block| block.parse().expect("the table is made of networks"))
        .collect()
});

#[derive(Clone, Debug, Default)]
pub struct AddressRules {
    pub allow_http: bool,
    pub allow_networks: Vec<IpNet>,
    pub platform_networks: Vec<IpNet>,
    /// The one port that `pombo dev --demo` opens. No setting can open it.
    pub demo_receiver: Option<SocketAddr>,
}

/// Whose endpoint a request is for, since the platform's own may reach further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Customer,
    Platform,
}

impl From<&TenantId> for Owner {
    fn from(tenant: &TenantId) -> Self {
        if tenant.is_platform() { Self::Platform } else { Self::Customer }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Blocked {
    #[error("must start with https://")]
    NotHttps,
    #[error("must start with amqps://")]
    NotAmqps,
    // The message leaves out the address, which would tell a customer what an internal name resolves to.
    #[error("points to a private, loopback or link-local address, which is not allowed")]
    NotPublic,
}

impl AddressRules {
    /// Judges an address that is about to be dialled.
    pub fn check_socket(&self, owner: Owner, socket: SocketAddr, is_https: bool) -> Result<(), Blocked> {
        if self.demo_receiver == Some(socket) {
            Ok(())
        } else {
            self.check_address(owner, socket.ip(), is_https)
        }
    }

    /// Judges an address, whatever the port.
    pub fn check_address(&self, owner: Owner, address: IpAddr, is_https: bool) -> Result<(), Blocked> {
        let address = address.to_canonical();
        let is_in = |networks: &[IpNet]| networks.iter().any(|network| network.contains(&address));
        if owner == Owner::Platform && is_in(&self.platform_networks) {
            Ok(())
        } else if is_in(&NOT_PUBLIC) && !is_in(&self.allow_networks) {
            Err(Blocked::NotPublic)
        } else if !is_https && !self.allow_http {
            Err(Blocked::NotHttps)
        } else {
            Ok(())
        }
    }

    /// Refuses, when it is saved, a URL that could never be dialled. A name is judged again at each connection.
    pub fn check_url(&self, owner: Owner, url: &Url) -> Result<(), Blocked> {
        let is_https = matches!(url.scheme(), "https" | "amqps");
        let check = |address: IpAddr| self.check_socket(owner, (address, port_of(url)).into(), is_https);
        let may_be_internal = owner == Owner::Platform && !self.platform_networks.is_empty();
        // The parser takes any host of an AMQP URL for a name.
        let verdict = match Host::parse(url.host_str().unwrap_or_default()).ok() {
            Some(Host::Ipv4(address)) => check(address.into()),
            Some(Host::Ipv6(address)) => check(address.into()),
            Some(Host::Domain(name))
                if name.trim_end_matches('.').rsplit('.').next() == Some("localhost") =>
            {
                check([127, 0, 0, 1].into()).or_else(|_| check(std::net::Ipv6Addr::LOCALHOST.into()))
            }
            _ if is_https || self.allow_http || may_be_internal => Ok(()),
            _ => Err(Blocked::NotHttps),
        };
        verdict.map_err(|blocked| if url.scheme() == "amqp" { blocked.for_amqp() } else { blocked })
    }
}

impl Blocked {
    fn for_amqp(self) -> Self {
        if self == Self::NotHttps { Self::NotAmqps } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Http,
    Amqp,
}

pub fn port_of(url: &Url) -> u16 {
    url.port_or_known_default().unwrap_or(if url.scheme() == "amqps" { 5671 } else { 5672 })
}

/// Whether two URLs have one scheme, host and port. [`Url::origin`] knows that only of HTTP.
pub fn is_same_origin(one: &Url, other: &Url) -> bool {
    (one.scheme(), one.host_str(), port_of(one)) == (other.scheme(), other.host_str(), port_of(other))
}

/// Reads an HTTP URL as it was typed or pasted.
pub fn parse_url(field: &str, text: &str) -> Result<Url, Invalid> {
    parse_url_of(Protocol::Http, field, text)
}

fn parse_url_of(protocol: Protocol, field: &str, text: &str) -> Result<Url, Invalid> {
    let (schemes, example, wrong_scheme) = match protocol {
        Protocol::Http => (["http", "https"], "https://example.com/hook", Blocked::NotHttps),
        Protocol::Amqp => (["amqp", "amqps"], "amqps://user:password@example.com", Blocked::NotAmqps),
    };
    let text = text.trim();
    // The parser would drop control characters silently.
    if text.contains(char::is_control) {
        return Err(Invalid::new(field, "holds a line break or another control character"));
    }
    let mut url = Url::parse(text)
        .map_err(|error| Invalid::new(field, format!("is not a URL such as {example}: {error}")))?;
    url.set_fragment(None);
    if !schemes.contains(&url.scheme()) || !url.has_host() {
        return Err(Invalid::new(field, wrong_scheme));
    }
    if url.as_str().len() > MAX_URL_LENGTH {
        return Err(Invalid::new(field, format!("is longer than {MAX_URL_LENGTH} characters")));
    }
    url.as_str().parse::<http::Uri>().map_err(|error| Invalid::new(field, error))?;
    Ok(url)
}

/// Reads a URL that is about to replace `stored`, and may hold a user and password.
pub fn parse_new_url(
    protocol: Protocol,
    field: &str,
    text: &str,
    stored: Option<&Url>,
) -> Result<Url, Invalid> {
    let url = parse_url_of(protocol, field, text);
    let is_stored = (url.as_ref().ok().zip(stored))
        .is_some_and(|(url, stored)| url[Position::BeforeHost..] == stored[Position::BeforeHost..]);
    if (!is_stored || text.contains('#')) && has_host_inside_credentials(text.trim()) {
        let message = "has an `@` after its host. In a user or a password, percent-encode `#` as %23, `/` as %2F, \
                       `?` as %3F and `\\` as %5C; anywhere else, percent-encode `@` as %40";
        return Err(Invalid::new(field, message));
    }
    url
}

/// Whether a `#`, `/`, `?` or `\` seems to stand in the user or the password. A parser ends the host there, and
/// would send the rest of the password to whichever host the user's name spells.
fn has_host_inside_credentials(text: &str) -> bool {
    let Some((_, after_scheme)) = text.split_once("://") else { return false };
    let Some(end) = after_scheme.find(['#', '/', '?', '\\']) else { return false };
    let (authority, rest) = after_scheme.split_at(end);
    let Some((before_at, _)) = rest.split_once('@') else { return false };
    if rest.split_once('#').is_some_and(|(_, fragment)| fragment.contains('@')) || rest.starts_with('\\') {
        return true;
    }

    // An `@` is common enough in a path or a query, so the host decides.
    let host = authority.rsplit('@').next().unwrap_or_default();
    if host.starts_with('[') {
        return false;
    }
    let name = host.split(':').next().unwrap_or_default();
    let is_local = name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok();
    match host.split_once(':') {
        _ if !name.contains('.') && !is_local => true,
        None => false,
        Some((_, port)) if port.parse::<u16>().is_err() => true,
        // `ana.silva:2024/Winter@` also reads as a host and a port, unlike `example.com:8443/users/ana@`.
        Some(_) => {
            !is_local
                && before_at
                    .strip_prefix('/')
                    .is_none_or(|path| !path.is_empty() && !path.contains(['/', '?']))
        }
    }
}

#[cfg(test)]
mod tests;
