//! `pombo import` of endpoints, and `pombo export`.

use pombo_testkit::{Authority, Exit};
use serde_json::{Value, json};
use standardwebhooks::Webhook;

use super::{assert_says, client, file, json_lines, run};
use crate::support::{Scene, count, endpoint_path, event, merged, text};

const SECRET: &str = "whsec_c2VjcmV0IG9mIHRoZSBpbXBvcnQgdGVzdHM=";

async fn import(scene: &Scene, contents: impl AsRef<[u8]>, more: &[&str], code: i32) -> Exit {
    let file = file(contents);
    run(client(scene, &["import"]).args([file.path()]).args(more), code).await
}

async fn export(scene: &Scene, more: &[&str]) -> Exit {
    run(client(scene, &["export"]).args(more), 0).await
}

/// The detail of each entry of this action, oldest first.
async fn audited(scene: &Scene, action: &str) -> Vec<Value> {
    let entries = scene.api.list("/v1/audit").await.into_iter().rev();
    entries.filter(|entry| entry["action"] == action).map(|entry| entry["detail"].clone()).collect()
}

#[tokio::test]
async fn good_lines_go_in_bad_ones_are_named_and_a_dry_run_says_the_same_and_changes_nothing() {
    let scene = Scene::start().await;
    let url = scene.receiver.url();
    let csv = |scheme: &str| {
        format!(
            "tenant,url,secret,event_types,profile\n\
             acme,{url},{SECRET},\"order.*, refund.*\",\n\
             other,{scheme}://example.com/,,,\n\n\
             acme,{url},,,\n\
             acme,{url}/2,not base64!,,\n\
             acme,,,,\n\
             acme,{url}/3,,,unheard-of\n\
             last,{url},,,capivara\n"
        )
    };
    let sql = scene.deployment.sql().await;
    let rows = "SELECT (SELECT count(*) FROM tenants) + (SELECT count(*) FROM audit) + (SELECT count(*) FROM imported)";
    let before = count(&sql, rows).await;

    let tried = import(&scene, csv("ftp"), &["--dry-run"], 1).await.stdout;
    assert_eq!(count(&sql, rows).await, before);
    let said = import(&scene, csv("ftp"), &[], 1).await.stdout;

    let causes = [
        "3: url:",
        "5: has the same tenant and url as line 2",
        "6: secret:",
        "7: url: is required",
        "8: profile:",
    ];
    for ((said, tried), cause) in said.lines().zip(tried.lines()).zip(causes) {
        assert!(said == tried && said.starts_with(&format!("Line {cause}")), "{said}\n{tried}");
    }
    assert_says(&tried, "2 lines would be imported, 0 already known and left alone, 5 refused.");
    assert_says(
        &said,
        "2 lines imported, 0 already known and left alone, 5 refused.\n1 endpoint had no secret",
    );
    scene.api.get("/v1/tenants/other").await.expect(404);
    assert_eq!(audited(&scene, "endpoints.imported").await, [json!({"created": 2, "refused": 4})]);
    scene.api.send(event("e1")).await;
    let request = scene.receiver.wait_for(1).await.remove(0);
    let headers = request.headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    Webhook::new(SECRET).unwrap().verify(request.body.as_bytes(), &headers.collect()).unwrap();

    let corrected = csv("https").replace("not base64!", SECRET);
    assert_says(&import(&scene, corrected, &[], 1).await.stdout, "2 lines imported, 2 already known");
}

