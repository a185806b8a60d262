//! Two nearly identical names, of which one is only read and the other only set.

use itertools::Itertools;

use super::evidence::names::{folded, nearly_identical, one_edit_apart};
use super::evidence::{Evidence, Gap, Supplied, mentions, root_variable};
use super::findings::Findings;
use crate::definition::Level;
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::source::Span;
use crate::value::{Name, UndefinedKind, Value, mix};

pub const ID: &str = "misspelt-variable";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let (read, supplied) = (Spellings::new(evidence.trace.read.keys().copied()), supplied(evidence));
    let defined = Spellings::new(supplied.iter().map(|it| (it.name, it.origin)).chain(read.defined()));
    // A check for a name that is no longer used is meant to be skipped.
    for gap in evidence.gaps().iter().filter(|gap| gap.case.is_none_or(|case| case.step.task.module != "fail")) {
        let warning =
            gap.variable().map_or_else(|| in_key(evidence, gap), |name| in_reader(evidence, gap, name, &defined));
        if let Some(warning) = warning {
            findings.of(gap.word(), || warning).on(gap.hosts(evidence)).noting([gap.victim()]);
        }
    }
    let is_read = |name| read.0.iter().any(|it| it.name == name);
    for unread in supplied.iter().filter(|it| it.level > Level::RoleDefaults) {
        for (name, origin) in read.near(unread.name).filter(|_| !is_read(unread.name)) {
            if !findings.has(name.as_str()) && !findings.points_to(unread.origin) {
                in_definition(evidence, findings, unread, name, origin);
            }
        }
    }
}

/// In order of shelf.
struct Spellings(Vec<Spelling>);

struct Spelling {
    name: Name,
    origin: Span,
    folded: String,
    /// The digits and the length of the folded name. A slip changes no digit, and the length by one at most.
    shelf: (u64, usize),
}

impl Spelling {
    fn new((name, origin): (Name, Span)) -> Self {
        let folded = folded(name.as_str());
        let shelf = (folded.bytes().filter(u8::is_ascii_digit).map(u64::from).fold(0, mix), folded.len());
        Self { name, origin, folded, shelf }
    }
}

impl Spellings {
    fn new(names: impl Iterator<Item = (Name, Span)>) -> Self {
        let mut names = names.map(Spelling::new).collect_vec();
        names.sort_unstable_by(|a, b| (a.shelf, &a.folded, a.origin.line).cmp(&(b.shelf, &b.folded, b.origin.line)));
        Self(names)
    }

    fn defined(&self) -> impl Iterator<Item = (Name, Span)> {
        self.0.iter().filter(|it| !it.origin.is_nowhere()).map(|it| (it.name, it.origin))
    }

    fn near(&self, name: Name) -> impl Iterator<Item = (Name, Span)> {
        let Spelling { folded, shelf: (digits, length), .. } = Spelling::new((name, Span::default()));
        let start = self.0.partition_point(|it| it.shelf < (digits, length.saturating_sub(1)));
        let alike = self.0[start..].iter().take_while(move |it| it.shelf <= (digits, length + 1));
        alike.filter(move |it| it.name != name && one_edit_apart(&folded, &it.folded)).map(|it| (it.name, it.origin))
    }
}

/// What the user, a play or a task sets and nothing reads.
fn supplied(evidence: &Evidence) -> Vec<Supplied> {
    let trace = evidence.trace;
    let scopes = trace.steps.iter().map(|step| &step.scope).dedup_by(|a, b| std::sync::Arc::ptr_eq(a, b));
    let layers = scopes.flat_map(|scope| scope.layers()).filter(|layer| layer.level < Level::Magic);
    let hosts = evidence.sample(trace.plays.iter().flat_map(|play| play.hosts.iter().copied())).collect_vec();
    let written = trace.store.written_names().iter().filter_map(|name| {
        let write = hosts.iter().find_map(|host| trace.store.writes(*host, *name, u32::MAX).next())?;
        Some(Supplied { name: *name, origin: write.origin, level: write.level })
    });
    let all = Supplied::all_in(layers).into_iter().chain(written).chain(evidence.unread_inputs().iter().copied());
    all.filter(|it| it.level != Level::Implicit && !trace.read.contains_key(&(it.name, it.origin))).collect()
}

fn in_reader<'a>(evidence: &Evidence<'a>, gap: &Gap<'a>, name: Name, defined: &Spellings) -> Option<Diagnostic> {
    let view = gap.view(evidence);
    let is_meant = |near: &Name| {
        let value = view.get(*near).ok().filter(|value| value.as_undefined().is_none());
        !names_both(gap, near.as_str()) && value.is_some_and(|value| gap.opens_with(evidence, name, value))
    };
    let near = defined.near(name).map(|(near, _)| near).find(is_meant)?;
    let mut warning = (!evidence.texts.is_known(name.as_str())).then(|| warn(evidence, gap, near.as_str()))?;
    warning.related.extend(evidence.definition(&view, near));
    Some(warning)
}

fn in_key<'a>(evidence: &Evidence<'a>, gap: &Gap<'a>) -> Option<Diagnostic> {
    let UndefinedKind::Key { key, siblings } = &gap.undefined.kind else { return None };
    let root = root_variable(&gap.undefined.subject);
    let near = siblings.iter().find(|near| root.as_str() != "groups" && nearly_identical(key, near))?;
    let (view, text) = (gap.view(evidence), gap.field.value.as_str()?);
    let corrected = Value::written(text.replace(key.as_str(), near));
    let is_meant = !names_both(gap, near) && gap.opens(&view, &corrected);
    // Of the items of a loop, one may have the slip while others have the key.
    let is_slip = || !evidence.texts.is_known(key) || !evidence.texts.is_used(near);
    let mut warning = (is_meant && is_slip()).then(|| warn(evidence, gap, near))?;
    warning.related.extend(evidence.definition(&view, root));
    warning.related.extend(
        evidence
            .texts
            .loaded_mentions(near)
            .find(|mention| mention.defines())
            .map(|mention| Related { span: mention.span(), message: format!("this key is `{near}`") }),
    );
    Some(warning)
}

fn names_both(gap: &Gap, near: &str) -> bool {
    let conditions = gap.case.into_iter().flat_map(|case| case.conditions());
    conditions.chain([&gap.field]).any(|field| mentions(&field.value.text(), near))
}

fn warn<'a>(evidence: &Evidence<'a>, gap: &Gap<'a>, near: &str) -> Diagnostic {
    let cause = format!("{}, while `{near}` is set", gap.undefined);
    gap.warning(evidence, ID, &cause).with_help(format!("did you mean `{near}`?"))
}

/// `unread` was meant to set `name`, which is read from `origin` instead.
fn in_definition(evidence: &Evidence, findings: &mut Findings, unread: &Supplied, name: Name, origin: Span) {
    if evidence.texts.is_used(unread.name.as_str()) {
        return;
    }
    let change = evidence.first_change(name, origin, |_, view| {
        let meant = view.bindings(unread.name).next().filter(|meant| meant.origin == unread.origin)?;
        view.bindings(name).next().is_none_or(|actual| actual.level < meant.level).then(|| meant.value.into_owned())
    });
    let Some(change) = change else { return };
    let message = format!("nothing reads `{}`, while `{name}` is read", unread.name);
    let warning =
        Diagnostic::new(ID, Severity::Warning, unread.origin, message).with_help(format!("did you mean `{name}`?"));
    let finding = findings.of(name.as_str(), || warning);
    finding.noting(evidence.definition(&evidence.view(change.case), name)).changing(evidence, &change);
}
