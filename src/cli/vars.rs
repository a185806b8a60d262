//! `playsim vars`.

use std::path::Path;

use clap::Args;
use itertools::Itertools;

use super::why::{Format, select_hosts, select_tasks, simulate};
use super::{Environment, Failure, Flags, Project, Result, Status, print};
use crate::explain::{Detail, Explainer, Moment, Selector};
use crate::inventory::HostId;
use crate::report::HostNames;
use crate::report::vars::{self, Listing};
use crate::report::why::Writer;
use crate::source::Span;

#[derive(Args)]
#[command(mut_arg("playbooks", |arg| arg.value_name("PLAYBOOK|NAME").help(
    "The playbooks, then the variables to show, in whose names `*` stands for any text [default: all]"
)))]
pub struct Vars {
    /// The host
    #[arg(long)]
    host: String,

    /// Just before this task: its name, in which `*` stands for any text, or FILE:LINE [default: after the host's last play]
    #[arg(long)]
    task: Option<Selector>,

    /// The form of the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    flags: Flags,
}

/// A moment, with its task's name and place.
type Labelled<'a> = (Moment<'a>, Option<(String, Span)>);

impl Vars {
    pub fn execute(mut self, environment: Environment) -> Result<Status> {
        let playbooks = self.flags.playbooks.iter().take_while(|word| is_playbook(word, &environment)).count();
        let names = self.flags.playbooks.split_off(playbooks);
        let (project, trace) = simulate(self.flags, environment)?;
        let [host] = select_hosts(&self.host, &trace, &project)?[..] else {
            return Err(Failure::new(format!("`{}` matches more than one host", self.host), "name one of them"));
        };
        let explainer = project.explainer(&trace, Detail::Brief);
        let moments = match &self.task {
            Some(selector) => moments(selector, host, &explainer, &project)?,
            None => vec![(Moment::End, None)],
        };
        let listing = |(moment, task)| {
            Some(Listing { host: trace.host_name(host), task, variables: explainer.variables(moment, host, &names)? })
        };
        let Some(listings) = moments.into_iter().map(listing).collect::<Option<Vec<_>>>() else {
            let no_play = || Failure::new(format!("no play knows `{}`", self.host), "see `playsim run`");
            return Err(project.refusal(&trace).unwrap_or_else(no_play));
        };
        let writer = Writer { sources: project.sources(), names: &HostNames::new(&trace.inventory) };
        print(|out| match self.format {
            Format::Text => vars::write(&listings, !names.is_empty(), &writer, out),
            Format::Json => vars::write_as_json(&listings, &writer, out),
        })?;
        Ok(Status::Clean)
    }
}

fn is_playbook(word: &str, environment: &Environment) -> bool {
    let has_extension =
        Path::new(word).extension().is_some_and(|it| ["yml", "yaml", "json"].iter().any(|known| it == *known));
    has_extension || word.contains('/') && !word.contains('[') || environment.directory.join(word).is_file()
}

fn moments<'a>(
    selector: &Selector,
    host: HostId,
    explainer: &Explainer<'a>,
    project: &Project,
) -> Result<Vec<Labelled<'a>>> {
    let sites = select_tasks(selector, explainer, project)?;
    let reached =
        sites.iter().filter_map(|site| Some((explainer.moment(site, host)?, Some((site.name(), site.task.span)))));
    Some(reached.collect_vec()).filter(|moments| !moments.is_empty()).ok_or_else(|| {
        let message = format!("{} never comes to `{selector}`", explainer.trace.host_name(host));
        project
            .refusal(explainer.trace)
            .unwrap_or_else(|| Failure::new(message, "`playsim why` tells what keeps it away"))
    })
}
