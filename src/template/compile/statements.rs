//! Lowers statements, and notes what the whole template reads and does.

use std::sync::Arc;

use itertools::Itertools;
use minijinja::machinery::Span;
use minijinja::machinery::ast::{self, Expr, Spanned, Stmt};

use super::tree::{Action, CAPTURED, Expression, Loop, Macro, Operation, Source, Statement, Target, Template};
use super::{Mode, Refusal};
use crate::semantics::Semantics;
use crate::semantics::templating::{
    COMPILER_ERRORS_ARE_SWALLOWED, EMBEDDED_CONSTANTS, NAMES_ARE_READ_AHEAD, PYTHON_SYNTAX_ERRORS_FAIL,
};
use crate::value::Name;

type Lowered<T> = Result<T, Refusal>;

/// Names that Jinja binds by itself.
const IMPLICIT: [&str; 7] = ["loop", "varargs", "kwargs", "caller", "super", "self", CAPTURED];

pub(super) struct Lowering<'a> {
    pub semantics: &'a Semantics,
    pub template: Template,
    pub line: u32,
    /// Inside an `if`, where Jinja's compiler may let a missing filter pass.
    pub conditional: bool,
    /// After `and` or `or`.
    pub short_circuited: bool,
    pub folding_raises: bool,
    /// With its line.
    pub repeated_argument: Option<(String, u32)>,
    /// Text constants that hold Jinja are rendered here.
    pub embeds: bool,
    text: &'a str,
    newline: &'a str,
    header_lines: u32,
    bound: Vec<Name>,
    read: Vec<Name>,
}

impl<'a> Lowering<'a> {
    pub fn new(text: &'a str, mode: Mode, newline: &'a str, header_lines: u32, semantics: &'a Semantics) -> Self {
        let embeds = mode == Mode::Condition && semantics.has(EMBEDDED_CONSTANTS);
        let (template, bound, read, conditional, short_circuited, folding_raises, repeated_argument) =
            Default::default();
        Self {
            semantics,
            template,
            line: 1,
            conditional,
            short_circuited,
            folding_raises,
            repeated_argument,
            embeds,
            text,
            newline,
            header_lines,
            bound,
            read,
        }
    }

    pub fn bare(mut self, expression: &Expr) -> Lowered<Template> {
        let action = Action::Output(self.expression(expression));
        self.finish(vec![Statement { line: 1, action }])
    }

    pub fn template(mut self, root: &Stmt) -> Lowered<Template> {
        let children = if let Stmt::Template(root) = root { &root.children[..] } else { &[] };
        let body = self.body(children)?;
        if self.folding_raises && self.semantics.has(COMPILER_ERRORS_ARE_SWALLOWED) {
            return Err(Refusal::Unmodelled("a constant that Jinja's compiler fails on"));
        }
        self.finish(body)
    }

    fn finish(self, body: Vec<Statement>) -> Lowered<Template> {
        match self.repeated_argument {
            Some((name, line)) if self.semantics.has(PYTHON_SYNTAX_ERRORS_FAIL) => {
                return Err(Refusal::syntax(format!("the argument `{name}` is given twice"), line));
            }
            Some(_) => return Err(Refusal::Unmodelled("an argument that is given twice")),
            None => {}
        }
        let free = self.template.free.iter().copied().unique().collect();
        Ok(Template { body, free, ..self.template })
    }

    pub fn variable(&mut self, name: Name) -> Expression {
        if !self.bound.contains(&name) && !IMPLICIT.contains(&name.as_str()) {
            self.template.free.push(name);
            let may_be_skipped = self.conditional || self.short_circuited;
            if may_be_skipped && self.semantics.has(NAMES_ARE_READ_AHEAD) && !self.template.ahead.contains(&name) {
                self.template.ahead.push(name);
            }
        }
        self.read.push(name);
        Expression::new(Operation::Variable(name), Vec::new())
    }

    fn bind(&mut self, name: &str) -> Name {
        let name = Name::new(name);
        self.template.binds = true;
        self.bound.push(name);
        name
    }

    fn body(&mut self, statements: &[Stmt]) -> Lowered<Vec<Statement>> {
        let mut body = Vec::with_capacity(statements.len());
        statements.iter().try_for_each(|statement| self.statement(statement).map(|lowered| body.push(lowered)))?;
        Ok(body)
    }

    /// A body that Jinja gives a scope of its own.
    fn inner_body(&mut self, statements: &[Stmt]) -> Lowered<Vec<Statement>> {
        let (line, outer) = (self.line, std::mem::take(&mut self.template.ahead));
        let body = self.body(statements)?;
        let ahead = std::mem::replace(&mut self.template.ahead, outer);
        let first = (!ahead.is_empty()).then_some(Statement { line, action: Action::ReadAhead(ahead) });
        Ok(first.into_iter().chain(body).collect())
    }

