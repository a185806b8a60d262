//! Drives the binary in a scratch folder.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;

/// The working directory is `project` within it, so that `../` is outside the project.
pub struct Scratch(TempDir);

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    /// A file that starts with `#!` is executable.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = Self(TempDir::new().unwrap());
        fs::create_dir(scratch.path("")).unwrap();
        for (name, text) in files {
            let path = scratch.path(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            if text.starts_with("#!") {
                fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
            }
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("project").join(name)
    }

    /// `line` is split as a shell would, and may start with `NAME=value` words.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let variables: Vec<_> = words.iter().map_while(|word| word.split_once('=')).collect();
        let mut command = Command::new(env!("CARGO_BIN_EXE_playsim"));
        command
            .args(&words[variables.len()..])
            .env_clear()
            .envs(variables)
            .current_dir(self.path(""))
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn json(&self, line: &str) -> Json {
        let output = self.run(&format!("{line} --format json"));
        serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{line}: {}", output.stderr))
    }

    /// `host=message` for each `debug` that runs.
    pub fn messages(&self, line: &str) -> Vec<String> {
        let output = self.run(&format!("{line} --format trace"));
        assert!(output.status < 2, "{line}: {}", output.stderr);
        let rows = output.stdout.lines().map(|row| serde_json::from_str::<Json>(row).unwrap());
        let message = |row: Json| {
            let message = row.pointer("/calls/0/msg")?;
            Some(format!("{}={}", row["host"].as_str()?, message.as_str().unwrap_or("unknown")))
        };
        rows.filter_map(message).collect()
    }
}
