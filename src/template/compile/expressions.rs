//! Lowers expressions: interns names, folds literals, and resolves filters and tests.

use itertools::Itertools;
use minijinja::machinery::ast::{self, BinOpKind, CallArg, CompareOpKind, Expr, UnaryOpKind};

use super::statements::Lowering;
use super::tree::{Application, CAPTURED, Expression, Global, Operation, Passing};
use crate::semantics::templating::{EMBEDDED_CONSTANTS, LOOKUP_QUERY, MISSING_FILTERS_WAIT, NOW, SANDBOXED, UNDEF};
use crate::template::PluginKind;
use crate::template::operators::{integer, negate};
use crate::template::plugins::{self, MUTATORS};
use crate::template::walk::rewritten;
use crate::value::{List, ListKind, Marks, Name, Value};

impl Lowering<'_> {
    pub fn expression(&mut self, written: &Expr) -> Expression {
        let lowered = self.lowered(written);
        self.folding_raises |= super::folding::raises(&lowered);
        lowered
    }

    /// A node whose operands, after the `certain` first, are evaluated only while the result is open.
    fn short_circuiting<'e>(
        &mut self,
        operation: Operation,
        certain: usize,
        operands: impl IntoIterator<Item = &'e Expr<'e>>,
    ) -> Expression {
        let outer = self.short_circuited;
        let operands = operands.into_iter().enumerate().map(|(index, operand)| {
            self.short_circuited |= index >= certain;
            self.expression(operand)
        });
        let lowered = Expression::new(operation, operands.collect());
        self.short_circuited = outer;
        lowered
    }

    fn lowered(&mut self, written: &Expr) -> Expression {
        match written {
            Expr::Const(it) => self.literal(&it.value),
            Expr::Var(it) => self.name(it.id),
            Expr::GetAttr(it) if plugins::is_attribute(it.name) && !self.is_hidden(it.name) => {
                self.node(Operation::Attribute(it.name.into()), [&it.expr])
            }
            Expr::GetAttr(it) => chain(self.expression(&it.expr), Expression::constant(it.name)),
            Expr::GetItem(it) => chain(self.expression(&it.expr), self.expression(&it.subscript_expr)),
            Expr::Slice(it) => {
                let parts = [Some(&it.expr), it.start.as_ref(), it.stop.as_ref(), it.step.as_ref()];
                let parts =
                    parts.map(|part| part.map_or(Expression::constant(Value::NULL), |part| self.expression(part)));
                Expression::new(Operation::Slice, parts.into())
            }
            Expr::UnaryOp(it) => unary(&it.op, self.expression(&it.expr)),
            Expr::BinOp(it) if matches!(it.op, BinOpKind::ScAnd | BinOpKind::ScOr) => {
                self.short_circuiting(binary(it.op), 1, [&it.left, &it.right])
            }
            Expr::BinOp(it) => self.node(binary(it.op), [&it.left, &it.right]),
            Expr::Compare(it) => {
                let operation = Operation::Comparisons(it.ops.iter().map(|step| comparison(step.op)).collect());
                self.short_circuiting(
                    operation,
                    2,
                    std::iter::once(&it.expr).chain(it.ops.iter().map(|step| &step.expr)),
                )
            }
            Expr::IfExpr(it) => {
                let outer = std::mem::replace(&mut self.conditional, true);
                let lowered =
                    self.node(Operation::If, [&it.true_expr, &it.test_expr].into_iter().chain(&it.false_expr));
                self.conditional = outer;
                lowered
            }
            Expr::Filter(it) => self.application(PluginKind::Filter, it.name, it.expr.as_ref(), &it.args),
            Expr::Test(it) => self.application(PluginKind::Test, it.name, Some(&it.expr), &it.args),
            Expr::Call(it) => self.call(it),
            Expr::List(it) => fold(self.node(Operation::List(ListKind::List), &it.items)),
            Expr::Tuple(it) => fold(self.node(Operation::List(ListKind::Tuple), &it.items)),
            Expr::Map(it) => fold(self.node(Operation::Map, itertools::interleave(&it.keys, &it.values))),
        }
    }

    fn is_hidden(&self, attribute: &str) -> bool {
        attribute.starts_with('_') && self.semantics.has(SANDBOXED)
    }

    fn node<'e>(&mut self, operation: Operation, operands: impl IntoIterator<Item = &'e Expr<'e>>) -> Expression {
        Expression::new(operation, operands.into_iter().map(|operand| self.expression(operand)).collect())
    }

    fn literal(&self, literal: &minijinja::Value) -> Expression {
        use minijinja::value::ValueKind;
        Expression::constant(match (literal.kind(), literal.as_str()) {
            (_, Some(text)) if self.embeds && Value::written(text).needs_rendering() => {
                return Expression::new(Operation::Embedded(Value::written(text)), Vec::new());
            }
            (_, Some(text)) => text.into(),
            (ValueKind::Bool, _) => literal.is_true().into(),
            (ValueKind::Number, _) if literal.is_integer() => integer(i128::try_from(literal.clone()).ok()),
            _ => Value::from(f64::try_from(literal.clone()).ok()),
        })
    }

    fn name(&mut self, text: &str) -> Expression {
        let global = match text {
            "omit" => Global::Omit,
            "hostvars" => Global::Hostvars,
            "vars" => Global::Vars,
            "range" => Global::Range,
            "dict" => Global::Dict,
            "namespace" => Global::Namespace,
            "cycler" => Global::Cycler,
            "joiner" => Global::Joiner,
            "lipsum" => Global::Lipsum,
            "lookup" => Global::Lookup,
            "query" | "q" if self.semantics.has(LOOKUP_QUERY) => Global::Query,
            "now" if self.semantics.has(NOW) => Global::Now,
            "undef" if self.semantics.has(UNDEF) => Global::Undef,
            _ => return self.variable(Name::new(text)),
        };
        Expression::new(Operation::Global(Name::new(text), global), Vec::new())
    }

    fn application(&mut self, kind: PluginKind, name: &str, input: Option<&Expr>, arguments: &[CallArg]) -> Expression {
        let plugin = plugins::find(kind, name, self.semantics);
        if plugin.is_none() && !(self.conditional && self.semantics.has(MISSING_FILTERS_WAIT)) {
            self.template.required.push((kind, name.into(), self.line));
        }
        let input = match input {
            Some(input) => self.expression(input),
            None => self.variable(Name::new(CAPTURED)),
        };
        let (passing, operands) = self.arguments(input, arguments);
        Expression::new(Operation::Apply(Box::new(Application { kind, name: name.into(), plugin, passing })), operands)
    }

    pub fn call(&mut self, call: &ast::Call) -> Expression {
        if let Expr::GetAttr(method) = &call.expr
            && !self.is_hidden(method.name)
        {
            self.template.mutates |= MUTATORS.contains(&method.name);
            let receiver = self.expression(&method.expr);
            let (passing, operands) = self.arguments(receiver, &call.args);
            return Expression::new(Operation::Method(method.name.into(), passing), operands);
        }
        let callee = self.expression(&call.expr);
        let looks_up = matches!(callee.operation, Operation::Global(_, Global::Lookup | Global::Query));
        let (passing, mut operands) = self.arguments(callee, &call.args);
        if looks_up && self.semantics.has(EMBEDDED_CONSTANTS) {
            let terms = passing.iter().zip(&mut operands[1..]).filter(|(it, _)| matches!(it, Passing::Positional));
            terms.for_each(|(_, term)| embed(term));
        }
        Expression::new(Operation::Call(passing), operands)
    }

    fn arguments(&mut self, first: Expression, arguments: &[CallArg]) -> (Vec<Passing>, Vec<Expression>) {
        let names = arguments.iter().filter_map(|it| if let CallArg::Kwarg(name, _) = it { Some(*name) } else { None });
        if let Some(name) = names.duplicates().next() {
            self.repeated_argument = Some((name.into(), self.line));
        }
        let mut lowered = (Vec::new(), vec![first]);
        lowered.extend(arguments.iter().map(|argument| match argument {
            CallArg::Pos(value) => (Passing::Positional, self.expression(value)),
            CallArg::Kwarg(name, value) => (Passing::Named((*name).into()), self.expression(value)),
            CallArg::PosSplat(value) => (Passing::Items, self.expression(value)),
            CallArg::KwargSplat(value) => (Passing::Entries, self.expression(value)),
        }));
        lowered
    }
}

