//! The functions that customers are given to check signatures with.

use pombo_signature::{Key, Message, Scheme};
use pombo_testkit::Request;
use serde_json::{Value, json};

use super::{blocks, output_of, script};
use crate::support::{Scene, endpoint_path, event, merged, text};

/// For each language, a line that calls the page's function on each of `CASES`, and prints the verdicts.
const CALLS: [(&str, &str); 3] = [
    (
        "js",
        "console.log(JSON.stringify(JSON.parse(process.env.CASES).map(([h, b, s]) => isGenuine(h, Buffer.from(b), s))))",
    ),
    (
        "python",
        "import json, os; print(json.dumps([is_genuine(h, b.encode(), s) for h, b, s in json.loads(os.environ['CASES'])]))",
    ),
    (
        "php",
        "echo json_encode(array_map(fn ($case) => isGenuine(...$case), json_decode(getenv('CASES'), true)));",
    ),
];

/// A request that was sent during a rotation, with the old secret and the new.
async fn rotating(profile: &str) -> (Request, [String; 2]) {
    let scene = Scene::start().await;
    let old = scene.endpoint(json!({"profile": profile})).await;
    let new = scene.api.post(&format!("{}/secret/rotate", endpoint_path(&old)), json!({})).await.expect(200);
    scene.api.send(merged(event("e1"), json!({"data": "João"}))).await;
    (scene.receiver.wait_for(1).await.remove(0), [old, new].map(|it| text(&it["secret"]).to_owned()))
}

/// A signature that is right, but from 1970.
fn stale(scheme: Scheme, secret: &str, body: &str) -> String {
    scheme.sign(
        &[&Key::new(scheme, secret).unwrap()],
        Message { id: "e1", timestamp: 1, body: body.as_bytes() },
    )
}

/// `section` counts the page's sections that have code. The three values are the functions' first argument.
async fn assert_verifies(
    section: usize,
    [genuine, stale, absent]: [Value; 3],
    body: &str,
    secrets: &[String; 2],
) {
    let [old, new] = secrets;
    let cases = json!([
        [genuine, body, old],
        [genuine, body, new],
        [genuine, body, "whsec_b3RoZXI="],
        [genuine, body.replace("João", "Joao"), new],
        [stale, body, new],
        [absent, body, new],
    ]);
    for (language, call) in CALLS {
        let functions: [String; 2] = blocks("receiving", language);
        assert_eq!(blocks::<2>("receiving.pt-BR", language), functions);
        let mut command = script(language, &format!("{}\n{call}", functions[section]));
        let verdicts = output_of(command.env("CASES", cases.to_string())).await;
        assert_eq!(verdicts.replace([' ', '\n'], ""), "[true,true,false,false,false,false]", "{language}");
    }
}

#[tokio::test]
async fn the_standard_webhooks_functions_accept_either_secret_and_nothing_else() {
    let (request, secrets) = rotating("standard").await;
    let genuine = request.headers.iter().map(|(name, value)| (name.to_lowercase(), &**value)).collect();
    let signature = stale(Scheme::Standard, &secrets[1], &request.body);
    let stale = json!({"webhook-id": "e1", "webhook-timestamp": "1", "webhook-signature": signature});

    assert_verifies(0, [genuine, stale, json!({})], &request.body, &secrets).await;
}

#[tokio::test]
async fn the_timestamped_functions_accept_either_secret_and_nothing_else() {
    let (request, secrets) = rotating("papeador").await;
    let stale = stale(Scheme::Timestamped, &secrets[1], &request.body);
    let headers = [request.header("X-Papeador-Assinatura").unwrap(), &stale, ""].map(Value::from);

    assert_verifies(1, headers, &request.body, &secrets).await;
}
