//! What the user asked for, and where. All of it is trusted, unlike the files of the project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::failure::{Failure, Result};
use super::flags::Flags;
use super::{project_files, vault};
use crate::source::{Disk, Sources, VaultPassword};

#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// The working directory, with links resolved.
    pub directory: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Environment {
    pub fn of_process() -> io::Result<Self> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        Ok(Self { directory: env::current_dir()?, variables: env::vars_os().filter_map(text).collect() })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// `path` from `folder`, with `~` expanded, which a shell does not do after `=` or `@`.
    pub fn locate(&self, folder: &Path, path: impl AsRef<Path>) -> PathBuf {
        let at_home = path.as_ref().strip_prefix("~").ok().zip(self.get("HOME"));
        path_clean::clean(at_home.map_or_else(|| folder.join(&path), |(rest, home)| Path::new(home).join(rest)))
    }
}

#[derive(Clone)]
pub struct Invocation {
    pub flags: Flags,
    pub environment: Environment,
    /// With links resolved, as is the scenario's folder.
    pub root: PathBuf,
    pub scenario: Option<PathBuf>,
    pub passwords: Vec<VaultPassword>,
    /// The password scripts that were named, and not run.
    pub refused_scripts: Vec<PathBuf>,
}

impl Invocation {
    /// Asks for vault passwords, if the flags say so.
    pub fn new(flags: Flags, environment: Environment) -> Result<Self> {
        if flags.ansible.other_mode {
            let message = "playsim takes none of --syntax-check, --list-tasks, --list-hosts, --list-tags and --step";
            return Err(Failure::new(
                message,
                "every run checks the syntax, and `-v` lists the tasks with their hosts",
            ));
        }
        if flags.vault.show_secrets {
            crate::value::show_secrets();
        }
        let (root, scenario) = place(&flags, &environment.directory)?;
        let mut invocation =
            Self { flags, environment, root, scenario, passwords: Vec::new(), refused_scripts: Vec::new() };
        (invocation.passwords, invocation.refused_scripts) = vault::given_by_user(&invocation)?;
        Ok(invocation)
    }

    /// The same request for a scenario file, without asking for passwords again.
    pub fn with_scenario(&self, path: &Path) -> Result<Self> {
        let mut invocation = self.clone();
        invocation.flags.simulation.scenario = Some(path.into());
        (invocation.root, invocation.scenario) = place(&invocation.flags, &self.environment.directory)?;
        Ok(invocation)
    }

    /// A path in a flag starts at the working directory or, if nothing is there, at the root.
    pub fn locate(&self, path: impl AsRef<Path>) -> PathBuf {
        let here = self.environment.locate(&self.environment.directory, &path);
        if here.exists() { here } else { self.environment.locate(&self.root, path) }
    }

    /// The folders in which a file of the project may name an input.
    pub fn surroundings(&self) -> impl Iterator<Item = &Path> {
        [work_tree(&self.root), work_tree(self.scenario_folder()), &self.environment.directory].into_iter()
    }

    /// The root from the top of the repository, where a code host runs playsim.
    pub fn root_in_repository(&self) -> PathBuf {
        let workspace = self.environment.get("GITHUB_WORKSPACE");
        workspace.and_then(|workspace| self.root.strip_prefix(workspace).ok()).map(Into::into).unwrap_or_default()
    }

    /// Without a scenario, the root.
    pub fn scenario_folder(&self) -> &Path {
        self.scenario.as_deref().and_then(Path::parent).unwrap_or(&self.root)
    }
}

/// The root, and the scenario file if there is one.
fn place(flags: &Flags, here: &Path) -> Result<(PathBuf, Option<PathBuf>)> {
    let scenario = flags.simulation.scenario.as_ref().map(|path| find_scenario(&here.join(path))).transpose()?;
    let root = match (&flags.simulation.root, &scenario) {
        (Some(root), _) => real_folder(&here.join(root))?,
        (None, Some(scenario)) => root_of(scenario, here)?,
        (None, None) => here.into(),
    };
    Ok((root, scenario))
}

/// The git work tree around a folder, or else the folder itself.
pub fn work_tree(folder: &Path) -> &Path {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(folder)
}

fn real_folder(path: &Path) -> Result<PathBuf> {
    let missing = || Failure::new(format!("there is no folder {}", path.display()), "check the path of the root");
    fs::canonicalize(path).ok().filter(|real| real.is_dir()).ok_or_else(missing)
}

fn find_scenario(path: &Path) -> Result<PathBuf> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.is_file() => Ok(real_folder(folder)?.join(name)),
        _ => Err(Failure::new(format!("there is no scenario file {}", path.display()), "check `--scenario`")),
    }
}

fn root_of(scenario: &Path, working_directory: &Path) -> Result<PathBuf> {
    let folder = scenario.parent().unwrap_or(scenario);
    let sources = Sources::new(working_directory.into(), Box::new(Disk));
    sources.allow(scenario);
    let named = project_files::read_scenario(scenario, None, &sources)?.root.unwrap_or_default();
    let root = real_folder(&folder.join(&named))?;
    if root.starts_with(work_tree(folder)) || root.starts_with(working_directory) {
        return Ok(root);
    }
    let message = format!("the scenario's root, {}, leaves the work tree and the working directory", named.display());
    Err(Failure::new(message, "give it with `--root`"))
}
