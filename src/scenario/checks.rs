//! The keys of a scenario that only `playsim test` acts on.

use itertools::Itertools;

use super::fields::{Fields, Result, fault};
use super::{Expectation, fits_cell};
use crate::source::Span;

/// What is checked in one cell.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    pub expectations: Vec<Expectation>,
    pub snapshot: bool,
    /// The cell passes only if the run certainly breaks an expectation.
    pub must_fail: bool,
}

impl Checks {
    pub(super) fn read(scenario: Fields, cell: &str, cells: &[String]) -> Result<Self> {
        let selects = |patterns: &[String], span: Span| match patterns
            .iter()
            .find(|pattern| !cells.iter().any(|name| fits_cell(pattern, name)))
        {
            Some(stray) => Err(no_such_cell(stray, cells, span)),
            None => Ok(patterns.iter().any(|pattern| fits_cell(pattern, cell))),
        };
        let mut expectations = Vec::new();
        for node in scenario.nodes("expect") {
            let expectation = Expectation::read(node)?;
            if expectation.only.is_empty() || selects(&expectation.only, node.span)? {
                expectations.push(expectation);
            }
        }
        let must_fail = match scenario.node("must_fail") {
            Some(node) => {
                node.to_value().as_bool().map_or_else(|| selects(&scenario.texts("must_fail")?, node.span), Ok)?
            }
            None => false,
        };
        Ok(Self { expectations, snapshot: scenario.get("snapshot")?.unwrap_or(true), must_fail })
    }
}

pub(super) fn no_such_cell(pattern: &str, cells: &[String], span: Span) -> Box<crate::diagnostic::Diagnostic> {
    let help = match cells {
        [only] if only.is_empty() => "this scenario has no `matrix`".into(),
        _ => format!("the cells are {}", cells.iter().map(|name| format!("`{name}`")).join(", ")),
    };
    Box::new(fault(span, format!("no cell of the matrix fits `{pattern}`")).with_help(help))
}
