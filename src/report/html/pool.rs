//! Keeps each text, line and answer of a page once, however many cells have it.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use crate::explain::{Condition, Link, Obstacle, Reasons, Site, Verdict};
use crate::report::why::{Line, Tone, Writer, status};
use crate::value::fingerprint_of;

pub type Id = usize;
type Set<T> = IndexSet<T, FxBuildHasher>;

#[derive(Default, Serialize)]
pub struct Pool<'a> {
    texts: Set<String>,
    /// The tone; the text, value and note, of which an absent one is empty; and the children.
    lines: Set<(Tone, [Id; 3], Vec<Id>)>,
    /// A status, and its lines.
    answers: Set<(&'static str, Vec<Id>)>,
    /// By address. Holding each keeps its address from being used again.
    #[serde(skip)]
    conditions: FxHashMap<*const Condition, (Rc<Condition>, Id)>,
    #[serde(skip)]
    reasons: FxHashMap<*const Reasons<'a>, (Rc<Reasons<'a>>, Id)>,
    #[serde(skip)]
    obstacles: FxHashMap<u64, Id>,
    #[serde(skip)]
    links: FxHashMap<Link, Id>,
}

impl<'a> Pool<'a> {
    pub fn chain(&mut self, site: &Site, writer: &Writer) -> Vec<Id> {
        let line = |link: Link| {
            let id = self.links.get(&link).copied().unwrap_or_else(|| self.line(writer.link(&link)));
            *self.links.entry(link).or_insert(id)
        };
        site.chain().into_iter().map(line).collect()
    }

    pub fn answer(&mut self, verdict: &Verdict<'a>, writer: &Writer) -> Id {
        match verdict {
            Verdict::Reached(reasons) => self.reached(reasons, writer),
            Verdict::NotReached(obstacle) => self.not_reached(obstacle, writer),
        }
    }

    fn reached(&mut self, reasons: &Rc<Reasons<'a>>, writer: &Writer) -> Id {
        if let Some((_, id)) = self.reasons.get(&Rc::as_ptr(reasons)) {
            return *id;
        }
        let mut lines: Vec<Id> = reasons.conditions.iter().map(|condition| self.condition(condition, writer)).collect();
        lines.extend(writer.consequences(reasons).into_iter().map(|line| self.line(line)));
        let (id, _) = self.answers.insert_full((status(Some(reasons.outcome)).0, lines));
        self.reasons.insert(Rc::as_ptr(reasons), (reasons.clone(), id));
        id
    }

    fn not_reached(&mut self, obstacle: &Obstacle<'a>, writer: &Writer) -> Id {
        let behind = obstacle.reasons().map(|reasons| self.reached(reasons, writer));
        let key = fingerprint_of((obstacle.fingerprint(), behind));
        if let Some(id) = self.obstacles.get(&key) {
            return *id;
        }
        let line = match behind {
            Some(behind) => self.node(writer.obstacle_sentence(obstacle), self.answers[behind].1.clone()),
            None => self.line(writer.obstacle(obstacle)),
        };
        let (id, _) = self.answers.insert_full((status(None).0, vec![line]));
        self.obstacles.insert(key, id);
        id
    }

    fn condition(&mut self, condition: &Rc<Condition>, writer: &Writer) -> Id {
        if let Some((_, id)) = self.conditions.get(&Rc::as_ptr(condition)) {
            return *id;
        }
        let id = self.line(writer.condition(condition));
        self.conditions.insert(Rc::as_ptr(condition), (condition.clone(), id));
        id
    }

    fn line(&mut self, mut line: Line) -> Id {
        let children = std::mem::take(&mut line.children).into_iter().map(|child| self.line(child)).collect();
        self.node(line, children)
    }

    fn node(&mut self, line: Line, children: Vec<Id>) -> Id {
        let texts =
            [Some(line.text), line.value, line.note].map(|text| self.texts.insert_full(text.unwrap_or_default()).0);
        self.lines.insert_full((line.tone, texts, children)).0
    }
}
