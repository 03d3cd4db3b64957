//! Signatures, in minisign's format, so that its own program can make and check them too.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use holdall::{Code, Error, Result};
use holdall_tree::create_private_folder;
use minisign::{KeyPair, PublicKey, SecretKey, SignatureBox};

use crate::Package;
use crate::signed::{Signed, signature_path};

/// The user's own signing key, and the public keys that they trust.
pub struct Keys {
    folder: PathBuf,
    trusted: Vec<String>,
}

pub struct SigningKey {
    secret: SecretKey,
    public: PublicKey,
}

impl Keys {
    /// The user's own key, kept in `folder`, is always trusted.
    pub fn new(folder: &Path, trusted: Vec<String>) -> Self {
        Self { folder: folder.to_owned(), trusted }
    }

    /// Without a `file` it is the user's own, which is made if there is none.
    pub fn signing_key(&self, file: Option<&Path>, password: Option<String>) -> Result<SigningKey> {
        if file.is_none() && !self.own_key().exists() {
            self.make_own_key()?;
        }
        SigningKey::read(file.unwrap_or(&self.own_key()), password)
    }

    /// The trusted key that signed a package. None if it is unsigned.
    pub fn signer(&self, package: &Package) -> Result<Option<String>> {
        package.signature.as_ref().map(|it| self.signer_of(&package.wasm, it)).transpose()
    }

    fn signer_of(&self, bytes: &[u8], signature: &str) -> Result<String> {
        let signature = SignatureBox::from_string(signature).map_err(|error| {
            Code::Damaged.because(format!(
                "the signature cannot be read ({error}). Ask its author to sign again."
            ))
        })?;
        let mut keys =
            self.trusted.iter().map(|text| read_public(text)).collect::<Result<Vec<_>>>()?;
        keys.extend(SigningKey::read(&self.own_key(), None).map(|it| it.public));
        let Some(key) = keys.iter().find(|key| key.keynum() == signature.keynum()) else {
            return Err(Code::Unverified.because(
                "it is signed with a key that you do not trust. Get its author's public key, and give it with --key or in `trusted_keys`.",
            ));
        };
        if !verifies(key, &signature, bytes) {
            return Err(Code::Unverified.because("it has changed since it was signed. Do not use it; get a fresh copy from its author."));
        }
        Ok(key.to_base64())
    }

    fn own_key(&self) -> PathBuf {
        self.folder.join("signing.key")
    }

    fn make_own_key(&self) -> Result<()> {
        let pair = KeyPair::generate_unencrypted_keypair().map_err(broken)?;
        let text = pair.sk.to_box(None).map_err(broken)?.into_string();
        create_private_folder(&self.folder)
            .and_then(|()| {
                File::options().write(true).create_new(true).mode(0o600).open(self.own_key())
            })
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|error| Error::io(self.own_key().display(), &error))
    }
}

impl SigningKey {
    fn read(path: &Path, password: Option<String>) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(|error| Error::io(path.display(), &error))?;
        // minisign writes no checksum into a key without a password, and `SecretKey::from_box` insists on one.
        let bytes = BASE64_STANDARD.decode(last_line(&text)).unwrap_or_default();
        let secret = match (SecretKey::from_bytes(&bytes), password) {
            (Err(_), _) => Err("it is no secret key".into()),
            (Ok(key), _) if !key.is_encrypted() => Ok(key),
            (Ok(_), None) => Err("it has a password".into()),
            (Ok(_), password) => {
                SecretKey::from_box(text.into(), password).map_err(|it| it.to_string())
            }
        };
        let secret = secret.map_err(|cause| {
            Code::Locked.because(format!(
                "cannot use {} ({cause}). Give a minisign secret key, and its password in HOLDALL_KEY_PASSWORD.",
                path.display()
            ))
        })?;
        Ok(Self { public: PublicKey::from_secret_key(&secret).map_err(broken)?, secret })
    }

    /// The key that checks its signatures.
    pub fn public(&self) -> String {
        self.public.to_base64()
    }

    /// Writes a component's signature beside it.
    pub fn sign_plugin(&self, component: &Path) -> Result<()> {
        let package = Package::read(component)?;
        let comment = format!("holdall plugin {}", package.plugin()?.manifest().name);
        self.sign(component, &package.wasm, &comment)
    }

    pub(crate) fn sign(&self, file: &Path, bytes: &[u8], comment: &str) -> Result<()> {
        let signature =
            minisign::sign(Some(&self.public), &self.secret, bytes, Some(comment), None)
                .map_err(broken)?;
        let path = signature_path(file);
        fs::write(&path, signature.into_string()).map_err(|error| Error::io(path.display(), &error))
    }
}

/// A key in its one-line form. It may be given so, or as minisign's `.pub` file, by its text or its path.
pub fn public_key(text: &str) -> Result<String> {
    read_public(text).map(|it| it.to_base64())
}

pub(crate) fn is_signed_by(key: &str, signed: &Signed) -> Result<bool> {
    let (key, signature) = (
        read_public(key)?,
        signed.signature.as_deref().and_then(|it| SignatureBox::from_string(it).ok()),
    );
    Ok(signature.is_some_and(|it| verifies(&key, &it, &signed.bytes)))
}

fn verifies(key: &PublicKey, signature: &SignatureBox, bytes: &[u8]) -> bool {
    let (is_quiet, prints_content, allows_legacy) = (true, false, true);
    minisign::verify(key, signature, Cursor::new(bytes), is_quiet, prints_content, allows_legacy)
        .is_ok()
}

fn read_public(text: &str) -> Result<PublicKey> {
    let parse = |text: &str| PublicKey::from_base64(last_line(text)).ok();
    parse(text).or_else(|| parse(&fs::read_to_string(text).ok()?)).ok_or_else(|| {
        Code::InvalidArgument.because(format!(
            "{text:?} is not a public key. Give one that starts with RW, or a .pub file."
        ))
    })
}

/// A key's file has a comment first.
fn last_line(text: &str) -> &str {
    text.trim().lines().last().unwrap_or_default().trim()
}

fn broken(error: minisign::PError) -> Error {
    Code::Internal.because(format!("signing failed: {error}."))
}
