//! Templates, conditions and files as a view renders them, each remembered under what it read.

use std::path::Path;

use super::View;
use crate::semantics::Limit;
use crate::semantics::templating::LAZY_CONTAINERS;
use crate::template::{Arguments, Engine};
use crate::value::{
    Data, Error, ErrorKind, List, Map, Marks, Result, Truth, Undefined, UndefinedKind, Unknown, Value, fingerprint_of,
    mix,
};

/// Lazy containers that read themselves can be rendered in very many orders; past this many, playsim gives up.
const MOST_CYCLES: u32 = 200;

impl View<'_> {
    /// Renders every template in a value. Where containers are lazy, undefined elements stay in the result.
    pub fn render(&self, value: &Value) -> Result<Value> {
        if !value.needs_rendering() {
            return Ok(value.clone());
        }
        let key = value.fingerprint();
        self.remember(&self.reader.table(self, key), || match &value.data {
            Data::List(list) => {
                let items = list.iter().map(|item| self.render_element(item)).collect::<Result<_>>()?;
                Ok(Value::from(List::new(list.kind, items)).marked(value.marks.spreading()))
            }
            Data::Map(map) => {
                let entries = map.iter().map(|(key, item)| Ok((plain_key(key), self.render_element(item)?)));
                let map = Map::with_rest(entries.collect::<Result<_>>()?, map.rest().cloned());
                Ok(Value::from(map).marked(value.marks.spreading()))
            }
            _ => self.render_text(value, key),
        })
    }

    /// Renders a keyword or an argument, in which nothing may stay undefined.
    pub fn finish(&self, value: &Value) -> Result<Value> {
        if !value.holds(Marks::TEMPLATE | Engine::UNFINISHED) {
            return Ok(value.clone());
        }
        let table = self.reader.table(self, fingerprint_of(("finish", value.fingerprint())));
        self.remember(&table, || self.engine().finish(self.render(value)?, self))
    }

    /// One entry of `when` or of its like.
    pub fn condition(&self, condition: &Value) -> Result<Truth> {
        let table = self.reader.table(self, fingerprint_of(("condition", condition.fingerprint())));
        let verdict = self.remember(&table, || {
            Ok(match self.engine().condition(condition, self)? {
                Truth::Unknown(unknown) => unknown.into(),
                truth => truth.into(),
            })
        })?;
        Ok(match verdict.truth() {
            Truth::Unknown(unknown) => self.guard().assumes(&unknown).map_or(Truth::Unknown(unknown), Truth::from),
            truth => truth,
        })
    }

    /// The text of a template file. `options` are the `template` module's.
    pub fn render_file(&self, path: &Path, options: &Arguments) -> Result<Value> {
        let named = options.named.iter().map(|(name, value)| fingerprint_of((name, value.fingerprint())));
        let table = self.reader.table(self, named.fold(fingerprint_of(("file", path)), mix));
        self.remember(&table, || self.engine().render_file(path, options, self))
    }

    fn render_element(&self, element: &Value) -> Result<Value> {
        match self.render(element) {
            Err(error) if self.semantics().has(LAZY_CONTAINERS) && !error.is_limit() => Ok(match error.kind() {
                ErrorKind::Undefined(undefined) => undefined.clone().into(),
                _ => Undefined::new(UndefinedKind::Broken(error), "").into(),
            }),
            rendered => rendered,
        }
    }

    fn render_text(&self, text: &Value, fingerprint: u64) -> Result<Value> {
        let key = fingerprint_of((fingerprint, self.host, self.is_foreign, self.locals.borrow().len()));
        let depth = self.reader.rendering.borrow().len();
        if depth == 0 {
            self.reader.cycles.set(0);
        } else if self.reader.rendering.borrow().contains(&key) {
            self.do_not_remember();
            self.reader.cycles.update(|count| count + 1);
            return Err(Error::failure(format!("the template {} refers to itself", text.shown())));
        } else if self.reader.cycles.get() > MOST_CYCLES {
            self.do_not_remember();
            return Ok(Unknown::unmodelled("a variable that refers to itself many times").into());
        }
        self.semantics().limits.check(Limit::VariableDepth, depth).map_err(Error::limit)?;
        self.reader.rendering.borrow_mut().push(key);
        let rendered = self.engine().render(text, self);
        self.reader.rendering.borrow_mut().pop();
        rendered
    }

    /// Renders what can be rendered and leaves the other templates as text, as the old `hostvars` does.
    pub fn render_leniently(&self, value: &Value) -> Value {
        self.render(value).unwrap_or_else(|_| {
            let lenient = match &value.data {
                Data::List(list) => Value::list(list.iter().map(|item| self.render_leniently(item))),
                Data::Map(map) => Value::map(map.iter().map(|(key, item)| (key.clone(), self.render_leniently(item)))),
                data => Value::new(data.clone()),
            };
            lenient.marked(value.marks.spreading())
        })
    }
}

/// Ansible does not render keys.
fn plain_key(key: &Value) -> Value {
    Value { data: key.data.clone(), marks: key.marks - Marks::TEMPLATE }
}
