//! Base64 and URLs.

use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig, STANDARD, URL_SAFE};
use percent_encoding::percent_decode_str;

use super::operands::{Outcome, Stop, failure, flag, offered, string, string_or};
use crate::semantics::filters::{BASE64_ENCODING, BASE64_URLSAFE};
use crate::template::{Arguments, Context};
use crate::value::Value;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    /// Little-endian, as Windows has it.
    Utf16,
}

fn options(context: &dyn Context, arguments: &Arguments) -> Outcome<(Encoding, bool)> {
    let [encoding, urlsafe] = arguments.bind(["encoding", "urlsafe"])?;
    let urlsafe = flag(offered(context, BASE64_URLSAFE, urlsafe, "urlsafe")?, false)?;
    let name = string_or(offered(context, BASE64_ENCODING, encoding, "encoding")?, "utf-8")?;
    match name.to_lowercase().replace(['-', '_'], "").as_str() {
        "utf8" => Ok((Encoding::Utf8, urlsafe)),
        "utf16le" => Ok((Encoding::Utf16, urlsafe)),
        _ => Err(Stop::Unmodelled("that encoding".into())),
    }
}

pub(super) fn b64encode(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let (encoding, urlsafe) = options(context, arguments)?;
    let bytes: Vec<u8> = match encoding {
        Encoding::Utf8 => input.text().as_bytes().into(),
        Encoding::Utf16 => input.text().encode_utf16().flat_map(u16::to_le_bytes).collect(),
    };
    Ok(if urlsafe { URL_SAFE.encode(bytes) } else { STANDARD.encode(bytes) }.into())
}

pub(super) fn b64decode(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let (encoding, urlsafe) = options(context, arguments)?;
    let text = if urlsafe { input.text().replace('-', "+").replace('_', "/").into() } else { input.text() };
    let digits = base64_digits(&text).ok_or_else(|| failure(format!("{} is not padded base64", input.shown())))?;
    let bytes = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT).decode(digits).unwrap_or_default();
    let decoded = match encoding {
        Encoding::Utf8 => String::from_utf8(bytes).ok(),
        Encoding::Utf16 => match bytes.as_chunks() {
            (pairs, []) => char::decode_utf16(pairs.iter().copied().map(u16::from_le_bytes)).map(Result::ok).collect(),
            _ => None,
        },
    };
    decoded.map(Value::from).ok_or_else(|| Stop::Unmodelled("bytes that are not text".into()))
}

/// Python skips what is not base64, and stops at the first padding that completes a group.
fn base64_digits(text: &str) -> Option<Vec<u8>> {
    let (mut digits, mut padding) = (Vec::new(), 0);
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/' {
            digits.push(byte);
            padding = 0;
        } else if byte == b'=' && digits.len() % 4 >= 2 {
            padding += 1;
            if digits.len() % 4 + padding == 4 {
                return Some(digits);
            }
        }
    }
    digits.len().is_multiple_of(4).then_some(digits)
}

pub(super) fn urldecode(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    Ok(percent_decode_str(&string(input)?.replace('+', " ")).decode_utf8_lossy().as_ref().into())
}

pub(super) fn urlsplit(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [wanted, _] = arguments.bind(["query", "alias"])?;
    let url = string(input)?.trim_start_matches(|character| character <= ' ').replace(['\t', '\r', '\n'], "");
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    let (scheme, rest) = url.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", &url));
    let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (netloc, path) =
        rest.strip_prefix("//").map_or(("", rest), |rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
    let (user, place) = netloc.rsplit_once('@').map_or((None, netloc), |(user, place)| (Some(user), place));
    let (hostname, port) =
        host_and_port(place).ok_or_else(|| failure(format!("{} has a bad host or port", input.shown())))?;
    let parts = Value::map([
        ("fragment", fragment.into()),
        ("hostname", Some(hostname.to_lowercase()).filter(|name| !name.is_empty()).into()),
        ("netloc", netloc.into()),
        ("password", user.and_then(|user| Some(user.split_once(':')?.1)).into()),
        ("path", path.into()),
        ("port", port.map(i64::from).into()),
        ("query", query.into()),
        ("scheme", scheme.to_lowercase().into()),
        ("username", user.and_then(|user| user.split(':').next()).into()),
    ]);
    match string_or(wanted, "")? {
        "" => Ok(parts),
        wanted => parts.get(wanted).ok_or_else(|| failure(format!("a URL has no part `{wanted}`"))),
    }
}

fn host_and_port(place: &str) -> Option<(&str, Option<u16>)> {
    let (host, port) = match place.split_once('[') {
        Some((_, bracketed)) => {
            let (host, after) = bracketed.split_once(']')?;
            (host, after.split_once(':').map_or("", |(_, port)| port))
        }
        None => place.split_once(':').unwrap_or((place, "")),
    };
    Some((host, if port.is_empty() { None } else { Some(port.parse().ok()?) }))
}
