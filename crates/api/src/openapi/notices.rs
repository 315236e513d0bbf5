//! What Pombo sends of its own accord, as the document's `webhooks`.

use pombo_core::challenge;
use pombo_core::notice::INBOUND_RECEIVED;
use serde_json::{Value, json};

use super::reference;

/// The type of each notice, the schema of its `data`, and when it is sent.
const NOTICES: [(&str, &str, &str); 9] = [
    (INBOUND_RECEIVED, "InboundNotice", "A tenant's system posted to one of its connections"),
    ("pombo.delivery.exhausted", "ExhaustedNotice", "A delivery's last attempt failed"),
    ("pombo.delivery.expired", "ExpiredNotice", "Deliveries were still waiting when the retention ended"),
    ("pombo.endpoint.created", "EndpointChangeNotice", "A customer created an endpoint"),
    ("pombo.endpoint.updated", "EndpointChangeNotice", "A customer changed an endpoint"),
    ("pombo.endpoint.deleted", "EndpointChangeNotice", "A customer deleted an endpoint"),
    ("pombo.endpoint.failing", "EndpointHealthNotice", "An endpoint has begun to fail"),
    ("pombo.endpoint.recovered", "EndpointHealthNotice", "A failing endpoint succeeded"),
    ("pombo.endpoint.disabled", "EndpointHealthNotice", "An endpoint's profile disabled it"),
];

const IN_STANDARD: &str =
    "This is the body in the profile `standard`. Another profile places `data` in its own way.";

pub(super) fn add(document: &mut Value) {
    for (event_type, data, summary) in NOTICES {
        let audience = "It goes to the endpoints of the tenant `_platform`.";
        document["webhooks"][event_type] = webhook(event_type, data, summary, audience);
    }

    let audience = "It goes to a new or changed URL of a tenant with `verify_urls`, which gets no event until it has answered.";
    let mut asking = webhook(challenge::EVENT_TYPE, "Challenge", "A URL is to be verified", audience);
    asking["post"]["responses"]["2XX"] = json!({
        "description": "The value of `challenge`, in an object or alone",
        "content": {
            "application/json": {"schema": reference("Challenge")},
            "text/plain": {"schema": {"type": "string"}},
        },
    });
    document["webhooks"][challenge::EVENT_TYPE] = asking;

    // These two have no type to derive a schema from. The store writes the second in SQL.
    let schemas = &mut document["components"]["schemas"];
    schemas["Challenge"] =
        json!({"type": "object", "required": ["challenge"], "properties": {"challenge": {"type": "string"}}});
    schemas["EndpointHealthNotice"] = json!({
        "type": "object",
        "required": ["tenant", "endpoint_id", "failures", "disabled_reason"],
        "properties": {
            "tenant": reference("TenantId"),
            "endpoint_id": {"type": "string"},
            "failures": {"type": "integer", "description": "Attempts that have failed since the last success."},
            "disabled_reason": {"type": ["string", "null"], "description": "As in the endpoint's `health`."},
        },
    });
}

fn webhook(event_type: &str, data: &str, summary: &str, audience: &str) -> Value {
    let body = json!({
        "type": "object",
        "required": ["type", "timestamp", "data"],
        "properties": {
            "type": {"type": "string", "const": event_type},
            "timestamp": reference("Time"),
            "data": reference(data),
        },
    });
    json!({"post": {
        "operationId": event_type.replace('.', "_"),
        "tags": ["Notices"],
        "summary": summary,
        "description": format!("{audience} {IN_STANDARD}"),
        "security": [],
        "requestBody": {"required": true, "content": {"application/json": {"schema": body}}},
        "responses": {"2XX": {"description": "Received"}},
    }})
}
