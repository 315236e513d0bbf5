//! The code that the portal offers for checking and making signatures, run as it is shown against the real server.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tokio::process::Command;

use super::{Reader, assert_shows, code, page_of};
use crate::support::{Scene, deployment, endpoint_path, event, merged, text};

/// A program, a file name for it, and lines that print the snippet's verdict on each case in `CASES`.
const CALLERS: [(&str, &str, &str); 3] = [
    (
        "node",
        "snippet.mjs",
        "for (const [body, headers, key] of JSON.parse(process.env.CASES))
           console.log(Number(verifyWebhook(Buffer.from(body), headers, key)));",
    ),
    (
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verifiers/venv/bin/python"),
        "snippet.py",
        "import json, os\nfor body, headers, key in json.loads(os.environ['CASES']):
           print(int(verify_webhook(body.encode(), headers, key)))",
    ),
    (
        "php",
        "snippet.php",
        "foreach (json_decode(getenv('CASES'), true) as $case) echo (int) verifyWebhook(...$case), PHP_EOL;",
    ),
];

async fn scene() -> Scene {
    const PROFILES: &str = "
        [profiles.bare]
        extends = 'github'
        signature.prefix = ''

        [profiles.base64]
        extends = 'github'
        signature = { prefix = 'HMAC ', encoding = 'base64' }

        [profiles.unsigned]
        extends = 'github'
        signature.scheme = 'none'
    ";
    Scene::on(deployment().await.with(|all| all.toml(PROFILES))).await
}

/// What each of the page's snippets says to each case, as a line of 1s and 0s.
async fn verdicts(page: &str, cases: &Value, edit: impl Fn(String) -> String) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let mut verdicts = Vec::new();
    for (index, (program, name, caller)) in CALLERS.into_iter().enumerate() {
        let path = folder.path().join(name);
        std::fs::write(&path, edit(code(page, &format!("snippet-{}", index + 1))) + "\n" + caller).unwrap();
        let output = Command::new(program).arg(path).env("CASES", cases.to_string()).output().await.unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        verdicts.push(String::from_utf8(output.stdout).unwrap().replace('\n', ""));
    }
    verdicts
}

#[tokio::test]
async fn each_snippet_accepts_a_real_delivery_and_refuses_a_changed_unsigned_or_old_one() {
    let scene = scene().await;
    let admin = Reader::of_acme(&scene, json!({})).await;

    for (profile, tolerance) in [
        ("papeador", 900),
        ("svix", 300),
        ("standard-ed25519", 300),
        ("github", 0),
        ("bare", 0),
        ("base64", 0),
    ] {
        let endpoint = scene.endpoint(json!({"profile": profile, "event_types": [profile]})).await;
        // The request then has two signatures, of which the receiver can check one.
        scene.api.post(&format!("{}/secret/rotate", endpoint_path(&endpoint)), json!({})).await.expect(200);
        let key = text(if endpoint["public_key"].is_null() {
            &endpoint["secret"]
        } else {
            &endpoint["public_key"]
        });
        scene
            .api
            .send(merged(event(profile), json!({"type": profile, "data": {"total": 197, "name": "João"}})))
            .await;
        scene.delivered(profile).await;

        let request = scene.receiver.requests().pop().unwrap();
        let headers: BTreeMap<_, _> =
            request.headers.iter().map(|(name, value)| (name.to_uppercase(), value)).collect();
        let genuine = json!([request.body, headers, key]);
        let cases =
            json!([genuine, [request.body.replace("197", "198"), headers, key], [request.body, {}, key]]);
        let page = admin.page(&page_of(&endpoint, "/secret")).await;
        assert_eq!(verdicts(&page, &cases, |code| code).await, ["100"; 3], "{profile}");
        if tolerance > 0 {
            let impatient = |code: String| code.replace(&format!("SECONDS = {tolerance}"), "SECONDS = -1");
            assert_eq!(verdicts(&page, &json!([genuine]), impatient).await, ["0"; 3], "{profile}");
        }
    }
}

#[tokio::test]
async fn each_snippet_posts_a_notice_that_a_connection_accepts() {
    let scene = scene().await;
    let admin = Reader::of_acme(&scene, json!({})).await;
    let folder = tempfile::tempdir().unwrap();

    for profile in ["papeador", "standard", "svix", "standard-ed25519", "github", "bare", "base64"] {
        scene.api.put("/v1/tenants/acme", json!({"profile": profile})).await.expect(200);
        let connection =
            scene.api.post("/v1/tenants/acme/connections", json!({"name": "ERP"})).await.expect(201);
        let page = admin.page("/t/acme/connections").await;
        for (index, (program, name, _)) in CALLERS.into_iter().enumerate() {
            let path = folder.path().join(name);
            std::fs::write(&path, code(&page, &format!("snippet-{}", index + 1))).unwrap();
            let settings = [
                ("CONNECTION_URL", text(&connection["url"])),
                ("CONNECTION_SECRET", text(&connection["secret"])),
                ("no_proxy", "*"),
            ];
            let output = Command::new(program).arg(path).envs(settings).output().await.unwrap();
            assert!(String::from_utf8_lossy(&output.stdout).contains("202"), "{profile}, {name}: {output:?}");
        }
        scene
            .api
            .delete(&format!("/v1/tenants/acme/connections/{}", text(&connection["id"])))
            .await
            .expect(204);
    }
}

#[tokio::test]
async fn where_nothing_is_signed_the_pages_say_so_and_offer_no_code() {
    let scene = scene().await;
    scene.api.put("/v1/tenants/acme", json!({"profile": "unsigned"})).await.expect(200);
    let admin = Reader::of_acme(&scene, json!({})).await;

    let url = scene.receiver.url();
    let created = admin.submit("/t/acme/new-endpoint", &[("url", &url), ("events", "all")]).await;
    assert_shows(&created, "Requests to this endpoint are not signed.");
    let connections = admin.page("/t/acme/connections").await;
    assert_shows(&connections, "A connection takes only signed notices");
    assert!(!admin.page("/t/acme/new-endpoint").await.contains("signature"));
    for words in ["snippet-1", "Signing secret", "Keep its secret", "Create connection"] {
        assert!(!created.contains(words) && !connections.contains(words), "{words}");
    }
}
