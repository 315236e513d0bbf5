//! Responses that bend HTTP's rules, and connections that close at a bad time.

use pombo_testkit::{Receiver, Reply};
use serde_json::{Value, json};

use crate::support::{Scene, event, of_attempts, text};

async fn attempt_answered(scene: &Scene, name: &str, reply: Reply) -> Value {
    let receiver = Receiver::start().await.scripted([reply]);
    let delivery = scene.first_attempt(name, json!({"url": receiver.url(), "profile": "papeador"})).await;
    assert_eq!(receiver.count(), 1, "{name}");
    delivery["attempts"][0].clone()
}

#[tokio::test]
async fn the_status_counts_however_untidy_the_response() {
    let scene = Scene::start().await;
    let with = |lines: &str| format!("HTTP/1.1 200 OK\r\n{lines}\r\n\r\nok");
    let readable = [
        with("X-Frame-Options : DENY"),
        with("X-Folded: a\r\n b"),
        with("no colon\r\nBad Name: \x01\r\n: empty"),
        with("Content-Length: 2\r\nContent-Length: 2"),
        with(&["Set-Cookie: a=b"; 300].join("\r\n")),
        "HTTP/1.1 200\nA: b\n\nok".into(),
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n".to_owned()
            + &with("A: b"),
    ];
    let status_only = [
        with("Content-Length: 2\r\nContent-Length: 3"),
        with("Content-Length: two"),
        with(&["A: b"; 2000].join("\r\n")),
        with(&format!("X-Large: {}", "x".repeat(200 << 10))),
        "HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n".into(),
        "HTTP/1.1  200  OK\r\n\r\n".into(),
        "HTTP/1.1 200OK\r\n\r\n".into(),
        "http/1.1 200 ok\r\n\r\n".into(),
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200\r\n\r\n".into(),
        "HTTP/1.1 200 OK\r\nServer: in a hurry\r\n".into(),
    ];

    for (index, raw) in readable.iter().chain(&status_only).enumerate() {
        let attempt = attempt_answered(&scene, &format!("ok{index}"), Reply::raw(raw.as_str())).await;
        assert_eq!((&attempt["status_code"], &attempt["error"]), (&json!(200), &Value::Null), "{raw:.80?}");
        assert_eq!(attempt["response_body"] == "ok", index < readable.len(), "{raw:.80?}");
    }
    let failures = [
        ("HTTP/1.1  503  Busy\r\n\r\nHTTP/1.1 200 OK\r\n", "status"),
        ("HTTP/1.1 100 Continue\r\n\r\n", "closed"),
        ("HTTP/1.1 2000 OK\r\n\r\n", "closed"),
        ("HTTP/1.1 200", "closed"),
        ("220 mail is ready\r\nHTTP/1.1 200 OK\r\n\r\n", "closed"),
    ];
    for (index, (raw, cause)) in failures.into_iter().enumerate() {
        assert_eq!(
            attempt_answered(&scene, &format!("bad{index}"), Reply::raw(raw)).await["cause"],
            cause,
            "{raw}"
        );
    }
}

#[tokio::test]
async fn a_response_is_logged_in_the_charset_that_it_declares() {
    let scene = Scene::start().await;
    let cases: [(&str, &[u8], &str); 6] = [
        ("text/plain; charset=ISO-8859-1", b"n\xe3o h\xe1", "não há"),
        ("text/plain; charset=ISO-8859-1", b"ol\xe1", "olá"),
        ("text/plain; charset=ISO-8859-1", "não há".as_bytes(), "não há"),
        ("text/plain;CHARSET=\"Shift_JIS\"", b"\x94\xb5", "鳩"),
        ("text/plain; charset=utf-16le", b"o\0k\0", "ok"),
        ("text/html", b"<meta charset='windows-1252'>\x80 1", "<meta charset='windows-1252'>€ 1"),
    ];

    for (index, (content_type, body, shown)) in cases.into_iter().enumerate() {
        let reply = Reply::status(200).header("Content-Type", content_type).body(body);
        assert_eq!(attempt_answered(&scene, &format!("case{index}"), reply).await["response_body"], shown);
    }
}

#[tokio::test]
async fn an_old_fashioned_retry_after_holds_the_endpoint() {
    let scene = Scene::start().await;
    scene.receiver.answer(|_| Reply::status(503).header("Retry-After", "Friday, 31-Dec-49 23:59:59 GMT"));
    scene.endpoint(json!({"profile": "standard"})).await;
    scene.api.send(event("e1")).await;
    scene.api.wait_for_attempts("acme", "e1", 1).await;

    scene.api.send(event("e2")).await;

    assert_eq!(scene.api.wait_for_status("acme", "e2", "held").await["reason"], "retry_after");
}

#[tokio::test]
async fn a_request_that_meets_the_close_of_an_idle_connection_goes_again_at_once() {
    let scene = Scene::start().await;
    let closing = || Reply::raw("");
    let receiver = Receiver::start().await.scripted([200.into(), closing(), 200.into(), closing()]);
    // Its first retry is a minute away, and a limit does not keep the request from going again.
    scene.endpoint(json!({"url": receiver.url(), "profile": "papeador", "rate_limit": 100})).await;
    scene.api.send(event("opens")).await;
    scene.delivered("opens").await;

    scene.api.send(event("meets")).await;

    let delivery = scene.delivered("meets").await;
    assert_eq!(of_attempts(&delivery, "cause"), json!(["closed", null]));
    assert!(text(&delivery["attempts"][0]["error"]).contains("sent again at once"));
    assert_eq!([receiver.count(), receiver.accepts()], [3, 2]);

    // A new connection that closes is the receiver's failure.
    scene.api.send(event("fails")).await;
    let delivery = scene.api.wait_for_status("acme", "fails", "retrying").await;
    assert_eq!(of_attempts(&delivery, "cause"), json!(["closed"]));
}
