//! What forms save, and what they say to a mistake.

use pombo_testkit::{Authority, Receiver, Reply};
use serde_json::json;

use super::{Reader, assert_shows, between, page_of, unescaped};
use crate::support::{Scene, endpoint_path, event, merged};

#[tokio::test]
async fn a_mistake_is_marked_explained_in_portuguese_and_kept_as_typed() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({"headers": {"X-Key": "hush"}})).await;
    let admin = Reader::of_acme(&scene, json!({"locale": "pt-BR"})).await;
    let url = scene.receiver.url();
    let long = "x".repeat(1001);
    let deep = "[".repeat(101) + &"]".repeat(101);

    for (tab, field, typed, message) in [
        ("/settings", "url", "", "Preencha este campo"),
        ("/settings", "url", "\"><b>", "URL completa"),
        ("/settings", "url", "ftp://localhost", "começar com https://"),
        ("/settings", "url", "http://localhost:1/", "não podem seguir a URL"),
        ("/settings", "description", &long, "no máximo 1.000 caracteres"),
        ("/settings", "event_types", "", "pelo menos um evento"),
        ("/settings", "event_types", "order*", "segmento inteiro"),
        ("/settings", "event_types", "ação", "nem acentos"),
        ("/settings", "event_types", &long, "no máximo 255 caracteres"),
        ("/format", "template", "{\n  \"a\" 1}</textarea>", "linha 2, coluna 7"),
        ("/format", "template", r#"{"a": "{{id"}"#, "não foi fechado"),
        ("/format", "template", r#"{"a": "{{a[0]}}"}"#, "não é um caminho"),
        ("/format", "template", r#"{"nome": 1, "nome": 2}"#, "<code>nome</code> aparece duas vezes"),
        ("/format", "headers", "X-Key: ***new", "ao lado do novo valor"),
        ("/format", "template", &deep, "100 níveis"),
        (
            "/format",
            "filter",
            r#"{"<b>": 1}"#,
            "<code>&lt;b&gt;</code>. Um caminho começa com um destes: id, tipo",
        ),
        ("/settings", "url", "https://ana:2024#Winter@localhost/hook", "como %23"),
        ("/format", "filter", "[]", "Um filtro é um objeto"),
        ("/format", "filter", r#"{"id": {"$near": 1}}"#, "<code>id.$near</code>"),
        ("/format", "filter", r#"{"id": {"$in": 1}}"#, "outro tipo de valor"),
        ("/format", "headers", "X-Key", "Nome: valor"),
        ("/format", "headers", "X Key: 1", "nome válido"),
        ("/format", "headers", "Content-Length: 1", "definido por nós"),
        ("/format", "headers", "A: 1\nA: 2", "duas vezes"),
        ("/format", "headers", "X-New: ***", "não há nenhum"),
        ("/format", "rate_limit", "fast", "Informe um número."),
        ("/format", "rate_limit", "0", "de 0,001 a 100000"),
        ("/format", "rate_limit", "1.000", "milhares ou decimais"),
        ("/format", "max_in_flight", "1,000", "milhares ou decimais"),
        ("/format", "max_in_flight", "0", "inteiro de 1 a 100.000"),
        ("/format", "ca_certificate", "PEM", "certificados em PEM"),
        ("/replay", "since", "yesterday", "data e um horário"),
    ] {
        let mut fields = vec![("url", url.as_str()), ("event_types", "order.paid")];
        fields.retain(|(name, _)| *name != field);
        fields.push((field, typed));
        let answer = admin.post(&page_of(&endpoint, tab), &fields).await;

        assert_eq!(answer.status, 422, "{typed}");
        let control = between(&answer.text, &format!(r#"id="field-{field}""#), "</div>");
        assert_shows(control, r#"aria-invalid="true""#);
        assert_shows(control, message);
        assert_shows(&unescaped(control), typed);
        assert!(!control.contains("<b>") && control.matches("</textarea>").count() <= 1, "{control}");
    }
}

#[tokio::test]
async fn the_format_and_what_stands_beside_it_reach_the_receiver_and_survive_another_save() {
    let scene = Scene::start().await;
    let endpoint = scene.endpoint(json!({})).await;
    let admin = Reader::of_acme(&scene, json!({})).await;
    let path = page_of(&endpoint, "/format");
    let rest = [
        ("template", "{\r\n \"n\": 123456789012345678901234567890, \"total\": \"{{dados.total}}\"}"),
        ("filter", r#"{"dados.total": {"$gte": 100}}"#),
        ("rate_limit", " 12,5"),
        ("authentication", "basic"),
    ];
    let typed = [("headers", "X-Key: hush: hush\r\n\r\n"), ("user", "ana"), ("password", "hush%41@/")];
    let page = admin.submit(&path, &[&rest[..], &typed].concat()).await;
    assert_shows(&page, "X-Key: ***");
    assert_shows(&page, "123456789012345678901234567890");
    assert!(!page.contains("hush"));
    let kept = [("headers", "X-Key: ***"), ("user", ""), ("password", "")];
    admin.submit(&path, &[&rest[..], &kept].concat()).await;

    scene.api.send(event("e1")).await;
    let request = scene.receiver.wait_for(1).await.remove(0);
    assert_eq!(request.body, r#"{"n":123456789012345678901234567890,"total":197}"#);
    assert_eq!(request.header("X-Key"), Some("hush: hush"));
    assert_eq!(request.header("Authorization"), Some("Basic YW5hOmh1c2glNDFALw=="));
    assert_eq!(scene.api.get(&endpoint_path(&endpoint)).await.expect(200)["rate_limit"], 12.5);

    let draft = [("sample", "event e1"), ("template", r#""{{dados.tax}}""#), ("filter", r#"{"id": "e2"}"#)];
    let preview = admin.post(&format!("{path}/preview"), &draft).await.text;
    assert_shows(&preview, "has nothing at: <code>dados.tax</code>");
    assert_shows(&preview, "The filter would leave this event out.");

    let moved = [("url", "http://***@localhost:1/"), ("events", "all"), ("forget_credentials", "on")];
    admin.submit(&page_of(&endpoint, "/settings"), &moved).await;
    let saved = scene.api.get(&endpoint_path(&endpoint)).await.expect(200);
    assert_eq!((&saved["url"], &saved["headers"]), (&json!("http://localhost:1/"), &json!({})));
    assert_eq!(saved["filter"], json!({"dados.total": {"$gte": 100}}));
}

#[tokio::test]
async fn a_pasted_url_keeps_the_user_and_password_but_does_not_take_them_elsewhere() {
    let scene = Scene::start().await;
    let url = scene.receiver.url();
    let endpoint = scene.endpoint(json!({"url": url.replace("//", "//ana:hush@")})).await;
    let admin = Reader::of_acme(&scene, json!({})).await;
    let path = page_of(&endpoint, "/settings");
    let pasted = format!("{url}/v2");

    let moved = admin.post(&path, &[("url", "http://localhost:1/"), ("events", "all")]).await;
    assert_shows(&moved.text, "may not follow the URL");
    admin.submit(&path, &[("url", &pasted), ("events", "all")]).await;
    scene.api.send(event("e1")).await;
    let request = scene.receiver.wait_for(1).await.remove(0);
    assert!(request.target.ends_with("/v2"));
    assert_eq!(request.header("Authorization"), Some("Basic YW5hOmh1c2g="));

    admin.submit(&path, &[("url", &pasted), ("events", "all"), ("forget_credentials", "on")]).await;
    assert_eq!(scene.api.get(&endpoint_path(&endpoint)).await.expect(200)["url"], pasted);
}

#[tokio::test]
async fn the_field_of_a_saved_credential_starts_empty_and_keeps_it_or_takes_a_new_one() {
    let scene = Scene::start().await;
    let tokens = Receiver::start().await;
    tokens.answer(|_| Reply::status(200).body(r#"{"access_token": "t", "token_type": "Bearer"}"#));
    let token_url = tokens.url();
    let client = Authority::generate().issue();
    let basic = json!({"url": scene.receiver.url().replace("//", "//ana:hush@"), "event_types": ["none"]});
    let basic = page_of(&scene.endpoint(basic).await, "/format");
    let fields = json!({
        "oauth2": {"token_url": token_url, "client_id": "shop", "client_secret": "old"},
        "client_certificate": {"certificate": client.certificate, "private_key": client.key},
    });
    let oauth2 = page_of(&scene.endpoint(fields).await, "/format");
    let admin = Reader::of_acme(&scene, json!({})).await;

    for (path, field) in [
        (&basic, "user"),
        (&basic, "password"),
        (&oauth2, "oauth2.client_secret"),
        (&oauth2, "client_certificate.private_key"),
    ] {
        let page = admin.page(path).await;
        let control = between(&page, &format!(r#"id="field-{field}""#), "</div>");
        assert!(control.contains("is saved.") && !control.contains("***"), "{control}");
    }
    for half in ["user", "password"] {
        let refused = admin.post(&basic, &[("authentication", "basic"), (half, "new")]).await;
        assert_shows(&refused.text, "enter both again");
    }

    for (id, typed, sent) in [("kept", "", "Basic c2hvcDpvbGQ="), ("replaced", "new", "Basic c2hvcDpuZXc=")] {
        let form = [
            ("authentication", "oauth2"),
            ("oauth2.token_url", &token_url),
            ("oauth2.client_id", "shop"),
            ("oauth2.client_secret", typed),
            ("client_certificate.certificate", &client.certificate),
        ];
        admin.submit(&oauth2, &form).await;
        scene.api.send(event(id)).await;
        scene.delivered(id).await;
        assert_eq!(tokens.requests().pop().unwrap().header("Authorization"), Some(sent));
    }
}

#[tokio::test]
async fn the_sample_is_the_endpoints_own_latest_event_behind_newer_ones_of_another_type() {
    let scene = Scene::start().await;
    scene.api.put("/v1/event-types/order.paid", json!({"example": {"data": {}}})).await.expect(200);
    let earlier = scene.endpoint(json!({"event_types": ["order.*"]})).await;
    let others = (0..20).map(|n| merged(event(&format!("cart-{n}")), json!({"type": "cart.left"})));
    let events: Vec<_> = [event("older"), event("latest")].into_iter().chain(others).collect();
    scene.api.post("/v1/events/batch", json!({"events": events})).await.expect(202);
    let later = scene.endpoint(json!({"event_types": ["order.paid"]})).await;
    let admin = Reader::of_acme(&scene, json!({})).await;
    admin.submit(&page_of(&earlier, "/test"), &[("type", "order.paid")]).await;

    for endpoint in [earlier, later] {
        let page = admin.page(&page_of(&endpoint, "/format")).await;
        assert_shows(&page, r#"<option value="event latest" selected>"#);
        assert_shows(&page, r#"data-insert="dados.total""#);
    }
}

#[tokio::test]
async fn a_template_that_repeats_a_key_is_refused_unless_it_was_stored_so() {
    const TEMPLATE: &str = r#"{"nome":"{{id}}","nome":"{{tipo}}"}"#;
    let scene = Scene::start().await;
    let new = format!(r#"{{"url": "{}", "template": {TEMPLATE}}}"#, scene.receiver.url());
    let refused = scene.api.post_raw("/v1/tenants/acme/endpoints", new).await;
    refused.expect_field("template");
    refused.expect_problem(422, "`nome` twice");

    let endpoint = scene.endpoint(json!({"template": {"nome": "{{id}}", "tipo": "{{tipo}}"}})).await;
    let repeat = r#"
        UPDATE endpoint_revisions
        SET settings = convert_to(replace(convert_from(settings, 'UTF8'), '"tipo"', '"nome"'), 'UTF8')"#;
    scene.deployment.sql().await.batch_execute(repeat).await.unwrap();
    let admin = Reader::of_acme(&scene, json!({})).await;
    admin.submit(&page_of(&endpoint, "/format"), &[("template", TEMPLATE), ("max_in_flight", "5")]).await;
    scene.api.send(event("e1")).await;
    assert_eq!(scene.receiver.wait_for(1).await[0].body, r#"{"nome":"e1","nome":"order.paid"}"#);
}
