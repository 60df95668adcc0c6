//! For Graphviz.

use std::io::{self, Write};

use crate::Listing;

/// Graphviz reads entities in labels, and escapes that start with a backslash.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// One graph, with a cluster for each function.
pub fn write_dot(listings: &[&Listing], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "digraph {{\n  node [shape=box, fontname=monospace];")?;
    for (number, listing) in listings.iter().enumerate() {
        writeln!(out, "  subgraph cluster_{number} {{\n    label=\"{}\";", escaped(&listing.title()))?;
        for (index, block) in listing.blocks().iter().enumerate() {
            // Graphviz limits the length of a string, but not that of a sum of strings.
            let lines: Vec<String> = listing.lines_of(block).map(|line| format!("\"{}\\l\"", escaped(&line))).collect();
            writeln!(out, "    f{number}_b{index} [label={}];", lines.join("\n      + "))?;
            for edge in &block.successors {
                let style = if edge.taken { " [color=blue]" } else { "" };
                writeln!(out, "    f{number}_b{index} -> f{number}_b{}{style};", edge.to)?;
            }
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}
