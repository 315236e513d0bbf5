//! The check that asks the bucket.

use pombo_store::{Error, Store};

use super::check::Check;
use crate::settings::Settings;

/// `None` if there is no bucket. It only lists and reads, so it cannot tell whether workers may write.
pub async fn examine(store: &Store, settings: &Settings) -> Option<Check> {
    if let Err(error) = settings.bucket.as_ref()?.list("doctor").await {
        let fix = "Check POMBO_PAYLOAD_STORE, AWS_ENDPOINT_URL, AWS_REGION and the credentials, and that the bucket exists.";
        return Some(Check::failure("bucket", error, fix));
    }
    Some(match store.check_newest_object().await {
        Err(error @ (Error::Pack(_) | Error::Bucket(_))) => {
            let fix = "Check that POMBO_PAYLOAD_STORE has the bucket and the prefix that the packs went to, and that \
                       the credentials may read them.";
            Check::failure("bucket", error, fix)
        }
        // What is wrong with Postgres is for its own checks to say.
        Ok(()) | Err(_) => Check::ok("bucket", "The bucket answers, and lets these credentials list it."),
    })
}
