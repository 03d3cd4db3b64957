//! OCI registries, in the CNCF's layout for Wasm artifacts. The signature is an annotation of the
//! manifest, since not every registry has the referrers API.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use futures_util::StreamExt;
use holdall::{Code, Error, Result};
use holdall_manifest::Outline;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use serde_json::json;

use crate::signed::{Artifact, Meter, Signed, digest_of};
use crate::{Package, Source};

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";
const INDEX_CONFIG_TYPE: &str = "application/vnd.holdall.index.config.v1+json";
const INDEX_LAYER_TYPE: &str = "application/vnd.holdall.index.v1+json";
const SIGNATURE: &str = "holdall.minisig";
const PATIENCE: Duration = Duration::from_secs(60);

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
        let path = match source {
            Source::File(path) => path,
            Source::Web(url) => Path::new(url.path()),
            Source::Registry(reference) => Path::new(reference.repository()),
        };
        Ok(Package::named_after(path, self.get(source, Artifact::Plugin, meter)?))
    }

    pub(crate) fn get(
        &self,
        source: &Source,
        artifact: Artifact,
        meter: Meter<'_>,
    ) -> Result<Signed> {
        match source {
            Source::File(path) => Signed::read(path, artifact),
            Source::Web(url) => Signed::download(url, artifact, meter),
            Source::Registry(reference) => block_on(self.pull(reference, artifact, meter)),
        }
    }

    pub fn push_index(&self, file: &Path, reference: &Reference) -> Result<()> {
        let Signed { bytes, signature } = Signed::read(file, Artifact::Index)?;
        let (config, layer) = (
            Config::new("{}", INDEX_CONFIG_TYPE.into(), None),
            ImageLayer::new(bytes, INDEX_LAYER_TYPE.into(), None),
        );
        self.upload(config, layer, signature.as_deref(), reference)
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
        let layer = ImageLayer::new(package.wasm.clone(), LAYER_TYPE.into(), Some(title));
        self.upload(config, layer, package.signature.as_deref(), reference)
    }

    fn upload(
        &self,
        config: Config,
        layer: ImageLayer,
        signature: Option<&str>,
        reference: &Reference,
    ) -> Result<()> {
        // As a JSON string, since the client would send line breaks unescaped.
        let annotations =
            signature.map(|it| BTreeMap::from([(SIGNATURE.into(), json!(it).to_string())]));
        let layers = [layer];
        let mut image = OciImageManifest::build(&layers, &config, annotations);
        image.media_type = Some(OCI_IMAGE_MEDIA_TYPE.into());
        block_on(async {
            let (client, login) = self.connect(reference)?;
            let pushed = client.push(reference, &layers, config, &login, Some(image)).await;
            pushed.map(drop).map_err(|error| failed(reference, &error))
        })
    }

    async fn pull(
        &self,
        reference: &Reference,
        artifact: Artifact,
        meter: Meter<'_>,
    ) -> Result<Signed> {
        let (layer_type, kind) = match artifact {
            Artifact::Plugin => (LAYER_TYPE, "a Wasm artifact"),
            Artifact::Index => (INDEX_LAYER_TYPE, "an index of plugins"),
        };
        let (client, login) = self.connect(reference)?;
        let failed = |error| failed(reference, &error);
        let (image, _) = client.pull_image_manifest(reference, &login).await.map_err(failed)?;
        let layer =
            image.layers.first().filter(|layer| layer.media_type == layer_type).ok_or_else(
                || {
                    Code::Unsupported
                        .because(format!("{reference} is not {kind}. Check the reference."))
                },
            )?;
        let size = layer.size.unsigned_abs();
        artifact.check_size(&reference.whole(), size)?;
        let damaged = |cause: &str| {
            Code::Damaged.because(format!(
                "the download of {reference} is damaged ({cause}). Try again, or tell its author."
            ))
        };
        // By digest alone: a layer's own `urls` could send us anywhere.
        let mut chunks =
            client.pull_blob_stream(reference, &*layer.digest).await.map_err(failed)?;
        let mut bytes = Vec::with_capacity(size as usize);
        while let Some(chunk) = chunks.next().await {
            bytes.extend(chunk.map_err(|error| damaged(&holdall_web::cause(&error)))?);
            if bytes.len() as u64 > size {
                return Err(damaged("it is longer than stated"));
            }
            meter(bytes.len() as u64, size);
        }
        if digest_of(&bytes) != layer.digest {
            return Err(damaged("its digest is wrong"));
        }
        Ok(Signed {
            bytes,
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
