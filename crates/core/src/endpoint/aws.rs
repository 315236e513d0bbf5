//! A customer's own SQS queue or S3 bucket, and what each service allows of a message's headers.

use http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use url::{Position, Url};

use super::format::Format;
use super::record::Record;
use super::settings::AwsKey;
use crate::Invalid;
use crate::invalid::excerpt;

pub const S3_METADATA_PREFIX: &str = "x-amz-meta-";
const MAX_SQS_ATTRIBUTES: usize = 10;
const MAX_SQS_NAME_BYTES: usize = 256;
/// Half of S3's limit on metadata. The rest is for the profile's values, such as the signature.
const MAX_S3_OWN_METADATA_BYTES: usize = 1 << 10;
/// Leaves room for an object's own name, within S3's 1,024.
const MAX_S3_PATH_BYTES: usize = 900;

pub struct SqsDestination {
    pub queue_url: String,
    /// Where every call about the queue goes.
    pub service: Uri,
    pub is_fifo: bool,
    pub key: AwsKey,
}

pub struct S3Destination {
    /// The URL to which an object's name is added.
    pub folder: String,
    pub key: AwsKey,
}

impl SqsDestination {
    pub(super) fn new(record: &Record, url: &Url, format: &Format) -> Result<Self, Invalid> {
        let key = key_of(record, url)?;
        if url.path().trim_matches('/').is_empty() {
            let message =
                "must be the queue's, such as https://sqs.us-east-1.amazonaws.com/123456789012/orders";
            return Err(Invalid::new("url", message));
        }
        let own_names = &record.settings.header_names;
        let room = MAX_SQS_ATTRIBUTES.saturating_sub(format.headers_beside(own_names).count());
        if own_names.len() > room {
            let message =
                format!("may be at most {room}, since SQS takes {MAX_SQS_ATTRIBUTES} attributes in all");
            return Err(Invalid::new("headers", message));
        }
        for (name, value) in &record.credentials.headers {
            if !is_attribute_name(name) || value.trim().is_empty() {
                let message = "must have a value, and a name of letters, digits, `_`, `-` and single dots that \
                               starts with neither `AWS.` nor `Amazon.`, to be an attribute in SQS";
                return Err(Invalid::new(format!("headers.{}", excerpt(name)), message));
            }
        }
        Ok(Self {
            queue_url: url.as_str().trim_end_matches('/').to_owned(),
            service: url[..Position::BeforePath].parse().map_err(|error| Invalid::new("url", error))?,
            is_fifo: Self::is_fifo(url),
            key,
        })
    }

    pub fn is_fifo(url: &Url) -> bool {
        url.path().trim_end_matches('/').ends_with(".fifo")
    }
}

fn is_attribute_name(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|each| each.is_ascii_alphanumeric() || "_-".contains(each))
    };
    let is_reserved =
        name.split_once('.').is_some_and(|(first, _)| ["aws", "amazon"].contains(&&*first.to_lowercase()));
    name.len() <= MAX_SQS_NAME_BYTES && name.split('.').all(is_word) && !is_reserved
}

impl S3Destination {
    pub(super) fn new(record: &Record, url: &Url) -> Result<Self, Invalid> {
        let key = key_of(record, url)?;
        let headers = record.credentials.headers.iter();
        let bytes: usize =
            headers.map(|(name, value)| S3_METADATA_PREFIX.len() + name.len() + value.len()).sum();
        if bytes > MAX_S3_OWN_METADATA_BYTES {
            return Err(Invalid::new("headers", "may take 1 KiB together, to fit an object's metadata"));
        }
        // S3 checks a signature against the path in its own spelling, which escapes all but these.
        const ESCAPED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');
        let path: Vec<u8> = percent_decode_str(url.path().trim_end_matches('/')).collect();
        if path.len() > MAX_S3_PATH_BYTES {
            return Err(Invalid::new("url", format!("has a prefix of more than {MAX_S3_PATH_BYTES} bytes")));
        }
        Ok(Self {
            folder: format!("{}{}/", &url[..Position::BeforePath], percent_encode(&path, ESCAPED)),
            key,
        })
    }
}

/// A key is required, so that a tenant's endpoint never falls back on the worker's own.
fn key_of(record: &Record, url: &Url) -> Result<AwsKey, Invalid> {
    if record.credentials.basic.is_some() || url.query().is_some() {
        return Err(Invalid::new("url", "may have no user, password or query; the key goes in `aws`"));
    }
    let key = record.credentials.aws.clone().ok_or_else(|| Invalid::new("aws", "is required"))?;
    let parts = [
        ("aws.region", &key.region),
        ("aws.access_key_id", &key.access_key_id),
        ("aws.secret_access_key", &key.secret_access_key),
    ];
    for (field, text) in parts {
        if !(1..=256).contains(&text.len()) || !text.chars().all(|each| each.is_ascii_graphic()) {
            return Err(Invalid::new(field, "must be 1 to 256 visible ASCII characters, with no blank"));
        }
    }
    Ok(key)
}
