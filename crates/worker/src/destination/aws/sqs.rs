//! One `SendMessage` for each delivery, in SQS's JSON protocol.

use std::borrow::Cow;

use bytes::Bytes;
use http::Request;
use http::header::CONTENT_TYPE;
use http_body_util::Full;
use pombo_core::Json;
use pombo_core::delivery::Outcome;
use pombo_core::endpoint::{Endpoint, SqsDestination};
use pombo_core::request::SignedRequest;
use pombo_store::waiting::WaitingRow;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{answer, authorised, refusal};
use crate::destination::answer::Answer;
use crate::destination::http::Reply;
use crate::dial::Failure;

const MAX_GROUP_BYTES: usize = 128;

pub fn request(
    endpoint: &Endpoint,
    queue: &SqsDestination,
    signed: &SignedRequest<'_>,
    row: WaitingRow,
) -> Result<Request<Full<Bytes>>, Failure> {
    let attributes: Map<_, _> = (signed.all_headers(endpoint).into_iter())
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| (name, json!({"DataType": "String", "StringValue": value})))
        .collect();
    let mut call = json!({
        "QueueUrl": queue.queue_url,
        "MessageBody": String::from_utf8_lossy(&signed.body),
        "MessageAttributes": attributes,
    });
    if queue.is_fifo {
        let event = &signed.subject;
        call["MessageGroupId"] = group(event.key.as_deref().unwrap_or(&event.id)).into();
        // SQS drops a repeat of this id for five minutes, and answers as if it had not. A retry should be dropped, and
        // a resend or a replay should not.
        call["MessageDeduplicationId"] = row.round().into();
    }
    let head = Request::post(&queue.service)
        .header(CONTENT_TYPE, "application/x-amz-json-1.0")
        .header("x-amz-target", "AmazonSQS.SendMessage");
    authorised(head, Json::of(&call).into_string().into(), "sqs", &queue.key)
}

/// The key itself if SQS allows it, and otherwise its hash.
fn group(key: &str) -> Cow<'_, str> {
    let is_allowed = key.len() <= MAX_GROUP_BYTES && key.chars().all(|each| each.is_ascii_graphic());
    if is_allowed { key.into() } else { hex::encode(Sha256::digest(key)).into() }
}

pub fn judge(reply: Reply) -> Answer {
    let said: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    if reply.status.is_success() && said["MessageId"].is_string() {
        return answer(reply, Outcome::Accepted, None);
    }
    refusal("SQS", reply, said["__type"].as_str().and_then(|name| name.rsplit('#').next()))
}
