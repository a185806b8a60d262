use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use playsim::cli::Project;
use playsim::exec;
use rayon::prelude::*;

use crate::cases;
use crate::support::Scratch;

#[test]
fn the_memo_changes_no_byte_of_a_recorded_case() {
    let differs = |(index, case): &(usize, std::path::PathBuf)| {
        let mut inputs = cases::inputs(case, ["2.18", "2.21"][index % 2]).unwrap();
        if index % 3 == 0 {
            inputs.stubs = Default::default();
        }
        let with_memo = cases::outputs(inputs.clone());
        inputs.options.without_memo = true;
        with_memo != cases::outputs(inputs)
    };
    let all = cases::all().into_iter().enumerate().collect_vec();
    assert!(all.len() > 100);
    assert_eq!(cases::with_large_stacks(|| all.into_par_iter().filter(differs).collect::<Vec<_>>()), []);
}

#[test]
fn hosts_that_differ_only_in_a_branch_not_taken_share_one_evaluation() {
    let scratch = Scratch::new(&[
        ("scenario.yml", "playbook: site.yml\ninventory: hosts\n"),
        ("hosts", "a own=1\nb own=2\nc own=\"{{ 1 / 0 }}\"\nd own=4\n"),
        ("site.yml", "- hosts: all\n  gather_facts: false\n  tasks: [debug: {msg: '{{ own if false else 0 }}'}]\n"),
    ]);
    let project = Project::load(cases::inputs(&scratch.path(""), "2.18").unwrap());
    let (reader, mut trace) = (exec::reader(&project.run()), None);
    let reads = reader.log(|| trace = Some(exec::simulate_with(project.run(), &reader)));
    let trace = trace.unwrap();
    let readers = reads.iter().filter(|(name, _)| name.as_str() == "own").filter_map(|(_, host)| *host);
    assert_eq!(readers.map(|host| trace.host_name(host).as_str()).dedup().collect_vec(), ["a", "c"]);
    // Before 2.19 the broken template fails its host, even there.
    assert_eq!(trace.steps[0].hosts.iter().map(|(_, outcome)| *outcome).collect_vec(), [0, 0, 1, 0]);
}

const FACTS: [&str; 3] = ["ansible_os_family", "ansible_distribution", "ansible_pkg_mgr"];
const WORDS: [&str; 3] = ["'a'", "'b'", "''"];

fn pick(random: &mut Rng, choices: &[&str]) -> String {
    random.choice(choices).unwrap().to_string()
}

/// An expression that is text for any facts.
fn text(random: &mut Rng, depth: u8) -> String {
    match random.u8(0..if depth == 0 { 5 } else { 8 }) {
        0 => pick(random, &FACTS),
        1 => pick(random, &WORDS),
        2 => format!("(v{} | default({}))", random.u8(0..3), pick(random, &WORDS)),
        3 => "(probe.stdout | default('b'))".into(),
        4 => pick(random, &["lazy", "tier", "(hostvars.h1.v0 | default('a'))"]),
        5 => format!("({} ~ {})", text(random, depth - 1), text(random, depth - 1)),
        6 => format!("({} | {})", text(random, depth - 1), pick(random, &["lower", "trim", "default('a', true)"])),
        _ => format!(
            "({} if {} else {})",
            text(random, depth - 1),
            condition(random, depth - 1),
            text(random, depth - 1)
        ),
    }
}

fn condition(random: &mut Rng, depth: u8) -> String {
    match random.u8(0..if depth == 0 { 6 } else { 9 }) {
        0..3 => format!("{} {} {}", text(random, depth / 2), pick(random, &["==", "!=", "in"]), pick(random, &WORDS)),
        3 => format!("v{} is {}defined", random.u8(0..3), pick(random, &["", "not "])),
        4 => format!("{} | length > 0", text(random, depth / 2)),
        5 => pick(random, &["'chosen' in group_names", "probe is defined and probe is skipped"]),
        6 => format!("not ({})", condition(random, depth - 1)),
        _ => format!(
            "({}) {} ({})",
            condition(random, depth - 1),
            pick(random, &["and", "or"]),
            condition(random, depth - 1)
        ),
    }
}

/// One task to a line, so that a line identifies it.
fn task(random: &mut Rng, indent: &str) -> String {
    let body = match random.u8(0..if indent.len() > 4 { 12 } else { 14 }) {
        0..4 => format!("set_fact: {{v{}: \"{{{{ {} }}}}\"}}", random.u8(0..3), text(random, 1)),
        4 => format!("set_fact: {{v0: \"{{{{ item }}}}\"}}, loop: \"{{{{ {} | list }}}}\"", text(random, 1)),
        5 => "command: probe, register: probe".into(),
        6 => "debug: {}, changed_when: true, notify: mark".into(),
        7 => pick(random, &["meta: flush_handlers", "group_by: {key: chosen}", "meta: end_host"]),
        8 => format!("set_fact: {{v1: \"{{{{ {} }}}}\"}}, run_once: true", text(random, 0)),
        9..12 => "debug: {}".into(),
        _ => {
            let inner = (0..3).map(|_| task(random, &format!("{indent}  "))).join("");
            return format!("{indent}- when: \"{}\"\n{indent}  block:\n{inner}", condition(random, 1));
        }
    };
    format!("{indent}- {{{body}, when: \"{}\"}}\n", condition(random, 2))
}

