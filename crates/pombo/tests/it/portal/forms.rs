//! What forms save, and what they say to a mistake.

use serde_json::json;

use super::{Reader, assert_shows, between, page_of, unescaped};
use crate::support::{Scene, endpoint_path, event};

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
        ("/format", "max_in_flight", "0", "inteiro de 1 a 100000"),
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
    let kept = [("headers", "X-Key: ***"), ("user", "***"), ("password", "***")];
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
