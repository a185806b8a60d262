//! Hashes, password hashes and vaults.

use sha2::Digest;
use uuid::Uuid;

use super::operands::{Outcome, Stop, failure, flag, given, offered, required, string, string_or};
use crate::semantics::Limit;
use crate::semantics::filters::{DERIVED_SALT, MANY_HASH_ROUNDS, UNKNOWN_DIGEST_FAILS, UUID_NAMESPACE};
use crate::source::{is_vault, open_vault, seal_vault};
use crate::template::{Arguments, Context};
use crate::value::{CauseKind, Marks, Unknown, Value};

const ANSIBLE_NAMESPACE: &str = "361E6D51-FAEC-444A-9079-341386DA8E2E";
const CRYPT_DIGITS: &[u8] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/// SHA-crypt leaves this count out of a hash.
const PLAIN_ROUNDS: i64 = 5000;

fn digest<D: Digest>(input: &Value) -> Value {
    hex::encode(D::digest(input.text().as_bytes())).into()
}

pub(super) fn fixed<D: Digest>(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    Ok(digest::<D>(input))
}

pub(super) fn hash(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [name] = arguments.bind(["hashtype"])?;
    let name = string_or(name, "sha1")?.to_lowercase();
    Ok(match name.replace("sha-", "sha").as_str() {
        "md5" => digest::<md5::Md5>(input),
        "sha1" => digest::<sha1::Sha1>(input),
        "sha224" => digest::<sha2::Sha224>(input),
        "sha256" => digest::<sha2::Sha256>(input),
        "sha384" => digest::<sha2::Sha384>(input),
        "sha512" => digest::<sha2::Sha512>(input),
        _ if ["sha", "blake2", "md", "ripemd", "sm3", "whirlpool"].iter().any(|family| name.starts_with(family)) => {
            return Err(Stop::Unmodelled("that digest".into()));
        }
        _ if context.has(UNKNOWN_DIGEST_FAILS) => return Err(failure(format!("there is no digest `{name}`"))),
        _ => Value::NULL,
    })
}

pub(super) fn crc32(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    Ok(format!("{:x}", crc32fast::hash(string(input)?.as_bytes())).into())
}

pub(super) fn to_uuid(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [namespace] = arguments.bind(["namespace"])?;
    let namespace = string_or(offered(context, UUID_NAMESPACE, namespace, "namespace")?, ANSIBLE_NAMESPACE)?;
    let namespace = Uuid::parse_str(namespace.trim_matches(['{', '}']))
        .map_err(|_| failure(format!("`{namespace}` is not a UUID")))?;
    Ok(Uuid::new_v5(&namespace, input.text().as_bytes()).to_string().into())
}

fn random_salt() -> Stop {
    Unknown::new(CauseKind::Runtime, "a random salt").into()
}

pub(super) fn password_hash(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [scheme, salt, _, rounds, _] = arguments.bind(["hashtype", "salt", "salt_size", "rounds", "ident"])?;
    let password = if context.has(DERIVED_SALT) { input.text() } else { string(input)?.into() };
    let salt = salt.filter(|salt| salt.truth().is_true()).ok_or_else(random_salt)?;
    if salt.as_str().is_none() && context.has(DERIVED_SALT)
        || given(rounds).is_some_and(|rounds| rounds.as_int().is_none())
    {
        return Err(Stop::Unmodelled("a salt that is not text, or rounds that are".into()));
    }
    let salt = salt.text();
    let (identifier, longest_salt, many_rounds) = match string_or(scheme, "sha512")?.trim_end_matches("_crypt") {
        "md5" if given(rounds).is_none() => (1, 8, None),
        "sha256" => (5, 16, Some(535_000)),
        "sha512" => (6, 16, Some(656_000)),
        _ => return Err(Stop::Unmodelled("that scheme".into())),
    };
    let rounds = rounds.and_then(Value::as_int).or(many_rounds.filter(|_| context.has(MANY_HASH_ROUNDS)));
    let rounds = rounds.unwrap_or(PLAIN_ROUNDS);
    // What happens beyond these bounds depends on whether the controller has passlib.
    let is_usual_salt =
        (4..=longest_salt).contains(&salt.len()) && salt.bytes().all(|byte| CRYPT_DIGITS.contains(&byte));
    if !is_usual_salt || rounds < 1000 || context.within(Limit::Items, rounds as usize).is_err() {
        return Err(Stop::Unmodelled("an unusual salt or count of rounds".into()));
    }
    let salt = if context.has(DERIVED_SALT) { derived_salt(salt.as_bytes(), longest_salt).into() } else { salt };
    let rounds = if rounds == PLAIN_ROUNDS { String::new() } else { format!("rounds={rounds}$") };
    let hashed = pwhash::unix::crypt(&*password, &format!("${identifier}${rounds}{salt}"));
    hashed.map(Value::from).map_err(|error| failure(error.to_string()))
}

/// libxcrypt spells out each three bytes that are followed by a fourth.
fn derived_salt(bytes: &[u8], longest: usize) -> String {
    let words = bytes.windows(4).step_by(3).map(|group| u32::from_le_bytes([group[0], group[1], group[2], 0]));
    let digits = words.flat_map(|word| [0, 6, 12, 18].map(|shift| CRYPT_DIGITS[(word >> shift) as usize % 64]));
    digits.take(longest).map(char::from).collect()
}

pub(super) fn vault(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [secret, salt, label, wrap] = arguments.bind(["secret", "salt", "vault_id", "wrap_object"])?;
    let (text, secret) = (string(input)?, string(required(secret, "secret")?)?);
    if flag(wrap, false)? {
        return Err(Stop::Unmodelled("`wrap_object`".into()));
    }
    if is_vault(text.as_bytes()) {
        return Err(failure("the text is encrypted already"));
    }
    let salt = given(salt).ok_or_else(random_salt)?;
    if salt.truth().is_false() {
        return Err(failure("the salt is empty"));
    }
    let label =
        label.map_or("filter_default".into(), |label| if label.truth().is_true() { label.text() } else { "".into() });
    Ok(seal_vault(text.as_bytes(), secret.as_bytes(), salt.text().as_bytes(), &label).into())
}

pub(super) fn unvault(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [secret, _] = arguments.bind(["secret", "vault_id"])?;
    // No password of the run opens it, but this secret may. playsim has not kept its envelope.
    if input.marks.contains(Marks::VAULTED) && input.as_undefined().is_some() {
        return Err(Stop::Unmodelled("a `!vault` value that the run has no password for".into()));
    }
    let (text, secret) = (string(input)?, string(required(secret, "secret")?)?);
    if !is_vault(text.as_bytes()) {
        return Ok(input.clone());
    }
    let opened = open_vault(text, secret.as_bytes()).ok_or_else(|| failure("the secret does not open the vault"))?;
    Ok(Value::from(String::from_utf8_lossy(&opened).as_ref()).marked(Marks::SECRET))
}
