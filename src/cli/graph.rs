//! `playsim graph`.

use std::io::Write;

use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::{Environment, Flags, Inputs, Invocation, Project, Result, Status, print, progress};
use crate::diagnostic::{Diagnostic, Severity};
use crate::load;
use crate::report::graph::{Fold, Picture, tally};
use crate::report::{Excerpts, Finding, HostNames, snippet};
use crate::source::{Disk, Span};

#[derive(Args)]
pub struct Graph {
    /// The language of the picture
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// What becomes one box
    #[arg(long, value_enum, default_value_t)]
    fold: Fold,

    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// For Graphviz, as in `playsim graph site.yml | dot -Tsvg`
    #[default]
    Dot,
    /// For a page on GitHub or GitLab
    Mermaid,
}

impl Graph {
    /// A failing task is only a colour. What keeps the picture from being whole goes to standard error.
    pub fn execute(self, environment: Environment) -> Result<Status> {
        let invocation = Invocation::new(self.flags, environment)?;
        let inputs = Inputs::resolve(&invocation, Box::new(Disk))?;
        let project = progress::during("Loading", || Project::load(inputs));
        let plays = project.playbooks.iter().flat_map(|playbook| playbook.plays.clone()).collect_vec();
        let mut problems = project.playbooks.iter().flat_map(|playbook| playbook.diagnostics.clone()).collect_vec();
        let mut graph = load::Graph::new(&plays, &project.inputs.limits);
        let tallies = if project.inventory.hosts().any(|host| !project.inventory.host(host).implicit) {
            let trace = progress::during("Simulating", || project.trace());
            problems.extend(trace.diagnostics.clone());
            Some(tally(&mut graph, &trace))
        } else {
            graph.follow_includes(&project.loader);
            None
        };
        graph.link(&project.engine);
        problems.retain(|problem| problem.severity == Severity::Error);
        problems.extend(graph.cut_short.clone().map(|message| Diagnostic::limit(Span::default(), message)));

        let picture = Picture::new(&graph, tallies.as_ref(), self.fold, project.sources());
        print(|out| match self.format {
            Format::Dot => picture.write_dot(out),
            Format::Mermaid => picture.write_mermaid(out),
        })?;
        if self.format == Format::Mermaid && picture.is_too_large_for_mermaid() {
            let note = "Mermaid draws so large a picture only if it is configured to; try `--fold`, or `--format dot`";
            problems.push(Diagnostic::not_simulated(Span::default(), note));
        }
        let excerpts = Excerpts::new(project.sources(), project.engine.semantics());
        for problem in problems.iter().unique_by(|problem| (problem.span, &problem.message)) {
            _ = writeln!(
                anstream::stderr(),
                "{}",
                snippet::styled(&Finding::new(problem, &excerpts), &HostNames::default())
            );
        }
        Ok(Status::of(&problems))
    }
}
