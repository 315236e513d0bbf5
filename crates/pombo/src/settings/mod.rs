//! Every setting, checked before anything starts.

mod layers;
mod mail;
mod portal;

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use ipnet::IpNet;
use pombo_broker::Topology;
use pombo_core::address::{AddressRules, parse_url};
use pombo_core::profile::Profiles;
use pombo_core::source::{OutboxSettings, Source, SourceSettings};
use pombo_core::vault::Vault;
use pombo_store::bucket::Bucket;
use pombo_worker::{Egress, Limits};
use url::Url;

use layers::{Layers, list, read_secret};
use mail::Mail;

pub const LISTEN_PORT: u16 = 8080;
pub const METRICS_PORT: u16 = 9464;

/// By then most retries and most questions about an event are over, and a quiet tenant has several events to pack.
const DEFAULT_PACK_AFTER: Duration = Duration::from_hours(6);
const MIN_ADMIN_KEY_LENGTH: usize = 32;

#[derive(Clone, Copy)]
pub enum LogFormat {
    Json,
    Text,
}

pub struct Settings {
    pub database_url: String,
    pub amqp_url: String,
    pub admin_key: Option<String>,
    pub vault: Vault,
    pub listen: SocketAddr,
    pub metrics_listen: SocketAddr,
    pub public_url: Option<Url>,
    pub trusted_proxies: Vec<IpNet>,
    pub portal: pombo_portal::Options,
    /// `None` sends no mail.
    pub mail: Option<Mail>,
    pub namespace: String,
    pub default_profile: String,
    pub egress: Egress,
    /// `None` leaves the retention to the database.
    pub retention: Option<Duration>,
    pub pack_after: Duration,
    /// `None` keeps packs in Postgres.
    pub bucket: Option<Bucket>,
    pub limits: Limits,
    pub log: String,
    pub log_format: LogFormat,
    pub otlp_endpoint: Option<Url>,
    pub profiles: Profiles,
    pub sources: Vec<Source>,
}

/// The profiles alone, for the tools that need no server.
pub fn profiles() -> Result<Profiles> {
    Ok(Profiles::load(Layers::gather(&[])?.section("profiles")?)?)
}

/// The runtime's threads alone, since the runtime starts first. [`Settings::load`] reports any mistake.
pub fn threads() -> Option<usize> {
    Layers::gather(&[]).ok()?.with("threads", thread_count).ok()?
}

impl Settings {
    /// `defaults` are by key, and yield to both the file and the environment.
    pub fn load(defaults: &[(&str, String)]) -> Result<Self> {
        let mut from = Layers::gather(defaults)?;
        let database_url = from.secret("database_url", text)?;
        let amqp_url = from.secret("amqp_url", text)?;
        let key = from.secret("encryption_key", str::parse)?;
        let previous_keys = from.secret("previous_encryption_keys", |keys| list(keys, str::parse))?;
        let admin_key = from.secret("admin_key", admin_key)?;
        let listen = from.with("listen", address)?.unwrap_or(([127, 0, 0, 1], LISTEN_PORT).into());
        let metrics_listen =
            from.with("metrics_listen", address)?.unwrap_or(([127, 0, 0, 1], METRICS_PORT).into());
        let public_url = from.with("public_url", |url| parse_url("", url))?;
        let trusted_proxies = from.with("trusted_proxies", |text| list(text, network))?.unwrap_or_default();
        let namespace = from.with("namespace", Topology::check_namespace)?.unwrap_or("pombo".into());
        let portal = portal::options(&mut from)?;
        let mail = mail::mail(&mut from)?;
        let profiles = Profiles::load(from.section("profiles")?)?;
        let default_profile =
            from.with("default_profile", |name| profiles.get(name).map(|_| name.to_owned()))?;
        let egress = egress(&mut from)?;
        let retention = from.with("retention", pombo_core::parse_retention)?;
        let pack_after = from.with("pack_after", pombo_core::parse_retention)?.unwrap_or(DEFAULT_PACK_AFTER);
        let bucket = from.with("payload_store", Bucket::new)?;
        let limits = Limits {
            total: from.with("max_in_flight", count)?.unwrap_or(8000),
            endpoint: from.with("endpoint_max_in_flight", count)?.unwrap_or(128),
        };
        from.with("threads", thread_count)?;
        let log = from.parsed("log")?.unwrap_or("info".into());
        let log_format = from.with("log_format", log_format)?.unwrap_or(LogFormat::Json);
        let otlp_endpoint = from.with("otlp_endpoint", collector)?;
        let sources = sources(from.section("sources")?)?;
        // Unknown settings are reported first, since a required setting is often missing only because it is misspelt.
        from.refuse_unknown()?;
        let database_url = database_url.context("POMBO_DATABASE_URL is required")?;
        let amqp_url = amqp_url.context("POMBO_AMQP_URL is required")?;
        let key = key.context("POMBO_ENCRYPTION_KEY is required; make one with `openssl rand -base64 32`")?;
        Ok(Self {
            database_url,
            amqp_url,
            vault: Vault::new(key, previous_keys.unwrap_or_default()),
            default_profile: default_profile.unwrap_or("standard".into()),
            admin_key,
            listen,
            metrics_listen,
            public_url,
            trusted_proxies,
            portal,
            mail,
            namespace,
            egress,
            retention,
            pack_after,
            bucket,
            limits,
            log,
            log_format,
            otlp_endpoint,
            profiles,
            sources,
        })
    }
}

