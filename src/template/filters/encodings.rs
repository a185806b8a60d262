//! Base64.

use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig, STANDARD, URL_SAFE};

use super::operands::{Outcome, Stop, failure, flag, offered, string_or};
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
