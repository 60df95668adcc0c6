//! `gpudec view`. The page is a fixed script and a JSON model, from which the script makes only text nodes.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use gpudec::{
    Decompiled, Details, DiagnosticKind, Disassembly, Error, FunctionInfo, Instruction, Program, ReadOptions, Vendor,
};
use gpudec_core::graph::{Route, routes};
use gpudec_core::printable;
use serde::Serialize;

use crate::paths::display_name;
use crate::sources::SourceFiles;

/// Each pane is one list for all functions. Numbers are indices into these lists.
#[derive(Default, Serialize)]
pub struct Page<'a> {
    title: String,
    targets: Vec<String>,
    functions: Vec<Function>,
    source: Vec<Row>,
    code: Vec<Row>,
    /// The first row of code and the last.
    blocks: Vec<[usize; 2]>,
    /// Two blocks and a lane.
    routes: Vec<(usize, usize, isize)>,
    explanations: Vec<String>,
    messages: Vec<Message>,
    #[serde(skip)]
    pub source_files: Option<SourceFiles<'a>>,
}

#[derive(Serialize)]
struct Function {
    name: String,
    figures: Vec<String>,
    row: usize,
}

#[derive(Serialize)]
struct Message {
    text: String,
    is_gap: bool,
    row: Option<usize>,
}

#[derive(Default, Serialize)]
struct Row {
    text: String,
    /// `function`, `origin` or `gap`.
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    /// The first line of each statement that it belongs to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    statements: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<String>,
    /// The code that a branch goes to, or that a statement comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<usize>,
}

/// Where one program's addresses and words are in the page.
#[derive(Default)]
struct Places {
    statements: HashMap<u64, Vec<usize>>,
    rows: HashMap<u64, usize>,
    /// The rows that go to an address outside their function.
    calls: Vec<(usize, u64)>,
    explanations: HashMap<String, Option<usize>>,
}

