//! A folder in an S3 bucket.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use percent_encoding::percent_decode_str;

use super::waiting::{unavailable, wait};
use crate::backend::{Blob, Blobs};
use crate::error::{Error, Result};

/// Its number is the version of the layout below it.
const TOP: &str = "holdall-1";

/// Keys come from the `AWS_*` variables, or from the machine's role.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BucketOptions {
    /// `s3://BUCKET`, or `s3://BUCKET/FOLDER`.
    pub url: String,
    /// For a server other than Amazon's.
    pub endpoint: Option<String>,
    pub region: Option<String>,
}

#[derive(Clone)]
pub(super) struct Bucket {
    store: Arc<dyn ObjectStore>,
    folder: Path,
}

impl Bucket {
    pub(super) fn new(options: &BucketOptions) -> Result<Self> {
        let wrong =
            |cause: String| Error::Misconfigured(format!("the bucket cannot be used ({cause})"));
        let place = options
            .url
            .strip_prefix("s3://")
            .ok_or_else(|| wrong("its address must start with s3://".into()))?;
        let (name, folder) = place.split_once('/').unwrap_or((place, ""));
        let retry = RetryConfig {
            max_retries: 3,
            retry_timeout: Duration::from_secs(10),
            ..RetryConfig::default()
        };
        let mut builder = AmazonS3Builder::from_env().with_bucket_name(name).with_retry(retry);
        if let Some(endpoint) = &options.endpoint {
            builder =
                builder.with_endpoint(endpoint).with_allow_http(endpoint.starts_with("http://"));
        }
        if let Some(region) = &options.region {
            builder = builder.with_region(region);
        }
        let endpoint = builder.get_config_value(&AmazonS3ConfigKey::Endpoint);
        let is_url = |it: &String| {
            it.parse::<http::Uri>()
                .is_ok_and(|it| matches!(it.scheme_str(), Some("http" | "https")))
        };
        if !endpoint.iter().all(is_url) {
            return Err(wrong(
                "its `endpoint` must be a URL that starts with https:// or http://".into(),
            ));
        } else if name.is_empty()
            || !name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it))
        {
            return Err(wrong("its name may have only letters, digits, `-`, `_` and `.`".into()));
        }
        let store = Arc::new(builder.build().map_err(|error| wrong(error.to_string()))?);
        Ok(Self { store, folder: Path::from(folder) }.folder(TOP))
    }

    pub(super) fn folder(&self, name: &str) -> Self {
        Self { store: Arc::clone(&self.store), folder: self.path(name) }
    }

    /// It escapes what S3 does not take.
    fn path(&self, name: &str) -> Path {
        self.folder
            .parts()
            .chain(name.split('/').filter(|it| !it.is_empty()).map(Into::into))
            .collect()
    }

    fn blob(&self, about: &ObjectMeta) -> Blob {
        let parts = about.location.prefix_match(&self.folder).into_iter().flatten();
        let parts: Vec<_> = parts
            .map(|it| percent_decode_str(it.as_ref()).decode_utf8_lossy().into_owned())
            .collect();
        Blob { name: parts.join("/"), bytes: about.size, modified: about.last_modified.into() }
    }
}

impl Blobs for Bucket {
    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        wait(async { Ok(self.store.put(&self.path(name), bytes.to_vec().into()).await.map(drop)?) })
    }

    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        wait(async {
            match self.store.get(&self.path(name)).await {
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                found => Ok(Some(found?.bytes().await?.into())),
            }
        })
    }

    fn list(&self, folder: &str) -> Result<Vec<Blob>> {
        wait(async {
            Ok(self
                .store
                .list(Some(&self.path(folder)))
                .map_ok(|it| self.blob(&it))
                .try_collect()
                .await?)
        })
    }

    fn remove(&self, names: Vec<String>) -> Result<()> {
        let paths: Vec<_> = names.iter().map(|name| Ok(self.path(name))).collect();
        wait(async {
            Ok(self
                .store
                .delete_stream(stream::iter(paths).boxed())
                .try_for_each(async |_| Ok(()))
                .await?)
        })
    }
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        unavailable("bucket", &error)
    }
}
