use super::*;
use crate::samples::refusal;

const RETENTION: Duration = Duration::from_secs(3600);
const EVENT: &str = r#"{"tenant": "shop-{{body.account}}", "type": "{{routing_key}}", "id": "{{message_id}}", "data": "{{body}}"}"#;

fn source(change: impl FnOnce(&mut SourceSettings)) -> Result<Source, Invalid> {
    let mut settings = SourceSettings {
        name: "orders".into(),
        exchange: "shop".into(),
        bindings: vec!["order.#".into()],
        event: EVENT.into(),
        generate_ids: false,
    };
    change(&mut settings);
    Source::new(settings)
}

fn edited(from: &str, to: &str) -> Result<Source, Invalid> {
    source(|settings| settings.event = EVENT.replace(from, to))
}

fn message(body: &str) -> Published<'_> {
    Published {
        body: body.as_bytes(),
        routing_key: "order.paid".into(),
        message_id: Some("m1".into()),
        headers: [("tenant".into(), "acme".into())].into(),
        timestamp: None,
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
    let new = edited(r#""data""#, optional).unwrap().event(&message(body), RETENTION).unwrap();
    assert_eq!(identity(&new), ["shop-7", "order.paid", "m1"]);
    assert_eq!((new.event.data.as_str(), new.key.as_deref()), (body, Some("acme")));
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
fn a_source_that_could_never_work_is_refused() {
    refusal(source(|it| it.name = "http".into()), "name", "none of");
    refusal(source(|it| it.exchange.clear()), "exchange", "1 to 255");
    refusal(source(|it| it.bindings.clear()), "bindings", "one or more");
    refusal(source(|it| it.generate_ids = true), "event.id", "generate_ids");
    refusal(edited(r#""id""#, r#""key""#), "event.id", "generate_ids");
    refusal(edited(r#""data""#, r#""context""#), "event.data", "is required");
    refusal(edited(r#""data""#, r#""subject": 1, "data""#), "event.subject", "not a field");
    refusal(edited("{{body}}", "{{payload}}"), "event", "must start with");
}
