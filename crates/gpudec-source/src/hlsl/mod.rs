//! HLSL, for FXC up to shader model 5.1 and for DXC from model 6.

mod aggregates;
mod breaks;
mod constants;
mod language;
mod names;
mod negations;
mod reserved;
mod scope;
mod spelling;
mod types;
pub mod words;

use std::collections::BTreeSet;

use gpudec_ir::shader::{Block, Kind, Shader};
use gpudec_ir::{Function, Math, Op};

use self::constants::{Line, registers};
pub use self::language::language;
use self::scope::{Declared, Scope, is_parameter};
use self::types::around_semantic;
use crate::lower::shader::{self, Stage, bare_output};
use crate::lower::{Describe, Gap, Gaps};
use crate::print::{Printer, Spelling, Text, comment_text};
use crate::syntax::{Stmt, Storage, Var, visit_exprs};

/// When it is strict, FXC makes its own `lerp` of a product and a sum.
const FUSED_LERP: &str = "#define lerp(x, y, s) mad(s, (y) - (x), x)\n";

pub struct Written {
    pub text: Text,
    /// The trees that it was printed from, one for each function.
    pub stages: Vec<Stage>,
    pub gaps: Vec<Gap>,
    /// Some of the gaps are names of the binary that HLSL cannot take.
    pub has_renamed: bool,
}

/// Writes a shader that the passes have finished. `notes` go below the first line as comments.
pub fn write(shader: &Shader, notes: &[String], describe: Describe) -> Written {
    let (interface, mut gaps) = (&shader.interface, Gaps::new(describe));
    let mut stages: Vec<Stage> = (0..shader.functions.len()).map(|index| lower(shader, index, describe)).collect();
    let mut scope = declare(shader, &mut stages, &BTreeSet::new());
    // A variable hides the intrinsic function of its name, so where nothing can stand in for that, it needs another.
    if scope.hides_a_call() {
        scope = declare(shader, &mut stages, &scope.called);
    }
    let renamings = scope.renamed.iter().map(|(old, new)| {
        let cause =
            format!("HLSL cannot take the name `{old}` here, and a program that looks it up would miss `{new}`");
        Stmt::eval(gaps.mark("name", &cause, 0, Vec::new()))
    });
    stages[0].procedure.body.splice(..0, renamings);
    gaps.found.extend(stages.iter().flat_map(|stage| stage.gaps.iter().cloned()));

    let flags: Vec<&str> =
        interface.modes.iter().copied().map(words::flag).chain(scope.structs.stores_rows.then_some("-Zpr")).collect();
    let flags = if flags.is_empty() { String::new() } else { format!(" flags={}", flags.join(" ")) };
    let mut heading = format!("// gpudec: profile={} entry={}{flags}\n", interface.profile, scope.functions[0]);
    heading.extend(notes.iter().map(|note| format!("// Note: {}.\n", comment_text(note))));
    let blends = |function: &Function| !function.live_with(|op| op == Op::Math(Math::Mix)).is_empty();
    let lerp = (interface.is_strict && shader.functions.iter().any(blends)).then(|| FUSED_LERP.to_owned());
    let paragraphs: Vec<String> = [heading].into_iter().chain(lerp).chain(scope.declarations()).collect();
    let mut text = Text { source: paragraphs.join("\n"), statements: Vec::new() };
    stages.iter().enumerate().rev().for_each(|(index, stage)| write_function(shader, index, stage, &scope, &mut text));
    Written { text, stages, gaps: gaps.finish(), has_renamed: !scope.renamed.is_empty() }
}

/// With what keeps the compilers from changing its meaning.
fn lower(shader: &Shader, index: usize, describe: Describe) -> Stage {
    let (interface, mut stage) = (&shader.interface, shader::lower(shader, index, describe));
    if interface.model >= 6 && shader.functions[index].mentions(|op| op == Op::Break) {
        breaks::keep_in_loops(&mut stage.procedure.body);
    }
    if interface.model < 6 && !interface.is_strict {
        negations::protect(&mut stage.procedure.body, interface.model);
    }
    stage
}

fn declare<'a>(shader: &'a Shader, stages: &mut [Stage], hidden: &BTreeSet<String>) -> Scope<'a> {
    let mut scope = Scope::new(shader, hidden);
    for stage in stages.iter_mut().rev() {
        scope.used.extend(stage.used.iter());
        visit_exprs(&mut stage.procedure.body, &mut |expr| scope.admit(expr));
    }
    scope
}

/// A function's own, and the constants that were parameters as text.
fn parameters(stage: &Stage, is_entry: bool, scope: &Scope) -> Vec<Result<Var, String>> {
    let (procedure, mut all) = (&stage.procedure, Vec::new());
    for (id, variable) in &scope.interface.variables {
        let Declared { name, ty, dimensions, members, .. } = &scope.declared[id];
        if variable.kind == Kind::Constants(Block::Parameters) && is_entry {
            all.extend(members.iter().zip(variable.shape.members()).map(
                |(Line { name, ty, dimensions, .. }, member)| {
                    Err(format!(
                        "uniform {ty} {name}{dimensions}{}",
                        scope.default_value(&member.shape, member.default.as_deref())
                    ))
                },
            ));
        } else if is_parameter(variable) {
            let default = scope.default_value(&variable.shape, variable.default.as_deref());
            all.push(Err(format!("uniform {ty} {name}{dimensions}{}{default}", registers(&variable.bindings))));
        }
        all.extend(
            procedure
                .params
                .iter()
                .copied()
                .find(|&param| procedure.locals[param].storage == Storage::Interface(id))
                .map(Ok),
        );
    }
    // Every parameter after one with a default value must have one too.
    all.sort_by_key(|param| param.as_ref().is_err_and(|text| text.contains(" = ")));
    all
}

fn write_function(shader: &Shader, index: usize, stage: &Stage, scope: &Scope, text: &mut Text) {
    let (interface, function, out) = (&shader.interface, &shader.functions[index], &mut text.source);
    out.push('\n');
    if index == 0 {
        out.extend(interface.attributes.iter().map(|attribute| format!("[{}]\n", words::attribute(attribute))));
    }
    out.extend(scope.functions.get(index + 1).map(|name| format!("[patchconstantfunc(\"{name}\")]\n")));
    let bare = stage.result.and_then(|id| {
        if shader.functions.len() == 1 { bare_output(interface, &interface.variables[id]) } else { None }
    });
    let [mode, semantic] = around_semantic(bare.and_then(|member| member.semantic.as_ref()));
    out.push_str(&mode);
    scope.ty(&stage.procedure.result, out);
    out.extend([" ", &scope.functions[index], "("]);
    let mut namer = scope.local_namer();
    let mut printer = Printer::new(scope, &stage.procedure.locals, &mut namer, out);
    printer.spans = function.history.is_some().then(Vec::new);
    printer.parameters(parameters(stage, index == 0, scope));
    printer.write(&format!("){semantic}"));
    text.statements.extend(stage.map.statements(function, printer.body(&stage.procedure.body)));
}