impl<'a> Page<'a> {
    pub fn new(input: &Path, source_files: Option<SourceFiles<'a>>) -> Page<'a> {
        let title = display_name(input.file_name().map_or(input, Path::new));
        Page { title, source_files, ..Page::default() }
    }

    pub fn add(&mut self, program: &Program, functions: &[Disassembly], decompiled: Result<&Decompiled, &Error>) {
        let (info, mut places) = (program.info(), Places::default());
        if !self.targets.contains(&info.target) {
            self.targets.push(info.target.clone());
        }
        let (first_line, statements) = (self.source.len(), decompiled.map_or(&[][..], |own| &own.statements));
        for text in decompiled.iter().flat_map(|decompiled| decompiled.source.lines()) {
            let kind = text.contains("unsupported_").then_some("gap");
            self.source.push(Row { text: text.to_owned(), kind, ..Row::default() });
        }
        for statement in statements {
            let start = first_line + statement.lines.start;
            self.source[start..][..statement.lines.len()].iter_mut().for_each(|row| row.statements.push(start));
            statement.addresses.iter().for_each(|&address| places.statements.entry(address).or_default().push(start));
        }
        let infos: HashMap<&str, &FunctionInfo> =
            info.functions.iter().map(|function| (function.name.as_str(), function)).collect();
        for function in functions {
            let own = infos.get(function.function());
            let name = printable(own.and_then(|own| own.demangled.as_deref()).unwrap_or(function.function()));
            let mut figures = vec![format!("{} instructions", function.instructions().len())];
            figures.extend(own.into_iter().flat_map(|own| resources(own, info.vendor)));
            self.functions.push(Function { name: name.clone(), figures, row: self.code.len() });
            self.code.push(Row { text: name, kind: Some("function"), ..Row::default() });
            self.add_code(program, function, &mut places);
        }
        for (row, address) in places.calls {
            self.code[row].target = places.rows.get(&address).copied();
        }
        for statement in statements {
            self.source[first_line + statement.lines.start].target = places.rows.get(&statement.addresses[0]).copied();
        }
        for diagnostic in decompiled.iter().flat_map(|decompiled| &decompiled.diagnostics) {
            let row = diagnostic.address.and_then(|address| places.rows.get(&address).copied());
            let is_gap = diagnostic.kind == DiagnosticKind::Gap;
            if let (Some(row), true) = (row, is_gap) {
                self.code[row].kind = Some("gap");
            }
            self.messages.push(Message { text: diagnostic.to_string(), is_gap, row });
        }
        if let (Err(error), false) = (decompiled, info.vendor == Vendor::Intel) {
            self.messages.push(Message { text: error.to_string(), is_gap: true, row: None });
        }
    }

    fn add_code(&mut self, program: &Program, function: &Disassembly, places: &mut Places) {
        let (mut rows, mut last_line) = (Vec::new(), None);
        for instruction in function.instructions() {
            if let Some(line) = instruction.source_line().filter(|&line| last_line.replace(line) != Some(line)) {
                let quoted = self.source_files.as_mut().and_then(|files| files.line(line)).unwrap_or_default();
                let file = line.file.rsplit(['/', '\\']).next().unwrap_or_default();
                let text = printable(&format!("{file}:{}  {}", line.line, quoted.trim().replace('\t', " ")));
                self.code.push(Row { text, kind: Some("origin"), ..Row::default() });
            }
            rows.push(self.code.len());
            places.rows.insert(instruction.address(), self.code.len());
            let row = Row {
                text: printable(instruction.text()),
                kind: (!instruction.is_valid()).then_some("gap"),
                statements: places.statements.remove(&instruction.address()).unwrap_or_default(),
                address: Some(format!("{:#x}", instruction.address())),
                target: None,
                explanation: self.explain(program, instruction, &instruction.details(), places),
            };
            self.code.push(row);
        }
        for (instruction, &row) in function.instructions().zip(&rows) {
            match instruction.target_index() {
                Some(target) => self.code[row].target = Some(rows[target]),
                None => places.calls.extend(instruction.target().map(|address| (row, address))),
            }
        }
        let (blocks, first) = (function.blocks(), self.blocks.len());
        self.routes
            .extend(routes(&blocks).into_iter().map(|Route { from, to, lane }| (first + from, first + to, lane)));
        self.blocks
            .extend(blocks.iter().map(|block| [rows[block.instructions.start], rows[block.instructions.end - 1]]));
    }

    /// The first paragraph of what `gpudec explain` says.
    fn explain(
        &mut self,
        program: &Program,
        instruction: Instruction,
        details: &Details,
        places: &mut Places,
    ) -> Option<usize> {
        // Most of DXIL is a `call`, which its first argument tells apart.
        let is_operation = details.mnemonic == "call" && instruction.bytes().is_empty();
        let what = if is_operation { instruction.text().split_once(',') } else { None };
        let what = what.and_then(|(start, _)| start.get(start.find("@dx.op.")?..)).unwrap_or(&details.mnemonic);
        *places.explanations.entry(what.to_owned()).or_insert_with(|| {
            let mut options = ReadOptions::default();
            options.target = Some(program.target().to_owned());
            let whole = gpudec::explain(what, &options).ok()?;
            self.explanations.push(whole.split("\n\n").next()?.to_owned());
            Some(self.explanations.len() - 1)
        })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        // Only `<` can end a script, and in JSON it stands only in strings.
        let model = serde_json::to_string(self)?.replace('<', "\\u003c");
        let (frame, style, script) = (include_str!("page.html"), include_str!("page.css"), include_str!("page.js"));
        writeln!(out, "{frame}<style>\n{style}</style>")?;
        writeln!(out, "<script id=\"model\" type=\"application/json\">{model}</script>\n<script>\n{script}</script>")
    }
}

fn resources(function: &FunctionInfo, vendor: Vendor) -> Vec<String> {
    let mut figures = Vec::from_iter(function.stage.iter().map(|stage| format!("{} stage", printable(stage))));
    figures.extend((function.wave_size > 0).then(|| format!("{} lanes", function.wave_size)));
    if let Some(kernel) = &function.kernel {
        figures.push(match vendor {
            Vendor::Intel => format!("{} registers", kernel.vector_registers),
            _ => format!("{} scalar and {} vector registers", kernel.scalar_registers, kernel.vector_registers),
        });
        figures.push(format!("{} bytes local, {} private", kernel.local_bytes, kernel.private_bytes));
        figures.extend(kernel.scratch_bytes.map(|bytes| format!("{bytes} bytes of scratch")));
    }
    figures
}
