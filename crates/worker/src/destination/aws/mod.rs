//! The clients for a customer's own SQS queue and S3 bucket.
//!
//! They use the HTTP client's pools, and so its dialler, and sign with the endpoint's key alone. Nothing here can
//! reach the worker's own cloud credentials.

pub mod s3;
pub mod sqs;

use std::time::Duration;

use bytes::Bytes;
use http::{Request, StatusCode};
use http_body_util::Full;
use object_store::aws::{AwsAuthorizer, AwsCredential};
use pombo_core::delivery::{Cause, Outcome};
use pombo_core::endpoint::AwsKey;

use super::answer::Answer;
use super::http::Reply;
use crate::dial::Failure;

/// Neither service says for how long to slow down.
const THROTTLED_FOR: Duration = Duration::from_secs(1);

/// Finishes a request with AWS's Signature Version 4.
fn authorised(
    head: http::request::Builder,
    body: Bytes,
    service: &str,
    key: &AwsKey,
) -> Result<Request<Full<Bytes>>, Failure> {
    let unfit = |error: &dyn std::error::Error| {
        Failure::new(Cause::Template, format!("The request could not be made: {error}."))
    };
    let credential = AwsCredential {
        key_id: key.access_key_id.clone(),
        secret_key: key.secret_access_key.clone(),
        token: None,
    };
    let mut request = head.body(body.clone().into()).map_err(|error| unfit(&error))?;
    let signed = AwsAuthorizer::new(&credential, service, &key.region).try_authorize(&mut request, None);
    signed.map_err(|error| unfit(&error))?;
    Ok(request.map(|_| Full::new(body)))
}

/// `code` is the service's name for its error. Both services throttle with statuses that also mean other things.
fn refusal(service: &str, reply: Reply, code: Option<&str>) -> Answer {
    let is_name =
        |code: &&str| code.len() <= 64 && code.chars().all(|each| each.is_ascii_alphabetic() || each == '.');
    let status = reply.status;
    let (outcome, message) = match code.filter(is_name) {
        Some(code) if code.contains("Throttl") || code == "SlowDown" => (
            Outcome::Throttled { retry_after: THROTTLED_FOR },
            format!("{service} asked for fewer requests: {code}."),
        ),
        Some(code) => (outcome(status), format!("{service} answered {code}.{}", advice(code))),
        None => (
            outcome(status),
            format!("The answer, a {}, was not one of {service}'s. Check the URL.", status.as_u16()),
        ),
    };
    answer(reply, outcome, Some(message))
}

fn answer(reply: Reply, outcome: Outcome, refusal: Option<String>) -> Answer {
    Answer {
        status_code: Some(reply.status.as_u16()),
        is_truncated: reply.is_truncated,
        ..Answer::of_service(outcome, refusal, reply.body)
    }
}

fn outcome(status: StatusCode) -> Outcome {
    if status.is_server_error() { Outcome::Unavailable { retry_after: None } } else { Outcome::Rejected }
}

fn advice(code: &str) -> &'static str {
    match code {
        "QueueDoesNotExist" | "NoSuchBucket" | "PermanentRedirect" | "AuthorizationHeaderMalformed" => {
            " Check the URL and the region."
        }
        "InvalidAccessKeyId"
        | "InvalidClientTokenId"
        | "UnrecognizedClientException"
        | "SignatureDoesNotMatch"
        | "InvalidSignatureException" => " Check the access key, its secret and the region.",
        "AccessDenied" | "AccessDeniedException" => {
            " Allow the key `sqs:SendMessage` or `s3:PutObject` there."
        }
        _ => "",
    }
}
