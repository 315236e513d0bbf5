//! Traces, as a collector gets them.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::routing::post;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value as Any;
use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use pombo_testkit::lapin::BasicProperties;
use pombo_testkit::lapin::types::{AMQPValue, FieldTable};
use pombo_testkit::{ADMIN_KEY, Answer, Api, Authority, Deployment, Receiver, eventually};
use prost::Message;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::support::{Scene, deployment, endpoint_path, event, merged};

const PUBLISHER_SPAN: [u8; 8] = [0xcd; 8];

/// Of the trace whose id is `trace`, sixteen times.
fn traceparent(trace: u8, flags: &str) -> String {
    format!("00-{}-{}-{flags}", format!("{trace:02x}").repeat(16), "cd".repeat(8))
}

struct Collector {
    url: String,
    spans: Arc<Mutex<Vec<Span>>>,
}

impl Collector {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let collector =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), spans: Arc::default() };
        let spans = collector.spans.clone();
        let collect = async move |body: Bytes| {
            let resources = ExportTraceServiceRequest::decode(body).unwrap().resource_spans.into_iter();
            spans
                .lock()
                .unwrap()
                .extend(resources.flat_map(|each| each.scope_spans).flat_map(|each| each.spans));
        };
        tokio::spawn(axum::serve(listener, Router::new().route("/v1/traces", post(collect))).into_future());
        collector
    }

    async fn deployment(&self) -> Deployment {
        deployment().await.with(|all| all.env("POMBO_OTLP_ENDPOINT", &self.url))
    }

    /// Oldest first.
    fn spans(&self, wanted: impl Fn(&Span) -> bool) -> Vec<Span> {
        let mut spans: Vec<_> =
            self.spans.lock().unwrap().iter().filter(|span| wanted(span)).cloned().collect();
        spans.sort_by_key(|span| span.start_time_unix_nano);
        spans
    }

    /// Waits for a trace of one `accept` under the publisher's span, and its attempts under that.
    async fn trace(&self, trace: u8, attempts: usize) -> (Span, Vec<Span>) {
        let find = async || {
            Some(self.spans(|span| span.trace_id == [trace; 16])).filter(|spans| spans.len() > attempts)
        };
        let mut spans = eventually("the trace", find).await;
        let accept = spans.remove(0);
        assert_eq!((&*accept.name, &*accept.parent_span_id), ("accept", &PUBLISHER_SPAN[..]));
        assert!(spans.iter().all(|span| span.name == "attempt" && span.parent_span_id == accept.span_id));
        assert_eq!(spans.len(), attempts);
        (accept, spans)
    }
}

fn attribute(span: &Span, key: &str) -> Value {
    match span.attributes.iter().find(|each| each.key == key).and_then(|each| each.value.clone()?.value) {
        Some(Any::StringValue(text)) => text.into(),
        Some(Any::IntValue(number)) => number.into(),
        _ => Value::Null,
    }
}

fn is_error(span: &Span) -> bool {
    span.status.as_ref().is_some_and(|status| status.code() == StatusCode::Error)
}

async fn publish(api: &Api, path: &str, traceparent: &str, body: Value) -> Answer {
    Answer::to(api.request(Method::POST, path).header("traceparent", traceparent).json(&body)).await
}

#[tokio::test]
async fn a_trace_follows_an_event_from_either_way_in_to_each_attempt() {
    let collector = Collector::start().await;
    let deployment = collector.deployment().await.with(|all| all.env("OTEL_BSP_SCHEDULE_DELAY", "50"));
    let scene = Scene::on(deployment).await;
    let flaky = Receiver::start().await.scripted([500, 200]);
    let url = format!("{}?token=confidential", flaky.url());
    scene.endpoint(json!({"url": url, "event_types": ["order.paid"]})).await;
    let held = scene.endpoint(json!({"paused": true, "event_types": ["held"]})).await;

    let retried = merged(event("retried"), json!({"data": "confidential"}));
    publish(&scene.api, "/v1/events", &traceparent(1, "01"), retried).await.expect(202);

    let (accept, attempts) = collector.trace(1, 2).await;
    assert_eq!(
        [attribute(&accept, "pombo.event.id"), attribute(&accept, "pombo.deliveries")],
        [json!("retried"), json!(1)]
    );
    let outcome = |span| {
        json!([attribute(span, "http.response.status_code"), attribute(span, "error.type"), is_error(span)])
    };
    assert_eq!(
        attempts.iter().map(outcome).collect::<Value>(),
        json!([[500, "status", true], [200, null, false]])
    );
    assert!(!is_error(&accept) && !format!("{accept:?}{attempts:?}").contains("confidential"));
    assert_eq!(flaky.requests()[0].header("traceparent"), None);

    let amqp = scene.deployment.amqp().await;
    let mut headers = FieldTable::default();
    headers.insert("traceparent".into(), AMQPValue::LongString(traceparent(2, "01").into()));
    let body = merged(event("held"), json!({"type": "held"}));
    let properties = BasicProperties::default().with_headers(headers);
    amqp.publish_to(amqp.name("events").as_str(), "held", body.to_string(), properties).await;
    collector.trace(2, 0).await;
    scene.api.patch(&endpoint_path(&held), json!({"paused": false})).await.expect(200);
    assert_eq!(attribute(&collector.trace(2, 1).await.1[0], "pombo.endpoint.id"), held["id"]);

    let batch = json!({"events": [event("first"), event("second")]});
    publish(&scene.api, "/v1/events/batch", &traceparent(3, "01"), batch).await.expect(202);
    assert_eq!(attribute(&collector.trace(3, 2).await.0, "pombo.events"), 2);
    publish(&scene.api, "/v1/events", &traceparent(4, "01"), json!({})).await.expect(422);
    assert!(is_error(&collector.trace(4, 0).await.0));
}

