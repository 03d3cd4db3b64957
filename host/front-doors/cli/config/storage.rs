//! `[storage]`.

use holdall::{Code, Result, Storage};
use serde::Deserialize;

const URL_VARIABLE: &str = "HOLDALL_DATABASE_URL";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(feature = "cluster"), expect(dead_code, reason = "it is read only to be refused"))]
pub(super) struct StorageTable {
    database_url: Option<String>,
    max_connections: Option<usize>,
    bucket: Option<String>,
    endpoint: Option<String>,
    region: Option<String>,
}

impl StorageTable {
    /// The variable needs no table. Replicas that were meant to share a database must never each fall back to SQLite.
    pub(super) fn from_environment() -> Option<Self> {
        super::variable(URL_VARIABLE).map(|_| Self::default())
    }

    #[cfg(feature = "cluster")]
    pub(super) fn open(self) -> Result<Storage> {
        let Some(database) = super::variable(URL_VARIABLE).or(self.database_url) else {
            return Err(Code::InvalidArgument
                .because("[storage] needs a `database_url`, or HOLDALL_DATABASE_URL."));
        };
        let mut bucket = holdall::BucketOptions::default();
        (bucket.url, bucket.endpoint, bucket.region) =
            (self.bucket.unwrap_or_default(), self.endpoint, self.region);
        Storage::new(
            &database,
            self.max_connections.unwrap_or(16),
            Some(&bucket).filter(|it| !it.url.is_empty()),
        )
    }

    #[cfg(not(feature = "cluster"))]
    pub(super) fn open(self) -> Result<Storage> {
        Err(Code::Unsupported
            .because("this build has no [storage]. Build it with the `cluster` feature."))
    }
}
