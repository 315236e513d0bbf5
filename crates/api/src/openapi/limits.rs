//! The limits, from the constants that enforce them.

use pombo_access::TENANT_RATE;
use pombo_access::extract::MAX_BODY_BYTES;
use pombo_core::address::MAX_URL_LENGTH;
use pombo_core::catalogue::MAX_SCHEMA_BYTES;
use pombo_core::channels::MAX_CHANNELS;
use pombo_core::endpoint::{MAX_DESCRIPTION_LENGTH, MAX_HEADER_BYTES, MAX_HEADERS, MAX_PEM_BYTES};
use pombo_core::event::{MAX_BATCH_BYTES, MAX_BATCH_EVENTS, MAX_EVENT_BYTES, MAX_SUBJECTS};
use pombo_core::filter::{MAX_CONDITIONS, MAX_FILTER_BYTES};
use pombo_core::ids::MAX_NAME_LENGTH;
use pombo_core::json::MAX_DEPTH;
use pombo_core::pattern::MAX_PATTERNS;
use pombo_core::profile::MAX_SECRET_BYTES;
use pombo_core::template::{MAX_OUTPUT_BYTES, MAX_PATHS, MAX_TEMPLATE_BYTES};
use serde_json::Value;

use super::add_sentence;
use crate::connections::MAX_CONNECTIONS;
use crate::endpoints::{MAX_ALERT_EMAILS, MAX_CONFIGURATION_BYTES, MAX_ENDPOINTS, MAX_OAUTH2_BYTES};
use crate::event_types;
use crate::fields::MAX_METADATA_BYTES;
use crate::turns::{LONGEST_WAIT, READS_AT_ONCE};

/// The limits that JSON Schema has a keyword for.
const COUNTS: [(&str, &str, &str, usize); 18] = [
    ("Batch", "events", "maxItems", MAX_BATCH_EVENTS),
    ("EndpointFields", "alert_emails", "maxItems", MAX_ALERT_EMAILS),
    ("EndpointFields", "channels", "maxItems", MAX_CHANNELS),
    ("EndpointFields", "description", "maxLength", MAX_DESCRIPTION_LENGTH),
    ("EndpointFields", "event_types", "maxItems", MAX_PATTERNS),
    ("EndpointFields", "headers", "maxProperties", MAX_HEADERS),
    ("EndpointFields", "url", "maxLength", MAX_URL_LENGTH),
    ("EventTypeFields", "description", "maxLength", event_types::MAX_DESCRIPTION_LENGTH),
    ("NewConnection", "name", "maxLength", MAX_NAME_LENGTH),
    ("NewEvent", "channels", "maxItems", MAX_CHANNELS),
    ("NewEvent", "subjects", "maxItems", MAX_SUBJECTS),
    ("NewKey", "name", "maxLength", MAX_NAME_LENGTH),
    ("NewSession", "locale", "maxLength", MAX_NAME_LENGTH),
    ("NewSession", "user", "maxLength", MAX_NAME_LENGTH),
    ("TenantFields", "event_types", "maxItems", MAX_PATTERNS),
    ("TenantFields", "max_endpoints", "maximum", MAX_ENDPOINTS as usize),
    ("TenantFields", "name", "maxLength", MAX_NAME_LENGTH),
    ("TestEvent", "type", "maxLength", MAX_NAME_LENGTH),
];

/// The limits in bytes, which only a description can give.
const SIZES: [(&str, &str, usize); 14] = [
    ("ClientCertificate", "certificate", MAX_PEM_BYTES),
    ("ClientCertificate", "private_key", MAX_PEM_BYTES),
    ("EndpointFields", "ca_certificate", MAX_PEM_BYTES),
    ("EndpointFields", "filter", MAX_FILTER_BYTES),
    ("EndpointFields", "headers", MAX_HEADER_BYTES),
    ("EndpointFields", "metadata", MAX_METADATA_BYTES),
    ("EndpointFields", "oauth2", MAX_OAUTH2_BYTES),
    ("EndpointFields", "secret", MAX_SECRET_BYTES),
    ("EndpointFields", "template", MAX_TEMPLATE_BYTES),
    ("EventTypeFields", "example", MAX_EVENT_BYTES),
    ("EventTypeFields", "schema", MAX_SCHEMA_BYTES),
    ("NewConnection", "secret", MAX_SECRET_BYTES),
    ("Rotation", "secret", MAX_SECRET_BYTES),
    ("TenantFields", "metadata", MAX_METADATA_BYTES),
];

pub(super) fn add_to_fields(document: &mut Value) {
    for (schema, name, keyword, most) in COUNTS {
        field(document, schema, name)[keyword] = most.into();
    }
    for (schema, name, bytes) in SIZES {
        add_sentence(field(document, schema, name), &format!("At most {}.", size(bytes)));
    }
}

/// The limits that belong to no one field, in Markdown.
pub(super) fn in_general() -> String {
    let [event, batch, body, configuration, output] = [
        MAX_EVENT_BYTES,
        MAX_BATCH_BYTES,
        MAX_BODY_BYTES,
        MAX_CONFIGURATION_BYTES as usize,
        MAX_OUTPUT_BYTES,
    ]
    .map(size);
    let wait = LONGEST_WAIT.as_secs();
    format!(
        "A self-hosted webhook sender. Besides the limits that each field and operation gives:\n\n\
         - Each process takes {TENANT_RATE} requests a second from each tenant key or portal user. Keys with no tenant \
           have no limit.\n\
         - Each process makes one change and {READS_AT_ONCE} reads at a time for a tenant. The rest wait, and get 429 \
           after {wait} seconds.\n\
         - An event has at most {event} and {MAX_DEPTH} levels, a batch {batch}, and any other body {body}.\n\
         - A tenant has at most {MAX_ENDPOINTS} endpoints, whose settings take at most {configuration} together, and \
           {MAX_CONNECTIONS} connections.\n\
         - A filter has at most {MAX_CONDITIONS} conditions. A template has at most {MAX_PATHS} paths, and makes a body \
           of at most {output}."
    )
}

fn field<'a>(document: &'a mut Value, schema: &str, name: &str) -> &'a mut Value {
    let pointer = format!("/components/schemas/{schema}/properties/{name}");
    document.pointer_mut(&pointer).expect("a limit names a field of the document")
}

fn size(bytes: usize) -> String {
    if bytes < 1 << 20 { format!("{} KiB", bytes >> 10) } else { format!("{} MiB", bytes >> 20) }
}