#[tokio::test]
async fn a_repeat_keeps_what_a_customer_has_set_or_deleted_with_ids_or_without() {
    let scene = Scene::start().await;
    let url = scene.receiver.url();
    scene.endpoint(json!({"url": format!("{url}/own")})).await;
    let csv = format!(
        "tenant,tenant_name,id,url,secret\nacme,Acme,,{url}/own,\n\
         acme,Acme,a,{url},{SECRET}\nacme,Acme,b,{url},{SECRET}\n\
         acme,Acme,,{url}/c,{SECRET}\nacme,Acme,,{url}/d,{SECRET}\n"
    );
    let (one, other) =
        tokio::join!(import(&scene, &csv, &["--json"], 0), import(&scene, &csv, &["--json"], 0));
    let created = |exit: Exit| json_lines(&exit.stdout)[0]["created"].as_u64().unwrap();
    assert_eq!(created(one) + created(other), 4);
    assert_eq!(scene.api.get("/v1/tenants/acme").await.expect(200)["name"], "Acme");

    let endpoints = scene.api.list("/v1/tenants/acme/endpoints").await;
    for (index, endpoint) in endpoints.iter().enumerate() {
        let path = endpoint_path(endpoint);
        if index % 2 == 0 {
            scene.api.patch(&path, json!({"url": format!("{url}/moved"), "paused": true})).await.expect(200);
            scene.api.post(&format!("{path}/secret/rotate"), json!({})).await.expect(200);
        } else {
            scene.api.delete(&path).await.expect(204);
        }
    }
    scene.api.put("/v1/tenants/acme", json!({"name": null})).await.expect(200);
    // As the retention does in the end.
    scene
        .deployment
        .sql()
        .await
        .batch_execute("DELETE FROM endpoints WHERE deleted_at IS NOT NULL")
        .await
        .unwrap();
    let before = export(&scene, &["--json"]).await.stdout;

    assert_says(&import(&scene, &csv, &[], 0).await.stdout, "0 lines imported, 5 already known");

    assert_eq!(export(&scene, &["--json"]).await.stdout, before);
    assert_eq!(before.lines().count(), 3);
    assert_eq!(scene.api.list("/v1/export?limit=2").await, json_lines(&before));
}

#[tokio::test]
async fn json_lines_carry_every_setting_to_another_installation() {
    let (here, there) = tokio::join!(Scene::start(), Scene::start());
    let authority = Authority::generate();
    let identity = authority.issue();
    let fields = json!({
        "description": "Line one\r\nline two", "event_types": ["order.*"], "filter": {"dados.total": {"$gt": 1}},
        "template": {"sum": "{{dados.total}}", "none": null}, "headers": {"X-Token": "t0k3n"}, "secret": "old words",
        "rate_limit": 2.5, "max_in_flight": 3, "ordered": true, "paused": true, "ca_certificate": authority.pem(),
        "client_certificate": {"certificate": identity.certificate, "private_key": identity.key},
        "oauth2": {"token_url": "https://example.com/token?a=1", "client_id": "id", "client_secret": "s",
                   "scope": null, "audience": null},
    });
    let endpoint = here.endpoint(fields.clone()).await;
    here.api
        .post(&(endpoint_path(&endpoint) + "/secret/rotate"), json!({"secret": "new words"}))
        .await
        .expect(200);
    let basic = "https://ana%40shop:100%25%2F@example.com/?token=1";
    here.api
        .post_raw("/v1/tenants/b/endpoints", format!("{{\"url\": \"{basic}\", \"template\": [\n1.10]}}"))
        .await
        .expect(201);
    here.api.put("/v1/tenants/c", json!({"name": "No endpoint", "profile": "capivara"})).await.expect(200);
    here.api.post("/v1/pause", json!({"tenant": "c"})).await.expect(200);

    let exported = export(&here, &["--json"]).await.stdout;
    assert_says(&import(&there, &exported, &[], 0).await.stdout, "3 lines imported");

    assert_eq!(export(&there, &["--json"]).await.stdout, exported);
    let lines = json_lines(&exported);
    assert_eq!(merged(lines[0].clone(), merged(fields, json!({"secret": "new words"}))), lines[0]);
    assert_eq!([&lines[0]["previous_secret"]["secret"], &lines[1]["url"]], ["old words", basic]);
    assert_says(&exported, "[ 1.10]");
    let settings = json!({"name": "No endpoint", "profile": "capivara", "paused": true});
    assert_eq!(lines[2], json!({"tenant": "c", "tenant_settings": settings}));
    assert_eq!(audited(&here, "endpoints.exported").await, [json!({"endpoints": 2})]);
    assert_eq!(here.api.list("/v1/export?limit=1").await, lines);
    assert_says(&export(&here, &[]).await.stderr, "some settings of 3 endpoints or tenants");
}

