//! What Jinja calls tests: those of Jinja2, of `ansible.builtin`, and a few of common collections.

mod comparing;
mod networks;
mod paths;
mod results;
mod text;
mod types;
mod versions;

pub use versions::loose_key;

use crate::template::Function;

/// `defined` and `undefined` are the evaluator's.
pub fn test(name: &str) -> Option<Function> {
    let families =
        [types::test, comparing::test, results::test, text::test, versions::test, paths::test, networks::test];
    families.iter().find_map(|family| family(name))
}
