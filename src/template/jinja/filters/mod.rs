//! The filters that come with Jinja2, as Ansible wraps them.

mod links;
mod markup;
mod numbers;
mod ordering;
mod pprint;
mod selecting;
mod sequences;
mod text;
mod wordwrap;

pub use ordering::{group_field, sorted_by_keys};

use crate::template::Function;
use crate::template::Input::{Known, Raw, Shallow};
use crate::value::Kind;

/// `default` is the evaluator's, and `random` is Ansible's own.
pub fn filter(name: &str) -> Option<Function> {
    Some(match name {
        "abs" => Function::new(Known, Kind::Number, numbers::abs),
        "attr" => Function::new(Shallow, Kind::Any, selecting::attr),
        "batch" => Function::new(Shallow, Kind::List, sequences::batch),
        "capitalize" => Function::new(Known, Kind::Str, text::capitalize),
        "center" => Function::new(Known, Kind::Str, text::center),
        "count" | "length" => Function::new(Shallow, Kind::Number, sequences::length),
        "dictsort" => Function::new(Shallow, Kind::List, ordering::dictsort),
        "e" | "escape" => Function::new(Known, Kind::Str, markup::escape),
        "filesizeformat" => Function::new(Known, Kind::Str, numbers::filesizeformat),
        "first" => Function::new(Shallow, Kind::Any, sequences::first),
        "float" => Function::new(Known, Kind::Number, numbers::float),
        "forceescape" => Function::new(Known, Kind::Str, markup::forceescape),
        "format" => Function::new(Raw, Kind::Str, text::format),
        "groupby" => Function::new(Shallow, Kind::List, ordering::groupby),
        "indent" => Function::new(Known, Kind::Str, text::indent),
        "int" => Function::new(Known, Kind::Number, numbers::int),
        "items" => Function::new(Raw, Kind::List, sequences::items),
        "join" => Function::new(Shallow, Kind::Str, sequences::join),
        "last" => Function::new(Shallow, Kind::Any, sequences::last),
        "list" => Function::new(Shallow, Kind::List, sequences::list),
        "lower" => Function::new(Known, Kind::Str, text::lower),
        "map" => Function::new(Shallow, Kind::List, selecting::map),
        "max" => Function::new(Shallow, Kind::Any, ordering::max),
        "min" => Function::new(Shallow, Kind::Any, ordering::min),
        "pprint" => Function::new(Known, Kind::Str, pprint::pprint),
        "reject" => Function::new(Shallow, Kind::List, selecting::reject),
        "rejectattr" => Function::new(Shallow, Kind::List, selecting::rejectattr),
        "replace" => Function::new(Known, Kind::Str, text::replace),
        "reverse" => Function::new(Shallow, Kind::Any, sequences::reverse),
        "round" => Function::new(Known, Kind::Number, numbers::round),
        "safe" => Function::new(Known, Kind::Str, markup::safe),
        "select" => Function::new(Shallow, Kind::List, selecting::select),
        "selectattr" => Function::new(Shallow, Kind::List, selecting::selectattr),
        "slice" => Function::new(Shallow, Kind::List, sequences::slice),
        "sort" => Function::new(Shallow, Kind::List, ordering::sort),
        "string" => Function::new(Known, Kind::Str, text::to_string),
        "striptags" => Function::new(Known, Kind::Str, markup::striptags),
        "sum" => Function::new(Shallow, Kind::Any, sequences::sum),
        "title" => Function::new(Known, Kind::Str, text::title),
        "tojson" => Function::new(Known, Kind::Str, markup::tojson),
        "trim" => Function::new(Known, Kind::Str, text::trim),
        "truncate" => Function::new(Known, Kind::Str, text::truncate),
        "unique" => Function::new(Shallow, Kind::List, ordering::unique),
        "upper" => Function::new(Known, Kind::Str, text::upper),
        "urlencode" => Function::new(Known, Kind::Str, markup::urlencode),
        "urlize" => Function::new(Known, Kind::Str, links::urlize),
        "wordcount" => Function::new(Known, Kind::Number, text::wordcount),
        "wordwrap" => Function::new(Known, Kind::Str, wordwrap::wordwrap),
        "xmlattr" => Function::new(Known, Kind::Str, markup::xmlattr),
        _ => return None,
    })
}
