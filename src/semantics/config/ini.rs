//! The INI dialect of Python's `configparser`.

use indexmap::IndexMap;
use itertools::Itertools;

pub const DEFAULT_SECTION: &str = "DEFAULT";

#[derive(Clone, Copy, Default)]
pub struct Dialect {
    /// `;` starts a comment after a value too. `#` never does.
    pub inline_comments: bool,
    pub case_sensitive: bool,
    /// A key may stand without a value.
    pub bare_keys: bool,
}

impl Dialect {
    fn key(self, written: &str) -> String {
        if self.case_sensitive { written.into() } else { written.to_lowercase() }
    }
}

#[derive(Default)]
pub struct Ini<'a> {
    dialect: Dialect,
    sections: IndexMap<&'a str, IndexMap<String, String>>,
    /// Each key that stands without a value, after its section.
    bare: Vec<(Option<&'a str>, String)>,
}

impl<'a> Ini<'a> {
    /// An error has its line.
    pub fn parse(text: &'a str, dialect: Dialect) -> Result<Self, (usize, &'static str)> {
        let mut ini = Self { dialect, ..Self::default() };
        let mut section = None;
        // The last key with its indentation: a line that is indented further continues its value.
        let mut open: Option<(String, usize)> = None;
        let mut blank_lines = 0;
        for (number, raw) in (1..).zip(text.lines()) {
            let line = if dialect.inline_comments { without_comment(raw) } else { raw }.trim();
            let indent = raw.len() - raw.trim_start().len();
            let settings = section.and_then(|name| ini.sections.get_mut(name));
            if line.is_empty() || line.starts_with(['#', ';']) {
                blank_lines += usize::from(raw.trim().is_empty());
                continue;
            } else if let Some((key, _)) = open.as_ref().filter(|(_, opened_at)| indent > *opened_at) {
                settings
                    .and_then(|settings| settings.get_mut(key))
                    .into_iter()
                    .for_each(|value| value.extend([&"\n".repeat(blank_lines + 1), line]));
            } else if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
                if ini.sections.contains_key(name) && name != DEFAULT_SECTION {
                    return Err((number, "this section appears twice; merge the two"));
                }
                ini.sections.entry(name).or_default();
                (section, open) = (Some(name), None);
            } else {
                let settings = settings.ok_or((number, missing_section(line)))?;
                let (key, value) = line
                    .split_once(['=', ':'])
                    .or(dialect.bare_keys.then_some((line, "")))
                    .ok_or((number, "expected `name = value`"))?;
                let key = dialect.key(key.trim());
                if settings.insert(key.clone(), value.trim().into()).is_some() {
                    return Err((number, "this setting appears twice in its section; remove one"));
                }
                ini.bare.extend((!line.contains(['=', ':'])).then(|| (section, key.clone())));
                open = Some((key, indent));
            }
            blank_lines = 0;
        }
        Ok(ini)
    }

    pub fn get(&self, section: &str, key: &str) -> Option<&str> {
        let key = self.dialect.key(key);
        let own = self.sections.get(section)?.get(&key);
        own.or_else(|| self.sections.get(DEFAULT_SECTION)?.get(&key)).map(String::as_str)
    }

    pub fn is_bare(&self, section: &str, key: &str) -> bool {
        self.bare.contains(&(Some(section), self.dialect.key(key)))
    }

    pub fn sections(&self) -> impl Iterator<Item = &'a str> {
        self.sections.keys().copied()
    }

    /// The keys that a section has or inherits, if there is such a section.
    pub fn keys(&self, section: &str) -> Option<impl Iterator<Item = &String>> {
        let inherited = self.sections.get(DEFAULT_SECTION).into_iter().flat_map(IndexMap::keys);
        Some(inherited.chain(self.sections.get(section)?.keys()).unique())
    }
}

fn without_comment(line: &str) -> &str {
    let mut starts = line.match_indices(';').map(|(position, _)| &line[..position]);
    starts.find(|before| before.is_empty() || before.ends_with(char::is_whitespace)).unwrap_or(line)
}

fn missing_section(line: &str) -> &'static str {
    if line.starts_with('\u{feff}') {
        "Ansible refuses a byte-order mark here; save the file without one"
    } else {
        "a setting needs a section such as `[defaults]` before it"
    }
}
