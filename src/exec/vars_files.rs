//! A play's `vars_files`, whose names Ansible renders anew for each host and task.

use std::sync::Arc;

use super::hosts::Member;
use super::runner::{Runner, Stop, Walk};
use crate::definition::{Definitions, Layer, Level};
use crate::diagnostic::Diagnostic;
use crate::inventory::HostId;
use crate::modules::candidates_on_disk;
use crate::playbook::Field;
use crate::semantics::running::{MISSING_VARS_FILE_ABORTS, VARS_FILES_IN_VARS_FOLDER};
use crate::template::lookups::{Found, find_file};
use crate::value::Value;
use crate::vars::{Guard, GuardedLayer, Scope};

impl Runner<'_> {
    /// Loads the files at the start of a play: for all hosts if no name is a template, else for none.
    pub fn load_vars_files(&mut self) -> Walk {
        let frame = self.play.frame.clone();
        self.trace.store.clear_vars_files(self.time);
        self.play.scopes.has_host_files = frame.play.vars_files.iter().any(|entry| entry.value.needs_rendering());
        if frame.play.vars_files.is_empty() {
            return Ok(());
        }
        let scope = self.scope(&frame, None);
        self.tick();
        let layers = self.vars_files(&scope, None)?;
        if self.play.scopes.has_host_files {
            self.trace.store.set_vars_files(None, self.time, layers.into());
        } else {
            self.play
                .scopes
                .own
                .extend(layers.into_iter().map(|layer| Layer { level: layer.level, definitions: layer.definitions }));
            self.play.scopes.forget_last();
        }
        Ok(())
    }

    /// Brings the files of these hosts up to date, for the next step.
    pub fn refresh_vars_files(&mut self, scope: &Scope, members: &[Member]) -> Walk {
        if !self.play.scopes.has_host_files {
            return Ok(());
        }
        self.tick();
        for member in members {
            let layers = self.vars_files(scope, Some(member.host))?;
            let identity = |layer: &GuardedLayer| (Arc::as_ptr(&layer.definitions), layer.guard.fingerprint());
            if !self
                .trace
                .store
                .vars_files(Some(member.host), self.time)
                .iter()
                .map(identity)
                .eq(layers.iter().map(identity))
            {
                self.trace.store.set_vars_files(Some(member.host), self.time, layers.into());
            }
        }
        Ok(())
    }

    fn vars_files(&self, scope: &Scope, host: Option<HostId>) -> Walk<Vec<GuardedLayer>> {
        let mut layers = Vec::new();
        for entry in &self.play.frame.play.vars_files {
            let view = self.view(scope, host, Guard::CERTAIN).with_vars_files(&layers);
            let alternatives = entry.value.one_or_many();
            let found = self.first_vars_file(entry, alternatives.iter().map(|name| view.finish(name)))?;
            layers.extend(found);
        }
        Ok(layers)
    }

    fn first_vars_file(
        &self,
        entry: &Field,
        names: impl Iterator<Item = crate::value::Result<Value>>,
    ) -> Walk<Vec<GuardedLayer>> {
        let (sources, folders) = (self.reader.engine.sources(), [self.play.frame.play.directory.clone()]);
        let folder = if self.has(VARS_FILES_IN_VARS_FOLDER) { "vars" } else { "" };
        let layer = |definitions, guard| GuardedLayer { level: Level::VarsFiles, definitions, guard };
        let (mut layers, mut none_so_far) = (Vec::new(), Guard::CERTAIN);
        for name in names {
            let name = match name {
                Ok(name) => name,
                // The name may need facts that are yet to be gathered.
                Err(error) if error.undefined().is_some() => return Ok(layers),
                Err(error) => return Err(Stop::broken("this file's name", &error, entry.span)),
            };
            if let Some(unknown) = name.as_unknown() {
                let candidates = candidates_on_disk(&name, sources, &folders, folder);
                if candidates.is_empty() && unknown.text.is_none() {
                    layers.push(layer(
                        Arc::new(Definitions { opaque: Some(unknown.clone()), ..Default::default() }),
                        Guard::CERTAIN,
                    ));
                }
                for (path, condition) in candidates {
                    layers.extend(
                        self.loader.vars_files_entry(&path).ok().map(|file| layer(file, none_so_far.and(&condition))),
                    );
                    none_so_far = none_so_far.and(&Arc::new(condition.negation()));
                }
            } else if let Found::At(path) | Found::Outside(path) = find_file(sources, &folders, folder, &name.text()) {
                layers.push(layer(self.loader.vars_files_entry(&path)?, none_so_far));
                return Ok(layers);
            }
        }
        if none_so_far.is_certain() && self.has(MISSING_VARS_FILE_ABORTS) {
            return Err(Diagnostic::load_error(
                entry.span,
                format!("the variables file {} is not found", entry.value.shown()),
            )
            .into());
        }
        Ok(layers)
    }
}
