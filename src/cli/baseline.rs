//! `--baseline` and `--update-baseline`.

use std::io::{ErrorKind, Write};

use std::path::PathBuf;
use std::{fs, io};

use clap::Args;

use super::{Failure, Invocation, Result, replace_file};
use crate::diagnostic::Diagnostic;
use crate::report::counted;
use crate::rules::baseline::Baseline;
use crate::source::Sources;

#[derive(Args)]
pub struct BaselineFlags {
    /// Report only the findings that this file does not hold
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Write this run's findings to the baseline file, in place of what it holds
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
}

impl BaselineFlags {
    /// Takes the baseline's findings out of `findings`.
    pub fn apply(&self, invocation: &Invocation, findings: &mut Vec<Diagnostic>, sources: &Sources) -> Result<()> {
        let Some(named) = &self.baseline else { return Ok(()) };
        let here = invocation.environment.locate(&invocation.environment.directory, named);
        let path = Some(invocation.locate(named)).filter(|path| path.exists()).unwrap_or(here);
        let failure = |verb, problem, help| {
            Failure::new(format!("cannot {verb} the baseline {}: {problem}", named.display()), help)
        };
        let known = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && self.update_baseline => Baseline::default(),
            Err(error) => return Err(failure("read", error.to_string(), "`--update-baseline` writes a new one")),
            Ok(text) if text.trim().is_empty() => Baseline::default(),
            // Even an update stops here, so that a mistyped name does not destroy another file.
            Ok(text) => Baseline::parse(&text).map_err(|problem| {
                failure("read", problem, "name another file, or delete it and use `--update-baseline`")
            })?,
        };
        let is_complete = !findings.iter().any(Baseline::cannot_hold);
        let baseline = if self.update_baseline && is_complete { Baseline::of(findings, sources) } else { known };
        if self.update_baseline && is_complete {
            replace_file(&path, &baseline.to_text())
                .map_err(|error| failure("write", error.to_string(), "check its folder"))?;
        }
        let count = baseline.silence(findings, sources);
        let deed = match (self.update_baseline, is_complete) {
            (true, true) => "now holds",
            (true, false) => "is not updated, since the run is incomplete; it silences",
            (false, _) => "silences",
        };
        _ = writeln!(io::stderr(), "{} {deed} {}", named.display(), counted(count, "finding"));
        Ok(())
    }
}
