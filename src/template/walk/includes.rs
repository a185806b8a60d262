//! `include`, `import`, `extends` and blocks.

use std::path::{Component, Path};
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::statements::Output;
use super::{Place, Walker};
use crate::source::{FileId, Presence};
use crate::template::Context;
use crate::template::compile::tree::{Expression, Macro, Source, Target, Template};
use crate::template::file::{self, Loaded};
use crate::template::objects::Runtime;
use crate::template::operators::{iterate, wholly_defined};
use crate::value::{Error, Marks, Name, Result, Value};

/// One template and those that it extends.
#[derive(Default)]
pub(super) struct Inheritance {
    /// The most derived come first.
    blocks: Vec<(Arc<Macro>, FileId)>,
    /// The template to run after the current one, which prints nothing more.
    parent: Option<(Rc<Template>, FileId)>,
}

impl Walker<'_> {
    pub(super) fn run_template(&self, template: &Template, output: &mut Output) -> Result<()> {
        if !template.blocks.is_empty() {
            let file = self.place.get().file;
            self.inheritance.borrow_mut().blocks.extend(template.blocks.iter().map(|block| (block.clone(), file)));
            self.bind(Name::new("self"), Runtime::Blocks.into());
        }
        self.read_ahead(&template.ahead)?;
        self.run_body(&template.body, output)?;
        let Some((parent, file)) = self.inheritance.borrow_mut().parent.take() else { return Ok(()) };
        self.place.update(|place| Place { file, ..place });
        self.check_plugins(&parent)?;
        self.engine.deeper(|| self.run_template(&parent, output))
    }

    pub(super) fn is_extending(&self) -> bool {
        self.inheritance.borrow().parent.is_some()
    }

    /// Macros and `set` blocks print even after `extends`.
    pub(super) fn apart_from_inheritance(&self, run: impl FnOnce() -> Result<()>) -> Result<()> {
        let parent = self.inheritance.borrow_mut().parent.take();
        let result = run();
        self.inheritance.borrow_mut().parent = parent;
        result
    }

    pub(super) fn run_block(&self, name: Name, level: usize, output: &mut Output) -> Result<()> {
        let block = self.inheritance.borrow().blocks.iter().filter(|(block, _)| block.name == name).nth(level).cloned();
        let (block, file) =
            block.ok_or_else(|| Error::failure(format!("no template further up has the block `{name}`")))?;
        self.engine.deeper(|| {
            self.scoped(Place { file, ..self.place.get() }, || {
                self.bind(Name::new("super"), Runtime::Block(name, level + 1).into());
                self.run_body(&block.body, output).map(drop)
            })
        })
    }

    pub(super) fn extend(&self, name: &Expression, output: &mut Output) -> Result<()> {
        let parent = match self.load(name, false)? {
            Loaded::Template(parent, file) => (parent, file.id),
            Loaded::Value(hidden) => {
                output.push(hidden);
                Default::default()
            }
        };
        self.inheritance.borrow_mut().parent = Some(parent);
        Ok(())
    }

    pub(super) fn include(&self, source: &Source, ignore_missing: bool, output: &mut Output) -> Result<()> {
        match self.load(&source.name, ignore_missing)? {
            Loaded::Template(template, file) => self.run_other(&template, file.id, source, output, |_| ())?,
            Loaded::Value(hidden) => output.extend(Some(hidden).filter(|hidden| !hidden.is_null())),
        }
        Ok(())
    }

    pub(super) fn import(&self, source: &Source) -> Result<Value> {
        match self.load(&source.name, false)? {
            Loaded::Template(template, file) => {
                self.run_other(&template, file.id, source, &mut Output::new(), |scope| {
                    self.pin_scopes();
                    Runtime::Module(scope).into()
                })
            }
            Loaded::Value(hidden) => Ok(hidden),
        }
    }

    pub(super) fn import_names(&self, source: &Source, names: &[(Name, Target)]) -> Result<()> {
        let module = self.import(source)?;
        for (name, target) in names {
            self.assign(
                target,
                self.follow(module.clone(), &[name.as_str().into()], &|_, _| source.name.printed().into())?,
            )?;
        }
        Ok(())
    }

    /// `conclude` is given the template's scope while that still exists.
    fn run_other<T>(
        &self,
        template: &Template,
        file: FileId,
        source: &Source,
        output: &mut Output,
        conclude: impl FnOnce(usize) -> T,
    ) -> Result<T> {
        let place = match source.with_context {
            true => Place { file, ..self.place.get() },
            false => Place { file, isolated: true, ..Place::default() },
        };
        let outer = self.inheritance.take();
        let result = self.engine.deeper(|| {
            self.scoped(place, || {
                self.check_plugins(template)?;
                self.run_template(template, output)?;
                Ok(conclude(self.place.get().scope.unwrap_or_default()))
            })
        });
        self.inheritance.replace(outer);
        result
    }

    /// The first of the named templates that exists. Null, if there is none and that is allowed.
    fn load(&self, names: &Expression, ignore_missing: bool) -> Result<Loaded> {
        let names = self.value(names)?;
        if let Some(unknown) = wholly_defined(&names)?.first_unknown() {
            return Ok(Loaded::Value(unknown.vague().into()));
        }
        let search_path = self.resolver.search_path();
        let folders =
            if self.folders.is_empty() { &search_path[search_path.len().saturating_sub(1)..] } else { self.folders };
        let choices = if names.as_list().is_some() { iterate(self, &names)? } else { vec![names.clone()] };
        for (name, folder) in choices.iter().filter_map(Value::as_str).cartesian_product(folders) {
            let relative = Path::new(name.trim_start_matches('/'));
            let path = folder.join(relative);
            let climbs = relative.components().any(|part| part == Component::ParentDir);
            if !climbs && matches!(self.sources().probe(&path), Presence::File | Presence::Outside) {
                let loaded = file::load(self.engine, &path, &self.template.overrides)?;
                if let Loaded::Template(_, file) = &loaded {
                    self.note(Marks::of(file));
                }
                return Ok(loaded);
            }
        }
        match ignore_missing {
            true => Ok(Loaded::Value(Value::NULL)),
            false => Err(Error::failure(format!("the template {} is not found", names.shown()))),
        }
    }
}
