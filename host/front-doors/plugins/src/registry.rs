//! OCI registries, in the CNCF's layout for Wasm artifacts. The signature is an annotation of the
//! manifest, since not every registry has the referrers API.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::StreamExt;
use holdall::{Code, Error, Plugin, Result};
use holdall_manifest::Outline;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use serde_json::json;

use crate::package::{digest_of, plain_name};
use crate::{Package, Source};

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";
const SIGNATURE: &str = "holdall.minisig";
const PATIENCE: Duration = Duration::from_secs(60);

/// Hears how many bytes have come, and how many there are.
pub type Meter<'a> = &'a dyn Fn(u64, u64);

/// The way to every registry.
pub struct Registry {
    /// Entries of `HOST=USER:PASSWORD`, apart by whitespace.
    logins: String,
}

impl Registry {
    pub fn new(logins: String) -> Self {
        Self { logins }
    }

    pub fn fetch(&self, source: &Source, meter: Meter<'_>) -> Result<Package> {
        match source {
            Source::File(path) => Package::read(path),
            Source::Registry(reference) => block_on(self.pull(reference, meter)),
        }
    }

    pub fn push(&self, package: &Package, reference: &Reference) -> Result<()> {
        let manifest = package.plugin()?.manifest().clone();
        let outline =
            Outline::of(&package.wasm).map_err(|error| Code::Damaged.because(error.to_string()))?;
        let config = json!({
            "created": format!("{:.0}", jiff::Timestamp::now()),
            "architecture": "wasm",
            "os": "wasip2",
            "layerDigests": [package.digest()],
            "component": {"exports": outline.exports, "imports": outline.imports},
        });
        let config = Config::new(config.to_string(), CONFIG_TYPE.into(), None);
        let title = BTreeMap::from([(
            "org.opencontainers.image.title".into(),
            format!("{}.wasm", manifest.name),
        )]);
        let layers = [ImageLayer::new(package.wasm.clone(), LAYER_TYPE.into(), Some(title))];
        // As a JSON string, since the client would send line breaks unescaped.
        let annotations = package
            .signature
            .as_ref()
            .map(|it| BTreeMap::from([(SIGNATURE.into(), json!(it).to_string())]));
        let mut image = OciImageManifest::build(&layers, &config, annotations);
        image.media_type = Some(OCI_IMAGE_MEDIA_TYPE.into());
        block_on(async {
            let (client, login) = self.connect(reference)?;
            let pushed = client.push(reference, &layers, config, &login, Some(image)).await;
            pushed.map(drop).map_err(|error| failed(reference, &error))
        })
    }

    async fn pull(&self, reference: &Reference, meter: Meter<'_>) -> Result<Package> {
        let (client, login) = self.connect(reference)?;
        let failed = |error| failed(reference, &error);
        let (image, _) = client.pull_image_manifest(reference, &login).await.map_err(failed)?;
        let layer = image
            .layers
            .first()
            .filter(|layer| layer.media_type == LAYER_TYPE)
            .ok_or_else(|| {
                Code::Unsupported
                    .because(format!("{reference} is not a Wasm artifact. Check the reference."))
            })?;
        let size = layer.size.unsigned_abs();
        Plugin::check_size(&reference.whole(), size)?;
        let damaged = |cause: &str| {
            Code::Damaged.because(format!(
                "the download of {reference} is damaged ({cause}). Try again, or tell its author."
            ))
        };
        // By digest alone: a layer's own `urls` could send us anywhere.
        let mut chunks =
            client.pull_blob_stream(reference, &*layer.digest).await.map_err(failed)?;
        let mut wasm = Vec::with_capacity(size as usize);
        while let Some(chunk) = chunks.next().await {
            wasm.extend(chunk.map_err(|error| damaged(&holdall_web::cause(&error)))?);
            if wasm.len() as u64 > size {
                return Err(damaged("it is longer than stated"));
            }
            meter(wasm.len() as u64, size);
        }
        if digest_of(&wasm) != layer.digest {
            return Err(damaged("its digest is wrong"));
        }
        Ok(Package {
            name: plain_name(reference.repository().rsplit('/').next().unwrap_or_default()),
            wasm,
            signature: image
                .annotations
                .and_then(|mut all| all.remove(SIGNATURE))
                .map(|it| serde_json::from_str(&it).unwrap_or(it)),
        })
    }

    /// Only a registry on this machine is spoken to without TLS.
    fn connect(&self, reference: &Reference) -> Result<(Client, RegistryAuth)> {
        holdall_web::use_ring();
        let registry = reference.registry();
        let is_local = matches!(registry.split(':').next(), Some("localhost" | "127.0.0.1"));
        let client = Client::try_from(ClientConfig {
            protocol: if is_local { ClientProtocol::Http } else { ClientProtocol::Https },
            connect_timeout: Some(PATIENCE),
            read_timeout: Some(PATIENCE),
            use_monolithic_push: true,
            ..ClientConfig::default()
        });
        let mut logins = self.logins.split_whitespace();
        let login =
            logins.find_map(|it| it.strip_prefix(registry)?.strip_prefix('=')?.split_once(':'));
        let login = login.map_or(RegistryAuth::Anonymous, |(user, password)| {
            RegistryAuth::Basic(user.into(), password.into())
        });
        Ok((client.map_err(|error| failed(reference, &error))?, login))
    }
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Error::io("cannot use the network", &error))?.block_on(work)
}

fn failed(reference: &Reference, error: &OciDistributionError) -> Error {
    use OciDistributionError::*;
    let is_unknown = |code: &OciErrorCode| {
        matches!(code, OciErrorCode::ManifestUnknown | OciErrorCode::NameUnknown)
    };
    match error {
        AuthenticationFailure(_)
        | UnauthorizedError { .. }
        | ServerError { code: 401 | 403, .. } => Code::Denied.because(format!(
            "the registry refused {reference}. Set HOLDALL_REGISTRY_LOGIN to {}=USER:PASSWORD.",
            reference.registry()
        )),
        RegistryError { envelope, .. } if envelope.errors.iter().any(|it| is_unknown(&it.code)) => {
            Code::NotFound.because(format!("there is no {reference}. Check its name and tag."))
        }
        _ => Code::Io.because(format!(
            "cannot reach {reference}: {}. Check the reference, and try again.",
            holdall_web::cause(error)
        )),
    }
}