#[tokio::test]
async fn the_publisher_decides_what_is_sampled_and_a_stop_sends_what_is_left() {
    let collector = Collector::start().await;
    let scene =
        Scene::on(collector.deployment().await.with(|all| all.env("OTEL_BSP_SCHEDULE_DELAY", "3600000")))
            .await;
    scene.endpoint(json!({})).await;

    for (id, traceparent) in [("unsampled", traceparent(1, "00")), ("malformed", "00-not-a-trace".to_owned())]
    {
        publish(&scene.api, "/v1/events", &traceparent, event(id)).await.expect(202);
        scene.delivered(id).await;
    }
    scene.pombo.stop().await;

    let spans = collector.spans(|_| true);
    assert_eq!(
        spans.iter().map(|span| attribute(span, "pombo.event.id")).collect::<Value>(),
        json!(["malformed", "malformed"])
    );
    assert!(spans[0].parent_span_id.is_empty() && spans[1].parent_span_id == spans[0].span_id);
}

#[tokio::test]
async fn nothing_is_stored_while_traces_are_off_and_a_hanging_collector_holds_up_nothing() {
    let scene = Scene::start().await;
    scene.endpoint(json!({})).await;
    publish(&scene.api, "/v1/events", &traceparent(0xab, "01"), event("off")).await.expect(202);
    scene.delivered("off").await;
    assert_eq!(scene.deployment.tables_holding(&"ab".repeat(16)).await, [""; 0]);
    scene.pombo.stop().await;

    // It takes connections, and reads nothing.
    let collector = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let serve = scene.deployment.launch("serve").env("OTEL_BSP_SCHEDULE_DELAY", "50");
    let pombo =
        serve.env("POMBO_OTLP_ENDPOINT", format!("http://{}", collector.local_addr().unwrap())).start().await;
    publish(&pombo.api(), "/v1/events", &traceparent(0xab, "01"), event("on")).await.expect(202);
    let _export = collector.accept().await.unwrap();
    pombo.api().send(event("later")).await;
    pombo.api().wait_for_status("acme", "later", "delivered").await;
    assert!(scene.deployment.tables_holding(&"ab".repeat(16)).await.contains(&"public.events".to_owned()));
}

/// The URL of a proxy that ends TLS in front of a plain server.
async fn behind_tls(url: &str, authority: &Authority) -> String {
    let server = url.replace("http://", "");
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let acceptor = TlsAcceptor::from(Arc::new(authority.server_config(None)));
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let client = acceptor.accept(client);
            let mut server = TcpStream::connect(&server).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut client.await?, &mut server).await });
        }
    });
    url
}

#[tokio::test]
async fn a_tool_reaches_pombo_and_pombo_its_collector_over_https() {
    let collector = Collector::start().await;
    let authority = Authority::generate();
    let stranger = Authority::generate();
    let deployment = deployment().await.with(|all| all.env("SSL_CERT_FILE", authority.file()));
    let serve =
        deployment.launch("serve").env("POMBO_OTLP_ENDPOINT", behind_tls(&collector.url, &authority).await);
    let pombo = serve.start().await;
    let url = behind_tls(&pombo.url(), &authority).await;
    let send =
        deployment.launch("send").args(["--url", &url, "--key", ADMIN_KEY, "--tenant=acme", "--type=tick"]);

    let distrusting = send.clone().args(["--data=1"]).env("SSL_CERT_FILE", stranger.file()).run().await;
    let trusting = send.args(["--data=2", "--id=secure"]).run().await;
    pombo.stop().await;

    assert!(distrusting.stderr.contains("UnknownIssuer"), "{distrusting:?}");
    assert!(trusting.status.success(), "{trusting:?}");
    let ids: Value = collector.spans(|_| true).iter().map(|span| attribute(span, "pombo.event.id")).collect();
    assert_eq!(ids, json!(["secure"]));
}
