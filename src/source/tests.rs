use std::process::Command;

use super::*;

/// `token: s3cret` under the id `prod` and the password `pw`, made by `ansible-vault`.
const VAULT: &str = include_str!("testdata/vault.yml");

fn text(sources: &Sources, name: &str) -> Result<String, String> {
    sources.read(&sources.root().join(name)).map(|file| file.text.to_string()).map_err(|error| format!("{error:?}"))
}

#[test]
fn nothing_outside_the_project_shows() {
    let project = TestProject::new(&[("a/b/file", ""), (".git/config", ""), ("../outside/file", "")]);
    for (name, target) in [("inner", "a/b"), ("out", "../outside"), ("token", ".git/config"), ("loop", "loop")] {
        project.link(name, target);
    }
    for (name, expected) in [
        ("inner/file", Presence::File),
        ("inner/../b/.", Presence::Directory),
        ("inner/", Presence::Directory),
        ("a/b/file/", Presence::Missing),
        ("absent/../a", Presence::Missing),
        ("loop", Presence::Missing),
        ("out", Presence::Outside),
        ("out/.", Presence::Outside),
        ("out/file", Presence::Outside),
        ("out/absent/deeper", Presence::Outside),
        ("a/../../outside/file", Presence::Outside),
        ("token", Presence::Outside),
        (".git/absent", Presence::Outside),
    ] {
        assert_eq!(project.sources.probe(&project.path(name)), expected, "{name}");
    }
    assert_eq!(text(&project.sources, "out/file"), Err("Outside".into()));
    project.sources.allow(&project.path("../outside"));
    assert_eq!(text(&project.sources, "out/file"), Ok(String::new()));
}

#[test]
fn a_vault_opens_with_any_password_that_fits() {
    let project = TestProject::new(&[("vault", VAULT), ("crlf", &VAULT.replace('\n', "\r\n")), ("cut", &VAULT[..99])]);
    assert_eq!(text(&project.sources, "vault"), Err("Locked".into()));
    let passwords = [("prod", "wrong"), ("test", "pw")]
        .map(|(id, secret)| VaultPassword { id: Some(id.into()), secret: secret.into() });
    let sources = Sources::new(project.path(""), Box::new(Disk)).with_vault_passwords(passwords.into());
    assert_eq!(text(&sources, "crlf").as_deref(), Ok("token: s3cret\n"));
    assert!(sources.read(&project.path("crlf")).unwrap().secret);
    assert_eq!(text(&sources, "cut"), Err("Locked".into()));
}

#[test]
fn a_large_file_is_refused() {
    let project = TestProject::new(&[("four", "1234"), ("five", "12345")]);
    let sources = Sources::new(project.path(""), Box::new(Disk)).with_size_limit(4);
    assert_eq!((text(&sources, "four"), text(&sources, "five")), (Ok("1234".into()), Err("TooLarge(4)".into())));
}

#[test]
fn a_revision_shows_the_files_as_they_were() {
    let project = TestProject::new(&[("roles/web/é x.yml", "old"), (".gitignore", "installed"), ("../outside", "")]);
    project.link("alias", "./roles/../roles/web");
    project.link("out", "../outside");
    let git = |arguments: &str| {
        let mut command = Command::new("git");
        command.current_dir(project.path("")).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        assert!(command.args(arguments.split(',')).output().unwrap().status.success(), "{arguments}");
    };
    ["init", "add,.", "-c,user.name=a,-c,user.email=a@example.com,commit,-m,first"].into_iter().for_each(git);
    git("config,core.fsmonitor,touch ran");
    for name in ["roles/web/é x.yml", "roles/web/added", "roles/installed/main.yml", "lab/hosts", "lab/group_vars/all"]
    {
        project.write(name, "new");
    }

    let mut revision = GitRevision::open(&project.path("roles"), "HEAD").unwrap();
    revision.borrow_from_disk(&project.path("lab/hosts"));
    let sources = Sources::new(project.path(""), Box::new(revision));
    for (name, expected) in [
        ("alias/é x.yml", Ok("old")),
        ("roles/web/added", Err("Missing")),
        ("roles/installed/main.yml", Ok("new")),
        ("lab/group_vars/all", Ok("new")),
        ("out", Err("Outside")),
    ] {
        assert_eq!(text(&sources, name).as_deref().map_err(String::as_str), expected, "{name}");
    }
    assert_eq!(sources.list(&project.path("roles")), ["installed", "web"]);
    assert!(!project.path("ran").exists());
    assert!(GitRevision::open(&project.path(""), "--help").is_err());
}
