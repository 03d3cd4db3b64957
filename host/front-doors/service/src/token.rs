//! Tokens, and who may call a service that has no tenants.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use holdall::{Code, Error, Result};
use holdall_tree::{create_private_folder, secret};
use sha2::{Digest, Sha256};

/// It holds the token and a line break. The number is the version of that format.
const FILE: &str = "token-1";

/// What a request to a service without tenants must bring.
#[derive(Clone)]
pub enum Admission {
    Token(String),
    /// Nothing. It is allowed on loopback only.
    Anyone,
}

pub fn new_token() -> Result<String> {
    Ok(format!("holdall_{}", secret()?))
}

/// What is stored in place of a token.
pub fn token_hash(token: &str) -> String {
    Sha256::digest(token).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Admission {
    /// A token that the operator has chosen.
    pub fn token(token: &str) -> Result<Self> {
        let token = token.trim();
        if token.is_empty() || !token.bytes().all(|it| it.is_ascii_graphic()) {
            return Err(Code::InvalidArgument.because(
                "a token must be ASCII with no spaces, to fit in a header. Choose another.",
            ));
        }
        Ok(Self::Token(token.into()))
    }

    /// The token that is kept in `folder`, which is made if there is none, and its file.
    pub fn kept_in(folder: &Path) -> Result<(Self, PathBuf)> {
        let path = folder.join(FILE);
        let failed =
            |error| Error::io(format!("cannot keep a token in {}", path.display()), &error);
        if !path.exists() {
            create(&path, &secret()?).map_err(failed)?;
        }
        let admission = Self::token(&fs::read_to_string(&path).map_err(failed)?).map_err(|_| {
            Code::Damaged.because(format!(
                "{} holds no token. Delete it, and a new one is made.",
                path.display()
            ))
        });
        Ok((admission?, path))
    }
}

/// Of services that start together, all take the token of the first.
fn create(path: &Path, token: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_private_folder(folder)?;
    let mut staged = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(staged, "{token}")?;
    File::sync_all(staged.as_file())?;
    match staged.persist_noclobber(path) {
        Err(error) if error.error.kind() != ErrorKind::AlreadyExists => Err(error.error),
        _ => Ok(()),
    }
}
