//! The command line, as a user meets it.

mod support;

use std::process::Stdio;

use support::Scratch;

const HOSTS: (&str, &str) = ("hosts", "[web]\nweb1\nweb2\n");

fn saying(message: &str) -> String {
    format!("- hosts: all\n  gather_facts: no\n  tasks:\n    - debug:\n        msg: \"{message}\"\n      tags: say\n")
}

#[test]
fn the_text_report_lists_tasks_and_folds_hosts() {
    let site = "- name: Deploy\n  hosts: all\n  tasks:\n    - name: Probe\n      command: id\n      register: probe\n\
                \x20   - name: Migrate\n      debug:\n      when: \"'db' in group_names\"\n\
                \x20   - name: Restart\n      debug:\n      when: probe.stdout == 'old'\n";
    let scratch = Scratch::new(&[("hosts", "[web]\nweb[01:40]\n[db]\ndb1\n"), ("site.yml", site)]);
    let output = scratch.run("run site.yml -i hosts -v --ansible 2.18");
    assert_eq!((output.status, &*output.stderr), (0, ""));
    insta::assert_snapshot!(output.stdout);
}

#[test]
fn a_real_command_line_is_accepted() {
    let scratch = Scratch::new(&[HOSTS, ("site.yml", &saying("hi")), ("site.retry", "web2\r\n")]);
    let line = "run -i hosts site.yml -bK -k -u deploy -c ssh -T 5 -f 9 -D --become-user root --private-key none \
                --ssh-extra-args '-o A=b' -l web1 -l @site.retry -t other,say";
    assert_eq!(scratch.messages(line), ["web2=hi"]);
}

#[test]
fn inputs_come_from_flags_then_the_scenario_then_settings() {
    let scratch = Scratch::new(&[
        HOSTS,
        ("site.yml", &saying("{{ a }} {{ b }}")),
        ("ansible.cfg", "[defaults]\ninventory = hosts\n"),
        ("playsim.toml", "ansible = \"2.16\"\nplaybook = \"site.yml\"\nextra_vars = \"a=settings b=settings\"\n"),
        ("tests/one.yml", "root: ..\nansible: 2.20\ninventory: own\nextra_vars: {a: yes, b: 010}\n"),
        ("tests/own", "solo"),
        ("more vars.yml", "\u{feff}b: file\r\n"),
    ]);
    for (line, message, version) in [
        ("run -l web1", "web1=settings settings", "2.16"),
        ("ANSIBLE_INVENTORY=tests/own run", "solo=settings settings", "2.16"),
        ("run --scenario tests/one.yml", "solo=True 8", "2.20"),
        ("run --scenario tests/one.yml -i x, -e \"a='1 2'\" --ansible 2.9", "x=1 2 8", "2.9"),
        ("run -i x, -e '{a: [1]}' -e '@more vars.yml'", "x=[1] file", "2.16"),
    ] {
        assert_eq!(scratch.messages(line), [message], "{line}");
        assert_eq!(scratch.json(line)["ansible"]["version"], version, "{line}");
    }
}

