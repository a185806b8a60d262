//! Where each setting comes from: an `ANSIBLE_*` variable, else `ansible.cfg`, else its default.

use std::path::{Path, PathBuf};

use super::Config;
use super::ini::{Dialect, Ini};

impl Config {
    /// Reads the `text` of the `ansible.cfg` at `file`; with no file, the text is empty.
    ///
    /// Relative paths start at the file's folder, or at `root` if a variable gives them.
    pub fn read(
        text: &str,
        file: Option<&Path>,
        root: &Path,
        environment: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        let name = file.map(|file| file.strip_prefix(root).unwrap_or(file)).unwrap_or(Path::new("ansible.cfg"));
        let ini = Ini::parse(text, Dialect { inline_comments: true, ..Dialect::default() })
            .map_err(|(line, problem)| format!("{}:{line}: {problem}", name.display()))?;
        let settings = Settings { ini, folder: file.and_then(Path::parent).unwrap_or(root), root, environment };
        let home = settings.path("home", "HOME").unwrap_or_else(|| settings.resolve("~/.ansible", root));
        let search = |keys, variables, folder| {
            let defaults = || vec![home.join(folder), Path::new("/usr/share/ansible").join(folder)];
            settings.paths(keys, variables, ':').unwrap_or_else(defaults)
        };
        let default_roles = || vec![home.join("roles"), "/usr/share/ansible/roles".into(), "/etc/ansible/roles".into()];
        let inventory = settings.paths("hostfile inventory", "HOSTS INVENTORY", ',').unwrap_or_default();
        let is_on = |keys, variables| settings.flag(keys, variables) == Some(true);
        let list = |keys, variables| settings.list(keys, variables).unwrap_or_default();
        let forks = settings.text("forks", "FORKS").map(|forks| forks.parse()).transpose();
        let group_names = settings.text("force_valid_group_names", "TRANSFORM_INVALID_GROUP_CHARS");
        Ok(Self {
            file: file.map(Into::into),
            inventory: inventory.iter().map(|path| path.to_string_lossy().into()).collect(),
            inventory_ignore_extensions: settings
                .list("inventory_ignore_extensions inventory.ignore_extensions", "INVENTORY_IGNORE"),
            inventory_ignore_patterns: list(
                "inventory_ignore_patterns inventory.ignore_patterns",
                "INVENTORY_IGNORE_REGEX",
            ),
            inventory_plugins: settings
                .list("inventory.enable_plugins", "INVENTORY_ENABLED")
                .map(|names| names.iter().filter_map(|name| name.rsplit('.').next()).map(String::from).collect()),
            any_unparsed_is_failed: is_on("inventory.any_unparsed_is_failed", "INVENTORY_ANY_UNPARSED_IS_FAILED"),
            unparsed_is_failed: is_on("inventory.unparsed_is_failed", "INVENTORY_UNPARSED_FAILED"),
            force_valid_group_names: group_names.is_some_and(|choice| !["never", "ignore"].contains(&&*choice)),
            host_pattern_mismatch: settings.text("inventory.host_pattern_mismatch", "HOST_PATTERN_MISMATCH"),
            roles_path: settings.paths("roles_path", "ROLES_PATH", ':').unwrap_or_else(default_roles),
            collections_path: search(
                "collections_paths collections_path",
                "COLLECTIONS_PATHS COLLECTIONS_PATH",
                "collections",
            ),
            library: search("library", "LIBRARY", "plugins/modules"),
            filter_plugins: search("filter_plugins", "FILTER_PLUGINS", "plugins/filter"),
            test_plugins: search("test_plugins", "TEST_PLUGINS", "plugins/test"),
            lookup_plugins: search("lookup_plugins", "LOOKUP_PLUGINS", "plugins/lookup"),
            action_plugins: search("action_plugins", "ACTION_PLUGINS", "plugins/action"),
            vault_password_file: settings.path("vault_password_file", "VAULT_PASSWORD_FILE"),
            vault_identity_list: list("vault_identity_list", "VAULT_IDENTITY_LIST"),
            merge_hashes: settings.text("hash_behaviour", "HASH_BEHAVIOUR").as_deref() == Some("merge"),
            jinja2_native: is_on("jinja2_native", "JINJA2_NATIVE"),
            jinja2_extensions: list("jinja2_extensions", "JINJA2_EXTENSIONS"),
            private_role_vars: is_on("private_role_vars", "PRIVATE_ROLE_VARS"),
            force_handlers: is_on("force_handlers", "FORCE_HANDLERS"),
            any_errors_fatal: is_on("any_errors_fatal", "ANY_ERRORS_FATAL"),
            gathering: settings.text("gathering", "GATHERING"),
            inject_facts_as_vars: settings.flag("inject_facts_as_vars", "INJECT_FACT_VARS"),
            error_on_missing_handler: settings.flag("error_on_missing_handler", "ERROR_ON_MISSING_HANDLER"),
            error_on_undefined_vars: settings.flag("error_on_undefined_vars", "ERROR_ON_UNDEFINED_VARS"),
            allow_broken_conditionals: settings.flag("allow_broken_conditionals", "ALLOW_BROKEN_CONDITIONALS"),
            conditional_bare_variables: settings.flag("conditional_bare_variables", "CONDITIONAL_BARE_VARS"),
            invalid_task_attribute_failed: settings
                .flag("invalid_task_attribute_failed", "INVALID_TASK_ATTRIBUTE_FAILED"),
            task_includes_static: is_on("task_includes_static", "TASK_INCLUDES_STATIC"),
            handler_includes_static: is_on("handler_includes_static", "HANDLER_INCLUDES_STATIC"),
            ansible_managed: settings.text("ansible_managed", ""),
            transport: settings.text("transport", "TRANSPORT"),
            remote_user: settings.text("remote_user", "REMOTE_USER"),
            forks: forks
                .map_err(|_| format!("`forks` in {} or ANSIBLE_FORKS must be a whole number", name.display()))?,
            tags: list("tags.run", "RUN_TAGS"),
            skip_tags: list("tags.skip", "SKIP_TAGS"),
        })
    }
}

