//! Keeps the folders of one machine out of a snapshot.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;

/// Folders with the names that stand for them, the deepest first.
pub struct Folders(Vec<(String, &'static str)>);

impl Folders {
    /// `others` that lie in the root go by the root's name.
    pub fn new<'a>(root: &'a Path, others: impl IntoIterator<Item = (&'a Path, &'static str)>) -> Self {
        let all = others.into_iter().filter(|(folder, _)| !folder.starts_with(root)).chain([(root, "$ROOT")]);
        let named = all.filter(|(folder, _)| folder.parent().is_some());
        let named = named.map(|(folder, name)| (folder.to_string_lossy().into_owned(), name));
        Self(named.sorted_by_key(|(folder, _)| Reverse(folder.len())).collect())
    }

    pub(super) fn name<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut text = Cow::Borrowed(text);
        for (folder, name) in &self.0 {
            if text.contains(folder) {
                text = replace_path(&text, folder, name).into();
            }
        }
        text
    }

    /// With the folders back in place.
    pub(super) fn expand(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, (folder, name)| text.replace(name, folder))
    }
}

/// Leaves `/app` alone in `/srv/app` and in `/apple`.
fn replace_path(text: &str, folder: &str, name: &str) -> String {
    let is_in_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '-' | '.');
    let (mut replaced, mut from) = (String::new(), 0);
    for (at, _) in text.match_indices(folder) {
        let after = text[at + folder.len()..].trim_start_matches('.');
        if !text[..at].ends_with(is_in_name) && !after.starts_with(is_in_name) {
            replaced.extend([&text[from..at], name]);
            from = at + folder.len();
        }
    }
    replaced + &text[from..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_folders_are_named() {
        let others = [("/app/tests", "$SCENARIO"), ("/opt/c", "$COLLECTIONS"), ("/", "$WORK_TREE")];
        let folders = Folders::new(Path::new("/app"), others.map(|(folder, name)| (Path::new(folder), name)));
        for (text, named) in [
            ("/app", "$ROOT"),
            ("cp /app/tests/a /opt/c/b", "cp $ROOT/tests/a $COLLECTIONS/b"),
            ("file:///app, in /app.", "file://$ROOT, in $ROOT."),
            ("/srv/app /apple /app.d", "/srv/app /apple /app.d"),
        ] {
            assert_eq!((&*folders.name(text), &*folders.expand(named)), (named, text));
        }
    }
}