#[test]
fn facts_come_from_profiles_and_gathered_files() {
    let site =
        saying("{{ ansible_os_family }} {{ ansible_connection }}").replace("gather_facts: no", "gather_facts: yes");
    let gathered = ("../facts/web2", r#"{"ansible_facts": {"ansible_os_family": "Suse"}}"#);
    let scratch = Scratch::new(&[HOSTS, ("site.yml", &site), gathered]);
    let line = "run site.yml -i hosts -i db, -c local --facts rhel-9 --facts web=ubuntu-24.04 --facts ../facts";
    assert_eq!(scratch.messages(line), ["db=RedHat local", "web1=Debian local", "web2=Suse local"]);
}

#[test]
fn a_scenario_names_facts_and_overrides_them() {
    let site = saying("{{ ansible_os_family }} {{ ansible_pkg_mgr }}").replace("gather_facts: no", "gather_facts: yes");
    let scenario = ("scenario.yml", "facts:\n  web2: {pkg_mgr: yum}\n  all: rhel-9.4\n  web1: saved.json\n");
    let scratch =
        Scratch::new(&[HOSTS, ("site.yml", &site), scenario, ("saved.json", r#"{"ansible_os_family": "Suse"}"#)]);
    assert_eq!(scratch.messages("run site.yml -i hosts --scenario scenario.yml"), ["web1=Suse dnf", "web2=RedHat yum"]);
}

#[test]
fn a_scenario_is_read_as_ansible_reads_yaml() {
    let scenario = "\u{feff}playbook: site.yml\r\ninventory: a,b\r\nenvironment: {RELEASE: 7}\r\n\
                    lookups: [{lookup: pipe, term: git *, result: v1}]\r\n\
                    facts:\r\n  a: &base {fips: yes, mode: 0644}\r\n  b: {<<: *base, fips: off}";
    let message =
        "{{ ansible_fips }} {{ ansible_mode }} {{ lookup('env', 'RELEASE') }} {{ lookup('pipe', 'git tag') }}";
    let site = saying(message).replace("gather_facts: no", "gather_facts: yes");
    let scratch = Scratch::new(&[("scenario.yml", scenario), ("site.yml", &site)]);
    assert_eq!(scratch.messages("RELEASE=8 run --scenario scenario.yml"), ["a=True 420 7 v1", "b=False 420 7 v1"]);
}

#[test]
fn what_playsim_cannot_work_with_ends_with_status_2() {
    let scratch = Scratch::new(&[
        HOSTS,
        ("site.yml", &saying("hi")),
        ("typo.yml", "playbook: site.yml\ninvetory: hosts\n"),
        ("stub.yml", "results:\n  - module: command\n"),
        ("typed.yml", "check: perhaps\n"),
        ("future.yml", "version: 2\nnovelty: 1\n"),
        ("climbs.yml", "root: ..\n"),
        ("reaches.yml", "playbook: site.yml\ninventory: ../hosts\n"),
        ("../hosts", "outside"),
        ("other/playsim.toml", "\nansible = 2.20\n"),
    ]);
    for (line, parts) in [
        ("run", &["no playbook is given"][..]),
        ("run absent.yml", &["there is no playbook absent.yml"]),
        ("run other", &["is a folder"]),
        ("run site.yml -i absent", &["there is no inventory absent"]),
        ("run site.yml -e @absent.yml", &["there is no file of extra vars absent.yml"]),
        ("run site.yml -e '[1]'", &["not a mapping"]),
        ("run site.yml --vault-password-file absent", &["cannot read the vault password file"]),
        ("run site.yml --ansible 9.0", &["from 1.9 to"]),
        ("run site.yml --facts rhel9", &["did you mean `rhel-9`?"]),
        ("run site.yml --list-hosts", &["`-v` lists the tasks"]),
        ("run site.yml --max size=1", &["file-size"]),
        ("run --scenario typo.yml", &["typo.yml:2:1", "did you mean `inventory`?"]),
        ("run --scenario stub.yml", &["stub.yml:2:5", "a stub needs `result`"]),
        ("run --scenario typed.yml", &["typed.yml:1:8", "expected a boolean"]),
        ("run --scenario future.yml", &["version 1 only"]),
        ("run --scenario climbs.yml", &["leaves the work tree"]),
        ("run --scenario reaches.yml", &["lies outside the project"]),
        ("run site.yml --root other", &["playsim.toml:2:11", "in quotes"]),
    ] {
        let output = scratch.run(line);
        assert_eq!((output.status, &*output.stdout), (2, ""), "{line}");
        assert!(parts.iter().all(|part| output.stderr.contains(part)), "{line}: {}", output.stderr);
    }
    let output = scratch.run("run site.yml --max file-size=20");
    assert!(output.status == 2 && output.stdout.contains("--max file-size=N"), "{}", output.stdout);
}

#[test]
fn what_ansible_refuses_is_a_finding() {
    let scratch = Scratch::new(&[
        ("site.yml", &saying("hi")),
        ("broken.yml", "- hosts: {{ x }}\n"),
        ("other/ansible.cfg", "forks = 1\n"),
    ]);
    for line in ["run broken.yml", "run site.yml -i x, -e @broken.yml", "run site.yml -i x, --root other"] {
        let output = scratch.run(&format!("{line} --format trace"));
        assert_eq!((output.status, &*output.stdout), (1, "{\"status\":\"aborted\"}\n"), "{line}");
        assert_eq!(scratch.json(line)["findings"][0]["severity"], "error");
    }
}

#[test]
fn only_the_command_line_widens_what_is_read() {
    let scratch = Scratch::new(&[
        ("site.yml", &saying("{{ lookup('file', '../data/key') }}")),
        ("ansible.cfg", "[defaults]\nroles_path = ../data\ninventory = $TOKEN\n"),
        ("../data/key", "value"),
    ]);
    assert_eq!(scratch.messages("run site.yml -i x,"), ["x=unknown"]);
    assert_eq!(scratch.messages("run site.yml -i x, --allow-read ../data"), ["x=value"]);
    assert_eq!(scratch.messages("ANSIBLE_ROLES_PATH=../data run site.yml -i x,"), ["x=value"]);
    assert!(!scratch.run("TOKEN=canary run site.yml").stdout.contains("canary"));
}

#[test]
fn vaults_open_with_a_password_file_and_stay_redacted() {
    let scratch = Scratch::new(&[
        ("site.yml", &saying("{{ token }}")),
        ("group_vars/all.yml", include_str!("../src/source/testdata/vault.yml")),
        ("password", "pw\n"),
        ("password.sh", "#!/bin/sh\ntouch ran; cat password\n"),
    ]);
    for (before, after, message) in [
        ("", "", "x=unknown"),
        ("", "--vault-password-file password", "x=<redacted>"),
        ("", "--vault-id prod@password --show-secrets", "x=s3cret"),
        ("ANSIBLE_VAULT_PASSWORD_FILE=password", "--show-secrets", "x=s3cret"),
        ("", "--vault-password-file password.sh", "x=unknown"),
    ] {
        assert_eq!(scratch.messages(&format!("{before} run site.yml -i x, {after}")), [message], "{before}{after}");
    }
    assert!(scratch.run("run site.yml -i x, --vault-id password.sh").stdout.contains("password.sh is not run"));
    assert!(!scratch.path("ran").exists());
    for format in ["text -v", "json", "trace", "sarif", "junit", "github", "markdown"] {
        let output = scratch.run(&format!("run site.yml -i x, --vault-id password --format {format}"));
        assert!(output.status == 0 && !output.stdout.contains("s3cret"), "{format}");
    }
}

#[test]
fn an_inherited_no_log_hides_arguments_and_their_lines() {
    let scratch = Scratch::new(&[
        ("site.yml", "- hosts: all\n  no_log: true\n  tasks:\n    - import_tasks: tasks.yml\n"),
        ("tasks.yml", "- command: login canary\n- command: login canary {{ absent }}\n"),
    ]);
    for format in ["text -v", "json", "trace", "sarif", "junit", "github", "markdown"] {
        let output = scratch.run(&format!("run site.yml -i x, --format {format}"));
        assert!(output.status < 2 && !output.stdout.contains("canary"), "{format}: {}", output.stdout);
    }
    assert!(scratch.run("run site.yml -i x, --format trace --show-secrets").stdout.contains("canary"));
}

#[test]
fn colours_follow_the_environment() {
    let scratch = Scratch::new(&[("site.yml", "- hosts: {{ x }}\n")]);
    for (variables, coloured) in [("", false), ("CLICOLOR_FORCE=1", true), ("CLICOLOR_FORCE=1 NO_COLOR=1", false)] {
        assert_eq!(scratch.run(&format!("{variables} run site.yml")).stdout.contains('\x1b'), coloured, "{variables}");
    }
}

#[test]
fn a_skipped_loop_lists_its_items_only_if_they_are_known() {
    let site = "- hosts: all\n  tasks:\n    - {ping: , when: false, loop: [a]}\n    - {ping: , when: false, loop: '{{ ansible_mounts }}'}\n";
    let trace = Scratch::new(&[("site.yml", site)]).run("run site.yml -i web, --format trace").stdout;
    let loops = trace.lines().filter(|row| row.contains(r#""status":"skipped""#));
    assert_eq!(loops.map(|row| row.contains(r#""items":"#)).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = Scratch::new(&[("hosts", "web[1:3000]"), ("site.yml", &saying("hi"))]);
    let mut command = scratch.command("run site.yml -i hosts --format trace");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn completions_and_the_manual_page_know_the_flags() {
    let scratch = Scratch::new(&[]);
    assert!(scratch.run("completions bash").stdout.contains("--skip-tags"));
    assert!(scratch.run("man").stdout.contains(r"skip\-tags"));
}

#[test]
fn a_vault_in_a_scenario_stays_secret() {
    let vault = |text: &str| {
        let sealed = playsim::source::seal_vault(text.as_bytes(), b"pw", b"salt", "").unwrap();
        format!("!vault {sealed:?}")
    };
    let scenario = format!(
        "playbook: site.yml\ninventory: x,\nextra_vars: {}\nenvironment: {{TOKEN: {}}}\n\
         expect: [{{task: Write, lacks: {}}}, {{task: Write, contains: {}}}]\n",
        vault("token=s3cret"),
        vault("s3cret"),
        vault("plain"),
        vault("s3cret"),
    );
    let site = saying("{{ token }}")
        + "    - debug: {msg: \"{{ '$TOKEN' | expandvars }}\"}\n    - {name: Write, copy: {dest: /a, content: plain}}\n";
    let scratch = Scratch::new(&[("site.yml", &site), ("scenario.yml", &scenario), ("password", "pw\n")]);
    assert_eq!(scratch.messages("run --scenario scenario.yml"), ["x=unknown"; 2]);
    assert_eq!(scratch.messages("run --scenario scenario.yml --vault-password-file password"), ["x=<redacted>"; 2]);
    let report = scratch.run("test scenario.yml --vault-password-file password").stdout;
    assert!(report.contains("not contain `<redacted>`") && report.contains("should contain `<redacted>`"), "{report}");
}
