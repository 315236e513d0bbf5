//! Moto, which stands in for SQS. It checks no signature, and few of SQS's limits.

use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tokio::net::TcpStream;

use crate::{free_port, http, until};

/// Has the server's script, and the libraries that `make test` installs for it.
const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../pombo/tests/peers");
const REGION: &str = "us-east-1";

/// The server goes when this is dropped.
pub struct Sqs {
    url: String,
    server: Child,
}

impl Sqs {
    pub async fn start() -> Self {
        let port = free_port().unwrap().to_string();
        let mut command = Command::new(format!("{PEERS}/venv/bin/python"));
        command.arg(format!("{PEERS}/sqs_server.py")).arg(&port).stdout(Stdio::null()).stderr(Stdio::null());
        let sqs = Self { url: format!("http://127.0.0.1:{port}"), server: command.spawn().unwrap() };
        until("moto to listen", async || TcpStream::connect(format!("127.0.0.1:{port}")).await.is_ok()).await;
        sqs
    }

    /// The `aws` of an endpoint.
    pub fn key() -> Value {
        json!({"region": REGION, "access_key_id": "AKIATEST", "secret_access_key": "the-customers-secret"})
    }

    /// Returns the queue's URL. A name that ends with `.fifo` makes a FIFO queue.
    pub async fn create_queue(&self, name: &str) -> String {
        let attributes = if name.ends_with(".fifo") { json!({"FifoQueue": "true"}) } else { json!({}) };
        self.call("CreateQueue", json!({"QueueName": name, "Attributes": attributes})).await;
        self.queue_url(name)
    }

    pub fn queue_url(&self, name: &str) -> String {
        format!("{}/123456789012/{name}", self.url)
    }

    /// Receives up to ten messages, with all of their attributes. They stay in the queue.
    pub async fn receive(&self, queue_url: &str) -> Vec<Value> {
        let all = json!({
            "QueueUrl": queue_url,
            "MaxNumberOfMessages": 10,
            "MessageAttributeNames": ["All"],
            "MessageSystemAttributeNames": ["All"],
        });
        self.call("ReceiveMessage", all).await["Messages"].as_array().cloned().unwrap_or_default()
    }

    /// How many messages the queue has, visible or not.
    pub async fn depth(&self, queue_url: &str) -> usize {
        let said =
            self.call("GetQueueAttributes", json!({"QueueUrl": queue_url, "AttributeNames": ["All"]})).await;
        let count = |name: &str| said["Attributes"][name].as_str().unwrap().parse::<usize>().unwrap();
        count("ApproximateNumberOfMessages") + count("ApproximateNumberOfMessagesNotVisible")
    }

    pub async fn call(&self, action: &str, arguments: Value) -> Value {
        // Moto tells the service from the credential's scope.
        let scope =
            format!("AWS4-HMAC-SHA256 Credential=test/20260101/{REGION}/sqs/aws4_request, Signature=none");
        let request = (http().post(&self.url).header("authorization", scope))
            .header("content-type", "application/x-amz-json-1.0")
            .header("x-amz-target", format!("AmazonSQS.{action}"));
        crate::Answer::to(request.body(arguments.to_string())).await.expect(200)
    }
}

impl Drop for Sqs {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}
