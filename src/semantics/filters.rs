//! Differences in Ansible's own filters and lookups.

use super::Behaviour;

/// `(?i)` may stand anywhere in a pattern. Python 3.11, which 2.18 is the first to require, wants it at the start.
pub const REGEX_FLAGS_ANYWHERE: Behaviour = Behaviour::before(2, 18);
/// `none | bool` is null, and not false.
pub const BOOL_KEEPS_NULL: Behaviour = Behaviour::before(2, 19);
/// `none | quote` is `''`, and not `None`.
pub const QUOTE_EMPTIES_NULL: Behaviour = Behaviour::since(2, 11);
/// `type_debug` shows the subclasses of `str` that YAML and unsafe text have.
pub const TEXT_SUBCLASSES: Behaviour = Behaviour::since(2, 0).until(2, 19);
/// So has what `string` and `to_json` give.
pub const VERBATIM_SUBCLASS: Behaviour = Behaviour::since(2, 13).until(2, 19);
/// Numbers from YAML are subclasses too, which JMESPath's functions refuse.
pub const NUMBER_SUBCLASSES: Behaviour = Behaviour::since(2, 19);
/// `json_query` tells JMESPath about the subclasses of `str`.
pub const QUERY_KNOWS_SUBCLASSES: Behaviour = Behaviour::since(2, 10);
/// `hash` with an unknown digest fails, instead of giving null.
pub const UNKNOWN_DIGEST_FAILS: Behaviour = Behaviour::since(2, 11);
/// `password_hash` makes half a million rounds unless told otherwise, instead of 5000.
pub const MANY_HASH_ROUNDS: Behaviour = Behaviour::since(2, 12);
/// `password_hash` has libxcrypt make a salt out of the given one.
pub const DERIVED_SALT: Behaviour = Behaviour::since(2, 21);
/// `flatten` drops all that follows a null.
pub const FLATTEN_STOPS_AT_NULL: Behaviour = Behaviour::before(2, 11);
/// `combine` flattens its operands by one level and takes `list_merge`.
pub const COMBINE_FLATTENS: Behaviour = Behaviour::since(2, 10);
/// `extract` of a missing first key is undefined, instead of an error.
pub const EXTRACT_IS_LENIENT: Behaviour = Behaviour::since(2, 10);
/// `union` and its like go through Jinja's `unique`, which ignores case.
pub const SETS_IGNORE_CASE: Behaviour = Behaviour::since(2, 8).until(2, 12);
/// `union` and its like use Python's sets whenever the elements allow.
pub const REAL_SETS: Behaviour = Behaviour::since(2, 16);
/// `human_to_bytes` refuses spaces before, text after, and units that merely start well.
pub const STRICT_SIZES: Behaviour = Behaviour::since(2, 18);
/// The keys of a map become text before `to_json` sorts them.
pub const JSON_SORTS_KEYS_AS_TEXT: Behaviour = Behaviour::since(2, 19);
/// Where `to_nice_json` fails, it gives what `to_json` does.
pub const NICE_JSON_FALLS_BACK: Behaviour = Behaviour::since(2, 7).until(2, 10);
/// `to_nice_json` ignores `separators`, instead of failing.
pub const NICE_JSON_IGNORES_SEPARATORS: Behaviour = Behaviour::since(2, 18);
/// YAML is written by PyYAML's own emitter, which ends a lone plain scalar with `...` and keeps emoji.
pub const PYTHON_YAML_EMITTER: Behaviour = Behaviour::before(2, 12);
/// `strftime` is the C library's, which calls universal time `GMT` and has no `%f`.
pub const STRFTIME_IS_LIBCS: Behaviour = Behaviour::before(2, 21);
/// `none | from_yaml_all` is an empty list.
pub const NULL_HAS_NO_DOCUMENTS: Behaviour = Behaviour::since(2, 19);
/// `to_datetime` reads the day before the month unless it is given a format.
pub const DAY_BEFORE_MONTH: Behaviour = Behaviour::before(2, 4);
/// The address filters are a collection's: they check and convert their arguments, and know more edge cases.
pub const COLLECTION_ADDRESSES: Behaviour = Behaviour::since(2, 10);
/// To a plugin, `hostvars` and each host in it are instances of `dict`.
pub const HOSTVARS_ARE_DICTS: Behaviour = Behaviour::before(2, 5);

pub const COLLECTION_FILTERS: Behaviour = Behaviour::since(2, 9);
pub const RANDOM_SEED: Behaviour = Behaviour::since(2, 3);
pub const BASE64_ENCODING: Behaviour = Behaviour::since(2, 6);
pub const BASE64_URLSAFE: Behaviour = Behaviour::since(2, 19);
pub const TERNARY_NULL: Behaviour = Behaviour::since(2, 8);
pub const DICT2ITEMS_NAMES: Behaviour = Behaviour::since(2, 8);
pub const REPLACE_MULTILINE: Behaviour = Behaviour::since(2, 10);
pub const REPLACE_COUNT: Behaviour = Behaviour::since(2, 17);
pub const UUID_NAMESPACE: Behaviour = Behaviour::since(2, 10);
pub const FLATTEN_SKIP_NULLS: Behaviour = Behaviour::since(2, 11);
pub const STRFTIME_UTC: Behaviour = Behaviour::since(2, 14);
pub const NICE_YAML_FLOW_STYLE: Behaviour = Behaviour::since(2, 19);

/// The versions that have the filter of this name, if only some do.
pub fn having_filter(name: &str) -> Option<Behaviour> {
    let since = |minor| Behaviour::since(2, minor);
    // Ansible routes these names to `ansible.netcommon`, whose later releases pass on only `ipaddr`, `ipv4` and `ipv6`.
    let routed = |versions: Behaviour| versions.until(2, 18);
    Some(match name.strip_prefix("ansible.netcommon.").unwrap_or(name) {
        "combine" | "comment" | "human_readable" | "regex_escape" | "splitext" => since(0),
        "win_basename" | "win_dirname" | "win_splitdrive" => since(0),
        "extract" | "regex_findall" | "regex_search" => since(1),
        "human_to_bytes" | "json_query" | "to_datetime" => since(2),
        "combinations" | "permutations" | "type_debug" | "zip" | "zip_longest" => since(3),
        "strftime" | "urlsplit" => since(4),
        "flatten" | "product" | "rekey_on_member" => since(5),
        "dict2items" | "expandvars" | "subelements" => since(6),
        "from_yaml_all" | "items2dict" | "random_mac" => since(7),
        "urldecode" => since(8),
        "path_join" => since(10),
        "split" => since(11),
        "unvault" | "vault" => since(12),
        "commonpath" | "normpath" => since(15),
        "hwaddr" | "ipsubnet" | "ipwrap" | "nthhost" => routed(Behaviour::since(1, 9)),
        "slaac" => routed(since(0)),
        "ip4_hex" => routed(since(1)),
        "network_in_network" | "network_in_usable" | "next_nth_usable" | "previous_nth_usable" => routed(since(4)),
        "reduce_on_network" => routed(since(5)),
        "cidr_merge" => routed(since(6)),
        "ipmath" => routed(since(7)),
        "macaddr" if name == "macaddr" => Behaviour::before(2, 10),
        _ => return name.contains('.').then_some(COLLECTION_FILTERS),
    })
}
