//! Ansible's own filters, and those of common collections.
//!
//! A filter gives Ansible's value, fails where Ansible fails, or stops with an unknown: never a guess.

/// Declares a function from names to filters. Each row says what the filter takes, and the kind that it gives.
macro_rules! filters {
    ($table:ident: $($name:literal $(| $alias:literal)* => $input:ident -> $kind:ident, $run:expr;)*) => {
        fn $table(name: &str) -> Option<Function> {
            match name {
                $($name $(| $alias)* => Some(Function::new(Input::$input, Kind::$kind, |context, input, arguments| {
                    let run: fn(&dyn Context, &Value, &Arguments) -> Outcome<Value> = $run;
                    run(context, input, arguments).or_else(|stop| stop.settle($name, Kind::$kind, input, arguments))
                })),)*
                _ => None,
            }
        }
    };
}

mod addresses;
mod chance;
pub mod dates;
mod digests;
mod encodings;
mod general;
mod json;
mod lists;
mod maps;
mod merge;
mod numbers;
mod operands;
mod paths;
mod patterns;
mod query;
mod scalars;
mod sets;
mod tables;
#[cfg(test)]
mod tests;
pub(super) mod urls;
mod yaml;

use self::operands::{Outcome, Stop};
use super::{Arguments, Context, Function, Input};
use crate::semantics::Semantics;
use crate::semantics::filters::having_filter;
use crate::value::{Kind, Value};

/// The filter of this name, which comes without `ansible.builtin.`.
pub fn find(name: &str) -> Option<Function> {
    match name.rsplit_once('.') {
        None => builtin(name).or_else(|| moved_to_general(name)).or_else(|| moved_to_utils(name)),
        Some(("community.general", name)) => general(name).or_else(|| moved_to_general(name)),
        Some(("ansible.utils" | "ansible.netcommon", name)) => moved_to_utils(name),
        Some(_) => None,
    }
}

/// Whether the imitated version has a filter that [`find`] knows.
pub fn is_available(name: &str, semantics: &Semantics) -> bool {
    having_filter(name).is_none_or(|versions| semantics.has(versions))
}

filters! { builtin:
    "bool" => Raw -> Bool, scalars::bool;
    "ternary" => Raw -> Any, scalars::ternary;
    "type_debug" => Raw -> Str, scalars::type_debug;
    "quote" => Known -> Str, scalars::quote;
    "comment" => Known -> Str, scalars::comment;
    "split" => Known -> List, scalars::split;

    "regex_replace" => Known -> Str, patterns::replace;
    "regex_search" => Known -> Any, patterns::search;
    "regex_findall" => Known -> List, patterns::find_all;
    "regex_escape" => Known -> Str, patterns::escape;

    "to_json" => Known -> Str, json::to_json;
    "to_nice_json" => Known -> Str, json::to_nice_json;
    "from_json" => Known -> Any, json::from_json;
    "to_yaml" => Known -> Str, yaml::to_yaml;
    "to_nice_yaml" => Known -> Str, yaml::to_nice_yaml;
    "from_yaml" => Shallow -> Any, yaml::from_yaml;
    "from_yaml_all" => Shallow -> Any, yaml::from_yaml_all;

    "b64encode" => Known -> Str, encodings::b64encode;
    "b64decode" => Known -> Str, encodings::b64decode;
    "urldecode" => Known -> Str, urls::urldecode;
    "urlsplit" => Known -> Any, urls::urlsplit;
    "hash" => Known -> Str, digests::hash;
    "sha1" | "checksum" => Known -> Str, digests::fixed::<sha1::Sha1>;
    "md5" => Known -> Str, digests::fixed::<md5::Md5>;
    "to_uuid" => Known -> Str, digests::to_uuid;
    "password_hash" => Known -> Str, digests::password_hash;
    "vault" => Known -> Str, digests::vault;
    "unvault" => Raw -> Str, digests::unvault;

    "basename" => Known -> Str, |_, path, arguments| paths::part(path, arguments, |path| paths::split(path).1.into());
    "dirname" => Known -> Str, |_, path, arguments| paths::part(path, arguments, |path| paths::split(path).0.into());
    "splitext" => Known -> List, |_, path, arguments| paths::part(path, arguments, paths::splitext);
    "normpath" => Known -> Str, |_, path, arguments| paths::part(path, arguments, |path| paths::normal(path).into());
    "win_basename" => Known -> Str, |_, path, arguments| paths::part(path, arguments, paths::win_basename);
    "win_dirname" => Known -> Str, |_, path, arguments| paths::part(path, arguments, paths::win_dirname);
    "win_splitdrive" => Known -> List, |_, path, arguments| paths::part(path, arguments, paths::win_splitdrive);
    "path_join" => Known -> Str, paths::join;
    "commonpath" => Known -> Str, paths::commonpath;
    "relpath" => Known -> Str, paths::relpath;
    "realpath" => Known -> Str, paths::realpath;
    "expanduser" => Known -> Str, paths::expanduser;
    "expandvars" => Known -> Str, paths::expandvars;
    "fileglob" => Known -> List, paths::fileglob;

    "combine" => Raw -> Map, merge::combine;
    "dict2items" => Shallow -> List, maps::dict2items;
    "items2dict" => Shallow -> Map, maps::items2dict;
    "rekey_on_member" => Shallow -> Map, maps::rekey_on_member;
    "extract" => Raw -> Any, maps::extract;
    "subelements" => Shallow -> List, maps::subelements;

    "flatten" => Shallow -> List, lists::flatten;
    "zip" => Shallow -> List, lists::zip;
    "zip_longest" => Shallow -> List, lists::zip_longest;
    "product" => Shallow -> List, lists::product;
    "permutations" => Shallow -> List, lists::permutations;
    "combinations" => Shallow -> List, lists::combinations;
    "union" => Shallow -> List, sets::builtin::<{ sets::UNION }>;
    "intersect" => Shallow -> List, sets::builtin::<{ sets::INTERSECTION }>;
    "difference" => Shallow -> List, sets::builtin::<{ sets::DIFFERENCE }>;
    "symmetric_difference" => Shallow -> List, sets::builtin::<{ sets::SYMMETRIC_DIFFERENCE }>;

    "log" => Known -> Number, numbers::log;
    "pow" => Known -> Number, numbers::pow;
    "root" => Known -> Number, numbers::root;
    "human_readable" => Known -> Str, numbers::human_readable;
    "human_to_bytes" => Known -> Number, numbers::human_to_bytes;

    "random" => Shallow -> Any, chance::random;
    "shuffle" => Shallow -> List, chance::shuffle;
    "to_datetime" => Known -> Any, dates::to_datetime;
    "strftime" => Known -> Str, dates::strftime;
}

