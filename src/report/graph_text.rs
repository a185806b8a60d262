//! A picture of the task DAG in Graphviz's DOT, or in Mermaid.

use std::io::{self, Write};

use itertools::Itertools;

use super::graph::{Arrow, Colour, Line, Picture, Shape};

/// Each outcome with its class in Mermaid, and its fill.
const FILLS: [(Colour, &str, &str); 7] = [
    (Colour::Plain, "plain", "#eef2f7"),
    (Colour::Ran, "ran", "#b7e4c7"),
    (Colour::Mixed, "mixed", "#e3f4e1"),
    (Colour::Maybe, "maybe", "#ffe8a3"),
    (Colour::Skipped, "skipped", "#cfe2f3"),
    (Colour::Failed, "failed", "#f5b0b0"),
    (Colour::NotReached, "unreached", "#ffffff"),
];

impl Picture {
    /// Mermaid refuses to draw more than this, unless its host is configured to.
    pub fn is_too_large_for_mermaid(&self) -> bool {
        let mut text = Vec::new();
        self.arrows.len() > 500 || (self.write_mermaid(&mut text).is_ok() && text.len() > 50_000)
    }

    pub fn write_dot(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "digraph playbook {{")?;
        writeln!(out, "  graph [fontname=sans, style=rounded, color=gray60, labeljust=l, newrank=true]")?;
        writeln!(out, "  node [fontname=sans, shape=box, style=\"rounded,filled\"]")?;
        writeln!(out, "  edge [fontname=sans, fontsize=10]")?;
        self.shapes.iter().try_for_each(|shape| dot_shape(shape, 1, out))?;
        for Arrow { from, to, line, label } in &self.arrows {
            let label = dot_text(label);
            match line {
                Line::Solid => writeln!(out, "  n{from} -> n{to}")?,
                Line::Dashed => writeln!(out, "  n{from} -> n{to} [style=dashed, label=\"{label}\"]")?,
                Line::Dotted => writeln!(out, "  n{from} -> n{to} [style=dotted, color=gray40, label=\"{label}\"]")?,
            }
        }
        writeln!(out, "}}")
    }

    pub fn write_mermaid(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "flowchart TD")?;
        self.shapes.iter().try_for_each(|shape| mermaid_shape(shape, 1, out))?;
        for Arrow { from, to, line, label } in &self.arrows {
            match line {
                Line::Solid => writeln!(out, "  n{from} --> n{to}")?,
                Line::Dashed => writeln!(out, "  n{from} -.->|\"{}\"| n{to}", mermaid_text(label))?,
                Line::Dotted => writeln!(out, "  n{from} -.-o|\"{}\"| n{to}", mermaid_text(label))?,
            }
        }
        FILLS.iter().try_for_each(|(_, class, fill)| writeln!(out, "  classDef {class} fill:{fill},color:#000"))
    }
}

fn dot_shape(shape: &Shape, depth: usize, out: &mut dyn Write) -> io::Result<()> {
    let indent = "  ".repeat(depth);
    match shape {
        Shape::Box { id, lines, colour } => {
            let (label, (_, _, fill)) = (lines.iter().map(|line| dot_text(line)).join("\\n"), FILLS[*colour as usize]);
            writeln!(out, "{indent}n{id} [label=\"{label}\", fillcolor=\"{fill}\"]")
        }
        Shape::Group { id, label, shapes } => {
            writeln!(out, "{indent}subgraph cluster_{id} {{\n{indent}  label=\"{}\"", dot_text(label))?;
            shapes.iter().try_for_each(|shape| dot_shape(shape, depth + 1, out))?;
            writeln!(out, "{indent}}}")
        }
    }
}

fn mermaid_shape(shape: &Shape, depth: usize, out: &mut dyn Write) -> io::Result<()> {
    let indent = "  ".repeat(depth);
    match shape {
        Shape::Box { id, lines, colour } => {
            let label = lines.iter().map(|line| mermaid_text(line)).join("<br>");
            writeln!(out, "{indent}n{id}(\"{label}\"):::{}", FILLS[*colour as usize].1)
        }
        Shape::Group { id, label, shapes } => {
            writeln!(out, "{indent}subgraph g{id} [\"{}\"]", mermaid_text(label))?;
            shapes.iter().try_for_each(|shape| mermaid_shape(shape, depth + 1, out))?;
            writeln!(out, "{indent}end")
        }
    }
}

/// Graphviz reads escapes and HTML entities in a label.
fn dot_text(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// Mermaid reads HTML, Markdown and its own directives in a label, so most punctuation goes by its number.
fn mermaid_text(text: &str) -> String {
    let is_harmless = |letter: char| !letter.is_ascii_punctuation() || ",/()-='".contains(letter);
    let text = if text.trim().is_empty() { "\u{a0}" } else { text };
    text.chars()
        .map(|letter| if is_harmless(letter) { letter.into() } else { format!("#{};", u32::from(letter)) })
        .join("")
}
