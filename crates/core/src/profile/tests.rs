use pombo_signature::Received;

use super::*;
use crate::samples::{json, refusal};

const NOW: i64 = 1_792_765_900;

fn load(own: &str) -> Result<Profiles, Invalid> {
    Profiles::load(own.parse().unwrap())
}

fn event() -> Event {
    Event {
        id: "a.b%c".into(),
        event_type: "compra.criada".into(),
        created_at: "2026-10-23T11:30:00-03:00".parse().unwrap(),
        data: json(r#"{"valor": 1.10}"#),
        context: Some(json(r#"{"contato": {"nome": "Ana"}}"#)),
        key: None,
        channels: Vec::new(),
        traceparent: None,
    }
}

/// The body, and the headers after `Content-Type`, `User-Agent` and `Accept`.
fn request(profile: &Profile, event: &Event) -> (String, Vec<String>) {
    let tenant = TenantId::customer("acme").unwrap();
    let headers = profile.headers.iter().skip(3).map(|header| {
        let value = header.value(&tenant, event, NOW, "SIGNED").unwrap();
        format!("{}: {}", header.spelling, value.to_str().unwrap())
    });
    (profile.body(&tenant, event).unwrap().into_string(), headers.collect())
}

#[track_caller]
fn assert_built_in(name: &str, body: &str, headers: &[&str], timeout: u64, retry_seconds: &[u64]) {
    let profile = load("").unwrap().get(name).unwrap().clone();
    let (sent_body, sent_headers) = request(&profile, &event());
    assert_eq!(sent_body, body);
    assert_eq!(sent_headers, headers);
    assert_eq!(profile.definition.timeout.as_secs(), timeout);
    assert_eq!(profile.retry.iter().map(Duration::as_secs).collect::<Vec<_>>(), retry_seconds);
}

#[test]
fn papeador_capivara_and_standard_are_as_their_receivers_expect() {
    assert_built_in(
        "papeador",
        r#"{"id":"a.b%c","tipo":"compra.criada","criado_em":"2026-10-23T14:30:00.000Z","contato":{"nome": "Ana"},"dados":{"valor": 1.10}}"#,
        &["X-Papeador-Entrega: a.b%c", "X-Papeador-Evento: compra.criada", "X-Papeador-Assinatura: SIGNED"],
        10,
        &[60, 300, 1800, 7200, 21_600],
    );
    assert_built_in(
        "capivara",
        r#"{"id":"a.b%c","type":"compra.criada","created_at":"2026-10-23T14:30:00.000Z","data":{"valor": 1.10}}"#,
        &["x-capivara-signature: SIGNED"],
        15,
        &[60, 300, 1500, 7500, 37_500],
    );
    assert_built_in(
        "standard",
        r#"{"type":"compra.criada","timestamp":"2026-10-23T14:30:00.000Z","data":{"valor": 1.10}}"#,
        &["webhook-id: a%2Eb%25c", "webhook-timestamp: 1792765900", "webhook-signature: SIGNED"],
        15,
        &[5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400],
    );
}

#[test]
fn each_profile_makes_secrets_that_verify_what_it_signs() {
    for profile in load("").unwrap().iter() {
        let key = profile.key(&profile.new_secret()).unwrap();
        let signature = &profile.sign(&[&key], &event(), NOW, b"{}");
        let received =
            Received { signature, id: Some("a%2Eb%25c"), timestamp: Some("1792765900"), body: b"{}" };
        profile.scheme().verify(&key, received, NOW, Duration::ZERO).unwrap();
        assert_eq!(key.public_key().is_some(), profile.name == "standard-ed25519");
    }
}

#[test]
fn a_profile_changes_only_what_it_names_in_the_one_that_it_extends() {
    let profiles = load(
        r#"
        quick = { extends = "own", retry = ["1500ms"], disable_after = "never" }
        [own]
        extends = "github"
        body = '["{{tenant}}", "{{context.absent}}"]'
        headers.X-At = "{{created_unix}}"
        signature.header = "X-Own"
        "#,
    )
    .unwrap();
    let quick = profiles.get("quick").unwrap();
    let (body, headers) = request(quick, &Event { context: None, ..event() });
    assert_eq!(body, r#"["acme",null]"#);
    assert_eq!(
        headers,
        ["X-At: 1792765800", "X-GitHub-Delivery: a.b%c", "X-GitHub-Event: compra.criada", "X-Own: SIGNED"]
    );
    assert_eq!((quick.scheme(), quick.definition.disable_after), (Scheme::Body, None));
    assert!(profiles.delays().contains(&Duration::from_millis(1500)));
    assert_ne!(quick.fingerprint, profiles.get("own").unwrap().fingerprint);
}

#[test]
fn a_stored_definition_gives_the_same_profile_again() {
    for profile in load("").unwrap().iter() {
        let stored = crate::json::decode(Json::of(&profile.definition).as_str().as_bytes()).unwrap();
        assert_eq!(Profile::new(&profile.name, stored).unwrap().fingerprint, profile.fingerprint);
    }
}

#[test]
fn another_scheme_drops_what_only_the_inherited_one_used() {
    let profiles = load(
        "bare = { extends = 'github', signature = { prefix = '', encoding = 'base64' } }
         timed = { extends = 'bare', signature.scheme = 'timestamped' }
         unsigned = { extends = 'standard-ed25519', signature.scheme = 'none' }",
    )
    .unwrap();
    let unsigned = profiles.get("unsigned").unwrap();
    assert_eq!(request(unsigned, &event()).1, [""; 0]);
    refusal(unsigned.inbound_key(&unsigned.new_secret()), "", "signs nothing");
    assert_eq!(profiles.get("timed").unwrap().scheme(), Scheme::Timestamped);
}

#[test]
fn a_signature_of_release_0_1_0_is_stored_as_it_was() {
    let stored = r#"{"scheme":"body","header":"X-Hub-Signature-256","id_header":"webhook-id","timestamp_header":"webhook-timestamp","ed25519":false,"tolerance":"5m"}"#;
    let opened: Signature = crate::json::decode(stored.as_bytes()).unwrap();
    assert_eq!(Json::of(&opened).as_str(), stored);
    assert_eq!(Json::of(&load("").unwrap().get("github").unwrap().definition.signature).as_str(), stored);
}

#[test]
fn accept_is_sent_once_unless_the_stored_definition_had_none() {
    let profiles = load("own = { extends = 'capivara', headers.accept = 'text/plain' }").unwrap();
    let accept = |profile: &Profile| -> Vec<HeaderValue> {
        let tenant = TenantId::customer("acme").unwrap();
        let event = event();
        let all = profile.headers.iter().filter(|header| header.name == ACCEPT);
        all.filter_map(|header| header.value(&tenant, &event, NOW, "SIGNED")).collect()
    };
    let capivara = profiles.get("capivara").unwrap();
    assert_eq!(accept(capivara), ["*/*"]);
    assert_eq!(accept(profiles.get("own").unwrap()), ["text/plain"]);

    let stored = Json::of(&capivara.definition).as_str().replace(r#""accept":"*/*","#, "");
    let stored = Profile::new("capivara", crate::json::decode(stored.as_bytes()).unwrap()).unwrap();
    assert_eq!(accept(&stored), [""; 0]);
}

#[test]
fn a_mistake_in_a_profile_is_refused_with_its_place() {
    let mistakes = [
        ("retries = []", "retries", "unknown field"),
        ("retry = ['0s']", "retry", "from 1ms"),
        ("timeout = '3m'", "timeout", "2m at most"),
        ("body = '{'", "body", "not valid JSON"),
        (r#"body = '"{{dados}}"'"#, "body", "must start with"),
        ("headers.X-A = '{{data.a}}'", "headers.X-A", "must start with"),
        (r#"headers.X-A = "a\nb""#, "headers.X-A", "line break"),
        ("user_agent = 'Ação'", "user_agent", "ASCII"),
        ("headers.Host = 'a'", "headers.Host", "HTTP client"),
        ("signature.header = 'user-agent'", "headers.user-agent", "twice"),
        ("signature.scheme = 'standard'", "signature", "id_header"),
        ("signature.header = ''", "signature.header", "is required"),
        ("signature.prefix = ''", "signature", "`body` scheme"),
        ("signature = { scheme = 'body', prefix = '\"' }", "signature.prefix", "letters"),
        ("signature = { scheme = 'body', encoding = 'b64' }", "signature.encoding", "base64"),
        ("signature.ed25519 = true", "signature.ed25519", "`standard` scheme"),
    ];
    for (line, field, words) in mistakes {
        refusal(
            load(&format!("[own]\nextends = 'capivara'\n{line}")),
            &format!("profiles.own.{field}"),
            words,
        );
    }
    refusal(load("a.extends = 'b'\nb.extends = 'a'"), "profiles.a.extends", "circle");
    refusal(load("a.extends = 'absent'"), "profiles.a.extends", "no profile `absent`");
    refusal(load("standard.timeout = '1s'"), "profiles.standard", "built in");
}
