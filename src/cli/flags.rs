//! The flags of every command that simulates, as they are typed.

use std::path::PathBuf;

use clap::{ArgAction, Args};
use itertools::Itertools;

use crate::scenario::Machine;
use crate::scenario::facts::profile_names;
use crate::semantics::{Limit, Version};

#[derive(Args, Clone, Debug, Default)]
pub struct Flags {
    /// The playbooks to simulate, in order
    #[arg(value_name = "PLAYBOOK", value_hint = clap::ValueHint::FilePath)]
    pub playbooks: Vec<String>,

    #[command(flatten)]
    pub ansible: AnsibleFlags,

    #[command(flatten)]
    pub vault: VaultFlags,

    #[command(flatten)]
    pub simulation: SimulationFlags,

    #[command(flatten)]
    pub connection: ConnectionFlags,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "As in ansible-playbook")]
pub struct AnsibleFlags {
    /// An inventory file or folder, or hosts separated by commas
    #[arg(short, long, alias = "inventory-file", value_hint = clap::ValueHint::AnyPath)]
    pub inventory: Vec<String>,

    /// Variables as key=value, YAML or JSON, or from @FILE
    #[arg(short, long, value_name = "VARS")]
    pub extra_vars: Vec<String>,

    /// Only the hosts that match this pattern, or that @FILE lists
    #[arg(short, long, value_name = "PATTERN")]
    pub limit: Option<String>,

    /// Only the tasks with these tags
    #[arg(short, long)]
    pub tags: Vec<String>,

    /// Only the tasks without these tags
    #[arg(long, value_name = "TAGS")]
    pub skip_tags: Vec<String>,

    /// Simulate a run in check mode
    #[arg(short = 'C', long)]
    pub check: bool,

    /// Simulate a run in diff mode
    #[arg(short = 'D', long)]
    pub diff: bool,

    /// Start at the task with this name
    #[arg(long, value_name = "TASK")]
    pub start_at_task: Option<String>,

    /// Run handlers even if a task fails
    #[arg(long)]
    pub force_handlers: bool,

    /// More folders of modules, separated by colons
    #[arg(short = 'M', long, value_name = "DIRS")]
    pub module_path: Vec<String>,

    /// The value of `ansible_forks`
    #[arg(short, long, value_name = "N")]
    pub forks: Option<u32>,

    /// List every task with its hosts; also sets `ansible_verbosity`
    #[arg(short, long, action = ArgAction::Count)]
    pub verbose: u8,

    /// Known only so that they can be refused with a hint
    #[arg(hide = true, long = "list-tasks", aliases = ["list-hosts", "list-tags", "syntax-check", "step"])]
    pub other_mode: bool,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Vault")]
pub struct VaultFlags {
    /// A file that holds a vault password. A script is never run
    #[arg(long, alias = "vault-pass-file", value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub vault_password_file: Vec<String>,

    /// A vault identity, whose source is a file or `prompt`
    #[arg(long, value_name = "[LABEL@]SOURCE")]
    pub vault_id: Vec<String>,

    /// Ask for a vault password
    #[arg(short = 'J', long, alias = "ask-vault-pass")]
    pub ask_vault_password: bool,

    /// Print vault and `no_log` values, which are otherwise redacted
    #[arg(long)]
    pub show_secrets: bool,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Simulation")]
pub struct SimulationFlags {
    /// Take inputs, facts and module results from a scenario file
    #[arg(long, value_name = "FILE")]
    pub scenario: Option<PathBuf>,

    /// The cell of the scenario's matrix, by its name or one of its labels [default: the first; for `test`, all]
    #[arg(long, value_name = "NAME")]
    pub cell: Option<String>,

    /// Where ansible-playbook would be run [default: the scenario's root, or the working directory]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,

    /// The Ansible to imitate, from 1.9 to 2.21 [default: the newest that the project allows]
    #[arg(long, value_name = "VERSION")]
    pub ansible: Option<Version>,

    /// Facts from a built-in profile such as `rhel-9`, or from a file or folder of gathered facts
    #[arg(long, value_name = "[PATTERN=]PROFILE", long_help = facts_help())]
    pub facts: Vec<String>,

    /// What hosts are like before the run [default: unknown]
    #[arg(long, value_enum, value_name = "STATE")]
    pub machine: Option<Machine>,

    /// Follow a real run: the output of `ansible-playbook -v`, or of the json callback
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub log: Option<String>,

    /// Run the project's own filter, test and lookup plugins. Use it only on code that you trust
    #[arg(long)]
    pub python_plugins: bool,

    /// The Python that runs them [default: `python3` on PATH]
    #[arg(long, value_name = "FILE", requires = "python_plugins")]
    pub python: Option<PathBuf>,

    /// Go on after a host fails, or without a role that is missing, to find later failures too
    #[arg(long)]
    pub keep_going: bool,

    /// Let playbooks read this file or folder, outside the project
    #[arg(long, value_name = "PATH")]
    pub allow_read: Vec<PathBuf>,

    /// Change a limit on input or work
    #[arg(long, value_name = "NAME=N", value_parser = parse_limit, long_help = limits_help())]
    pub max: Vec<(Limit, usize)>,
}

/// Accepted so that a real command line can be pasted. No password is asked for and no key is read.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Connection and privileges (nothing connects)")]
pub struct ConnectionFlags {
    /// The remote user
    #[arg(short, long)]
    pub user: Option<String>,

    /// The connection type
    #[arg(short, long)]
    pub connection: Option<String>,

    /// Accepted, as are ansible-playbook's other flags for SSH, passwords and privileges
    #[arg(short = 'b', long = "become", short_alias = 's', alias = "sudo", alias = "su")]
    pub escalate: bool,

    #[arg(hide = true, short = 'k', long = "ask-pass", short_alias = 'K', action = ArgAction::Count, aliases = [
        "ask-become-pass", "ask-sudo-pass", "ask-su-pass", "flush-cache",
    ])]
    ignored_switches: u8,

    #[arg(hide = true, short = 'T', long = "timeout", short_alias = 'U', allow_hyphen_values = true, aliases = [
        "private-key", "key-file", "ssh-common-args", "ssh-extra-args", "sftp-extra-args", "scp-extra-args",
        "connection-password-file", "conn-pass-file", "become-password-file", "become-pass-file",
        "become-method", "become-user", "sudo-user", "su-user",
    ])]
    ignored_values: Vec<String>,
}

fn parse_limit(text: &str) -> Result<(Limit, usize), String> {
    let (name, amount) = text.split_once('=').ok_or("write it as NAME=N")?;
    let (limit, ..) = Limit::TABLE
        .iter()
        .find(|(_, known, ..)| *known == name)
        .ok_or_else(|| format!("the limits are {}", Limit::TABLE.iter().map(|(_, name, ..)| name).join(", ")))?;
    Ok((*limit, amount.parse().map_err(|_| format!("`{amount}` is not a whole number"))?))
}

fn facts_help() -> String {
    format!(
        "Facts for every host, or for a host or group: a file or folder of gathered facts, or one of {}",
        profile_names().join(", ")
    )
}

fn limits_help() -> String {
    let mut limits = Limit::TABLE.iter().map(|(_, name, default, counts)| format!("- {name}: {default} {counts}"));
    format!("Change a limit on input or work. The defaults are:\n{}", limits.join("\n"))
}
