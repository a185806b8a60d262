//! `playsim init`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::project_files::read_settings;
use super::{Environment, Failure, Flags, Inputs, Invocation, Project, Result, Status, print, progress};
use crate::report::{printable, supply};
use crate::source::{Disk, Presence, Sources};

const MOST_STUBS: usize = 10;
const USUAL_PLAYBOOKS: [&str; 5] = ["site", "playbook", "main", "cluster", "deploy"];
const USUAL_INVENTORIES: [&str; 4] = ["hosts", "inventory", "inventory/hosts", "inventories/*/hosts"];

#[derive(Args)]
pub struct Init {
    /// The scenario to write, which must not exist
    #[arg(short, long, value_name = "FILE", default_value = "scenario.yml")]
    output: PathBuf,

    #[command(flatten)]
    flags: Flags,
}

impl Init {
    pub fn execute(self, environment: Environment) -> Result<Status> {
        let path = environment.locate(&environment.directory, &self.output);
        let mut invocation = Invocation::new(self.flags, environment)?;
        let inputs = with_usual_inputs(&mut invocation)?;
        let project = progress::during("Loading", || Project::load(inputs));
        let trace = progress::during("Simulating", || project.trace());
        if let Some(refusal) = project.refusal(&trace) {
            return Err(refusal);
        }
        let keys = input_keys(&invocation, &project.inputs, path.parent().unwrap_or(&path));
        let mut text = Vec::new();
        supply::write_scenario(&keys, &project.requests(&trace, MOST_STUBS), &mut text)?;

        let name = self.output.to_string_lossy();
        File::create_new(&path).and_then(|mut file| file.write_all(&text)).map_err(|error| {
            let problem = if error.kind() == ErrorKind::AlreadyExists { "it exists".into() } else { error.to_string() };
            Failure::new(format!("cannot write {name}: {problem}"), "name another file with `--output`")
        })?;
        let quoted = printable(&shlex::try_quote(&name).unwrap_or_default());
        print(|out| {
            writeln!(out, "Wrote {quoted}. Correct its values, then run `playsim run --scenario {quoted}`.")?;
            match invocation.flags.ansible.extra_vars.iter().all(|text| text.starts_with('@')) {
                true => Ok(()),
                false => writeln!(out, "The values of `-e` may be secret, so they are left out: see `extra_vars`."),
            }
        })?;
        Ok(Status::Clean)
    }
}

/// Where nothing names a playbook or an inventory, those that have a usual name.
fn with_usual_inputs(invocation: &mut Invocation) -> Result<Inputs> {
    let sources = Sources::new(invocation.root.clone(), Box::new(Disk));
    if invocation.flags.playbooks.is_empty()
        && invocation.scenario.is_none()
        && read_settings(&sources)?.playbook.is_empty()
    {
        let names = ["", "playbooks/"].into_iter().cartesian_product(USUAL_PLAYBOOKS);
        let found = first_file(&sources, names.map(|(folder, name)| format!("{folder}{name}")), &[".yml", ".yaml"]);
        let missing = || Failure::new("no playbook is found", "name one, as in `playsim init deploy/web.yml`");
        invocation.flags.playbooks.push(found.ok_or_else(missing)?);
    }
    let inputs = Inputs::resolve(invocation, Box::new(Disk))?;
    let is_given = |source: &String| source.contains(',') || inputs.sources.real_path(Path::new(source)).is_some();
    if inputs.options.inventory_sources.iter().any(is_given) {
        return Ok(inputs);
    }
    let folders = sources.list(&sources.root().join("inventories")).into_iter().next().unwrap_or_default();
    let names = USUAL_INVENTORIES.into_iter().map(|name| name.replace('*', &folders));
    let folder =
        || (sources.probe(&sources.root().join("inventory")) == Presence::Directory).then(|| "inventory".into());
    let found = first_file(&sources, names, &["", ".ini", ".yml", ".yaml"]).or_else(folder);
    let missing = || Failure::new("no inventory is found", "name one with `-i`, or hosts as in `-i web1,web2`");
    invocation.flags.ansible.inventory.push(found.ok_or_else(missing)?);
    Inputs::resolve(invocation, Box::new(Disk))
}

fn first_file(sources: &Sources, names: impl Iterator<Item = String>, endings: &[&str]) -> Option<String> {
    let mut names = names.cartesian_product(endings).map(|(name, ending)| name + ending);
    names.find(|name| sources.probe(&sources.root().join(name)) == Presence::File)
}

/// The inputs of this run, as a scenario in `folder` names them.
fn input_keys(invocation: &Invocation, inputs: &Inputs, folder: &Path) -> Json {
    let from_folder = |path: &Path| {
        let relative = pathdiff::diff_paths(path, folder).filter(|_| path.is_absolute());
        relative.unwrap_or_else(|| path.into()).to_string_lossy().into_owned()
    };
    let (flags, options) = (&invocation.flags, &inputs.options);
    let files = flags.ansible.extra_vars.iter().filter_map(|text| text.strip_prefix('@'));
    let lists = [
        ("root", Vec::from_iter(Some(from_folder(&invocation.root)).filter(|root| !root.is_empty()))),
        ("ansible", flags.simulation.ansible.iter().map(ToString::to_string).collect()),
        ("playbook", inputs.playbooks.iter().map(|path| inputs.sources.relative(path)).collect()),
        ("inventory", options.inventory_sources.iter().map(|source| from_folder(Path::new(source))).collect()),
        ("extra_vars", files.map(|name| format!("@{}", inputs.sources.relative(&invocation.locate(name)))).collect()),
        ("log", inputs.stubs.log.iter().map(|log| from_folder(&log.path)).collect()),
        ("tags", flags.ansible.tags.clone()),
        ("skip_tags", flags.ansible.skip_tags.clone()),
        ("limit", options.limit.iter().cloned().collect()),
    ];
    let mut keys = json!({});
    for (key, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        keys[key] = if let [only] = &list[..] { json!(only) } else { json!(list) };
    }
    if inputs.stubs.fresh_machine {
        keys["machine"] = json!("fresh");
    }
    if options.check {
        keys["check"] = json!(true);
    }
    for flag in &flags.simulation.facts {
        let (pattern, name) = flag
            .split_once('=')
            .filter(|(pattern, _)| *pattern != "all")
            .unwrap_or(("*", flag.trim_start_matches("all=")));
        let is_profile = crate::scenario::facts::profile(name).is_some();
        keys["facts"][pattern] = json!(if is_profile { name.into() } else { from_folder(&invocation.locate(name)) });
    }
    keys
}
