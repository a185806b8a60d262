//! Ansible Vault, formats 1.1 and 1.2: AES-256 in counter mode, with keys from PBKDF2 and an HMAC.

use aes::Aes256;
use ctr::cipher::{KeyIvInit, StreamCipher};
use hmac::{Hmac, KeyInit, Mac};
use itertools::Itertools;
use sha2::Sha256;

const HEADER: &str = "$ANSIBLE_VAULT;";
const ROUNDS: u32 = 10_000;

#[derive(Clone)]
pub struct VaultPassword {
    /// The label in `--vault-id label@file`.
    pub id: Option<String>,
    pub secret: Vec<u8>,
}

pub fn is_vault(bytes: &[u8]) -> bool {
    bytes.starts_with(HEADER.as_bytes())
}

fn keys(password: &[u8], salt: &[u8]) -> Option<(ctr::Ctr128BE<Aes256>, Hmac<Sha256>)> {
    let keys = pbkdf2::pbkdf2_hmac_array::<Sha256, 80>(password, salt, ROUNDS);
    let (cipher_key, signing_key, counter) = (&keys[..32], &keys[32..64], &keys[64..]);
    Some((KeyIvInit::new_from_slices(cipher_key, counter).ok()?, Hmac::new_from_slice(signing_key).ok()?))
}

pub fn open_vault(text: &str, password: &[u8]) -> Option<Vec<u8>> {
    Envelope::parse(text)?.open_with(password)
}

pub fn seal_vault(text: &[u8], password: &[u8], salt: &[u8], id: &str) -> Option<String> {
    let (mut cipher, signer) = keys(password, salt)?;
    let padding = 16 - text.len() % 16;
    let mut ciphertext = [text, &vec![padding as u8; padding]].concat();
    cipher.apply_keystream(&mut ciphertext);
    let signature = signer.chain_update(&ciphertext).finalize().into_bytes();
    let body = [salt, &signature, &ciphertext].map(hex::encode).join("\n");
    let format = if matches!(id, "" | "default") { "1.1;AES256".into() } else { format!("1.2;AES256;{id}") };
    Some(format!("{HEADER}{format}\n{}\n", body.as_bytes().chunks(40).map(hex::encode).format("\n")))
}

pub(super) struct Envelope<'a> {
    id: Option<&'a str>,
    salt: Vec<u8>,
    signature: Vec<u8>,
    ciphertext: Vec<u8>,
}

impl<'a> Envelope<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (header, body) = text.strip_prefix(HEADER)?.split_once('\n')?;
        let mut fields = header.split(';').map(str::trim).skip(1);
        fields.next().filter(|cipher| *cipher == "AES256")?;
        let body = hex::decode(body.lines().collect::<String>().trim()).ok()?;
        let (salt, signature, ciphertext) = body.split(|byte| *byte == b'\n').map(hex::decode).collect_tuple()?;
        Some(Self { id: fields.next(), salt: salt.ok()?, signature: signature.ok()?, ciphertext: ciphertext.ok()? })
    }

    /// An id is only a hint: every password is tried, its own first.
    pub fn open(&self, passwords: &[VaultPassword]) -> Option<Vec<u8>> {
        let mut ordered = passwords.iter().sorted_by_key(|password| password.id.as_deref() != self.id);
        ordered.find_map(|password| self.open_with(&password.secret))
    }

    fn open_with(&self, password: &[u8]) -> Option<Vec<u8>> {
        let (mut cipher, signer) = keys(password, &self.salt)?;
        signer.chain_update(&self.ciphertext).verify_slice(&self.signature).ok()?;
        let mut text = self.ciphertext.clone();
        cipher.apply_keystream(&mut text);
        let padding = usize::from(*text.last()?);
        text.truncate(text.len().checked_sub(padding)?);
        Some(text)
    }
}