fn playbook(random: &mut Rng) -> String {
    let play = |hosts| {
        let tasks = (0..10).map(|_| task(random, "  ")).join("");
        let handlers = "  handlers:\n  - {name: mark, set_fact: {v2: a}}\n";
        format!(
            "- hosts: {hosts}\n  vars: {{lazy: \"{{{{ v1 | default(ansible_pkg_mgr) }}}}\"}}\n{handlers}  tasks:\n{tasks}"
        )
    };
    ["all", "chosen", "all"].map(play).join("")
}

fn statuses(trace: &str) -> BTreeMap<(String, u64), Vec<String>> {
    let mut statuses = BTreeMap::<_, Vec<_>>::new();
    for row in trace.lines().map(|row| serde_json::from_str::<serde_json::Value>(row).unwrap()) {
        let place = (row["host"].as_str().unwrap().into(), row["line"].as_u64().unwrap());
        statuses.entry(place).or_default().push(row["status"].as_str().unwrap().into());
    }
    statuses
}

/// What is wrong with a seed's run once its facts and results are withheld, and how many verdicts were left.
fn flips(seed: u64) -> (Vec<String>, usize) {
    let mut random = Rng::with_seed(seed);
    let mut facts = |host| {
        let facts = FACTS.map(|fact| format!("{}: {}", &fact["ansible_".len()..], pick(&mut random, &WORDS)));
        format!("  {host}: {{{}}}\n", facts.join(", "))
    };
    let facts = ["h1", "h2", "h3"].map(&mut facts).join("");
    let scenario = format!(
        "playbook: site.yml\ninventory: hosts\ncomplete: true\nfacts:\n{facts}results: [{{result: {{stdout: a}}}}]\n"
    );
    let site = playbook(&mut random);
    let scratch = Scratch::new(&[
        ("scenario.yml", &scenario),
        ("site.yml", &site),
        ("hosts", "h1 tier=a\nh2 tier=b\nh3 tier=b\n"),
    ]);
    let mut inputs = cases::inputs(&scratch.path(""), ["2.18", "2.21"][seed as usize % 2]).unwrap();
    let known = statuses(&cases::outputs(inputs.clone())[0]);
    inputs.stubs = Default::default();
    let blind = cases::outputs(inputs.clone());
    inputs.options.without_memo = true;
    let (with, without) = (blind.concat(), cases::outputs(inputs).concat());
    let changed = with.lines().zip_longest(without.lines()).find(|pair| pair.both().is_none_or(|(a, b)| a != b));
    assert_eq!(changed, None, "seed {seed}: the memo changes the result of\n{site}");

    let (blind, none) = (statuses(&blind[0]), Vec::new());
    let count = |statuses: &[String], wanted: &str| statuses.iter().filter(|status| *status == wanted).count();
    let flipped = known.keys().chain(blind.keys()).unique().filter_map(|place| {
        let [known, blind] = [&known, &blind].map(|all| all.get(place).unwrap_or(&none));
        let possible = count(blind, "ran")..=count(blind, "ran") + count(blind, "maybe");
        let holds = possible.contains(&count(known, "ran")) && count(blind, "failed") + count(known, "failed") == 0;
        let line = site.lines().nth(place.1 as usize - 1).unwrap_or_default();
        (!holds).then(|| format!("seed {seed}, {place:?}: {known:?} became {blind:?}: {line}"))
    });
    (flipped.take(1).collect(), blind.values().flatten().filter(|status| *status != "maybe").count())
}

#[test]
fn an_unknown_input_may_blur_a_verdict_but_never_flips_it() {
    let seeds = std::env::var("SEEDS").map_or(150, |count| count.parse().unwrap());
    let (flipped, decided): (Vec<_>, Vec<_>) =
        cases::with_large_stacks(|| (0..seeds).into_par_iter().map(flips).unzip());
    assert_eq!(flipped.concat().join("\n"), "");
    assert!(decided.iter().sum::<usize>() > 10 * seeds as usize, "nearly everything is `maybe`");
}

#[test]
fn threads_change_no_byte_of_a_suite() {
    const SCENARIOS: u64 = 24;
    let mut files = vec![("hosts".to_owned(), "h1 tier=a\nh2 tier=b\nh3 tier=b\n".to_owned())];
    for seed in 0..SCENARIOS {
        let (mut random, shared) = (Rng::with_seed(seed), seed % 4);
        let include =
            format!("- hosts: all\n  tasks: [include_tasks: '{{{{ part }}}}.yml']\n{}", playbook(&mut random));
        let facts = format!("facts: {{all: {{pkg_mgr: {}}}}}", pick(&mut random, &WORDS));
        let scenario =
            format!("playbook: site{shared}.yml\ninventory: hosts\nextra_vars: {{part: part{seed}}}\n{facts}");
        files.push((format!("part{seed}.yml"), task(&mut random, "")));
        files.push((format!("case{seed}.yml"), format!("{scenario}\nsnapshot: true\n")));
        files.extend((seed == shared).then(|| (format!("site{seed}.yml"), include)));
    }
    let outputs = |jobs: usize| {
        let scratch = Scratch::new(&files.iter().map(|(name, text)| (&**name, &**text)).collect_vec());
        let report = scratch.run(&format!("test --update --coverage --format json --jobs {jobs}")).stdout;
        let snapshot = |seed| std::fs::read_to_string(scratch.path(&format!("snapshots/case{seed}.snap.yml"))).unwrap();
        (report, (0..SCENARIOS).map(snapshot).collect_vec())
    };
    let alone = outputs(1);
    [2, 8].into_iter().for_each(|jobs| assert_eq!(outputs(jobs), alone));
}
