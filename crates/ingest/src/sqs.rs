//! An SQS queue as a source of batches, read with this process's own AWS credentials.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use axum::http::Request;
use axum::http::header::CONTENT_TYPE;
use object_store::aws::{AmazonS3Builder, AwsAuthorizer, AwsCredentialProvider};
use pombo_broker::Message;
use pombo_core::source::SqsSettings;
use reqwest::Url;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::reader::Reader;
use crate::source::{Batch, BatchSource};

/// A call gives ten messages at most, so several are made at once. SQS gives each group of a FIFO queue to one at a time.
pub const CONSUMERS: usize = 8;
const WAIT_SECONDS: u64 = 20;
/// A message that is neither stored nor parked by then comes again.
const VISIBILITY_SECONDS: u64 = 30;

#[derive(Clone)]
pub struct SqsSource {
    queue_url: String,
    service: Url,
    region: String,
    credentials: AwsCredentialProvider,
    http: reqwest::Client,
    reader: Reader,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Received {
    #[serde(default)]
    messages: Vec<SqsMessage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SqsMessage {
    message_id: String,
    receipt_handle: String,
    body: String,
    #[serde(default)]
    attributes: BTreeMap<String, String>,
    #[serde(default)]
    message_attributes: BTreeMap<String, Attribute>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Attribute {
    string_value: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Deleted {
    #[serde(default)]
    failed: Vec<Value>,
}

impl SqsSource {
    pub fn new(settings: &SqsSettings, reader: Reader) -> Result<Self> {
        // The library finds credentials, from the environment or the platform, only for a bucket's client.
        let bucket =
            AmazonS3Builder::from_env().with_region(&settings.region).with_bucket_name("unused").build()?;
        let queue_url = settings.url.trim().to_owned();
        Ok(Self {
            service: Url::parse(&queue_url)?.join("/")?,
            queue_url,
            region: settings.region.clone(),
            credentials: bucket.credentials().clone(),
            http: reqwest::Client::builder().timeout(Duration::from_secs(WAIT_SECONDS + 10)).build()?,
            reader,
        })
    }

    async fn call<T: DeserializeOwned>(&self, action: &str, mut arguments: Value) -> Result<T> {
        arguments["QueueUrl"] = self.queue_url.as_str().into();
        let body = arguments.to_string();
        let mut request = Request::post(self.service.as_str())
            .header(CONTENT_TYPE, "application/x-amz-json-1.0")
            .header("x-amz-target", format!("AmazonSQS.{action}"))
            .body(body.clone().into())?;
        let credential = self.credentials.get_credential().await?;
        AwsAuthorizer::new(&credential, "sqs", &self.region).try_authorize(&mut request, None)?;

        let response = self.http.execute(request.map(|_| body).try_into()?).await?;
        let status = response.status();
        let said = response.text().await?;
        ensure!(status.is_success(), "SQS answered {status} to {action}: {said:.300}");
        Ok(serde_json::from_str(&said)?)
    }
}

impl BatchSource for SqsSource {
    /// The receipt handles of the batch in hand.
    type Connection = Vec<String>;

    const IS_SHARED: bool = true;

    async fn connect(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    async fn next_batch(&self, handles: &mut Vec<String>) -> Result<Option<Batch<'_>>> {
        let arguments = json!({
            "MaxNumberOfMessages": 10,
            "WaitTimeSeconds": WAIT_SECONDS,
            "VisibilityTimeout": VISIBILITY_SECONDS,
            "MessageAttributeNames": ["All"],
            "MessageSystemAttributeNames": ["SentTimestamp", "MessageGroupId"],
        });
        loop {
            let Received { messages } = self.call("ReceiveMessage", arguments.clone()).await?;
            if !messages.is_empty() {
                *handles = messages.iter().map(|message| message.receipt_handle.clone()).collect();
                let messages = messages.into_iter().map(SqsMessage::into_amqp).collect();
                return Ok(Some(Batch::Published { reader: &self.reader, messages }));
            }
        }
    }

    async fn commit(&self, handles: &mut Vec<String>) -> Result<()> {
        let entry =
            |(index, handle): (usize, String)| json!({"Id": index.to_string(), "ReceiptHandle": handle});
        let entries: Vec<_> = handles.drain(..).enumerate().map(entry).collect();
        let Deleted { failed } = self.call("DeleteMessageBatch", json!({"Entries": entries})).await?;
        ensure!(
            failed.is_empty(),
            "SQS did not delete {} messages, which will come again: {}",
            failed.len(),
            failed[0]
        );
        Ok(())
    }

    async fn disconnect(&self, _: Vec<String>) {}
}

impl SqsMessage {
    fn into_amqp(mut self) -> Message {
        let sent_at = self.attributes.get("SentTimestamp").and_then(|millis| millis.parse().ok());
        let own =
            self.message_attributes.into_iter().filter_map(|(name, value)| Some((name, value.string_value?)));
        let headers = own.chain(self.attributes.remove_entry("MessageGroupId")).collect();
        Message::foreign(self.message_id, headers, sent_at, self.body.into())
    }
}
