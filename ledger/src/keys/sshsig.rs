//! OpenSSH's SSHSIG signatures, in the one spelling that an entry may hold.
//!
//! The `ssh-key` crate's own check accepts weak keys, so the few fixed fields are laid out here for `verify_strict`.

use std::cell::RefCell;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use ed25519_dalek::{Signature, Signer as _, SigningKey, VerifyingKey};
use sha2::{Digest as _, Sha512};

use super::PublicKey;

const MAGIC: &[u8] = b"SSHSIG";
/// The namespace, the empty reserved field and the hash's name, each after its length.
const PARAMETERS: &[u8] = b"\0\0\0\x0bcountersign\0\0\0\0\0\0\0\x06sha512";
const VERSION_AND_KEY_LENGTH: &[u8] = b"\0\0\0\x01\0\0\0\x33";
const SIGNATURE_PREFIX: &[u8] = b"\0\0\0\x53\0\0\0\x0bssh-ed25519\0\0\0\x40";
const BEGIN: &str = "-----BEGIN SSH SIGNATURE-----\n";
const END: &str = "-----END SSH SIGNATURE-----\n";
const LINE_LENGTH: usize = 70;

pub(super) fn sign(key: &SigningKey, message: &[u8]) -> String {
    armour(&PublicKey(key.verifying_key().to_bytes()), &key.sign(&signed_data(message)))
}

pub(crate) fn verify(key: &PublicKey, message: &[u8], armoured: &str) -> bool {
    let Some(signature) = signature_in(armoured) else { return false };
    armour(key, &signature) == armoured
        && point_of(key).is_some_and(|key| key.verify_strict(&signed_data(message), &signature).is_ok())
}

/// A ledger has few keys, and unpacking one adds a tenth to the cost of a signature.
fn point_of(key: &PublicKey) -> Option<VerifyingKey> {
    const REMEMBERED_KEYS: usize = 64;
    thread_local!(static POINTS: RefCell<Vec<VerifyingKey>> = const { RefCell::new(Vec::new()) });
    POINTS.with_borrow_mut(|points| {
        points.iter().find(|point| *point.as_bytes() == key.0).copied().or_else(|| {
            let point = VerifyingKey::from_bytes(&key.0).ok()?;
            points.extend((points.len() < REMEMBERED_KEYS).then_some(point));
            Some(point)
        })
    })
}

/// Rewraps what another program printed, whose line lengths and endings may differ.
pub(crate) fn respell(key: &PublicKey, armoured: &str) -> Option<String> {
    signature_in(armoured).map(|signature| armour(key, &signature))
}

fn signed_data(message: &[u8]) -> Vec<u8> {
    [MAGIC, PARAMETERS, b"\0\0\0\x40", &Sha512::digest(message)].concat()
}

fn signature_in(armoured: &str) -> Option<Signature> {
    let encoded: String = armoured.lines().filter(|line| !line.starts_with('-')).collect();
    BASE64_STANDARD.decode(encoded).ok()?.last_chunk().map(Signature::from_bytes)
}

fn armour(key: &PublicKey, signature: &Signature) -> String {
    let blob =
        [MAGIC, VERSION_AND_KEY_LENGTH, &key.wire(), PARAMETERS, SIGNATURE_PREFIX, &signature.to_bytes()].concat();
    let encoded = BASE64_STANDARD.encode(blob);
    let mut text = String::from(BEGIN);
    for start in (0..encoded.len()).step_by(LINE_LENGTH) {
        text.push_str(&encoded[start..encoded.len().min(start + LINE_LENGTH)]);
        text.push('\n');
    }
    text + END
}

#[cfg(test)]
mod tests {
    use ed25519_dalek::Verifier as _;

    use super::*;

    #[test]
    fn a_signature_has_one_spelling() {
        let key = SigningKey::from_bytes(&[7; 32]);
        let public = PublicKey(key.verifying_key().to_bytes());
        let good = sign(&key, b"body");
        assert!(verify(&public, b"body", &good));
        assert!(!verify(&public, b"other", &good));
        let stranger = PublicKey(SigningKey::from_bytes(&[8; 32]).verifying_key().to_bytes());
        assert!(!verify(&stranger, b"body", &respell(&stranger, &good).unwrap()));
        for position in 0..good.len() {
            let mut bytes = good.clone().into_bytes();
            bytes[position] ^= 1;
            assert!(!verify(&public, b"body", &String::from_utf8(bytes).unwrap()), "byte {position}");
        }
        assert_eq!(respell(&public, &good.replace('\n', "\r\n")), Some(good));
    }

    #[test]
    fn a_weak_key_signs_nothing() {
        let mut identity = [0; 32];
        identity[0] = 1;
        let (key, signature) = (PublicKey(identity), Signature::from_components(identity, [0; 32]));
        let lenient = VerifyingKey::from_bytes(&identity).unwrap().verify(&signed_data(b"body"), &signature);
        assert!(lenient.is_ok(), "the lenient check accepts this signature for any message");
        assert!(!verify(&key, b"body", &armour(&key, &signature)));
        assert!(!key.is_sound());
    }
}