filters! { moved_to_general:
    "json_query" => Raw -> Any, query::json_query;
    "random_mac" => Known -> Str, chance::random_mac;
}

filters! { general:
    "dict" => Shallow -> Map, general::dict;
    "dict_kv" => Shallow -> Map, general::dict_kv;
    "groupby_as_dict" => Shallow -> Map, general::groupby_as_dict;
    "counter" => Known -> Map, general::counter;
    "accumulate" => Known -> List, general::accumulate;
    "version_sort" => Known -> List, general::version_sort;
    "keep_keys" => Shallow -> List, general::select_keys::<true>;
    "remove_keys" => Shallow -> List, general::select_keys::<false>;
    "replace_keys" => Shallow -> List, general::replace_keys;
    "lists_mergeby" => Shallow -> List, merge::lists_mergeby;
    "lists_union" => Known -> List, sets::ordered::<{ sets::UNION }>;
    "lists_intersect" => Known -> List, sets::ordered::<{ sets::INTERSECTION }>;
    "lists_difference" => Known -> List, sets::ordered::<{ sets::DIFFERENCE }>;
    "lists_symmetric_difference" => Known -> List, sets::ordered::<{ sets::SYMMETRIC_DIFFERENCE }>;
    "crc32" => Known -> Str, digests::crc32;
    "from_csv" => Known -> List, tables::from_csv;
    "from_ini" => Known -> Map, tables::from_ini;
    "to_ini" => Known -> Str, tables::to_ini;
    "to_time_unit" => Known -> Number, |_, input, arguments| numbers::duration(input, arguments, None);
    "to_milliseconds" => Known -> Number, |_, input, arguments| numbers::duration(input, arguments, Some("ms"));
    "to_seconds" => Known -> Number, |_, input, arguments| numbers::duration(input, arguments, Some("s"));
    "to_minutes" => Known -> Number, |_, input, arguments| numbers::duration(input, arguments, Some("m"));
    "to_hours" => Known -> Number, |_, input, arguments| numbers::duration(input, arguments, Some("h"));
    "to_days" => Known -> Number, |_, input, arguments| numbers::duration(input, arguments, Some("d"));
    "to_weeks" => Known -> Number, |_, input, arguments| numbers::duration(input, arguments, Some("w"));
    "to_months" => Known -> Number, |_, input, arguments| numbers::duration(input, arguments, Some("mo"));
    "to_years" => Known -> Number, |_, input, arguments| numbers::duration(input, arguments, Some("y"));
}

filters! { moved_to_utils:
    "ipaddr" => Known -> Any, addresses::ipaddr;
    "ipv4" => Known -> Any, addresses::of_version::<4>;
    "ipv6" => Known -> Any, addresses::of_version::<6>;
    "ipwrap" => Known -> Any, addresses::ipwrap;
    "ipmath" => Known -> Str, addresses::ipmath;
    "ipsubnet" => Known -> Any, addresses::ipsubnet;
    "nthhost" => Known -> Any, addresses::nthhost;
    "next_nth_usable" => Known -> Any, addresses::nth_usable::<1>;
    "previous_nth_usable" => Known -> Any, addresses::nth_usable::<-1>;
    "network_in_network" => Known -> Bool, addresses::network_in::<false>;
    "network_in_usable" => Known -> Bool, addresses::network_in::<true>;
    "reduce_on_network" => Known -> List, addresses::reduce_on_network;
    "cidr_merge" => Known -> Any, addresses::cidr_merge;
    "ip4_hex" => Known -> Str, addresses::ip4_hex;
    "hwaddr" | "macaddr" => Known -> Any, addresses::hwaddr;
    "slaac" => Known -> Any, addresses::slaac;
    "parse_cli" | "parse_cli_textfsm" | "parse_xml" | "type5_pw" | "hash_salt" | "comp_type5" | "vlan_parser"
        => Known -> Any, |_, _, _| Err(Stop::Unmodelled("a filter for network devices".into()));
}
