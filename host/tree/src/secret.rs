//! Text that nobody can guess.

use holdall_base::{Code, Result};

/// 128 random bits, in hex.
pub fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    holdall_system::fill_at_random(&mut bytes)
        .map_err(|error| Code::Io.because(format!("the system gave no random bytes: {error}.")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
