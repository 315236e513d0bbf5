//! `pombo listen`.

use pombo_testkit::{Answer, Process, eventually, http};
use serde_json::json;

use super::{assert_says, json_lines, tool};
use crate::support::{Scene, deployment, event, of_attempts};

const SECRET: &str = "whsec_c2VjcmV0IG9mIHRoZSBsaXN0ZW4gdGVzdHM=";

/// Returns it with its URL.
async fn listen(args: &[&str]) -> (Process, String) {
    let listener = tool(&["listen", "--port", "0", "--secret", SECRET]).args(args).spawn();
    let url = async || Some(listener.stderr().split_once('\n')?.0.strip_prefix("Listening at ")?.to_owned());
    let url = eventually("the listener", url).await;
    (listener, url)
}

#[tokio::test]
async fn it_verifies_and_prints_and_fails_when_asked() {
    // A shell that is set up for the tools can start a server too.
    let tools = [("POMBO_URL", "unused"), ("POMBO_API_KEY", "unused"), ("POMBO_SECRET", SECRET)];
    let deployment =
        deployment().await.with(|all| tools.iter().fold(all, |all, (name, value)| all.env(name, value)));
    let scene = Scene::on(deployment).await;
    let (mut listener, url) = listen(&["--fail-first", "1", "--count", "2", "--json"]).await;
    scene.endpoint(json!({"url": url, "secret": SECRET})).await;

    scene.api.send(event("e1")).await;

    assert_eq!(of_attempts(&scene.delivered("e1").await, "status_code"), json!([500, 200]));
    let exit = listener.wait_for_exit().await;
    assert!(exit.status.success(), "{exit:?}");
    let arrival = &json_lines(&exit.stdout)[1];
    assert_eq!(
        arrival["signature"],
        json!({"verified": true, "profile": "papeador", "id": "e1", "findings": []})
    );
    assert_eq!(arrival["headers"]["x-papeador-evento"], "order.paid");

    let (mut listener, url) = listen(&["--count", "3"]).await;
    let gone = json!({"url": format!("{url}status/410"), "secret": SECRET, "profile": "capivara"});
    assert_eq!(of_attempts(&scene.first_attempt("gone", gone).await, "status_code"), json!([410]));
    let other = json!({"url": url, "profile": "capivara"});
    assert_eq!(of_attempts(&scene.first_attempt("other", other).await, "status_code"), json!([401]));
    Answer::to(http().post(&url).body("\u{1b}[2J")).await.expect(401);
    let exit = listener.wait_for_exit().await;
    assert_eq!(exit.status.code(), Some(1));
    for words in ["verified the signature of gone", "another endpoint's", "no signature header", r"\u{1b}[2J"]
    {
        assert_says(&exit.stdout, words);
    }
}