/// Has the Jinja in a term's own constants rendered, but not in what is computed from one.
fn embed(term: &mut Expression) {
    match &term.operation {
        Operation::List(_) | Operation::Map => term.operands.iter_mut().for_each(embed),
        Operation::Constant(value) => {
            if let Some(written) = rewritten(value).ok().filter(Value::needs_rendering) {
                term.operation = Operation::Embedded(written);
            }
        }
        _ => {}
    }
}

fn constants(expressions: &[Expression]) -> Option<Vec<Value>> {
    expressions.iter().map(|expression| expression.as_constant().cloned()).collect()
}

fn chain(container: Expression, key: Expression) -> Expression {
    let mut operands = match container.operation {
        Operation::Chain(_) => container.operands,
        _ => vec![container],
    };
    operands.push(key);
    Expression::new(Operation::Chain(constants(&operands[1..])), operands)
}

fn fold(container: Expression) -> Expression {
    match (&container.operation, constants(&container.operands)) {
        (Operation::List(kind), Some(items)) => {
            Expression::constant(Value::from(List::new(*kind, items)).marked(Marks::LITERAL))
        }
        (Operation::Map, Some(parts)) if parts.iter().step_by(2).all(|key| key.as_str().is_some()) => {
            Expression::constant(Value::map::<Value>(parts.into_iter().tuples()).marked(Marks::LITERAL))
        }
        _ => container,
    }
}

