use pombo_core::Json;
use pombo_core::catalogue::Schema;
use serde_json::json;

use super::*;

fn only(text: &str, data_at: Option<&str>) -> (String, Result<EventType>) {
    let [entry] = <[Entry; 1]>::try_from(read(text, data_at).unwrap()).ok().unwrap();
    (entry.name, entry.event_type)
}

fn names(text: &str) -> Vec<String> {
    read(text, None).unwrap().into_iter().map(|entry| entry.event_type.map(|_| entry.name).unwrap()).collect()
}

/// A document with one webhook, whose body has this schema.
fn webhook(schema: Value, schemas: Value) -> String {
    let post = json!({"requestBody": {"content": {"application/json": {"schema": schema}}}});
    json!({"openapi": "3.0.3", "x-webhooks": {"key": {"post": post}}, "components": {"schemas": schemas}})
        .to_string()
}

fn accepts(event_type: &EventType, data: Value) -> bool {
    Schema::compile(&Json::of(&event_type.schema)).unwrap().check(&Json::of(&data)).is_ok()
}

#[test]
fn an_envelope_that_is_built_of_parts_gives_its_data_and_its_type() {
    let own = json!({"properties": {"type": {"enum": ["order.paid"]}, "data": {"required": ["total"]}}});
    let base =
        json!({"required": ["type"], "properties": {"type": {"type": "string"}, "data": {"type": "object"}}});
    let text = webhook(json!({"allOf": [{"$ref": "#/components/schemas/Base"}, own]}), json!({"Base": base}));

    let (name, event_type) = only(&text, None);

    let event_type = event_type.unwrap();
    assert_eq!(name, "order.paid");
    assert_eq!(
        [json!({"total": 1}), json!({}), json!(1)].map(|data| accepts(&event_type, data)),
        [true, false, false]
    );
    let (name, whole) = only(&text, Some("."));
    assert!(name == "key" && !accepts(&whole.unwrap(), json!({"total": 1})));
    assert_eq!(only(&text, Some("data.object")).1.unwrap_err().to_string(), "its body has no `data.object`");
}

#[test]
fn a_body_whose_data_is_a_date_is_no_envelope() {
    let body =
        json!({"type": "object", "properties": {"tipo": {"type": "string"}, "data": {"type": "string"}}});
    let (_, event_type) = only(&webhook(body, json!({})), None);
    assert!(accepts(&event_type.unwrap(), json!({"tipo": "pago", "data": "2026-10-23"})));
}

#[test]
fn references_and_older_keywords_keep_their_meaning() {
    let node = json!({"type": "object", "properties": {
        "default": {"$ref": "#/components/schemas/a~1b%20c"},
        "parent": {"$ref": "#/components/schemas/Node", "nullable": true},
        "pair": {"items": [{"type": "string"}], "additionalItems": false},
        "$ref": {"const": {"$ref": "text"}},
    }});
    let positive = json!({"minimum": 0, "exclusiveMinimum": true});
    let text =
        webhook(json!({"$ref": "#/components/schemas/Node"}), json!({"Node": node, "a/b c": positive}));

    let event_type = only(&text, None).1.unwrap();

    let good = json!({"default": 1, "parent": {"parent": null}, "pair": ["a"], "$ref": {"$ref": "text"}});
    assert!(accepts(&event_type, good));
    for bad in [json!({"parent": {"default": 0}}), json!({"parent": 1}), json!({"pair": ["a", "b"]})] {
        assert!(!accepts(&event_type, bad.clone()), "{bad}");
    }
}

#[test]
fn a_reference_that_cannot_be_followed_is_named() {
    let schemas = json!({"A": {"$ref": "#/components/schemas/A"}, "B": {"allOf": [{"$ref": "#/components/schemas/B"}]}});
    for (schema, words) in [
        (
            json!({"items": {"$ref": "#/components/schemas/C"}}),
            "`$ref: #/components/schemas/C` names nothing",
        ),
        (json!({"items": {"$ref": "order.yaml"}}), "`$ref: order.yaml` leads out of the document"),
        (json!({"$ref": "#/components/schemas/A"}), "goes round in a circle"),
        (json!({"$ref": "#/components/schemas/B"}), "is made of itself"),
    ] {
        let error = only(&webhook(schema, schemas.clone()), None).1.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn asyncapi_gives_what_the_application_sends() {
    let version_2 = "
asyncapi: 2.6.0
channels:
  order.paid: {subscribe: {message: {payload: {type: object}}}}
  orders:
    subscribe: {message: {oneOf: [$ref: '#/components/messages/order.sent', {name: order.lost}]}}
    publish: {message: {name: command}}
components: {messages: {order.sent: {}}}
";
    assert_eq!(names(version_2), ["order.paid", "order.sent", "order.lost"]);
    let version_3 = "
asyncapi: 3.0.0
channels:
  orders: {messages: {order.paid: {$ref: '#/components/messages/paid'}, command: {}}}
  refunds: {messages: {refund: {name: order.refunded}}}
operations:
  a: {action: send, channel: {$ref: '#/channels/orders'}, messages: [$ref: '#/channels/orders/messages/order.paid']}
  b: {action: send, channel: {$ref: '#/channels/refunds'}}
  c: {action: receive, channel: {$ref: '#/channels/orders'}}
components:
  messages:
    paid:
      summary: Paid.
      x-deprecated: true
      payload: {schemaFormat: 'application/schema+json;version=draft-07', schema: {type: object}}
      examples: [payload: {country: NO, postcode: 01310}]
";
    assert_eq!(names(version_3), ["order.paid", "order.refunded"]);
    let paid = EventType {
        description: Some("Paid.".to_owned()),
        schema: Some(json!({"type": "object"})),
        example: Some(json!({"country": "NO", "postcode": "01310"})),
        deprecated: Some(true),
        data_at: Vec::new(),
        notes: Vec::new(),
    };
    assert_eq!(read(version_3, None).unwrap().remove(0).event_type.unwrap(), paid);
}

#[test]
fn many_webhooks_can_share_one_anchor() {
    let webhooks: String = (0..300).map(|number| format!("  e{number}: *shared\n")).collect();
    assert_eq!(
        names(&format!("openapi: 3.1.0\nx-shared: &shared {{post: {{}}}}\nwebhooks:\n{webhooks}")).len(),
        300
    );
}

#[test]
fn a_document_that_is_no_catalogue_or_would_take_all_memory_is_refused() {
    let aliases = |first: &str| {
        let level =
            |level: usize| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
        format!("a0: &a0 {first}\n") + &(1..12).map(level).collect::<String>()
    };
    for (text, words) in [
        ("swagger: '2.0'".to_owned(), "neither `openapi` nor `asyncapi`"),
        ("openapi: 3.1.0\npaths: {}".to_owned(), "describes no webhook"),
        ("asyncapi: 1.2.0".to_owned(), "only 2 and 3"),
        (aliases("x"), "not YAML that can be read"),
        (aliases(&"x".repeat(1 << 20)), "not YAML that can be read"),
        (format!("a: {}", "[".repeat(10_000)), "not YAML that can be read"),
        (r#"{"a":"#.repeat(10_000), "not valid JSON"),
    ] {
        let error = read(&text, None).err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
}
