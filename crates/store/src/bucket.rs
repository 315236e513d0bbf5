//! The S3-compatible bucket that packs go to, if there is one.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{GetOptions, GetRange, ObjectStore, ObjectStoreExt, RetryConfig};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{Error, Result};

/// How long one call may take, with its retries.
pub(crate) const CALL_TIMEOUT: Duration = Duration::from_secs(10);
/// S3 lists and deletes this many objects in one request.
const PAGE: usize = 1000;

#[derive(Clone)]
pub struct Bucket(Arc<PrefixStore<AmazonS3>>);

impl Bucket {
    /// `url` is `s3://bucket/prefix`. The endpoint, the region and the credentials come from the `AWS_*` variables.
    pub fn new(url: &str) -> Result<Self, String> {
        let is_plain = |url: &Url| {
            url.username().is_empty()
                && url.port().is_none()
                && url.query().is_none()
                && url.fragment().is_none()
        };
        let url = Url::parse(url).ok().filter(|url| url.scheme() == "s3" && url.has_host() && is_plain(url));
        let url =
            url.ok_or("must look like s3://bucket/prefix; the endpoint and keys go in the AWS_* variables")?;
        let prefix = Path::parse(percent_decode_str(url.path()).decode_utf8_lossy())
            .map_err(|error| format!("has a prefix that cannot be used: {error}"))?;
        // Whoever calls tries again later, and a person should hear soon that the bucket is away.
        let retries = RetryConfig { max_retries: 2, retry_timeout: CALL_TIMEOUT, ..RetryConfig::default() };
        let client = AmazonS3Builder::from_env()
            .with_bucket_name(url.host_str().unwrap_or_default())
            .with_retry(retries)
            // Only an endpoint that says `http://` is reached that way, and objects are encrypted.
            .with_allow_http(true)
            .build()
            .map_err(|error| error.to_string())?;
        Ok(Self(Arc::new(PrefixStore::new(client, prefix))))
    }

    pub(crate) async fn put(&self, name: &str, content: Bytes) -> Result<()> {
        in_time(self.0.put(&name.into(), content.into())).await.map(drop)
    }

    /// Reads a part of an object, which may end at `u64::MAX` for the rest. `None` if there is no such object.
    pub(crate) async fn get(&self, name: &str, part: Range<u64>) -> Result<Option<Bytes>> {
        let range = if part.end == u64::MAX { GetRange::Offset(part.start) } else { GetRange::Bounded(part) };
        in_time(async {
            match self.0.get_opts(&name.into(), GetOptions::new().with_range(Some(range))).await {
                Ok(object) => object.bytes().await.map(Some),
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                Err(error) => Err(error),
            }
        })
        .await
    }

    /// The first thousand objects in a folder and below, in the order of their names.
    pub async fn list(&self, folder: &str) -> Result<Vec<String>> {
        let objects = self.0.list(Some(&folder.into())).take(PAGE);
        in_time(objects.map_ok(|object| object.location.into()).try_collect()).await
    }

    /// Like [`Self::list`], for the objects whose names sort after `name`.
    pub(crate) async fn list_after(&self, folder: &str, name: &str) -> Result<Vec<String>> {
        let objects = self.0.list_with_offset(Some(&folder.into()), &name.into()).take(PAGE);
        in_time(objects.map_ok(|object| object.location.into()).try_collect()).await
    }

    /// An object that is not there counts as deleted.
    pub(crate) async fn delete(&self, names: Vec<String>) -> Result<()> {
        let paths = futures_util::stream::iter(names).map(|name| Ok(name.into())).boxed();
        in_time(self.0.delete_stream(paths).try_for_each(async |_| Ok(()))).await
    }
}

async fn in_time<T>(call: impl Future<Output = object_store::Result<T>>) -> Result<T> {
    match tokio::time::timeout(CALL_TIMEOUT, call).await {
        Ok(answer) => answer.map_err(|error| Error::Bucket(error.to_string())),
        Err(_) => Err(Error::Bucket("no answer in time".to_owned())),
    }
}
