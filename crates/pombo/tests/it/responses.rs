//! What a receiver may answer, and what the log makes of it.

use pombo_testkit::{Authority, Receiver, Reply, free_port};
use serde_json::{Value, json};

use crate::support::{Scene, deployment, event, of_attempts, text};

/// An empty file, compressed.
const GZIP: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x03\0\0\0\0\0\0\0\0\0";

/// Delivers one event to a receiver of its own that gives `reply`, and returns the only attempt.
async fn delivered_once(scene: &Scene, name: &str, reply: Reply) -> Value {
    let receiver = Receiver::start().await.scripted([reply]);
    let delivery = scene.first_attempt(name, json!({"url": receiver.url()})).await;
    assert_eq!((text(&delivery["status"]), receiver.count()), ("delivered", 1), "{name}");
    assert_eq!(of_attempts(&delivery, "cause"), json!([null]), "{name}");
    delivery["attempts"][0].clone()
}

#[tokio::test]
async fn any_2xx_is_a_delivery() {
    let scene = Scene::start().await;

    for status in [200, 201, 202, 204, 299] {
        let empty_json = Reply::status(status).header("Content-Type", "application/json");
        assert_eq!(delivered_once(&scene, &format!("s{status}"), empty_json).await["status_code"], status);
    }
}

#[tokio::test]
async fn a_response_that_is_not_text_or_is_cut_mid_character_is_logged_as_valid_json() {
    let scene = Scene::start().await;
    let ok = || Reply::status(200);

    delivered_once(&scene, "gzip", ok().header("Content-Encoding", "gzip").body(GZIP)).await;
    delivered_once(&scene, "binary", ok().body(*b"\xff\xfe\0")).await;
    let whole = delivered_once(&scene, "text", ok().body("olá")).await;
    assert_eq!((text(&whole["response_body"]), &whole["response_truncated"]), ("olá", &json!(false)));

    // Wherever the cut falls, it splits a two-byte character in one of these.
    for (name, lead) in [("even", ""), ("odd", "x")] {
        let cut = delivered_once(&scene, name, ok().body(lead.to_owned() + &"é".repeat(1 << 20))).await;
        assert!(text(&cut["response_body"]).starts_with(&format!("{lead}ééé")));
        assert_eq!(cut["response_truncated"], true);
    }
}

#[tokio::test]
async fn a_huge_response_is_read_only_up_to_a_cap() {
    let scene = Scene::start().await;
    delivered_once(&scene, "warm", Reply::status(200)).await;
    let memory_before = scene.pombo.memory_kib();
    scene.receiver.answer(|_| Reply::status(200).flood(200));

    let delivery = scene.first_attempt("huge", json!({})).await;

    assert_eq!(delivery["status"], "delivered");
    assert_eq!(of_attempts(&delivery, "response_truncated"), json!([true]));
    // The sockets' own buffers take a few MiB whether or not anyone reads them.
    assert!(scene.receiver.bytes_sent() < 32 << 20, "{} bytes were read", scene.receiver.bytes_sent());
    assert!(scene.pombo.memory_kib() < memory_before + (32 << 10));
}

#[tokio::test]
async fn a_redirect_is_a_failure_that_shows_its_location_and_is_not_followed() {
    let scene = Scene::start().await;
    let page = Receiver::start().await;

    for status in [301, 302, 307] {
        let redirect = Reply::status(status).header("Location", &page.url());
        scene.receiver.answer(move |_| redirect.clone());
        let delivery = scene.first_attempt(&format!("s{status}"), json!({"profile": "papeador"})).await;
        let attempt = &delivery["attempts"][0];
        assert_eq!((text(&attempt["cause"]), &attempt["status_code"]), ("redirect", &json!(status)));
        assert!(text(&attempt["error"]).contains(&page.url()), "{attempt}");
    }
    assert_eq!(page.accepts(), 0);
}

#[tokio::test]
async fn a_redirect_does_not_bring_the_urls_token_into_the_log() {
    let scene = Scene::start().await;
    scene.receiver.answer(|_| Reply::status(308).header("Location", "/hook/?token=s3cret"));

    let delivery =
        scene.first_attempt("e1", json!({"url": format!("{}?token=s3cret", scene.receiver.url())})).await;

    assert!(text(&delivery["attempts"][0]["error"]).ends_with("Location: /hook/?token=***"), "{delivery}");
    assert_eq!(scene.deployment.tables_holding("s3cret").await, [""; 0]);
}

#[tokio::test]
async fn each_way_of_failing_is_logged_with_its_own_cause_and_retried() {
    let scene = Scene::start().await;
    let silent = Receiver::start().await.scripted([Reply::raw("")]);
    let untrusted = Receiver::https(&Authority::generate()).await;
    scene.receiver.answer(|_| Reply::status(503).body("down for lunch"));
    let failures = [
        ("refused", format!("http://127.0.0.1:{}/", free_port().unwrap()), "refused"),
        ("closed", silent.url(), "closed"),
        ("tls", untrusted.url(), "certificate"),
        // A reserved name, which no resolver may pass on.
        ("dns", "http://receiver.invalid/".to_owned(), "resolve"),
        ("status", scene.receiver.url(), "503"),
    ];
    for (cause, url, _) in &failures {
        scene.first_attempt(cause, json!({"url": url})).await;
    }

    for (cause, _, words) in failures {
        let delivery = scene.api.wait_for_status("acme", cause, "exhausted").await;
        assert_eq!(of_attempts(&delivery, "cause"), json!([cause, cause, cause]));
        let error = text(&delivery["attempts"][0]["error"]);
        assert!(error.contains(words), "no `{words}` in: {error}");
    }
    assert_eq!([silent.count(), untrusted.count()], [3, 0]);
    let answered = scene.api.wait_for_attempts("acme", "status", 1).await;
    assert_eq!(answered["attempts"][0]["response_body"], "down for lunch");
}

#[tokio::test]
async fn one_deadline_covers_the_whole_exchange() {
    let scene = Scene::start().await;
    let hanging = Receiver::start().await.scripted([Reply::hang()]);
    let trickling = Receiver::start().await.scripted([Reply::status(500).trickle()]);

    let (hung, trickled) = tokio::join!(
        scene.first_attempt("hang", json!({"url": hanging.url(), "profile": "impatient"})),
        scene.first_attempt("trickle", json!({"url": trickling.url(), "profile": "impatient"})),
    );

    assert_eq!(of_attempts(&hung, "cause"), json!(["timeout"]));
    assert!(hung["attempts"][0]["duration_ms"].as_u64().unwrap() >= 990);
    assert_eq!([&hung["status"], &trickled["status"]], ["retrying"; 2]);
}

#[tokio::test]
async fn https_connections_are_verified_and_reused() {
    let authority = Authority::generate();
    let scene = Scene::on(deployment().await.with(|all| all.env("SSL_CERT_FILE", authority.file()))).await;
    let receiver = Receiver::https(&authority).await;
    scene.endpoint(json!({"url": receiver.url()})).await;

    for id in ["a", "b", "c"] {
        scene.api.send(event(id)).await;
        scene.delivered(id).await;
    }

    assert_eq!([receiver.count(), receiver.accepts()], [3, 1]);
}
