//! `playsim rules`.

use clap::Args;

use super::{Failure, Result, print};
use crate::rules::{RULES, Rule};

#[derive(Args)]
pub struct Rules {
    /// The rule to explain, as a finding names it
    id: Option<String>,
}

impl Rules {
    pub fn execute(self) -> Result<()> {
        let Some(id) = self.id else {
            let width = RULES.iter().map(|rule| rule.id.len()).max().unwrap_or_default();
            return Ok(print(|out| {
                RULES.iter().try_for_each(|rule| writeln!(out, "{:width$}  {}", rule.id, rule.summary()))
            })?);
        };
        let rule = Rule::find(&id).map_err(|problem| Failure::new(problem, "`playsim rules` lists them all"))?;
        Ok(print(|out| write!(out, "# {}\n\n{}", rule.id, rule.page))?)
    }
}
