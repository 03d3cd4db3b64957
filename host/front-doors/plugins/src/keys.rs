//! Signatures, in minisign's format, so that its own program can make and check them too.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use holdall::{Code, Error, Result};
use holdall_tree::create_private_folder;
use minisign::{KeyPair, PublicKey, SecretKey, SecretKeyBox, SignatureBox};

use crate::Package;
use crate::package::signature_path;

/// The user's own signing key, and the public keys that they trust.
pub struct Keys {
    folder: PathBuf,
    trusted: Vec<String>,
}

impl Keys {
    /// The user's own key, kept in `folder`, is always trusted.
    pub fn new(folder: &Path, trusted: Vec<String>) -> Self {
        Self { folder: folder.to_owned(), trusted }
    }

    /// Writes a component's signature beside it, and gives the public key that checks it. Without
    /// a `key` file it uses the user's own, which it makes if there is none.
    pub fn sign(
        &self,
        component: &Path,
        key: Option<&Path>,
        password: Option<String>,
    ) -> Result<String> {
        let package = Package::read(component)?;
        let name = package.plugin()?.manifest().name.clone();
        if key.is_none() && !self.own_key().exists() {
            self.make_own_key()?;
        }
        let secret = read_secret(key.unwrap_or(&self.own_key()), key.and(password))?;
        let public = PublicKey::from_secret_key(&secret).map_err(broken)?;
        let comment = format!("holdall plugin {name}");
        let signature =
            minisign::sign(Some(&public), &secret, &*package.wasm, Some(&comment), None);
        let path = signature_path(component);
        fs::write(&path, signature.map_err(broken)?.into_string())
            .map_err(|error| Error::io(path.display(), &error))?;
        Ok(public.to_base64())
    }

    /// The trusted key that signed a package. None if it is unsigned.
    pub fn signer(&self, package: &Package) -> Result<Option<String>> {
        let Some(signature) = &package.signature else { return Ok(None) };
        let signature = SignatureBox::from_string(signature).map_err(|error| {
            Code::Damaged.because(format!(
                "the signature cannot be read ({error}). Ask its author to sign again."
            ))
        })?;
        let listed = self.trusted.iter().map(|text| {
            PublicKey::from_base64(text.trim()).map_err(|_| {
                Code::InvalidArgument
                    .because(format!("{text:?} is not a public key. One starts with RW."))
            })
        });
        let mut keys = listed.collect::<Result<Vec<_>>>()?;
        keys.extend(
            read_secret(&self.own_key(), None)
                .ok()
                .and_then(|it| PublicKey::from_secret_key(&it).ok()),
        );
        let Some(key) = keys.iter().find(|key| key.keynum() == signature.keynum()) else {
            return Err(Code::Unverified.because(
                "it is signed with a key that you do not trust. Get its author's public key, and give it with --key or in `trusted_keys`.",
            ));
        };
        minisign::verify(key, &signature, Cursor::new(&package.wasm), true, false, false).map_err(|_| {
            Code::Unverified.because("it has changed since it was signed. Do not use it; get a fresh copy from its author.")
        })?;
        Ok(Some(key.to_base64()))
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

fn read_secret(path: &Path, password: Option<String>) -> Result<SecretKey> {
    let text = fs::read_to_string(path).map_err(|error| Error::io(path.display(), &error))?;
    let read = SecretKeyBox::from_string(&text).and_then(|key| match password {
        Some(password) => key.into_secret_key(Some(password)),
        None => key.into_unencrypted_secret_key(),
    });
    read.map_err(|error| {
        Code::Locked.because(format!(
            "cannot use {} ({error}). Give a minisign secret key, and its password in HOLDALL_KEY_PASSWORD.",
            path.display()
        ))
    })
}

fn broken(error: minisign::PError) -> Error {
    Code::Internal.because(format!("signing failed: {error}."))
}
