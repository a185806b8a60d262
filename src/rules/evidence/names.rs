//! When one name is evidence that another is misspelt. A suggestion may be bolder: see `diagnostic::near_miss`.

use crate::value::{Name, Undefined, UndefinedKind};

/// Below this length, one edit makes another word.
const SHORTEST_EDITED: usize = 4;

/// The variable or key that is not there.
pub fn missing_word(undefined: &Undefined) -> &str {
    match &undefined.kind {
        UndefinedKind::Key { key, .. } => key,
        _ => &undefined.subject,
    }
}

/// The variable of a path such as `a.b[0]`.
pub fn root_variable(path: &str) -> Name {
    Name::new(path.split(['.', '[']).next().unwrap_or_default())
}

/// A name without its case, `-` and `_`. Two numbers are kept apart by a dot.
pub fn folded(name: &str) -> String {
    let mut folded = String::with_capacity(name.len());
    for part in name.split(['-', '_']) {
        if folded.ends_with(char::is_numeric) && part.starts_with(char::is_numeric) {
            folded.push('.');
        }
        folded.push_str(part);
    }
    folded.make_ascii_lowercase();
    folded
}

/// Equal but for case, `-`, `_` and one edit. Names that differ in a digit are members of a series.
pub fn nearly_identical(left: &str, right: &str) -> bool {
    left != right && one_edit_apart(&folded(left), &folded(right))
}

/// For names that are folded already.
pub fn one_edit_apart(left: &str, right: &str) -> bool {
    let start = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count();
    let (a, b) = (&left.as_bytes()[start..], &right.as_bytes()[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[..a.len() - end], &b[..b.len() - end]);
    let is_of_number = |byte: &u8| {
        byte.is_ascii_digit() || *byte == b'.' && left.as_bytes()[..start].last().is_some_and(u8::is_ascii_digit)
    };
    let is_edit = a.len().max(b.len()) == 1 || matches!((a, b), ([w, x], [y, z]) if (w, x) == (z, y));
    left == right || is_edit && left.len().max(right.len()) >= SHORTEST_EDITED && !a.iter().chain(b).any(is_of_number)
}

/// Nearly identical, or one is the start of the other, as `web` is of `webservers` and a host's name of its address.
pub fn related(left: &str, right: &str) -> bool {
    let extends = |long: &str, short: &str| {
        let (long, short) = (folded(long), folded(short));
        long.strip_prefix(&short)
            .is_some_and(|rest| short.len() > 1 && rest.starts_with(|next: char| next.is_alphabetic() || next == '.'))
    };
    nearly_identical(left, right) || extends(left, right) || extends(right, left)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_told_from_another_name() {
        for (left, right, is_slip) in [
            ("tile_cache", "tilecache", true),
            ("Web-Servers", "web_servers", true),
            ("enabeld", "enabled", true),
            ("webserver", "webservers", true),
            ("web", "webs", true),
            ("größe", "grüße", true),
            ("db", "lb", false),
            ("use_ipv4", "use_ipv6", false),
            ("rule_1_11", "rule_1_1_1", false),
            ("rule-1-11", "rule_1_11", true),
            ("subnet", "subnet6", false),
            ("masters", "new_masters", false),
            ("same", "same", false),
        ] {
            assert_eq!(nearly_identical(left, right), is_slip, "{left} and {right}");
        }
    }
}
