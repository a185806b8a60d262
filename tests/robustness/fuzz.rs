//! Feeds mutated files to every parser, and mutated cases to whole runs.
//!
//! Each test makes a few seeded attempts. `FUZZ_SECONDS=600 cargo test --profile fuzz --test robustness fuzz` goes on
//! for that long, from the seed `FUZZ_SEED`. A panic names its seed and its input.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use fastrand::Rng;
use itertools::Itertools;
use playsim::definition::Definitions;
use playsim::inventory;
use playsim::load::parse_key_values;
use playsim::scenario::log::Log;
use playsim::semantics::Semantics;
use playsim::source::{Disk, SourceFile, Sources, open_vault};
use playsim::template::{Engine, Plain};
use playsim::value::{Unknown, Value};
use playsim::yaml;

use crate::cases::{self, FIXTURES};
use crate::support::Scratch;

const SLOW: Duration = Duration::from_secs(60);
const VERSIONS: [&str; 5] = ["1.9", "2.2", "2.9", "2.18", "2.21"];
/// Pieces that mean something to one parser or another.
const PIECES: &str = "{{ }} {% %} {# #} [ ] ( ) { } \" ' \\ : = , | * ! & ~ - . % \n \r \t \0 é 𝄞 \u{feff} 0 -1 \
    9223372036854775807 -9223372036854775808 1e999 [0:9] [a:z:0] [-9:] null omit hostvars vars item &a *a <<: !vault !unsafe";

fn files(pattern: &str) -> Vec<PathBuf> {
    let files = glob::glob(pattern).unwrap().map(Result::unwrap).filter(|path| path.is_file());
    files.filter(|path| !path.iter().any(|part| part == "expected")).collect()
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into()
}

fn corpus(pattern: &str) -> Vec<String> {
    files(&format!("{FIXTURES}/**/{pattern}")).iter().map(|path| read(path)).collect()
}

/// What follows the key on each line of the cases that holds `needle`.
fn values_with(needle: &str) -> Vec<String> {
    let value = |line: &str| Some(line.contains(needle).then(|| line.split_once(": "))??.1.trim_matches('"').into());
    corpus("*.yml").iter().flat_map(|text| text.lines().filter_map(value)).collect()
}

fn mutated(random: &mut Rng, text: &str, donors: &[String]) -> String {
    let is_edge = |character: char| !character.is_alphanumeric() && character != '_';
    let mut words = text.split_inclusive(is_edge).collect_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=words.len());
        let end = words.len().min(start + random.usize(0..3));
        let donor = donors[random.usize(..donors.len())].split_inclusive(is_edge).collect_vec();
        let new = match random.u8(0..4) {
            0 => Vec::new(),
            1 => random.choice(PIECES.split(' ').collect_vec()).into_iter().collect(),
            2 => words[start..end].repeat(random.usize(2..40)),
            _ => donor.iter().copied().skip(random.usize(..=donor.len())).take(random.usize(1..6)).collect(),
        };
        words.splice(start..end, new);
    }
    words.concat()
}

