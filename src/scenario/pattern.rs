use crate::value::REDACTED;

/// Whether all of `text` fits `pattern`, in which `*` stands for any text and nothing else is special.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    text.strip_prefix(head)
        .and_then(|text| text.strip_suffix(tail))
        .and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)))
        .is_some()
}

/// A pattern that fits all that a template can render to.
pub fn pattern_for(template: &str) -> String {
    let start = ["{{", "{%", "{#", REDACTED].iter().filter_map(|opening| template.find(opening)).min();
    let end =
        ["}}", "%}", "#}", REDACTED].iter().filter_map(|closing| Some(template.rfind(closing)? + closing.len())).max();
    match start.zip(end).filter(|(start, end)| start < end) {
        Some((start, end)) => format!("{}*{}", &template[..start], &template[end..]),
        None => template.into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_star_is_special() {
        for (pattern, text, expected) in [
            ("web", "web", true),
            ("web", "web1", false),
            ("*", "", true),
            ("web*", "web1", true),
            ("*.example.com", "db.example.com", true),
            ("a*a", "a", false),
            ("a*b*c", "a-c-b-c", true),
            ("a*b*b", "ab", false),
            ("Read ** file", "Read the\nfirst file", true),
            ("web?", "web1", false),
            ("[é]*", "[é] x", true),
        ] {
            assert_eq!(super::matches(pattern, text), expected, "{pattern} on {text}");
        }
    }
}