#[tokio::test]
async fn csv_keeps_text_from_a_spreadsheet_and_comes_back_in_each_encoding() {
    let here = Scene::start().await;
    let fields = json!({"url": "https://example.com/", "profile": "capivara", "secret": "+55=a",
                        "description": "=São \"João\";\r\n€", "event_types": ["a,b", "c"]});
    here.api.put("/v1/tenants/007/endpoints/123456789012", fields).await.expect(201);
    here.api.put("/v1/tenants/007", json!({"name": "@Ana"})).await.expect(200);

    let exported = export(&here, &[]).await;

    let expected = "\u{feff}tenant,id,url,secret,profile,event_types,description,tenant_name,version\r\n\
        '007,'123456789012,https://example.com/,'+55=a,capivara,\"[\"\"a,b\"\",\"\"c\"\"]\",\
        \"'=São \"\"João\"\";\r\n€\",'@Ana,\r\n";
    assert_eq!([&exported.stdout, &exported.stderr], [expected, ""]);
    let windows_1252 = expected.chars().skip(1).map(|character| u8::try_from(character).unwrap_or(0x80));
    let utf_16 = expected.encode_utf16().flat_map(u16::to_le_bytes);
    for contents in [Vec::from(expected), windows_1252.collect(), utf_16.collect()] {
        let there = Scene::start().await;
        import(&there, contents, &[], 0).await;
        assert_eq!(export(&there, &[]).await.stdout, expected);
    }
}

#[tokio::test]
async fn a_dry_run_meets_a_tenants_limit_and_a_broken_line_costs_only_itself() {
    let scene = Scene::start().await;
    let line = |number| json!({"tenant": "acme", "url": format!("https://example.com/{number}")}).to_string();
    let mut lines: Vec<_> = (0..=1000).map(line).collect();
    lines.extend(
        [
            r#"{"tenant": "acme", "url": "#,
            r#"{"tenant": "b", "url": "https://example.com/", "secrets": "a"}"#,
        ]
        .map(String::from),
    );

    let said = json_lines(&import(&scene, lines.join("\n"), &["--dry-run", "--json"], 1).await.stdout);

    for (refusal, (line, words)) in said.iter().zip([(1001, "limit"), (1002, "not JSON"), (1003, "secrets")])
    {
        assert_eq!(refusal["line"], line);
        assert_says(text(&refusal["cause"]), words);
    }
    assert_eq!(
        said[3],
        json!({"dry_run": true, "created": 1000, "new_secrets": 1000, "kept": 0, "refused": 3})
    );
    assert_says(&import(&scene, b"PK\x03\x04\0\0", &[], 2).await.stderr, "CSV UTF-8");
    assert_says(&import(&scene, "tenant,url", &["--key", "wrong"], 2).await.stderr, "401");
}

#[tokio::test]
async fn a_line_that_passes_its_tenants_budget_is_undone_and_takes_no_room_from_the_next() {
    let scene = Scene::start().await;
    let template = |kib: usize| json!({"text": "x".repeat(kib << 10)});
    let line = |id: &str, kib| json!({"tenant": "acme", "id": id, "url": "https://example.com/", "template": template(kib)});
    import(&scene, line("filler", 1).to_string(), &[], 0).await;
    let fill = "UPDATE endpoint_revisions SET settings = settings || convert_to(repeat(' ', (16 << 20) - (50 << 10)), 'UTF8')";
    scene.deployment.sql().await.batch_execute(fill).await.unwrap();
    let lines = [line("a", 20), line("b", 20), line("c", 20), line("d", 1)].map(|line| line.to_string());

    let said = import(&scene, lines.join("\n"), &[], 1).await.stdout;

    assert_says(&said, "Line 3: the settings of the tenant's endpoints may take 16 MiB");
    assert_says(&said, "3 lines imported");
    scene.api.get("/v1/tenants/acme/endpoints/c").await.expect(404);
}

#[tokio::test]
async fn a_move_keeps_endpoints_that_are_older_than_their_plan_and_mails_nobody_who_has_not_agreed() {
    let [from, to] = [Scene::start().await, Scene::start().await];
    from.endpoint(json!({"event_types": ["old.type"], "alert_emails": ["ops@example.com"]})).await;
    let typed = json!({"url": from.receiver.url(), "alert_emails": ["stranger@example.com"]});
    from.key_of_acme("manager").await.create_endpoint("acme", typed).await;
    let plan = json!({"max_endpoints": 1, "event_types": ["order.*"], "verify_urls": true});
    from.api.patch("/v1/tenants/acme", plan).await.expect(200);
    let exported = export(&from, &["--json"]).await.stdout;
    assert!(exported.contains("ops@example.com") && !exported.contains("stranger"), "{exported}");

    import(&to, &exported, &[], 0).await;

    assert_eq!(export(&to, &["--json"]).await.stdout, exported);
    assert_eq!(to.api.list("/v1/tenants/acme/endpoints?state=active").await.len(), 2);
    to.api.delete("/v1/tenants/acme").await.expect(202);
    assert_says(&import(&to, &exported, &[], 1).await.stdout, "its tenant has been deleted");
}
