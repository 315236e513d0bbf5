//! The examples that publish, configure, template and filter.

use pombo_testkit::lapin::{BasicProperties, ExchangeKind};
use pombo_testkit::{ADMIN_KEY, Deployment, Process, until};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{blocks, output_of, script};
use crate::support::{BINARY, Scene, deployment, event};

/// An example, pointed at this test's installation.
fn example(language: &str, code: &str, pombo: &Process, namespace: &str) -> Command {
    let code = code.replace("http://localhost:8080", &pombo.url());
    let mut command = script(language, &code.replace("pombo.events", &format!("{namespace}.events")));
    command.env("POMBO_API_KEY", ADMIN_KEY);
    command
}

#[tokio::test]
async fn each_way_of_publishing_delivers_its_event() {
    let deployment = deployment().await;
    let ([outbox], [source]) = (blocks("publishing", "sql"), blocks("publishing", "toml"));
    let source = source.replace("postgres://pombo:secret@db.internal/shop", &deployment.database_url);
    let scene = Scene::on(deployment.with(|all| all.toml(&source))).await;
    scene.endpoint(json!({})).await;
    let deployment = &scene.deployment;
    let example = |language: &str, code: &str| {
        let mut command = example(language, code, &scene.pombo, &deployment.namespace);
        command.env("AMQP_URL", &deployment.amqp_url);
        command
    };
    let [whole] = blocks("publishing", "json");
    let [curl] = blocks("publishing", "sh");
    let [fetch, amqplib] = blocks("publishing", "js");
    let [urllib, pika] = blocks("publishing", "python");

    scene.api.post_raw("/v1/events", whole).await.expect(202);
    for (language, code) in
        [("sh", curl), ("js", fetch), ("python", urllib), ("js", amqplib), ("python", pika)]
    {
        output_of(&mut example(language, &code)).await;
    }
    for order in [1042, 1, 2, 3, 4, 5, 6] {
        scene.delivered(&format!("order-{order}-paid")).await;
    }

    let sql = deployment.sql().await;
    sql.batch_execute(&outbox).await.unwrap();
    scene.receiver.wait_for(8).await;
    until("the outbox to empty", async || sql.query("SELECT FROM outbox", &[]).await.unwrap().is_empty())
        .await;
}

#[tokio::test]
async fn the_sample_settings_source_and_profile_work_together() {
    let [settings] = blocks("settings", "toml");
    let [source, ..] = blocks::<7>("sources", "toml");
    let [profile] = blocks("profiles", "toml");
    let deployment = Deployment::new(BINARY).await;
    let amqp = deployment.amqp().await;
    let shop = amqp.name("shop");
    amqp.declare_exchange("shop", ExchangeKind::Topic).await;
    let source = source.replace("\"shop\"", &format!("\"{shop}\""));
    let scene = Scene::on(deployment.with(|all| all.toml(&settings).toml(&source).toml(&profile))).await;
    scene.endpoint(json!({"profile": "shop"})).await;

    let properties = BasicProperties::default().with_message_id("m1".into());
    amqp.publish_to(shop.as_str(), "order.paid", r#"{"account_id":"acme"}"#, properties).await;

    let request = scene.receiver.wait_for(1).await.remove(0);
    assert_eq!(request.body, r#"{"event":"order.paid","id":"m1","payload":{"account_id":"acme"}}"#);
    assert_eq!(request.header("X-Shop-Event"), Some("order.paid"));
    assert!(request.header("X-Shop-Signature").unwrap().starts_with("t="));
}

#[tokio::test]
async fn the_sample_template_and_filter_do_what_the_page_says() {
    let [body, template, result, filter] = blocks("profiles", "json");
    let scene = Scene::start().await;
    let endpoint =
        format!(r#"{{"url": "{}", "template": {template}, "filter": {filter}}}"#, scene.receiver.url());
    scene.api.post_raw("/v1/tenants/acme/endpoints", endpoint).await.expect(201);

    assert_eq!(scene.api.send(event("not-a-vip")).await["deliveries"], 0);
    scene.api.post_raw("/v1/events", body.replacen('{', r#"{"tenant": "acme", "#, 1)).await.expect(202);

    assert_eq!(scene.receiver.wait_for(1).await[0].body, result.trim());
}

#[tokio::test]
async fn the_page_on_destinations_makes_its_endpoints() {
    let ([pulling], [amqp, sqs]) = (blocks("destinations", "sh"), blocks("destinations", "json"));
    // With no worker, so that nothing can be sent to the examples' URLs.
    let deployment = deployment().await;
    let pombo = deployment.start("api").await;
    assert_eq!(
        output_of(&mut example("sh", &pulling, &pombo, &deployment.namespace)).await,
        r#"{"data":[]}"#
    );
    for endpoint in [amqp, sqs.replace('…', "X")] {
        pombo.api().post_raw("/v1/tenants/acme/endpoints", endpoint).await.expect(201);
    }
}

#[tokio::test]
async fn the_portal_pages_call_gives_a_link() {
    let [curl, _screenshots] = blocks("portal", "sh");
    let deployment = deployment().await;
    let pombo = deployment.start("api").await;

    let session = output_of(&mut example("sh", &curl, &pombo, &deployment.namespace)).await;

    assert!(session.contains(&format!("{}/portal/enter/", pombo.url())), "{session}");
}

#[tokio::test]
async fn the_api_pages_call_and_error_are_real() {
    let [curl] = blocks("api", "sh");
    let [problem] = blocks("api", "json");
    // With no worker, so that nothing can be sent to the example's URL.
    let deployment = deployment().await;
    let pombo = deployment.start("api").await;

    let created = output_of(&mut example("sh", &curl, &pombo, &deployment.namespace)).await;

    let created: Value = serde_json::from_str(&created).unwrap();
    assert_eq!(created["event_types"], json!(["order.*"]));
    let refused = pombo
        .api()
        .post("/v1/tenants/acme/endpoints", json!({"url": created["url"], "event_types": []}))
        .await;
    assert_eq!(refused.expect(422), serde_json::from_str::<Value>(&problem).unwrap());
}