fn unary(operator: &UnaryOpKind, operand: Expression) -> Expression {
    match (operator, &operand.operation) {
        (UnaryOpKind::Not, Operation::Binary("in")) => Expression::new(Operation::Binary("not in"), operand.operands),
        (UnaryOpKind::Not, _) => Expression::new(Operation::Not, vec![operand]),
        (UnaryOpKind::Neg, _) => match operand.as_constant().map(negate) {
            Some(Ok(negative)) => Expression::constant(negative),
            _ => Expression::new(Operation::Negate, vec![operand]),
        },
    }
}

fn binary(operator: BinOpKind) -> Operation {
    Operation::Binary(match operator {
        BinOpKind::ScAnd => return Operation::And,
        BinOpKind::ScOr => return Operation::Or,
        BinOpKind::Eq => "==",
        BinOpKind::Ne => "!=",
        BinOpKind::Lt => "<",
        BinOpKind::Lte => "<=",
        BinOpKind::Gt => ">",
        BinOpKind::Gte => ">=",
        BinOpKind::In => "in",
        BinOpKind::Add => "+",
        BinOpKind::Sub => "-",
        BinOpKind::Mul => "*",
        BinOpKind::Div => "/",
        BinOpKind::FloorDiv => "//",
        BinOpKind::Rem => "%",
        BinOpKind::Pow => "**",
        BinOpKind::Concat => "~",
    })
}

fn comparison(operator: CompareOpKind) -> &'static str {
    match operator {
        CompareOpKind::Eq => "==",
        CompareOpKind::Ne => "!=",
        CompareOpKind::Lt => "<",
        CompareOpKind::Lte => "<=",
        CompareOpKind::Gt => ">",
        CompareOpKind::Gte => ">=",
        CompareOpKind::In => "in",
        CompareOpKind::NotIn => "not in",
    }
}
