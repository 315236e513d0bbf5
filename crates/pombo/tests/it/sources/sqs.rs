//! An SQS queue, for which moto stands in.

use pombo_testkit::{Sqs, until};
use serde_json::json;

use crate::support::{Scene, text};
use crate::traffic::{brisk_deployment, numbers_at};

#[tokio::test]
async fn a_fifo_queue_is_read_in_order_and_emptied() {
    let sqs = Sqs::start().await;
    let queue = sqs.create_queue("orders.fifo").await;
    let source = format!(
        r#"[[sources]]
           name = "orders"
           sqs = {{ url = "{queue}", region = "us-east-1" }}
           parse = ["body.Message"]
           event = '''{{"tenant": "{{{{headers.account}}}}", "type": "order.paid", "id": "{{{{message_id}}}}",
                      "key": "{{{{headers.MessageGroupId}}}}", "data": "{{{{body.Message.number}}}}"}}'''"#
    );
    let scene = Scene::on(brisk_deployment().await).await;
    scene.endpoint(json!({"profile": "brisk", "ordered": true})).await;
    let reader = scene.deployment.launch("ingest").toml(&source);
    let _reader = reader.env("AWS_ACCESS_KEY_ID", "own").env("AWS_SECRET_ACCESS_KEY", "own").spawn();

    let bodies = (0..12).map(|number| json!({"Message": json!({"number": number}).to_string()}).to_string());
    for (index, body) in ["not JSON".to_owned()].into_iter().chain(bodies).enumerate() {
        let message = json!({
            "QueueUrl": queue,
            "MessageBody": body,
            "MessageGroupId": "one",
            "MessageDeduplicationId": index.to_string(),
            "MessageAttributes": {"account": {"DataType": "String", "StringValue": "acme"}},
        });
        sqs.call("SendMessage", message).await;
    }

    scene.receiver.wait_for(12).await;
    assert_eq!(numbers_at(&scene.receiver), Vec::from_iter(0..12));
    assert!(text(&scene.rejected(1).await[0]["reason"]).contains("not valid JSON"));
    until("the queue to empty", async || sqs.depth(&queue).await == 0).await;
}
