//! An exchange of a customer's own broker.

use percent_encoding::percent_decode_str;
use url::Url;

use super::record::Record;
use crate::address::port_of;
use crate::event::Event;
use crate::profile::TextTemplate;
use crate::{Invalid, TenantId};

/// The protocol's limit on a name, a routing key and a header's name.
const SHORT_STRING_BYTES: usize = 255;

pub struct AmqpDestination {
    /// Without the brackets of an IPv6 address.
    pub host: String,
    pub port: u16,
    pub is_encrypted: bool,
    pub virtual_host: String,
    pub user: String,
    pub password: String,
    pub exchange: String,
    routing_key: TextTemplate,
}

impl AmqpDestination {
    pub(super) fn new(Record { settings, credentials, .. }: &Record, url: &Url) -> Result<Self, Invalid> {
        let Some((user, password)) = credentials.basic.as_deref().and_then(|pair| pair.split_once(':'))
        else {
            return Err(Invalid::new(
                "url",
                "must hold a user and password, as in amqps://user:password@host",
            ));
        };
        if url.query().is_some() {
            return Err(Invalid::new("url", "may have no query; for TLS, give `ca_certificate`"));
        }
        // A trailing slash would name the empty virtual host, which no broker has.
        let virtual_host = match url.path().strip_prefix('/').unwrap_or_default() {
            "" => "/".into(),
            name => percent_decode_str(name).decode_utf8_lossy(),
        };
        let Some(exchange) = &settings.exchange else {
            return Err(Invalid::new(
                "exchange",
                "is required; an empty one sends to the queue in `routing_key`",
            ));
        };
        let routing_key = settings.routing_key.as_deref().unwrap_or("{{type}}");
        let names = [("url", &*virtual_host), ("exchange", exchange), ("routing_key", routing_key)];
        let headers = credentials.headers.keys().map(|name| ("headers", name.as_str()));
        for (field, name) in names.into_iter().chain(headers) {
            if name.len() > SHORT_STRING_BYTES || name.contains(char::is_control) || name.trim() != name {
                let message =
                    "must be at most 255 bytes, with no control character, and no blank at its ends";
                return Err(Invalid::new(field, format!("has a name that {message}")));
            }
        }
        Ok(Self {
            host: url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
            port: port_of(url),
            is_encrypted: url.scheme() == "amqps",
            virtual_host: virtual_host.into(),
            user: user.to_owned(),
            password: password.to_owned(),
            exchange: exchange.clone(),
            routing_key: TextTemplate::compile(routing_key).map_err(|error| error.within("routing_key"))?,
        })
    }

    pub fn routing_key(&self, tenant: &TenantId, event: &Event) -> String {
        self.routing_key.render(tenant, event)
    }
}
