//! `playsim why`, `playsim vars` and the HTML page.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod support;

use std::{env, fs};

use itertools::Itertools;
use serde_json::{Value as Json, json};
use support::Scratch;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A copy of a folder under `tests/explain`.
fn project(name: &str) -> Scratch {
    let folder = format!("{ROOT}/tests/explain/{name}/");
    let paths = glob::glob(&format!("{}**/*", glob::Pattern::escape(&folder))).unwrap().map(Result::unwrap);
    let read = |path: std::path::PathBuf| {
        Some((path.strip_prefix(&folder).ok()?.to_str()?.to_owned(), fs::read_to_string(path).ok()?))
    };
    let files = paths.filter_map(read).collect_vec();
    Scratch::new(&files.iter().map(|(name, text)| (&**name, &**text)).collect_vec())
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap_or("-")
}

/// The last answer as `status obstacle`, and then its remedy.
fn gist(scratch: &Scratch, flags: &str) -> String {
    let document = scratch.json(&format!("why site.yml -i hosts {flags}"));
    let last = |list: &Json| list.as_array().unwrap().last().unwrap().clone();
    let answer = last(&last(&document["tasks"])["answers"]);
    let remedy = answer["remedy"].as_object().map(|remedy| {
        let changes = remedy["changes"].as_array().unwrap().iter().map(text).join(" & ");
        format!("; {changes}: {} by {}", text(&remedy["status"]), text(&remedy["checked"]))
    });
    let words = [&answer["status"], &answer["obstacle"]["kind"]].into_iter().filter_map(Json::as_str).join(" ");
    words + &remedy.unwrap_or_default()
}

#[test]
fn each_kind_of_answer_reads_well() {
    let output = project("project").run("why site.yml -i hosts --task *");
    assert_eq!((output.status, &*output.stderr), (0, ""));
    insta::assert_snapshot!(output.stdout);
}

#[test]
fn each_obstacle_is_named_and_its_remedy_is_checked() {
    let scratch = project("project");
    for (flags, expected) in [
        ("--task 'On prod'", "not-reached not-included"),
        ("--task Included", "not-reached include-skipped; `env` is 'prod': ran by run"),
        ("--task Included -t other", "not-reached tags; `--tags` is other,untagged: not-reached by run"),
        ("--task Warm", "not-reached not-in-play"),
        ("--task Warm --host web1", "not-reached not-in-play; the host is in the group cache: ran by run"),
        ("--task App --host db1 -l web", "not-reached limit; `--limit` is dropped: ran by run"),
        ("--task App --start-at-task Fine", "not-reached start-at-task; `--start-at-task` is dropped: ran by run"),
        ("--task App --skip-tags untagged", "not-reached tags; `--skip-tags` does not have untagged: ran by run"),
        ("--task Tagged", "not-reached tags; `--tags` is all,wipe: ran by run"),
        ("--task 'base : *'", "not-reached role-has-run"),
        ("--task Once --host web2", "not-reached run-once"),
        ("--task Recover", "not-reached nothing-to-rescue"),
        ("--task Leapt", "not-reached host-failed"),
        ("--task After --host web3", "not-reached ended"),
        (
            "--task After --host db1",
            "not-reached host-failed; the task at site.yml:52 does not fail, nor any after it: ran by run",
        ),
        (
            "--task Final --host web2",
            "not-reached run-ended; the task at site.yml:65 does not fail, nor any after it: ran by run",
        ),
        ("--task After --host db1 --keep-going", "ran"),
    ] {
        assert_eq!(gist(&scratch, flags), expected, "{flags}");
    }
}

