//! The manual page and the reference in `docs/cli.md`, both made from the definition of the flags.

use std::io::{self, Write};

use clap::Command;

/// One page, with a section for each command.
pub fn write_manual_page(mut command: Command, out: &mut dyn Write) -> io::Result<()> {
    command.build();
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    for subcommand in command.get_subcommands() {
        let page = clap_mangen::Man::new(subcommand.clone());
        let mut sections = Vec::new();
        page.render_synopsis_section(&mut sections)?;
        page.render_description_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        writeln!(out, ".SH \"PLAYSIM {}\"", subcommand.get_name().to_uppercase())?;
        write!(out, "{}", String::from_utf8_lossy(&sections).replace(".SH ", ".SS "))?;
    }
    page.render_extra_section(out)
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use clap::{Arg, CommandFactory};
    use itertools::Itertools;

    use super::*;
    use crate::cli::Cli;

    const MARK: &str = "<!-- Generated from here on: UPDATE_DOCS=1 cargo test --lib manual -->\n";

    fn row(argument: &Arg) -> String {
        let short = argument.get_short().map(|letter| format!("-{letter}"));
        let long = argument.get_long().map(|word| format!("--{word}"));
        let value = argument.get_value_names().filter(|_| argument.get_action().takes_values());
        let spelling = format!("{} {}", short.into_iter().chain(long).join(", "), value.unwrap_or_default().join(" "));
        let mut help =
            argument.get_long_help().or(argument.get_help()).map(|help| help.to_string()).unwrap_or_default();
        for choice in argument.get_possible_values().iter().filter(|_| value.is_some()) {
            let meaning = choice.get_help().map(|meaning| format!(": {meaning}")).unwrap_or_default();
            help += &format!("\n- `{}`{meaning}", choice.get_name());
        }
        format!("| `{}` | {} |\n", spelling.trim(), help.replace('\n', "<br>"))
    }

    /// Flags under a heading are shared between commands, and are listed once.
    fn reference(mut command: Command) -> String {
        command.build();
        let mut own = Vec::new();
        let mut shared = indexmap::IndexMap::<String, indexmap::IndexSet<String>>::new();
        for subcommand in command.get_subcommands_mut() {
            let usage = subcommand.render_usage().to_string().replace("Usage: ", "");
            let about = subcommand.get_about().map(ToString::to_string).unwrap_or_default();
            let mut rows = String::new();
            for argument in subcommand.get_arguments().filter(|flag| !flag.is_hide_set() && flag.get_id() != "help") {
                match argument.get_help_heading() {
                    Some(heading) => _ = shared.entry(heading.into()).or_default().insert(row(argument)),
                    None => rows += &row(argument),
                }
            }
            own.push((format!("`playsim {}`\n\n{about}.\n\n```text\n{usage}\n```", subcommand.get_name()), rows));
        }
        let shared = shared.into_iter().map(|(heading, rows)| (heading, rows.iter().join("")));
        let table =
            |rows: String| if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") };
        own.into_iter().chain(shared).map(|(title, rows)| format!("\n## {title}\n{}", table(rows))).collect()
    }

    #[test]
    fn the_reference_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/cli.md");
        let page = fs::read_to_string(path).unwrap();
        let (written, _) = page.split_once(MARK).unwrap();
        let current = format!("{written}{MARK}{}", reference(Cli::command()));
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(path, &current).unwrap();
        } else {
            assert!(page == current, "docs/cli.md is stale: run UPDATE_DOCS=1 cargo test --lib manual");
        }
    }
}
