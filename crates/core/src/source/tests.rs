use super::*;
use crate::samples::refusal;

const RETENTION: Duration = Duration::from_secs(3600);
const EVENT: &str = r#"{"tenant": "shop-{{body.account}}", "type": "{{routing_key}}", "id": "{{message_id}}", "data": "{{body}}"}"#;

fn source(change: impl FnOnce(&mut SourceSettings)) -> Result<Source, Invalid> {
    let mut settings = SourceSettings {
        name: "orders".into(),
        exchange: "shop".into(),
        bindings: vec!["order.#".into()],
        event: Some(EVENT.into()),
        ..SourceSettings::default()
    };
    change(&mut settings);
    Source::new(settings)
}

fn edited(from: &str, to: &str) -> Result<Source, Invalid> {
    source(|settings| settings.event = Some(EVENT.replace(from, to)))
}

fn message(body: &str) -> Published<'_> {
    Published {
        body: body.as_bytes(),
        routing_key: "order.paid".into(),
        message_id: Some("m1".into()),
        headers: [("tenant".into(), "acme".into())].into(),
        ..Published::default()
    }
}

fn identity(new: &NewEvent) -> [&str; 3] {
    [new.tenant.as_str(), &new.event.event_type, &new.event.id]
}

#[test]
fn a_message_fills_in_only_what_its_event_leaves_out() {
    assert_eq!(identity(&message(r#"{"data": 1}"#).event(RETENTION).unwrap()), ["acme", "order.paid", "m1"]);
    let whole = message(r#"{"tenant": "a", "type": "b", "id": "c", "data": 1}"#);
    assert_eq!(identity(&whole.event(RETENTION).unwrap()), ["a", "b", "c"]);
    refusal(Published { message_id: None, ..message(r#"{"data": 1}"#) }.event(RETENTION), "id", "message_id");
}

#[test]
fn a_source_maps_a_message_and_keeps_its_bytes() {
    let optional = r#""key": "{{headers.tenant}}", "created_at": "{{timestamp}}", "data""#;
    let body = r#"{"account": 7, "total": 1.10}"#;
    let new = edited(r#""data""#, optional).unwrap().event(&message(body), RETENTION).unwrap().unwrap();
    assert_eq!(identity(&new), ["shop-7", "order.paid", "m1"]);
    assert_eq!((new.event.data.as_str(), new.event.key.as_deref()), (body, Some("acme")));
}

#[test]
fn a_message_is_rejected_if_it_lacks_any_part_of_its_identity() {
    let map = |message| source(|_| ()).unwrap().event(&message, RETENTION);
    refusal(map(message("{}")), "tenant", "no `body.account`");
    refusal(map(message(r#"{"account": null}"#)), "tenant", "no `body.account`");
    refusal(map(Published { message_id: None, ..message(r#"{"account": 7}"#) }), "id", "no `message_id`");
    refusal(map(message("<order/>")), "", "not valid JSON");
}

#[test]
fn a_message_is_rejected_if_it_has_nothing_of_its_data() {
    let data = |template, body| {
        let event = edited(r#""{{body}}""#, template).unwrap().event(&message(body), RETENTION);
        event.map(|new| new.unwrap().event.data.into_string())
    };
    refusal(data(r#""{{body.data}}""#, r#"{"account": 7}"#), "data", "no `body.data`");
    assert_eq!(data(r#""{{body.data}}""#, r#"{"account": 7, "data": null}"#).unwrap(), "null");
    refusal(data(r#"["{{body.a}}", "{{body.b}}"]"#, r#"{"account": 7}"#), "data", "no `body.a`");
    assert_eq!(data(r#"["{{body.a}}", "{{body.b}}"]"#, r#"{"account": 7, "b": 1}"#).unwrap(), "[null,1]");
}

#[test]
fn an_optional_field_or_a_subject_that_lacks_a_path_is_left_out() {
    let optional = r#""key": "order-{{body.order}}", "deliver_at": "{{body.day}}T09:00:00Z",
                      "subjects": ["{{body.buyer}}", "user-{{body.seller}}", "shop-{{body.account}}"], "data""#;
    let new = edited(r#""data""#, optional)
        .unwrap()
        .event(&message(r#"{"account": 7}"#), RETENTION)
        .unwrap()
        .unwrap();
    assert_eq!((new.event.key, new.deliver_at, new.subjects), (None, None, vec!["shop-7".to_owned()]));
}

#[test]
fn an_optional_field_that_is_empty_is_left_out() {
    let source = edited(r#""data""#, r#""key": "{{body.order}}", "data""#).unwrap();
    assert_eq!(
        source.event(&message(r#"{"account": 7, "order": ""}"#), RETENTION).unwrap().unwrap().event.key,
        None
    );
}

#[test]
fn a_slip_that_would_drop_or_miss_messages_is_refused() {
    refusal(edited("{{message_id}}", "{message_id}"), "event.id", "double braces");
    refusal(edited("{{body.account}}", "{body.account}"), "event.tenant", "double braces");
    for binding in ["order.#, refund.*", "pay.# ", "ship*"] {
        refusal(source(|settings| settings.bindings = vec![binding.into()]), "bindings", binding);
    }
}

#[test]
fn a_binding_takes_the_keys_that_a_topic_exchange_would_give_it() {
    for (binding, taken, left) in [
        (
            "order.#",
            &["order", "order.paid", "order.item.sent"][..],
            &["orders.paid", "internal.salary", ""][..],
        ),
        ("*.paid", &["order.paid"], &["paid", "a.b.paid"]),
        ("#.a.#.b", &["a.b", "x.a.a.y.b"], &["a.b.c", "b"]),
        ("#", &["", "a.b"], &[]),
        ("", &["", "a.b"], &[]),
    ] {
        assert!(taken.iter().all(|key| settings::is_routed(binding, key)), "{binding}");
        assert!(!left.iter().any(|key| settings::is_routed(binding, key)), "{binding}");
    }
    let unbound = Published { routing_key: "internal.salary".into(), ..message(r#"{"account": 7}"#) };
    refusal(source(|_| ()).unwrap().event(&unbound, RETENTION), "routing_key", "bindings");
}

#[test]
fn a_source_that_could_never_work_is_refused() {
    refusal(source(|it| it.name = "http".into()), "name", "none of");
    refusal(source(|it| it.exchange.clear()), "exchange", "exactly one of");
    refusal(source(|it| it.bindings.clear()), "bindings", "one or more");
    refusal(source(|it| it.generate_ids = true), "event.id", "generate_ids");
    refusal(edited(r#""id""#, r#""key""#), "event.id", "generate_ids");
    refusal(edited(r#""data""#, r#""context""#), "event.data", "is required");
    refusal(edited(r#""data""#, r#""subject": 1, "data""#), "event.subject", "not a field");
    refusal(edited("{{body}}", "{{payload}}"), "event", "must start with");
}

fn read(source: &Source, message: &Published<'_>) -> Result<Option<String>, Invalid> {
    Ok(source
        .event(message, RETENTION)?
        .map(|new| format!("{} {}", new.event.event_type, new.event.data.as_str())))
}

fn from_toml(text: &str) -> Result<Source, Invalid> {
    Source::new(toml::from_str(&format!("name = 'a'\nqueue = 'q'\n{text}")).unwrap())
}

#[test]
fn a_source_opens_strings_renames_types_and_skips() {
    let source = from_toml(
        r#"parse = ["body.inner", "body.inner.deeper"]
           filter = { "body.inner.kind" = { "$ne" = "ping" } }
           types = { "Order Made" = "order.created" }
           event = '{"tenant": "a", "id": "{{message_id}}", "type": "{{body.inner.kind}}", "data": "{{body.inner.deeper}}"}'"#,
    );
    let source = source.unwrap();
    let nested = r#"{"inner": "{\"kind\": \"Order Made\", \"deeper\": \"[1.10]\"}"}"#;
    assert_eq!(read(&source, &message(nested)).unwrap().unwrap(), "order.created [1.10]");
    let expanded = r#"{"inner": {"kind": "other", "deeper": {}}}"#;
    assert_eq!(read(&source, &message(expanded)).unwrap().unwrap(), "other {}");
    assert_eq!(read(&source, &message(r#"{"inner": "{\"kind\": \"ping\"}"}"#)), Ok(None));
    refusal(read(&source, &message(r#"{"inner": "{oops"}"#)), "body.inner", "JSON");
}

#[test]
fn a_filter_skips_an_unreadable_body_only_if_it_does_not_look_there() {
    let by_key = from_toml(r#"filter = '{"routing_key": "other"}'"#).unwrap();
    assert_eq!(read(&by_key, &message("\u{1}binary")), Ok(None));
    let by_body = from_toml(r#"filter = '{"body.kind": "order"}'"#).unwrap();
    refusal(read(&by_body, &message("\u{1}binary")), "", "JSON");
}

#[test]
fn settings_that_would_skip_everything_are_refused() {
    refusal(from_toml("filter = { body.kind = 'order' }").map(drop), "filter", "in quotes");
    refusal(from_toml("filter = { kind = 'order' }").map(drop), "filter", "must start with");
    refusal(from_toml("parse = ['payload']").map(drop), "parse", "must start with");
    refusal(from_toml("bindings = ['#']").map(drop), "bindings", "need an `exchange`");
    refusal(from_toml("exchange = 'shop'").map(drop), "exchange", "exactly one");
}

#[test]
fn a_compressed_body_is_inflated_only_up_to_the_limit() {
    let read = |text: &str, encoding: &str| {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        std::io::Write::write_all(&mut gzip, text.as_bytes()).unwrap();
        let body = gzip.finish().unwrap();
        Published { body: &body, content_encoding: Some(encoding.into()), ..message("") }.event(RETENTION)
    };
    for encoding in ["gzip", "GZIP, UTF-8", "gzip:UTF-8"] {
        assert_eq!(read(r#"{"data": 1.10}"#, encoding).unwrap().event.data.as_str(), "1.10");
    }
    refusal(read(&" ".repeat(2 << 20), "gzip"), "", "inflates past");
    refusal(read("{}", "deflate"), "", "not compressed as it says");
}