#[test]
fn a_remedy_is_the_least_change_that_makes_the_task_run() {
    let cases = [
        ("flag | bool", "`flag` is true"),
        ("not (size < 3)", "`size` is 3"),
        ("[name == 'b', size > 5]", "`name` is 'b' & `size` is 6"),
        ("absent is defined and absent == 'x'", "`absent` is 'x'"),
        ("name is undefined", "`name` is undefined"),
        ("name in ['x', 'y']", "`name` is 'x'"),
        ("name not in names", "`name` is 'example'"),
        ("names | length > 1", "`names` is ['example', 'example']"),
        ("release is version('2.0', '>=')", "`release` is '2.0'"),
        ("nested.a.b == 2", "`nested.a.b` is 2"),
        ("result is failed", "`result.failed` is true"),
        ("inventory_hostname in groups.db", "`groups.db` contains 'web1'"),
    ];
    let tasks = cases.iter().map(|(condition, _)| format!("    - debug:\n      when: {condition}\n")).join("");
    let site = format!(
        "- hosts: web1\n  vars: {{flag: 'no', size: 1, name: a, names: [a], release: '1.0', nested: {{a: {{b: 1}}}}, \
         result: {{failed: false}}}}\n  tasks:\n{tasks}    - debug:\n      when: size > 1 and size < 1\n"
    );
    let scratch = Scratch::new(&[("hosts", "web1\n[db]\ndb1\n"), ("site.yml", &site)]);
    for (line, (condition, changes)) in (4..).step_by(2).zip(cases) {
        assert_eq!(
            gist(&scratch, &format!("--task site.yml:{line}")),
            format!("skipped; {changes}: ran by task"),
            "{condition}"
        );
    }
    assert_eq!(gist(&scratch, "--task site.yml:99"), "skipped");
}

#[test]
fn an_undefined_name_comes_with_the_places_that_set_it() {
    let site = "- hosts: all\n  tasks:\n    - {set_fact: {skipped: 1}, when: false}\n    - {debug: , vars: {private: 1}}\n\
                \x20   - {name: Read, debug: , when: skipped is defined or private | d(false) or later is defined or other is defined}\n\
                \x20   - set_fact: {later: 1}\n";
    let scratch = Scratch::new(&[("hosts", "a\nb other=1\n"), ("site.yml", site)]);
    let answer = &scratch.json("why site.yml -i hosts --task Read --host a")["tasks"][0]["answers"][0];
    let found = answer["undefined"].as_array().unwrap().iter().map(|missing| {
        let place = &missing["set_elsewhere"][0];
        json!([missing["name"], missing["absorbed_by"], place["reach"], place["line"], place["hosts"]])
    });
    let expected = [
        json!(["skipped", "is defined", "skipped", 3, ["a", "b"]]),
        json!(["private", "default", "other-scope", 4, []]),
        json!(["later", "is defined", "later", 6, ["a", "b"]]),
        json!(["other", "is defined", "other-hosts", 2, ["b"]]),
    ];
    assert_eq!(found.collect_vec(), expected);
}

#[test]
fn variables_come_with_all_that_they_override() {
    let scratch = project("project");
    insta::assert_snapshot!(
        scratch.run("vars site.yml -i hosts --host db1 --task App port u* prot settings.tls").stdout
    );
    let all = &scratch.json("vars site.yml -i hosts --host web2")["moments"][0]["variables"];
    let named = |name: &str| all.as_array().unwrap().iter().find(|variable| variable["name"] == name).unwrap();
    assert_eq!(named("url")["value"], "http://web2:80");
    assert_eq!(named("probe")["definitions"][0]["task"]["line"], 5);
}

#[test]
fn uncertain_and_merged_definitions_say_so() {
    let site = "- hosts: all\n  vars: {a: {x: 1}, b: 1}\n  tasks:\n    - set_fact: {a: {y: 2}}\n\
                \x20   - {set_fact: {b: 2}, when: ansible_os_family == 'Debian'}\n";
    let scratch = Scratch::new(&[("site.yml", site), ("ansible.cfg", "[defaults]\nhash_behaviour = merge\n")]);
    let variables = &scratch.json("vars site.yml -i h, --host h a b")["moments"][0]["variables"];
    let standings =
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(name, at)| text(&variables[name]["definitions"][at]["standing"]));
    assert_eq!(standings, ["wins", "merged", "may-win", "wins"]);
    assert_eq!(variables[0]["value"], json!({"x": 1, "y": 2}));
}

