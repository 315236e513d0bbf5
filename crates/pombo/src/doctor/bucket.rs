//! The check that asks the bucket.

use super::check::Check;
use crate::settings::Settings;

/// `None` if there is no bucket. It only lists, so it cannot tell whether workers may write.
pub async fn examine(settings: &Settings) -> Option<Check> {
    Some(match settings.bucket.as_ref()?.list("doctor").await {
        Ok(_) => Check::ok("bucket", "The bucket answers, and lets these credentials list it."),
        Err(error) => Check::failure(
            "bucket",
            error,
            "Check POMBO_PAYLOAD_STORE, AWS_ENDPOINT_URL, AWS_REGION and the credentials, and that the bucket exists.",
        ),
    })
}
