//! A module may import only from those above it in the table of layers.

use std::fs;
use std::path::Path;

use regex::Regex;

/// The modules in the order of the table in `docs/architecture.md`, which is thereby kept true.
fn documented_order() -> Vec<String> {
    let page = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)` \|").unwrap();
    row.captures_iter(&page).map(|row| row[1].to_owned()).collect()
}

#[test]
fn layers_depend_one_way() {
    let (order, source) = (documented_order(), Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let rank = |module: &str| {
        let rank = order.iter().position(|listed| listed == module);
        rank.unwrap_or_else(|| panic!("docs/architecture.md does not list `{module}`"))
    };
    // A group such as `crate::{a, b::C}` names several modules.
    let import = Regex::new(r"crate::(?:(\w+)|\{([^}]*)\})").unwrap();
    let mut upward = Vec::new();
    for path in glob::glob(&format!("{}/**/*.rs", source.display())).unwrap().map(Result::unwrap) {
        let relative = path.strip_prefix(&source).unwrap();
        let own = Path::new(relative.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
        if matches!(own, "lib" | "main") {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        for found in import.captures_iter(&code) {
            let paths = found.get(1).or(found.get(2)).unwrap().as_str().split(',');
            let modules = paths.filter_map(|path| path.trim().split("::").next()).filter(|name| !name.is_empty());
            let above = modules.filter(|module| rank(module) > rank(own));
            upward.extend(above.map(|module| format!("{} imports {module}", relative.display())));
        }
    }
    assert_eq!(upward, Vec::<String>::new());
}