#[test]
fn what_is_not_found_ends_with_status_2_and_a_suggestion() {
    let scratch = project("project");
    fs::write(scratch.path("broken.yml"), "- hosts: [\n").unwrap();
    for (line, part) in [
        ("why site.yml -i hosts --task Migrat", "did you mean `Migrate`"),
        ("why site.yml -i hosts --task secure", "did you mean `Secure`"),
        ("why site.yml -i hosts --task tasks/extras.yml:1", "did you mean `tasks/extra.yml:1`"),
        ("why site.yml -i hosts --task App --host wbe1", "did you mean `web1`"),
        ("why broken.yml -i hosts --task App", "broken.yml:"),
        ("vars site.yml -i hosts --host web", "more than one host"),
        ("vars site.yml -i hosts --host web1 --task Warm", "web1 never comes to `Warm`"),
    ] {
        let output = scratch.run(line);
        assert_eq!((output.status, &*output.stdout), (2, ""), "{line}");
        assert!(output.stderr.contains(part), "{line}: {}", output.stderr);
    }
}

#[test]
fn no_secret_shows_unless_it_is_asked_for() {
    let scratch = project("secrets");
    let questions = [
        "why --task *",
        "vars --host h",
        "vars --host h --task Quiet *",
        "vars --host h --task Inner item",
        "vars --host h * table[token]",
    ];
    let lines = questions.iter().cartesian_product(["text", "json"]).chain([(&"run", "html")]);
    for (question, format) in lines {
        let (command, flags) = question.split_once(' ').unwrap_or((question, ""));
        let line =
            format!("{command} site.yml -i h, --vault-password-file fake-vault-password.txt {flags} --format {format}");
        let leaks = |line: &str| {
            let output = scratch.run(line);
            (output.stdout + &output.stderr)
                .to_lowercase()
                .split(['\n', '"'])
                .filter(|part| part.contains("canary"))
                .join("\n")
        };
        assert_eq!(leaks(&line), "", "{line}");
        assert_ne!(leaks(&format!("{line} --show-secrets")), "", "{line}");
    }
}

fn page_data(page: &str) -> Json {
    let (_, data) = page.split_once("id=\"data\">").unwrap();
    serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_page_and_why_agree_on_each_cell() {
    let scratch = project("project");
    let data = page_data(&scratch.run("run site.yml -i hosts --format html").stdout);
    let list = |value: &Json| value.as_array().unwrap().clone();
    let number = |value: &Json| value.as_u64().unwrap() as usize;
    let in_page = list(&data["rows"]).into_iter().flat_map(|row| {
        let answers = list(&row["cells"]).into_iter().flat_map(|run| vec![number(&run[1]); number(&run[0])]);
        let statuses = answers.map(|answer| text(&data["answers"][answer][0]).replace(' ', "-"));
        statuses.zip(list(&data["hosts"])).map(move |(status, host)| format!("{} {host} {status}", text(&row["place"])))
    });
    let in_why =
        list(&scratch.json("why site.yml -i hosts --task * --host all")["tasks"]).into_iter().flat_map(|task| {
            let place = format!("{}:{}", text(&task["file"]), task["line"]);
            let cells = |answer: Json| {
                list(&answer["hosts"]).into_iter().map(move |host| format!("{host} {}", text(&answer["status"])))
            };
            list(&task["answers"]).into_iter().flat_map(cells).map(move |cell| format!("{place} {cell}"))
        });
    // `why` leaves out the play that has none of the hosts.
    let in_page = in_page.filter(|cell| !cell.starts_with("site.yml:60 "));
    assert_eq!(in_page.sorted().dedup().collect_vec(), in_why.sorted().dedup().collect_vec());
}

#[test]
fn a_projects_text_stays_text() {
    let name = "</script><!--<img src=x>\\e[2J";
    let site =
        format!("- hosts: all\n  tasks:\n    - {{name: \"{name}\", debug: , when: x == 1, vars: {{x: \"{name}\"}}}}\n");
    let scratch = Scratch::new(&[("site.yml", &site)]);
    let page = scratch.run("run site.yml -i h, --format html").stdout;
    assert_eq!(page_data(&page)["rows"][1]["name"], name.replace("\\e", "\x1b"));
    assert!(!page.contains("<img") && !page.contains("<!--"));
    for line in ["why site.yml -i h, --task <*", "vars site.yml -i h, --host h --task <* x"] {
        let text = scratch.run(line).stdout;
        assert!(text.contains("<img src=x>\u{fffd}[2J"), "{text}");
    }
}

/// `UPDATE_DOCS=1` writes the commands' present output into the page.
#[test]
fn the_walk_through_shows_real_output() {
    let path = format!("{ROOT}/docs/explaining.md");
    let page = fs::read_to_string(&path).unwrap();
    let file = regex::Regex::new(r"(?s)\n`([\w.]+)`:\n\n```\w+\n(.*?)```").unwrap();
    let scratch = Scratch::new(&file.captures_iter(&page).map(|found| found.extract::<2>().1.into()).collect_vec());
    let session = regex::Regex::new(r"(?s)```console\n\$ playsim ([^\n]*)\n.*?```").unwrap();
    assert_eq!(session.find_iter(&page).count(), 3);
    let current = session.replace_all(&page, |found: &regex::Captures| {
        format!("```console\n$ playsim {}\n{}```", &found[1], scratch.run(&found[1]).stdout)
    });
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &*current).unwrap();
    } else {
        assert_eq!(page, current);
    }
}