fn egress(from: &mut Layers) -> Result<Egress> {
    let addresses = AddressRules {
        allow_http: from.with("allow_http", switch)?.unwrap_or(false),
        allow_networks: from.with("allow_networks", |text| list(text, network))?.unwrap_or_default(),
        platform_networks: from.with("platform_networks", |text| list(text, network))?.unwrap_or_default(),
        demo_receiver: None,
    };
    let proxy = |text: &str| {
        let url = parse_url("", text).ok().filter(|url| url.scheme() == "http");
        url.context("must look like http://proxy:3128")
    };
    let dns_servers = from.with("dns_servers", |text| list(text, dns_server))?.unwrap_or_default();
    Ok(Egress { addresses, proxy: from.secret("egress_proxy", proxy)?, dns_servers })
}

fn dns_server(text: &str) -> Result<SocketAddr> {
    let server = text.parse().or_else(|_| text.parse::<IpAddr>().map(|address| (address, 53).into()));
    let server = server.ok().filter(|server: &SocketAddr| server.port() != 0);
    server.with_context(|| format!("`{text}` is not an IP address and a port, such as 10.0.0.2:53"))
}

fn sources(all: Vec<SourceSettings>) -> Result<Vec<Source>> {
    let mut sources: Vec<Source> = Vec::new();
    for (index, settings) in all.into_iter().enumerate() {
        let is_new = sources.iter().all(|earlier| earlier.settings.name != settings.name);
        ensure!(is_new, "sources[{index}].name: `{}` is used twice", settings.name);
        let mut source = Source::new(settings).map_err(|error| error.within(format!("sources[{index}]")))?;
        if let Some(OutboxSettings { url, url_file: Some(path), .. }) = &mut source.settings.outbox {
            *url = read_secret(path).with_context(|| format!("sources[{index}].outbox.url_file"))?;
        }
        sources.push(source);
    }
    Ok(sources)
}

fn text(text: &str) -> Result<String, Infallible> {
    Ok(text.to_owned())
}

fn admin_key(key: &str) -> Result<String> {
    let is_usable =
        key.len() >= MIN_ADMIN_KEY_LENGTH && key.chars().all(|character| character.is_ascii_graphic());
    ensure!(is_usable, "must be at least {MIN_ADMIN_KEY_LENGTH} visible ASCII characters");
    Ok(key.to_owned())
}

fn address(text: &str) -> Result<SocketAddr> {
    let address = text.to_socket_addrs().ok().and_then(|addresses| addresses.min());
    address.context("must be an address and a port, such as 127.0.0.1:8080")
}

fn collector(text: &str) -> Result<Url> {
    parse_url("", text).ok().context("must look like http://collector:4318")
}

fn switch(text: &str) -> Result<bool> {
    match text.to_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(anyhow!("must be true or false")),
    }
}

fn network(text: &str) -> Result<IpNet> {
    let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    network.map_err(|_| anyhow!("`{text}` is not a network such as 10.0.0.0/8"))
}

fn count(text: &str) -> Result<u32> {
    text.parse()
        .ok()
        .filter(|count| (1..=1_000_000).contains(count))
        .context("must be a number from 1 to 1000000")
}

fn thread_count(text: &str) -> Result<usize> {
    text.parse().ok().filter(|count| (1..=1024).contains(count)).context("must be a number from 1 to 1024")
}

fn log_format(text: &str) -> Result<LogFormat> {
    match text.to_lowercase().as_str() {
        "json" => Ok(LogFormat::Json),
        "text" => Ok(LogFormat::Text),
        _ => Err(anyhow!("must be json or text")),
    }
}
