//! What to supply next, `playsim init`, and the replay of a log.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod support;

use std::fs;

use itertools::Itertools;
use serde_json::Value as Json;
use support::Scratch;

const SITE: &str = "\
- hosts: all
  tasks:
    - {name: Ask, command: id, register: answer, failed_when: false}
    - {debug: , when: answer.rc == 0 or 'root' in answer.stdout}
    - {debug: , when: answer.rc != 0}
    - {name: 'Look at {{ inventory_hostname }}: \"it\"', stat: {path: /a}, register: seen}
    - {debug: , when: seen.stat.exists}
    - {name: Look again, stat: {path: /b}, register: seen}
    - {debug: , when: ansible_facts.memtotal_mb > 1024}
    - {debug: , when: \"lookup('env', 'STAGE') == 'live'\"}
";

fn maybes(report: &Json) -> u64 {
    report["recap"].as_object().unwrap().values().map(|counts| counts["maybe"].as_u64().unwrap()).sum()
}

#[test]
fn the_stubs_that_a_run_asks_for_decide_it_as_pasted() {
    let scratch = Scratch::new(&[("site.yml", SITE)]);
    let report = scratch.json("run site.yml -i web1,web2");
    assert_eq!((maybes(&report), &report["supply"][0]["steps"]), (10, &4.into()));
    assert_eq!(report["supply"][0]["scenario"]["results"][0]["result"], serde_json::json!({"rc": 0, "stdout": ""}));

    let text = scratch.run("run site.yml -i web1,web2").stdout;
    let pasted =
        text.lines().skip_while(|line| !line.contains("put these")).skip(1).take_while(|line| !line.is_empty());
    fs::write(scratch.path("pasted.yml"), pasted.collect_vec().join("\n")).unwrap();
    let decided = "run site.yml -i web1,web2 --scenario pasted.yml --machine fresh";
    assert_eq!(maybes(&scratch.json(decided)), 0, "{text}");
    assert!(scratch.json(decided).get("supply").is_none() && !scratch.run(decided).stdout.contains("decide"));
}

#[test]
fn flags_are_asked_for_with_the_steps_that_wait_for_them() {
    let site = "- hosts: all\n  tasks:\n    - {debug: , when: 1 | own}\n    - {debug: , when: 2 | own}\n    \
                - {debug: , when: ansible_facts.os_family == 'Debian'}";
    let plugin = "class FilterModule:\n    def filters(self):\n        return {'own': bool}\n";
    let scratch = Scratch::new(&[("site.yml", site), ("filter_plugins/own.py", plugin)]);
    let report = scratch.json("run site.yml -i web1,");
    let flags = report["supply"].as_array().unwrap().iter().map(|it| format!("{} {}", it["steps"], it["flag"]));
    assert_eq!(flags.collect_vec(), ["2 \"--python-plugins\"", "1 \"--facts ubuntu-24.04\""]);
}

#[test]
fn init_finds_the_inputs_and_never_overwrites() {
    let scratch = Scratch::new(&[("site.yml", SITE), ("inventory/hosts.ini", "web1"), ("tests/notes", "")]);
    for (flags, file) in [("", "scenario.yml"), ("-o tests/first.yml --facts rhel-9 -e word=canary", "tests/first.yml")]
    {
        assert_eq!(scratch.run(&format!("init {flags}")).status, 0);
        let report = scratch.json(&format!("run --scenario {file}"));
        assert_eq!((maybes(&report), report["recap"]["web1"]["failed"].as_u64()), (0, Some(0)));
        assert!(!fs::read_to_string(scratch.path(file)).unwrap().contains("canary"));
    }
    let again = scratch.run("init -o site.yml");
    assert!(again.status == 2 && again.stderr.contains("it exists"));
    assert_eq!(fs::read_to_string(scratch.path("site.yml")).unwrap(), SITE);
    assert!(Scratch::new(&[]).run("init").stderr.contains("no playbook is found"));
    assert!(Scratch::new(&[("site.yml", SITE)]).run("init").stderr.contains("no inventory is found"));
}

fn replay(log: &str) -> String {
    let root = shlex::try_quote(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/replay")).unwrap();
    format!("run site.yml -i hosts --root {root} --log {log}")
}

#[test]
fn logs_of_real_runs_are_followed_to_their_end() {
    let scratch = Scratch::new(&[]);
    for name in ["2.9-colour", "2.18-yaml", "2.18-json", "2.21-log-path"] {
        let command = format!("{} --ansible {}", replay(&format!("logs/{name}.log")), name.split('-').next().unwrap());
        let report = scratch.json(&command);
        let rules = report["findings"].as_array().unwrap().iter().map(|it| &it["rule"]).collect_vec();
        assert!(rules == ["task-fails"] && maybes(&report) == 0, "{name}: {report:#}");
        let said = scratch.messages(&command).into_iter().filter_map(|it| Some(it.strip_prefix("web1=")?.to_owned()));
        assert_eq!(
            said.collect_vec(),
            ["linux", "0 - 1", "said one", "said two", "done ['web1-1']", "reloaded"],
            "{name}"
        );
    }
    let why =
        scratch.run(&format!("{} --task 'Stop *' --host web1", replay("logs/2.18-yaml.log").replacen("run", "why", 1)));
    assert!(why.stdout.contains("'web1-1'"), "{}{}", why.stdout, why.stderr);
}

#[test]
fn the_first_step_where_log_and_simulation_part_is_reported() {
    let log = include_str!("../fixtures/replay/logs/2.21-log-path.log");
    let cut = &log[..log.find("TASK [Finish]").unwrap()];
    for (edited, expected) in [
        (format!("{cut}\nPLAY RECAP ***\n{}", log.replace('\n', "\r\n")), None),
        (
            log.replace("\"stdout\": \"web2-1\"", "\"stdout\": \"new\""),
            Some("21: this task fails in the log, but is skipped"),
        ),
        (
            log.replace("TASK [debug]", "TASK [Other]"),
            Some("18: the simulation takes this task, where the log has `Other`"),
        ),
        (
            log.replacen("TASK [Say one]", "TASK [Extra] *\nok: [web2]\nTASK [Say one]", 1),
            Some("1: the log has `Extra` before"),
        ),
        (cut.into(), Some("24: the simulation takes this task after the end of the log")),
        (log.replace("web2", "web3"), Some("1: the simulation takes this task, and the log lacks the host")),
    ] {
        let report = Scratch::new(&[("run.log", &edited)]).json(&replay("run.log"));
        let found = report["findings"].as_array().unwrap().iter().find(|it| it["rule"] == "log-mismatch");
        let found = found.map(|it| format!("{}: {}", it["line"], it["message"].as_str().unwrap()));
        assert!(
            found
                .as_ref()
                .zip(expected)
                .map_or(found.is_none() && expected.is_none(), |(it, start)| it.starts_with(start)),
            "{found:?}"
        );
    }
    let empty = Scratch::new(&[("run.log", "")]).run(&replay("run.log"));
    assert!(empty.status == 2 && empty.stderr.contains("holds no task's result"));
}

#[test]
fn any_host_may_come_first_in_a_shuffled_play() {
    let site = "- {hosts: all, order: shuffle, gather_facts: false, tasks: [{debug: , run_once: true}]}";
    assert_eq!(maybes(&Scratch::new(&[("site.yml", site)]).json("run site.yml -i web1,web2")), 2);
}
