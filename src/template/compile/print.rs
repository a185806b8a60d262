//! Writes an expression as Jinja. minijinja's spans do not cover whole sub-expressions, so the source cannot be quoted.

use itertools::Itertools;

use super::is_name;
use super::tree::{Application, Expression, Operation, Passing};
use crate::template::PluginKind;
use crate::value::{Data, ListKind};

/// Loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    If,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Concatenation,
    Product,
    Power,
    Filter,
    Sign,
    Primary,
}

impl Expression {
    pub fn printed(&self) -> String {
        let operands = &self.operands[..];
        let binding = self.binding();
        let infix = |operator| format!("{} {operator} {}", operands[0].within(binding), operands[1].tighter(binding));
        match &self.operation {
            Operation::Constant(value) | Operation::Embedded(value) => match value.data {
                Data::Null | Data::Bool(_) => value.repr().to_lowercase(),
                _ => value.repr(),
            },
            Operation::Variable(name) | Operation::Global(name, _) => name.to_string(),
            Operation::Chain(_) => self.printed_chain(operands.len() - 1),
            Operation::Attribute(name) => format!("{}.{name}", operands[0].within(binding)),
            Operation::Slice => {
                let bound = |bound: &Self| Some(bound.printed()).filter(|text| text != "none").unwrap_or_default();
                let bounds = operands[1..].iter().map(bound).join(":");
                format!("{}[{}]", operands[0].within(binding), bounds.strip_suffix(':').unwrap_or(&bounds))
            }
            Operation::Not => match operands[0].as_test() {
                Some(test) => operands[0].printed_application(test, "is not"),
                None => format!("not {}", operands[0].tighter(Binding::Comparison)),
            },
            Operation::Negate => format!("-{}", operands[0].within(binding)),
            Operation::And => infix("and"),
            Operation::Or => infix("or"),
            Operation::Binary(operator) => infix(operator),
            Operation::Comparisons(operators) => {
                let operands = operands.iter().map(|operand| operand.tighter(binding));
                operands.interleave(operators.iter().map(ToString::to_string)).join(" ")
            }
            Operation::If => {
                let otherwise = operands.get(2).map(|otherwise| format!(" else {}", otherwise.printed()));
                infix("if") + &otherwise.unwrap_or_default()
            }
            Operation::List(ListKind::Tuple) if operands.len() == 1 => format!("({},)", operands[0].printed()),
            Operation::List(ListKind::Tuple) => format!("({})", operands.iter().map(Self::printed).join(", ")),
            Operation::List(_) => format!("[{}]", operands.iter().map(Self::printed).join(", ")),
            Operation::Map => {
                let entries = operands.iter().map(Self::printed).tuples();
                format!("{{{}}}", entries.map(|(key, value)| format!("{key}: {value}")).join(", "))
            }
            Operation::Apply(it) => self.printed_application(it, if it.kind == PluginKind::Test { "is" } else { "|" }),
            Operation::Call(passing) => format!("{}({})", operands[0].within(binding), self.arguments(passing)),
            Operation::Method(name, passing) => {
                format!("{}.{name}({})", operands[0].within(binding), self.arguments(passing))
            }
        }
    }

    /// A chain as far as its first `keys` keys.
    pub fn printed_chain(&self, keys: usize) -> String {
        let mut text = self.operands[0].within(Binding::Primary);
        for key in &self.operands[1..=keys] {
            match key.as_constant().and_then(|key| key.as_str()).filter(|key| is_name(key)) {
                Some(name) => text.extend([".", name]),
                None => text.extend(["[", &key.printed(), "]"]),
            }
        }
        text
    }

    fn printed_application(&self, application: &Application, joint: &str) -> String {
        let head = format!("{} {joint} {}", self.operands[0].within(Binding::Filter), application.name);
        if application.passing.is_empty() { head } else { format!("{head}({})", self.arguments(&application.passing)) }
    }

    fn arguments(&self, passing: &[Passing]) -> String {
        let values = self.operands[1..].iter().map(Self::printed);
        let mut arguments = passing.iter().zip(values).map(|(passing, value)| match passing {
            Passing::Positional => value,
            Passing::Named(name) => format!("{name}={value}"),
            Passing::Items => format!("*{value}"),
            Passing::Entries => format!("**{value}"),
        });
        arguments.join(", ")
    }

    fn as_test(&self) -> Option<&Application> {
        match &self.operation {
            Operation::Apply(application) if application.kind == PluginKind::Test => Some(application),
            _ => None,
        }
    }

    fn within(&self, binding: Binding) -> String {
        if self.binding() < binding { format!("({})", self.printed()) } else { self.printed() }
    }

    fn tighter(&self, binding: Binding) -> String {
        if self.binding() <= binding { format!("({})", self.printed()) } else { self.printed() }
    }

    fn binding(&self) -> Binding {
        match &self.operation {
            Operation::If => Binding::If,
            Operation::Or => Binding::Or,
            Operation::And => Binding::And,
            Operation::Not if self.operands[0].as_test().is_some() => Binding::Filter,
            Operation::Not => Binding::Not,
            Operation::Binary("+" | "-") => Binding::Sum,
            Operation::Binary("~") => Binding::Concatenation,
            Operation::Binary("*" | "/" | "//" | "%") => Binding::Product,
            Operation::Binary("**") => Binding::Power,
            Operation::Binary(_) | Operation::Comparisons(_) => Binding::Comparison,
            Operation::Apply(_) => Binding::Filter,
            Operation::Negate => Binding::Sign,
            _ => Binding::Primary,
        }
    }
}