    /// Lowers something whose bindings end with it.
    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (bound, conditional) = (self.bound.len(), std::mem::take(&mut self.conditional));
        let lowered = lower(self);
        self.bound.truncate(bound);
        self.conditional = conditional;
        lowered
    }

    fn at<T>(&mut self, node: &Spanned<T>, lower: impl FnOnce(&mut Self) -> Lowered<Action>) -> Lowered<Statement> {
        let line = u32::from(node.span().start_line) + self.header_lines;
        self.line = line;
        Ok(Statement { line, action: lower(self)? })
    }

    fn statement(&mut self, statement: &Stmt) -> Lowered<Statement> {
        match statement {
            Stmt::EmitRaw(it) => self.at(it, |this| Ok(Action::Text(it.raw.replace('\n', this.newline).into()))),
            Stmt::EmitExpr(it) => self.at(it, |this| Ok(Action::Output(this.expression(&it.expr)))),
            Stmt::IfCond(it) => self.at(it, |this| this.branches(it)),
            Stmt::ForLoop(it) => self.at(it, |this| this.for_loop(it)),
            Stmt::WithBlock(it) => self.at(it, |this| this.scoped(|this| this.with(it))),
            Stmt::Set(it) => self.at(it, |this| {
                let value = this.expression(&it.expr);
                Ok(Action::Set(this.target(&it.target)?, value))
            }),
            Stmt::SetBlock(it) => self.at(it, |this| this.capture(Some(&it.target), it.filter.as_ref(), &it.body)),
            Stmt::FilterBlock(it) => self.at(it, |this| this.capture(None, Some(&it.filter), &it.body)),
            Stmt::Do(it) => self.at(it, |this| this.extension("do", |this| Action::Do(this.expression(&it.call.expr)))),
            Stmt::Break(it) => self.at(it, |this| this.extension("loopcontrols", |_| Action::Break)),
            Stmt::Continue(it) => self.at(it, |this| this.extension("loopcontrols", |_| Action::Continue)),
            Stmt::Macro(it) => self.at(it, |this| {
                this.bind(it.name);
                Ok(Action::Macro(this.definition(it)?))
            }),
            Stmt::CallBlock(it) => {
                self.at(it, |this| Ok(Action::CallBlock(this.call(&it.call), this.definition(&it.macro_decl)?)))
            }
            Stmt::Block(it) => self.at(it, |this| this.block(it)),
            Stmt::Extends(it) => self.at(it, |this| Ok(Action::Extends(this.source(&it.name, it.span(), true).name))),
            Stmt::Include(it) => self.at(it, |this| {
                Ok(Action::Include {
                    source: this.source(&it.name, it.span(), true),
                    ignore_missing: it.ignore_missing,
                })
            }),
            Stmt::Import(it) => {
                self.at(it, |this| Ok(Action::Import(this.source(&it.expr, it.span(), false), this.target(&it.name)?)))
            }
            Stmt::FromImport(it) => self.at(it, |this| this.imported_names(it)),
            Stmt::AutoEscape(it) if it.enabled.as_const().is_some_and(|enabled| !enabled.is_true()) => {
                self.at(it, |this| Ok(Action::With(Vec::new(), this.scoped(|this| this.inner_body(&it.body))?)))
            }
            Stmt::AutoEscape(_) | Stmt::Template(_) => Err(Refusal::Unmodelled("the `autoescape` statement")),
        }
    }

    fn extension(&mut self, name: &str, lower: impl FnOnce(&mut Self) -> Action) -> Lowered<Action> {
        let name = format!("jinja2.ext.{name}");
        if self.semantics.config.jinja2_extensions.contains(&name) {
            return Ok(lower(self));
        }
        Err(Refusal::syntax(format!("this statement needs `jinja2_extensions = {name}` in ansible.cfg"), self.line))
    }

    fn branches(&mut self, first: &Spanned<ast::IfCond>) -> Lowered<Action> {
        let outer = std::mem::replace(&mut self.conditional, true);
        let (mut arms, mut arm) = (Vec::new(), first);
        loop {
            self.line = u32::from(arm.span().start_line) + self.header_lines;
            arms.push((self.line, self.expression(&arm.expr), self.body(&arm.true_body)?));
            let [Stmt::IfCond(next)] = &arm.false_body[..] else { break };
            arm = next;
        }
        let otherwise = self.body(&arm.false_body)?;
        self.conditional = outer;
        Ok(Action::If(arms, otherwise))
    }

    fn for_loop(&mut self, written: &ast::ForLoop) -> Lowered<Action> {
        let items = self.expression(&written.iter);
        self.scoped(|this| {
            let read = this.read.len();
            let target = this.target(&written.target)?;
            // The filter has a scope too, which opens even if there are no items.
            let outer = (std::mem::take(&mut this.template.ahead), std::mem::replace(&mut this.short_circuited, true));
            let filter = written.filter_expr.as_ref().map(|filter| this.expression(filter));
            let ahead = std::mem::replace(&mut this.template.ahead, outer.0);
            this.short_circuited = outer.1;
            let (body, otherwise) = (this.inner_body(&written.body)?, this.inner_body(&written.else_body)?);
            let counts = this.read[read..].contains(&Name::new("loop"));
            Ok(Action::For(Arc::new(Loop {
                target,
                items,
                filter,
                ahead,
                recursive: written.recursive,
                counts,
                body,
                otherwise,
            })))
        })
    }

    fn with(&mut self, written: &ast::WithBlock) -> Lowered<Action> {
        let values = written.assignments.iter().map(|(_, value)| self.expression(value)).collect_vec();
        let targets: Vec<_> = written.assignments.iter().map(|(target, _)| self.target(target)).try_collect()?;
        Ok(Action::With(targets.into_iter().zip(values).collect(), self.inner_body(&written.body)?))
    }

    fn capture(&mut self, target: Option<&Expr>, filter: Option<&Expr>, body: &[Stmt]) -> Lowered<Action> {
        let captured = self.bind(CAPTURED);
        let filter = match filter {
            Some(filter) => self.expression(filter),
            None => self.variable(captured),
        };
        let body = self.scoped(|this| this.inner_body(body))?;
        Ok(Action::Capture(target.map(|target| self.target(target)).transpose()?, filter, body))
    }

    fn target(&mut self, target: &Expr) -> Lowered<Target> {
        Ok(match target {
            Expr::Var(variable) => Target::Name(self.bind(variable.id)),
            Expr::GetAttr(it) if matches!(it.expr, Expr::Var(_)) => {
                Target::Attribute(self.expression(&it.expr), Name::new(it.name))
            }
            Expr::List(list) => Target::Unpack(list.items.iter().map(|item| self.target(item)).try_collect()?),
            _ => return Err(Refusal::syntax("only a name, or a name in a namespace, can be set", self.line)),
        })
    }

    fn definition(&mut self, written: &ast::Macro) -> Lowered<Arc<Macro>> {
        self.template.binds = true;
        self.scoped(|this| {
            let (line, read) = (this.line, this.read.len());
            let first_default = written.args.len() - written.defaults.len();
            let mut parameters = Vec::new();
            for (index, parameter) in written.args.iter().enumerate() {
                let default = index.checked_sub(first_default).map(|index| this.expression(&written.defaults[index]));
                parameters.push((this.bind(name_of(parameter)), default));
            }
            let body = this.inner_body(&written.body)?;
            let special = ["varargs", "kwargs", "caller"].map(Name::new).into_iter();
            let special = special.filter(|name| this.read[read..].contains(name)).collect();
            Ok(Arc::new(Macro { name: Name::new(written.name), line, parameters, special, body }))
        })
    }

    fn block(&mut self, written: &ast::Block) -> Lowered<Action> {
        let (name, line) = (Name::new(written.name), self.line);
        let body = self.scoped(|this| this.inner_body(&written.body))?;
        self.template.binds = true;
        self.template.blocks.push(Arc::new(Macro { name, line, parameters: Vec::new(), special: Vec::new(), body }));
        Ok(Action::Block(name))
    }

    fn imported_names(&mut self, written: &Spanned<ast::FromImport>) -> Lowered<Action> {
        let source = self.source(&written.expr, written.span(), false);
        let names = written
            .names
            .iter()
            .map(|(name, alias)| Ok((Name::new(name_of(name)), self.target(alias.as_ref().unwrap_or(name))?)));
        Ok(Action::FromImport(source, names.try_collect()?))
    }

    /// minijinja drops `with context` and `without context`, so they are read from the text of the tag.
    fn source(&mut self, name: &Expr, tag: Span, by_default: bool) -> Source {
        let written = self.text.get(tag.start_offset as usize..tag.end_offset as usize).unwrap_or_default();
        let marker = written.split_whitespace().tuple_windows().find(|(_, word)| *word == "context");
        // The other template may do anything with what this one has bound.
        (self.template.binds, self.template.mutates) = (true, true);
        self.read.push(Name::new("loop"));
        Source {
            name: self.expression(name),
            with_context: marker.map_or(by_default, |(word, _)| word.ends_with("with")),
        }
    }
}

fn name_of<'a>(variable: &Expr<'a>) -> &'a str {
    if let Expr::Var(variable) = variable { variable.id } else { "" }
}
