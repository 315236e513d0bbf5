//! One `PutObject` for each delivery.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http::Request;
use http::header::{CONTENT_TYPE, ETAG};
use http_body_util::Full;
use md5::{Digest, Md5};
use pombo_core::DeliveryKey;
use pombo_core::delivery::Outcome;
use pombo_core::endpoint::{Endpoint, S3_METADATA_PREFIX, S3Destination};
use pombo_core::request::SignedRequest;

use super::{answer, authorised, refusal};
use crate::destination::answer::Answer;
use crate::destination::http::Reply;
use crate::dial::Failure;

/// The object is named after its delivery, so a repeat writes over it, and no other tenant's event can.
pub fn request(
    endpoint: &Endpoint,
    bucket: &S3Destination,
    signed: &SignedRequest<'_>,
    delivery: DeliveryKey,
) -> Result<Request<Full<Bytes>>, Failure> {
    let (content_type, headers) = signed.message_headers(endpoint);
    let accepted = delivery.stamp.time().to_string();
    let (day, _) = accepted.split_once('T').unwrap_or_default();
    let mut head = Request::put(format!("{}{day}/{delivery}.json", bucket.folder))
        .header(CONTENT_TYPE, content_type)
        // A bucket with Object Lock takes nothing without it.
        .header("content-md5", STANDARD.encode(Md5::digest(&signed.body)));
    for (name, value) in headers {
        head = head.header(format!("{S3_METADATA_PREFIX}{name}"), value);
    }
    authorised(head, signed.body.clone(), "s3", &bucket.key)
}

pub fn judge(reply: Reply) -> Answer {
    // An object's tag is a strong one. Web frameworks put a weak one on any answer.
    let has_stored = reply.headers.get(ETAG).is_some_and(|tag| !tag.as_bytes().starts_with(b"W/"));
    if reply.status.is_success() && has_stored {
        return answer(reply, Outcome::Accepted, None);
    }
    let said = String::from_utf8_lossy(&reply.body).into_owned();
    let code = said.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>"));
    refusal("S3", reply, code.map(|(code, _)| code))
}
