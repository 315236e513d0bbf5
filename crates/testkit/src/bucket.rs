//! An S3-compatible bucket on data that is thrown away.

use futures_util::TryStreamExt;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::client::{HttpClient, HttpConnector};
use object_store::prefix::PrefixStore;
use object_store::{Attribute, ClientOptions, ObjectMeta, ObjectStore, ObjectStoreExt};
use pombo_devstack::Minio;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Launch, Proxy, http};

/// Where `scripts/install` puts MinIO on a machine whose package manager has none.
const INSTALLED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/minio/bin");
const PREFIX: &str = "installations/test";

/// A real MinIO with one bucket, which starts empty. Pombo reaches the bucket through [`Self::link`], and the methods
/// here go around the link. Objects are named from the prefix on. The server and its folder go when this is dropped.
pub struct Bucket {
    minio: Minio,
    link: Proxy,
    store: PrefixStore<AmazonS3>,
    _dir: TempDir,
}

impl Bucket {
    pub async fn start() -> Self {
        let dir = TempDir::with_prefix("pombo-bucket-").unwrap();
        let minio = Minio::start(dir.path(), INSTALLED.as_ref()).await.unwrap();
        let store = AmazonS3Builder::new()
            .with_endpoint(minio.url())
            .with_region(Minio::REGION)
            .with_bucket_name(Minio::BUCKET)
            .with_access_key_id(Minio::ACCESS_KEY)
            .with_secret_access_key(minio.secret_key())
            .with_http_connector(Direct)
            .build()
            .unwrap();
        let link = Proxy::before(&minio.url()).await;
        Self { minio, link, store: PrefixStore::new(store, PREFIX), _dir: dir }
    }

    /// Has a process keep its packs here.
    pub fn configure(&self, launch: Launch) -> Launch {
        self.variables().into_iter().fold(launch, |launch, (name, value)| launch.env(name, value))
    }

    /// The variables that [`Self::configure`] sets.
    pub fn variables(&self) -> [(&'static str, String); 5] {
        [
            ("POMBO_PAYLOAD_STORE", format!("s3://{}/{PREFIX}", Minio::BUCKET)),
            ("AWS_ACCESS_KEY_ID", Minio::ACCESS_KEY.into()),
            ("AWS_SECRET_ACCESS_KEY", self.minio.secret_key().into()),
            ("AWS_REGION", Minio::REGION.into()),
            ("AWS_ENDPOINT_URL", self.link.url().trim_end_matches('/').into()),
        ]
    }

    /// The fields of an endpoint that delivers here, under `folder`.
    pub fn endpoint(&self, folder: &str) -> Value {
        json!({
            "kind": "s3",
            "url": format!("{}{}/{PREFIX}/{folder}", self.link.url(), Minio::BUCKET),
            "aws": {"region": Minio::REGION, "access_key_id": Minio::ACCESS_KEY, "secret_access_key": self.minio.secret_key()},
        })
    }

    /// One item of an object's own metadata.
    pub async fn metadata(&self, name: &str, item: &'static str) -> String {
        let object = self.store.get(&path(name)).await.unwrap();
        object.attributes.get(&Attribute::Metadata(item.into())).unwrap().to_string()
    }

    /// What stands between Pombo and the bucket.
    pub fn link(&self) -> &Proxy {
        &self.link
    }

    pub fn pid(&self) -> u32 {
        self.minio.pid()
    }

    /// The names of all the objects, in order.
    pub async fn objects(&self) -> Vec<String> {
        self.list().await.iter().map(|object| object.location.to_string()).collect()
    }

    /// The size of all the objects together.
    pub async fn bytes(&self) -> u64 {
        self.list().await.iter().map(|object| object.size).sum()
    }

    pub async fn read(&self, name: &str) -> Vec<u8> {
        self.store.get(&path(name)).await.unwrap().bytes().await.unwrap().into()
    }

    pub async fn write(&self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.store.put(&path(name), bytes.into().into()).await.unwrap();
    }

    pub async fn delete(&self, name: &str) {
        self.store.delete(&path(name)).await.unwrap();
    }

    async fn list(&self) -> Vec<ObjectMeta> {
        self.store.list(None).try_collect().await.unwrap()
    }
}

impl Drop for Bucket {
    /// Does not wait for the supervisor, or MinIO would write to the folder while it is being removed.
    fn drop(&mut self) {
        kill(Pid::from_raw(self.pid().cast_signed()), Signal::SIGKILL).ok();
    }
}

/// Takes a name as it is listed, with no further escaping.
fn path(name: &str) -> object_store::path::Path {
    object_store::path::Path::parse(name).unwrap()
}

/// The library's own client would follow a proxy that the environment names.
#[derive(Debug)]
struct Direct;

impl HttpConnector for Direct {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(http()))
    }
}
