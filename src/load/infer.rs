//! Which Ansible to imitate when nobody says.

use std::path::PathBuf;

use super::pin::pin;
use super::syntax::Construct;
use super::{Graph, Loader};
use crate::diagnostic::{Diagnostic, Severity};
use crate::semantics::{Version, loading, templating};
use crate::source::Sources;

/// The rule of syntax that ties a project to an older Ansible than it says it is for.
pub const OLD_SYNTAX: &str = "old-syntax";

pub struct Inferred {
    pub version: Version,
    /// Why, as a clause that can follow "since".
    pub reason: String,
    pub finding: Option<Diagnostic>,
    /// For `version`. It remembers what was loaded to decide, so that a project of today is read only once.
    pub loader: Loader,
}

/// The newest version that the project's own requirements allow and that accepts the syntax of its playbooks.
///
/// If none accepts it, that is the newest allowed, which then reports what it refuses.
pub fn infer_version<E>(
    playbooks: &[PathBuf],
    sources: &Sources,
    loader_for: impl Fn(Version) -> Result<Loader, E>,
) -> Result<Inferred, E> {
    let pin = pin(sources);
    let newest = pin.versions[0];
    let loader = loader_for(newest)?;
    let fallback = (pin.versions.len() > 1).then(|| fallback(&loader, playbooks, &pin.versions)).flatten();
    let Some((version, construct)) = fallback else {
        let reason = pin.reason.unwrap_or_else(|| "it is the newest that the project allows".into());
        return Ok(Inferred { version: newest, reason, finding: None, loader });
    };
    let Construct { name, span, versions } = construct;
    let reason = format!("{} has {name}, which Ansible {} no longer takes", sources.place(span), versions.end);
    let message = format!("{name} works only up to Ansible {version}, so that version is imitated");
    let finding = Diagnostic::new(OLD_SYNTAX, Severity::Warning, span, message)
        .with_help(format!("pin the version with `--ansible {version}`, or see what `--ansible {newest}` refuses"));
    Ok(Inferred { version, reason, finding: Some(finding), loader: loader_for(version)?.with_files_of(&loader) })
}

/// The newest version with the lenient templates of old, if `version` is later and the project allows both.
pub fn lenient_alternative(version: Version, sources: &Sources) -> Option<Version> {
    let is_lenient = |version: &Version| !templating::NATIVE_RESULTS.holds_in(*version);
    pin(sources).versions.into_iter().find(is_lenient).filter(|_| !is_lenient(&version))
}

/// An older version among those allowed, and the construct that calls for it.
fn fallback(loader: &Loader, playbooks: &[PathBuf], allowed: &[Version]) -> Option<(Version, Construct)> {
    let plays: Vec<_> = playbooks.iter().flat_map(|path| loader.playbook(path).plays).collect();
    let is_recent = || loader.syntax.first_version() >= loading::FULL_MODULE_NAMES.first;
    // Old syntax is seldom found only behind the includes of a recent project, and reading them all takes time.
    if !is_recent() || loader.syntax.oldest().is_some() {
        Graph::new(&plays, &loader.semantics.limits).follow_includes(loader);
    }
    let in_expression = (!is_recent()).then(|| loader.test_as_filter()).flatten();
    let mut constructs: Vec<_> = loader.syntax.oldest().into_iter().chain(in_expression).collect();
    constructs.retain(|construct| !construct.versions.holds_in(allowed[0]));
    // A bare loop is also a mistake of today, so it only counts beside other old syntax.
    if !constructs.is_empty() {
        constructs.extend(loader.bare_loop());
    }
    let first = loader.syntax.first_version();
    let served = constructs.into_iter().filter_map(|construct| {
        let version = allowed.iter().find(|version| **version >= first && construct.versions.holds_in(**version))?;
        Some((*version, construct))
    });
    served.min_by_key(|(version, _)| *version)
}