#[test]
fn an_include_that_runs_once_keeps_the_other_hosts_out() {
    let site = "- hosts: all\n  tasks:\n    - {include_tasks: inner.yml, run_once: true}\n";
    let scratch = Scratch::new(&[("hosts", "a\nb\n"), ("site.yml", site), ("inner.yml", "- {name: Inner, debug: }\n")]);
    assert_eq!(gist(&scratch, "--task Inner --host b"), "not-reached run-once");
}

#[test]
fn a_handler_names_the_task_that_would_have_to_change() {
    let site = "- hosts: all\n  tasks:\n    - {name: Edit, file: path=/a, notify: reload}\n  handlers:\n    - {name: Reload, listen: reload, debug: }\n";
    let scratch = Scratch::new(&[("hosts", "a\n"), ("site.yml", site), ("quiet.yml", "complete: true\n")]);
    assert_eq!(gist(&scratch, "--task Reload"), "maybe");
    let expected = "not-reached not-notified; the task at site.yml:3 reports a change: ran by run";
    assert_eq!(gist(&scratch, "--task Reload --scenario quiet.yml"), expected);
}

#[test]
fn the_short_form_has_only_what_decides() {
    use playsim::cli::{Environment, Flags, Inputs, Invocation, Project};
    use playsim::report::{HostNames, why};

    let site = "- hosts: all\n  tasks:\n    - {name: Go, debug: , vars: {n: 1}, when: [n > 0, n > 1, n < 5]}\n";
    let scratch = Scratch::new(&[("site.yml", site)]);
    let mut flags = Flags { playbooks: vec!["site.yml".into()], ..Flags::default() };
    flags.ansible.inventory.push("h,".into());
    let environment = Environment { directory: scratch.path("").canonicalize().unwrap(), ..Environment::default() };
    let inputs = Inputs::resolve(&Invocation::new(flags, environment).unwrap(), Box::new(playsim::source::Disk));
    let project = Project::load(inputs.unwrap());
    let trace = project.simulate().trace;
    let explainer = project.explainer(&trace, playsim::explain::Detail::Full);
    let account = explainer.account(&explainer.select(&"Go".into())[0], None);
    let writer = why::Writer { sources: project.sources(), names: &HostNames::new(&trace.inventory) };
    let expected = "skipped on h\n  when: n > 1 → false  (site.yml:3)\n    └ n → 1  (task vars, site.yml:3)\n  \
                    it runs if `n` is 2  (checked by simulating the task again)";
    assert_eq!(why::short(&account, &writer), expected);
}

#[test]
fn a_task_that_is_imported_twice_is_told_once_and_fits_a_terminal() {
    let site = "- hosts: all\n  vars: {peers: '{{ groups.all }}'}\n  tasks:\n    - import_tasks: a.yml\n    - import_tasks: a.yml\n";
    let inner = "- name: Go\n  ping:\n  when: peers | default([]) | difference([inventory_hostname]) | length > 9\n";
    let scratch = Scratch::new(&[("site.yml", site), ("a.yml", inner), ("hosts", "storage[1:4].dc1.example.com\n")]);
    let text = scratch.run("why site.yml -i hosts --task Go --host storage1*").stdout;
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    insta::assert_snapshot!(text);
}
