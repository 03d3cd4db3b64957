//! A database's URL, and what it says of TLS.

use std::sync::{Arc, OnceLock};

use percent_encoding::percent_decode_str;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme,
    WantsVerifier,
};
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{Error, Result};

pub(super) struct Address {
    pub(super) config: Config,
    /// Reading the machine's certificates is slow, so it waits for the first connection.
    tls: OnceLock<MakeRustlsConnect>,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let (head, query) = url.rsplit_once('?').unwrap_or((url, ""));
        let (roots, others): (Vec<_>, Vec<_>) =
            query.split('&').partition(|it| it.starts_with("sslrootcert="));
        let url =
            if roots.is_empty() { url.into() } else { format!("{head}?{}", others.join("&")) };
        // `require` checks the certificate and its name here.
        let url = url
            .replace("sslmode=verify-full", "sslmode=require")
            .replace("sslmode=verify-ca", "sslmode=require");
        let mut config: Config = url.parse().map_err(|error| misspelt(&error))?;
        config.application_name("holdall");
        let tls = OnceLock::new();
        if let Some((_, file)) = roots
            .last()
            .and_then(|it| it.split_once('='))
            .filter(|_| config.get_ssl_mode() != SslMode::Disable)
        {
            config.ssl_mode(SslMode::Require);
            if file != "system" {
                let _ = tls.set(trusting(&percent_decode_str(file).decode_utf8_lossy())?);
            }
        }
        Ok(Self { config, tls })
    }

    pub(super) fn tls(&self) -> Result<MakeRustlsConnect> {
        if let Some(known) = self.tls.get() {
            return Ok(known.clone());
        }
        let none = |_| {
            Error::Misconfigured(
                "this machine has no certificates to check the database's by".into(),
            )
        };
        let made = match self.config.get_ssl_mode() {
            SslMode::Require => MakeRustlsConnect::with_native_certs().map_err(none)?.0,
            _ => {
                let builder = builder()?;
                let anyone =
                    Arc::new(Anyone(builder.crypto_provider().signature_verification_algorithms));
                MakeRustlsConnect::new(
                    builder
                        .dangerous()
                        .with_custom_certificate_verifier(anyone)
                        .with_no_client_auth(),
                )
            }
        };
        Ok(self.tls.get_or_init(|| made).clone())
    }
}

fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>> {
    let provider = CryptoProvider::get_default()
        .ok_or_else(|| Error::Misconfigured("rustls has been given no cryptography".into()))?;
    ClientConfig::builder_with_provider(Arc::clone(provider))
        .with_safe_default_protocol_versions()
        .map_err(|it| Error::Misconfigured(it.to_string()))
}

fn trusting(file: &str) -> Result<MakeRustlsConnect> {
    let wrong = |cause: &dyn std::fmt::Display| {
        Error::Misconfigured(format!("`sslrootcert` names {file}, which cannot be used ({cause})"))
    };
    let all = CertificateDer::pem_file_iter(file)
        .and_then(Iterator::collect::<std::result::Result<Vec<_>, _>>);
    let mut roots = RootCertStore::empty();
    match roots.add_parsable_certificates(all.map_err(|error| wrong(&error))?) {
        (0, _) => Err(wrong(&"it has no certificate in PEM")),
        _ => Ok(MakeRustlsConnect::new(
            builder()?.with_root_certificates(roots).with_no_client_auth(),
        )),
    }
}

/// Only a cause that names a key is passed on. Any other could quote a password.
fn misspelt(error: &tokio_postgres::Error) -> Error {
    let cause = std::error::Error::source(error)
        .map(ToString::to_string)
        .filter(|it| it.contains(" option `"));
    Error::Misconfigured(match cause {
        Some(cause) => format!("the database's address has an {cause}"),
        None => "the database's address must be like postgresql://USER:PASSWORD@HOST/NAME?sslmode=require".into(),
    })
}

/// For `sslmode=prefer`, which would settle for plain text, and so has nothing to gain from checking a certificate.
#[derive(Debug)]
struct Anyone(WebPkiSupportedAlgorithms);

type Checked<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Anyone {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Checked<ServerCertVerified> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls12_signature(message, certificate, signed, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls13_signature(message, certificate, signed, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