/// `attempt` gets a version of Ansible, the index of a text and that text mutated.
fn fuzz(name: &str, texts: &[String], attempts: u64, attempt: impl Fn(&str, usize, &str) + Sync) {
    assert!(!texts.is_empty());
    let number = |name| env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let (first, end) = (
        number("FUZZ_SEED").unwrap_or(0),
        number("FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds)),
    );
    let seeds = (first..).take_while(|seed| end.map_or(*seed < first + attempts, |end| Instant::now() < end));
    let crashes = |seed: u64| {
        let (mut random, start) = (Rng::with_seed(seed), Instant::now());
        let index = random.usize(..texts.len());
        let (version, text) = (random.choice(VERSIONS).unwrap(), mutated(&mut random, &texts[index], texts));
        let survives = catch_unwind(AssertUnwindSafe(|| attempt(version, index, &text))).is_ok();
        (!survives || start.elapsed() > SLOW).then(|| format!("seed {seed}, Ansible {version}: {text:.2000}"))
    };
    let (count, crashed) = cases::with_large_stacks(|| {
        seeds.fold((0, Vec::new()), |(count, crashed), seed| {
            (count + 1, crashed.into_iter().chain(crashes(seed)).take(5).collect())
        })
    });
    println!("{name}: {count} inputs");
    assert_eq!(crashed.join("\n\n"), "");
}

fn engine(version: &str, root: PathBuf) -> Engine {
    let semantics = Semantics { version: version.parse().unwrap(), ..Semantics::default() };
    Engine::new(Arc::new(semantics), Arc::new(Sources::new(root, Box::new(Disk))))
}

#[test]
fn yaml_files() {
    let scratch = Scratch::new(&[]);
    fuzz("YAML", &corpus("*.yml"), 500, |version, _, text| {
        let engine = engine(version, scratch.path(""));
        _ = yaml::parse(&engine.sources().add("fuzz.yml", text), engine.sources(), engine.semantics());
    });
}

#[test]
fn ini_inventories() {
    let scratch = Scratch::new(&[]);
    fuzz("INI", &corpus("hosts").into_iter().unique().collect_vec(), 300, |version, _, text| {
        fs::write(scratch.path("hosts"), text).unwrap();
        let source = scratch.path("hosts").to_string_lossy().into();
        inventory::load(&[source], &engine(version, scratch.path(""))).0.groups_value();
    });
}

#[test]
fn key_value_arguments() {
    fuzz("k=v", &values_with("="), 2000, |_, index, text| _ = parse_key_values(text, index % 2 == 0));
}

#[test]
fn host_patterns() {
    let scratch = Scratch::new(&[("hosts", "[web]\nweb[1:3]\n[db]\ndb1\n::1\n")]);
    let engine = engine("2.21", scratch.path(""));
    let (inventory, _) = inventory::load(&[scratch.path("hosts").to_string_lossy().into()], &engine);
    let patterns = values_with("hosts: ").into_iter().unique().collect_vec();
    fuzz("patterns", &patterns, 2000, |_, _, text| _ = inventory.select(text, &Semantics::default()));
}

#[test]
fn expressions() {
    let scratch = Scratch::new(&[]);
    let recorded = corpus("expressions/*.txt");
    let recorded = recorded.iter().flat_map(|text| text.lines()).filter(|line| !line.starts_with([' ', '#']));
    let texts = [values_with("{{"), corpus("*.j2"), recorded.map(|line| format!("{{{{ {line} }}}}")).collect()];
    fuzz("Jinja", &texts.concat(), 2000, |version, _, text| {
        let engine = engine(version, scratch.path(""));
        // An undefined variable ends an evaluation early, and an unknown one does not.
        let opaque = (text.len() % 2 == 0).then(|| Unknown::unmodelled("any variable").into());
        let resolver = Plain::new(&engine, vec![Definitions { opaque, ..Definitions::default() }.into()]);
        _ = engine.render(&Value::written(text), &resolver).and_then(|value| engine.finish(value, &resolver));
        engine.explain(&text.trim_matches(['{', '}']).into(), &resolver);
    });
}

#[test]
fn vault_envelopes() {
    let vaults = corpus("*.yml").into_iter().filter(|text| text.starts_with("$ANSIBLE_VAULT")).collect_vec();
    fuzz("vault", &vaults, 30, |_, _, text| _ = open_vault(text, b"password"));
}

#[test]
fn logs_of_real_runs() {
    fuzz("logs", &corpus("*.log"), 200, |_, _, text| {
        _ = Log::read(&SourceFile { text: text.into(), ..SourceFile::default() })
    });
}

#[test]
fn whole_runs() {
    let of_case =
        |case: PathBuf| files(&format!("{}/**/*", case.display())).into_iter().map(move |file| (case.clone(), file));
    let all = cases::all().into_iter().flat_map(of_case).collect_vec();
    fuzz("whole runs", &all.iter().map(|(_, file)| read(file)).collect_vec(), 200, |version, index, text| {
        let (case, changed) = &all[index];
        let copy = |(_, file): &(PathBuf, PathBuf)| {
            let name = file.strip_prefix(case).unwrap().to_string_lossy().into_owned();
            (name, if file == changed { text.into() } else { read(file) })
        };
        let copies = all.iter().filter(|(other, _)| other == case).map(copy).collect_vec();
        let scratch = Scratch::new(&copies.iter().map(|(name, text)| (&**name, &**text)).collect_vec());
        if let Some(mut inputs) = cases::inputs(&scratch.path(""), version) {
            if text.len() % 2 == 0 {
                inputs.stubs = Default::default();
            }
            cases::outputs(inputs);
        }
    });
}