/// Each method takes a setting's keys, in `[defaults]` unless written `section.key`, and its variables without
/// `ANSIBLE_`. Of several names, divided by spaces, the last that is set wins.
struct Settings<'a> {
    ini: Ini<'a>,
    folder: &'a Path,
    root: &'a Path,
    environment: &'a dyn Fn(&str) -> Option<String>,
}

impl Settings<'_> {
    /// The text, and the folder that it is relative to.
    fn find(&self, keys: &str, variables: &str) -> Option<(String, &Path)> {
        let variable =
            variables.split_whitespace().rev().find_map(|name| (self.environment)(&format!("ANSIBLE_{name}")));
        let written = || {
            let mut keys = keys.split_whitespace().rev().map(|key| key.split_once('.').unwrap_or(("defaults", key)));
            keys.find_map(|(section, key)| self.ini.get(section, key)).map(|text| (unquote(text).into(), self.folder))
        };
        variable.map(|text| (text, self.root)).or_else(written)
    }

    fn text(&self, keys: &str, variables: &str) -> Option<String> {
        self.find(keys, variables).map(|(text, _)| text)
    }

    fn flag(&self, keys: &str, variables: &str) -> Option<bool> {
        let text = self.text(keys, variables)?.to_lowercase();
        Some(["y", "yes", "on", "1", "true", "t"].contains(&text.trim()))
    }

    fn list(&self, keys: &str, variables: &str) -> Option<Vec<String>> {
        let text = self.text(keys, variables)?;
        Some(text.split(',').map(|item| unquote(item.trim()).to_owned()).filter(|item| !item.is_empty()).collect())
    }

    fn path(&self, keys: &str, variables: &str) -> Option<PathBuf> {
        self.find(keys, variables).filter(|(text, _)| !text.is_empty()).map(|(text, base)| self.resolve(&text, base))
    }

    fn paths(&self, keys: &str, variables: &str, separator: char) -> Option<Vec<PathBuf>> {
        let (text, base) = self.find(keys, variables)?;
        Some(
            text.split(separator)
                .map(str::trim)
                .filter(|path| !path.is_empty())
                .map(|path| self.resolve(path, base))
                .collect(),
        )
    }

    fn resolve(&self, path: &str, base: &Path) -> PathBuf {
        let path = path.replace("{{CWD}}", &self.root.to_string_lossy());
        // A path shows in messages, so a project must not be able to build one from a token in the environment.
        let home = || (self.environment)("HOME");
        let expanded = shellexpand::full_with_context_no_errors(&path, home, |name| home().filter(|_| name == "HOME"));
        path_clean::clean(base.join(&*expanded))
    }
}

fn unquote(text: &str) -> &str {
    ['"', '\''].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, variables: &[(&str, &str)]) -> Result<Config, String> {
        let mut variables = variables.to_vec();
        variables.push(("HOME", "/home/me"));
        let environment =
            |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        Config::read(text, Some(Path::new("/site/etc/ansible.cfg")), Path::new("/site"), &environment)
    }

    #[test]
    fn reads_the_dialect_of_configparser() {
        let text = "# top\r\n[defaults]\r\nFORKS: 9 ; many\r\nremote_user = a;b # c\r\n\r\ninventory = one,\r\n  ../two\r\n\
                    jinja2_native=Yes\r\n[tags]\r\nskip = 'a', b\r\n[DEFAULT]\r\ngathering = smart";
        let config = read(text, &[]).unwrap();
        assert_eq!((config.forks, config.jinja2_native), (Some(9), true));
        assert_eq!((config.remote_user.as_deref(), config.gathering.as_deref()), (Some("a;b # c"), Some("smart")));
        assert_eq!(config.inventory, ["/site/etc/one", "/site/two"]);
        assert_eq!(config.skip_tags, ["a", "b"]);
    }

    #[test]
    fn resolves_paths_from_where_they_are_given() {
        let text = "[defaults]\nroles_path = roles:~/r:$HOME/s:$UNSET\nlibrary = lost";
        let config = read(text, &[("ANSIBLE_LIBRARY", "modules")]).unwrap();
        assert_eq!(
            config.roles_path,
            ["/site/etc/roles", "/home/me/r", "/home/me/s", "/site/etc/$UNSET"].map(PathBuf::from)
        );
        assert_eq!(config.library, [PathBuf::from("/site/modules")]);
        assert_eq!(config.collections_path[0], Path::new("/home/me/.ansible/collections"));
    }

    #[test]
    fn refuses_what_ansible_refuses() {
        for (text, expected) in [
            ("forks = 1", "etc/ansible.cfg:1: a setting needs a section"),
            ("\u{feff}[defaults]", "etc/ansible.cfg:1: Ansible refuses a byte-order mark"),
            ("[defaults]\na = 1\nA = 2", "etc/ansible.cfg:3: this setting appears twice"),
            ("[defaults]\n[defaults]", "etc/ansible.cfg:2: this section appears twice"),
            ("[defaults]\nforks", "etc/ansible.cfg:2: expected"),
            ("[defaults]\nforks = many", "`forks` in etc/ansible.cfg"),
        ] {
            let error = read(text, &[]).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
