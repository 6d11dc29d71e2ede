//! Ed25519 keys in OpenSSH's forms, and the signatures that they make.

mod private;
mod public;
pub(crate) mod sshsig;

pub use private::PrivateKey;
pub use public::PublicKey;

use crate::error::Result;

/// Signs entries: a key in memory, or something that asks for a passphrase or an agent when first needed.
pub trait Signer {
    /// The key that will sign.
    fn public_key(&self) -> PublicKey;

    /// Returns what `ssh-keygen -Y sign -n countersign` prints for `message`.
    /// It is called only when there is something to write, and the result is verified before use.
    fn sign(&self, message: &[u8]) -> Result<String>;
}
