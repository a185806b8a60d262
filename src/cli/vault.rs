//! Vault passwords. Ansible runs a password file that is executable; playsim never does.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::failure::{Failure, Result};
use super::invocation::Invocation;
use super::paths::{NamedBy, Paths};
use crate::diagnostic::Diagnostic;
use crate::scenario::Scenario;
use crate::semantics::Config;
use crate::source::{Disk, Files, Kind, Sources, Span, VaultPassword};

const PROMPTS: [&str; 2] = ["prompt", "prompt_ask_vault_pass"];

/// The passwords that flags and `ANSIBLE_*` variables give, and the scripts among their sources.
pub fn given_by_user(invocation: &Invocation) -> Result<(Vec<VaultPassword>, Vec<PathBuf>)> {
    let (flags, environment) = (&invocation.flags.vault, &invocation.environment);
    let listed = environment.get("ANSIBLE_VAULT_IDENTITY_LIST").into_iter().flat_map(|list| list.split(','));
    let identities = listed.map(str::trim).chain(flags.vault_id.iter().map(String::as_str)).map(split_identity);
    let files = flags.vault_password_file.iter().map(String::as_str);
    let files = environment.get("ANSIBLE_VAULT_PASSWORD_FILE").into_iter().chain(files);
    let unlabelled = files.chain(flags.ask_vault_password.then_some(PROMPTS[0])).map(|source| (None, source));

    let (mut passwords, mut scripts) = (Vec::new(), Vec::new());
    for (id, source) in identities.chain(unlabelled) {
        let path = invocation.locate(source);
        if PROMPTS.contains(&source) {
            passwords.push(password(id, ask(id)?.as_bytes()));
        } else if is_executable(&path) {
            scripts.push(path);
        } else {
            // Not through `Sources`: the file may be a pipe, as in `<(pass show vault)`.
            let bytes = fs::read(&path).map_err(|error| {
                Failure::new(format!("cannot read the vault password file {source}: {error}"), "check its path")
            })?;
            passwords.push(password(id, &bytes));
        }
    }
    Ok((passwords, scripts))
}

/// The user's passwords and those that the project names, with a note for each source that is refused.
pub fn all(paths: &Paths, scenario: &Scenario, config: &Config) -> (Vec<VaultPassword>, Vec<Diagnostic>) {
    let Paths { invocation, sources } = paths;
    let unless_set = |variable| invocation.environment.get(variable).is_none();
    let identities = config.vault_identity_list.iter().filter(|_| unless_set("ANSIBLE_VAULT_IDENTITY_LIST"));
    let identities =
        identities.map(|identity| split_identity(identity)).filter(|(_, source)| !PROMPTS.contains(source));
    let configured = config.vault_password_file.clone().filter(|_| unless_set("ANSIBLE_VAULT_PASSWORD_FILE"));
    let by_scenario = NamedBy::Project(invocation.scenario_folder());
    let files = scenario.vault_password_file.iter().map(|name| paths.open(name, by_scenario)).chain(configured);
    let (named, mut notes): (Vec<_>, Vec<_>) = identities
        .map(|(id, source)| (id, invocation.environment.locate(&invocation.root, source)))
        .chain(files.map(|path| (None, path)))
        .map(|(id, path)| given_by_project(id, &path, sources))
        .partition_result();
    if !invocation.passwords.is_empty() {
        notes.clear();
    }
    notes.extend(invocation.refused_scripts.iter().map(|script| refused_script(script, sources)));
    (invocation.passwords.iter().cloned().chain(named).collect(), notes)
}

/// The password in a file that the project names. Without it, the run goes on with the vaults' contents unknown.
fn given_by_project(
    id: Option<&str>,
    path: &Path,
    sources: &Sources,
) -> std::result::Result<VaultPassword, Diagnostic> {
    match sources.read(path) {
        _ if sources.is_executable(path) => Err(refused_script(path, sources)),
        Ok(file) => Ok(password(id, file.text.as_bytes())),
        Err(error) => {
            let message = format!("the vault password file {} is not read: {error}", sources.relative(path));
            Err(Diagnostic::not_simulated(Span::default(), message).with_help("give it with `--vault-password-file`"))
        }
    }
}

fn refused_script(path: &Path, sources: &Sources) -> Diagnostic {
    Diagnostic::not_simulated(
        Span::default(),
        format!("the vault password script {} is not run", sources.relative(path)),
    )
    .with_help("if you trust it, pass its output: `--vault-password-file <(SCRIPT)`")
}

/// `label@source`, or a source alone.
fn split_identity(identity: &str) -> (Option<&str>, &str) {
    identity.split_once('@').map_or((None, identity), |(label, source)| (Some(label), source))
}

fn is_executable(path: &Path) -> bool {
    matches!(Disk.real_path(path).ok().and_then(|real| Disk.kind(&real)), Some(Kind::File { executable: true, .. }))
}

fn password(id: Option<&str>, secret: &[u8]) -> VaultPassword {
    VaultPassword { id: id.map(String::from), secret: secret.trim_ascii().into() }
}

fn ask(id: Option<&str>) -> Result<String> {
    let label = id.map(|id| format!(" ({id})")).unwrap_or_default();
    rpassword::prompt_password(format!("Vault password{label}: ")).map_err(|error| {
        Failure::new(
            format!("cannot ask for a vault password: {error}"),
            "without a terminal, use `--vault-password-file`",
        )
    })
}
