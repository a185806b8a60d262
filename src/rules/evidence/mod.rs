//! What rules look at: one run, the project around it, and the questions that several of them ask.
//!
//! Each part is computed when a rule first asks for it.

mod branches;
mod cases;
mod counterfactual;
mod gaps;
mod groups;
mod inputs;
pub mod names;
mod places;
mod readings;
mod suspects;
mod texts;
mod writes;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

pub use cases::Case;
pub use counterfactual::Change;
pub use gaps::Gap;
pub use groups::Vacancy;
pub use inputs::Supplied;
pub use names::{missing_word, root_variable};
pub use readings::{Part, Purpose, Reading, decides, walk};
pub use suspects::{Fault, is_tested};
pub use texts::{Texts, mentions, task_texts};
pub use writes::writer_of;

use crate::exec;
use crate::load::Graph;
use crate::playbook::Task;
use crate::semantics::Semantics;
use crate::source::{Sources, Span};
use crate::trace::{PlayRun, Step, Trace};
use crate::vars::Reader;
use crate::yaml::{self, DuplicateKey};

pub struct Evidence<'a> {
    /// Its options keep rendered arguments, so that two attempts at a step can be compared.
    pub run: &'a exec::Run<'a>,
    pub trace: &'a Trace,
    pub reader: &'a Reader<'a>,
    pub texts: Texts<'a>,
    /// Those of the files that the run read.
    pub duplicate_keys: Vec<DuplicateKey>,
    /// By host. Hosts of one kind are taken to tell the same story.
    kinds: Vec<u64>,
    readings: OnceCell<Vec<Reading<'a>>>,
    gaps: OnceCell<Vec<Gap<'a>>>,
    /// By condition or loop, the steps that it skips.
    skips: OnceCell<HashMap<Span, Vec<&'a Step>>>,
    inputs: OnceCell<Vec<Supplied>>,
    vacancies: OnceCell<Vec<Vacancy<'a>>>,
}

impl<'a> Evidence<'a> {
    pub fn new(run: &'a exec::Run<'a>, trace: &'a Trace, reader: &'a Reader<'a>) -> Self {
        let sources = run.engine.sources();
        Self {
            run,
            trace,
            reader,
            texts: Texts::new(sources, trace.plays.iter().map(|run| run.play.directory.clone())),
            duplicate_keys: yaml::duplicate_keys(sources, run.engine.semantics()),
            kinds: cases::kinds(trace),
            readings: OnceCell::new(),
            gaps: OnceCell::new(),
            skips: OnceCell::new(),
            inputs: OnceCell::new(),
            vacancies: OnceCell::new(),
        }
    }

    pub fn sources(&self) -> &'a Sources {
        self.run.engine.sources()
    }

    /// The tasks of a play as far as they are known without a run.
    pub fn tasks_of(&self, play: &PlayRun) -> Vec<Arc<Task>> {
        let graph = Graph::new(std::slice::from_ref(&play.play), &self.semantics().limits);
        graph.dag.node_weights().filter_map(|vertex| vertex.task().cloned()).collect()
    }

    pub fn semantics(&self) -> &'a Semantics {
        self.run.engine.semantics()
    }
}
