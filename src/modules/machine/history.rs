//! What tasks have done to a host, and what follows from it for one thing there.

use std::sync::Arc;

use super::installation;
use crate::inventory::HostId;
use crate::scenario::matches;
use crate::value::{Object, Value};
use crate::vars::Guard;

/// What can be asked of a path, or of the name of a package, service, user or group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Exists,
    /// `file`, `directory`, `link` or `absent`.
    Kind,
    Content,
    /// An option of the file modules: `mode`, `owner`, `group`, or a link's `src`.
    Attribute(&'static str),
    Package,
    User,
    /// A user's `home`, as a task gave it.
    Home,
    Group,
    Running,
    Enabled,
}

impl Aspect {
    fn is_of_path(self) -> bool {
        matches!(self, Self::Exists | Self::Kind | Self::Content | Self::Attribute(_))
    }
}

#[derive(Clone, Debug)]
pub enum State {
    Is(Value),
    /// No task has set it: it is as the installation or some program left it.
    Foreign,
    Unknown,
}

impl State {
    /// Of something that is not there.
    pub fn absent(aspect: Aspect) -> Self {
        match aspect {
            Aspect::Kind => Self::Is("absent".into()),
            Aspect::Content | Aspect::Attribute(_) => Self::Foreign,
            _ => Self::Is(false.into()),
        }
    }

    pub fn value(self) -> Option<Value> {
        if let Self::Is(value) = self { Some(value) } else { None }
    }

    fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Is(left), Self::Is(right)) => left == right,
            (left, right) => matches!((left, right), (Self::Foreign, Self::Foreign)),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Change {
    Set(String, Aspect, State),
    /// A path, with all under it.
    Removed(String),
    /// Anything may have happened to the paths that fit this pattern, and under them.
    Disturbed(String),
    /// Anything may have happened to this aspect of any name.
    Forgotten(Aspect),
    /// A program ran, so what was absent may be there now. With `system_only`, files only where packages put them.
    Unseen {
        system_only: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Event {
    pub host: HostId,
    pub change: Arc<Change>,
    pub guard: Guard,
    /// Beyond its guard, it may not have happened.
    pub is_doubtful: bool,
}

impl Object for Event {
    fn type_name(&self) -> &'static str {
        "event"
    }

    fn text(&self) -> String {
        String::new()
    }
}

/// Whether `path` or a folder above it fits `pattern`.
pub fn covers(pattern: &str, path: &str) -> bool {
    if !pattern.contains('*') {
        return path == pattern || is_under(path, pattern);
    }
    let folders = path.match_indices('/').map(|(end, _)| &path[..end.max(1)]);
    pattern.split('*').all(|part| path.contains(part)) && folders.chain([path]).any(|above| matches(pattern, above))
}

pub fn is_under(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/')).is_some_and(|rest| rest.len() > 1 && rest.starts_with('/'))
}

impl Change {
    /// The state of `subject` after this change, if that may differ from `before`.
    fn after(&self, subject: &str, aspect: Aspect, before: &State) -> Option<State> {
        let was_absent = || matches!(before, State::Is(_)) && before.same(&State::absent(aspect));
        match self {
            Self::Set(name, set, state) if *set == aspect && name == subject => Some(state.clone()),
            Self::Set(path, Aspect::Exists, _) if aspect.is_of_path() && is_under(path, subject) => match aspect {
                Aspect::Exists => Some(State::Is(true.into())),
                _ => was_absent().then(|| State::Is("directory".into())),
            },
            Self::Removed(path) if aspect.is_of_path() && (path == subject || is_under(subject, path)) => {
                Some(State::absent(aspect))
            }
            Self::Disturbed(_) if matches!(before, State::Unknown) => None,
            Self::Disturbed(_) if aspect == Aspect::Content && matches!(before, State::Foreign) => None,
            Self::Disturbed(pattern) if aspect.is_of_path() => {
                (covers(pattern, subject) || is_under(pattern, subject) && was_absent()).then_some(State::Unknown)
            }
            Self::Forgotten(forgotten) if *forgotten == aspect => Some(State::Unknown),
            Self::Unseen { system_only } if was_absent() => {
                let reaches = !system_only || !aspect.is_of_path() || installation::is_system_path(subject);
                reaches.then_some(State::Foreign)
            }
            _ => None,
        }
    }
}

/// The changes that may have happened, oldest first, each with whether it certainly has.
pub struct History(pub Vec<(Arc<Change>, bool)>);

impl History {
    pub fn changes(&self) -> impl Iterator<Item = (&Change, bool)> {
        self.0.iter().map(|(change, is_certain)| (&**change, *is_certain))
    }

    pub fn state(&self, subject: &str, aspect: Aspect, at_first: State) -> State {
        let mut state = at_first;
        for (change, is_certain) in self.changes() {
            state = match change.after(subject, aspect, &state) {
                Some(after) if is_certain || after.same(&state) => after,
                Some(State::Foreign) if matches!(change, Change::Unseen { .. }) => State::Foreign,
                Some(_) => State::Unknown,
                None => continue,
            };
        }
        state
    }
}
