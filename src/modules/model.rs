//! What `data/modules/models.yml` says of a builtin module: its arguments, its result, and check mode.

use std::sync::{Arc, LazyLock};

use super::{Call, Failure, FailureKind, spec, table};
use crate::semantics::Semantics;
use crate::value::{Data, Error, Kind, Map, Unknown, Value};
use crate::yaml;

pub fn built_in_data(text: &str) -> Value {
    yaml::parse_value(text, &Semantics::default()).expect("valid built-in data")
}

pub struct Model(Value);

impl Model {
    /// None for a module that playsim does not know, or of which the project has its own.
    pub fn of(call: &Call) -> Option<Self> {
        static MODELS: LazyLock<Value> = LazyLock::new(|| built_in_data(include_str!("../../data/modules/models.yml")));
        let model = call.task.is_builtin().then(|| MODELS.get(call.module)).flatten();
        model.filter(|_| call.loader.module_source(call.task).is_none()).map(Self)
    }

    pub fn varies(&self) -> bool {
        self.0.get("varies").is_some()
    }

    pub fn only_reads(&self) -> bool {
        self.0.get("returns").and_then(|returns| returns.get("changed")?.as_bool()) == Some(false)
    }

    pub fn supports_check_mode(&self, call: &Call) -> Option<bool> {
        let declared = || table::spec_of(call.module, call.view.semantics())?.get("supports_check_mode");
        self.0.get("check_mode").or_else(declared)?.as_bool()
    }

    /// Fails if every module that may get the arguments refuses them.
    pub fn check_arguments(&self, call: &Call) -> Result<(), Failure> {
        // A collection that is not at hand may have a namesake, and `use` may name any module.
        let may_be_other = call.task.full_module == call.task.module && !call.task.collections.is_empty();
        let Some(args) = call.args.as_map().filter(|_| !may_be_other && call.argument(&["use"]).is_none()) else {
            return Ok(());
        };
        let (kept, semantics) = (spec::items(self.0.get("keeps")), call.view.semantics());
        let handed_on = args.iter().filter(|(name, _)| !kept.contains(name) && !name.text().starts_with("_ansible_"));
        let handed_on = handed_on.map(|(name, value)| (name.clone(), value.clone())).collect();
        let handed_on = Value::from(Map::with_rest(handed_on, args.rest().cloned())).marked(call.args.marks);
        let backends = Some(spec::items(self.0.get("backends"))).filter(|named| !named.is_empty());
        let backends = backends.unwrap_or_else(|| vec![call.module.into()]);
        let specs = backends.iter().filter_map(|backend| table::spec_of(&backend.text(), semantics));
        let violations: Option<Vec<_>> = specs.map(|spec| spec::check(&spec, &handed_on, semantics).err()).collect();
        let Some(violation) = violations.into_iter().flatten().next() else { return Ok(()) };
        let last = table::last_version_with(&backends[0].text(), &violation.argument, semantics);
        let history = last.map(|last| format!(" (Ansible {last} was the last to have it)")).unwrap_or_default();
        let error = Error::failure(format!("`{}` refuses its arguments: {}{history}", call.module, violation.message));
        Err(Failure::new(FailureKind::Module, error, call.span_of(&violation.argument)))
    }

    /// The entries of a successful call, whose unknowns are parts of `result`.
    pub fn shape(&self, result: &Unknown) -> Value {
        self.0.get("returns").map(|returns| filled(&returns, result.clone())).unwrap_or_default()
    }
}

fn filled(shape: &Value, unknown: Unknown) -> Value {
    let of_kind = |kind, truth| Unknown { exists: true, kind, truth, ..unknown.clone() }.into();
    match (&shape.data, shape.as_str()) {
        (Data::Map(map), _) => {
            let entries = map.iter().map(|(key, part)| (key.clone(), filled(part, unknown.field(&key.text()))));
            Map::with_rest(entries.collect(), Some(Arc::new(unknown.clone()))).into()
        }
        (_, Some("text")) => of_kind(Kind::Str, None),
        (_, Some("words")) => of_kind(Kind::Str, Some(true)),
        (_, Some("number")) => of_kind(Kind::Number, None),
        (_, Some("flag")) => of_kind(Kind::Bool, None),
        (_, Some("list")) => of_kind(Kind::List, None),
        (_, Some("map")) => of_kind(Kind::Map, None),
        (data, _) => Value::new(data.clone()),
    }
}
