//! HLSL, for FXC up to shader model 5.1 and for DXC from model 6.

mod aggregates;
mod breaks;
mod calls;
mod constants;
mod function;
mod globals;
mod language;
mod literals;
mod negations;
mod places;
mod reserved;
mod results;
mod types;
mod values;

pub use self::language::language;
use std::collections::BTreeSet;

use gpudec_ir::shader::Shader;
use gpudec_ir::{Function, Math, Op};

use self::globals::Scope;
use crate::Gap;
use crate::gaps::Gaps;
use crate::print::comment_text;

/// When it is strict, FXC makes its own `lerp` of a product and a sum.
const FUSED_LERP: &str = "#define lerp(x, y, s) mad(s, (y) - (x), x)\n";

pub struct Written {
    pub text: String,
    pub gaps: Vec<Gap>,
    /// Some of the gaps are names of the binary that HLSL cannot take.
    pub has_renamed: bool,
}

/// Writes a shader that the passes have finished. `notes` go below the first line as comments,
/// and `describe` gives the instruction at an address.
pub fn write(shader: &Shader, notes: &[String], annotate: bool, describe: &dyn Fn(u64) -> String) -> Written {
    let mut hidden = BTreeSet::new();
    loop {
        let (mut scope, mut gaps) = (Scope::new(shader, &hidden), Gaps::new(describe));
        let lowered: Vec<_> = (0..shader.functions.len())
            .rev()
            .map(|index| function::lower(shader, index, &mut scope, &mut gaps))
            .collect();
        // A variable hides the intrinsic function of its name, so where nothing can stand in for that, it needs another.
        if hidden.is_empty() && scope.hides_a_call() {
            hidden = scope.called;
            continue;
        }
        let interface = &shader.interface;
        let flags: Vec<&str> =
            interface.flags.iter().copied().chain(scope.structs.stores_rows.then_some("-Zpr")).collect();
        let flags = if flags.is_empty() { String::new() } else { format!(" flags={}", flags.join(" ")) };
        let mut heading = format!("// gpudec: profile={} entry={}{flags}\n", interface.profile, scope.functions[0]);
        heading.extend(notes.iter().map(|note| format!("// Note: {}.\n", comment_text(note))));
        let (globals, namer) = (scope.declarations(), scope.local_namer());
        let functions = lowered.iter().map(|function| function.print(namer.clone(), annotate));
        let blends = |function: &Function| !function.live_with(|op| op == Op::Math(Math::Mix)).is_empty();
        let lerp = (interface.is_strict && shader.functions.iter().any(blends)).then(|| FUSED_LERP.to_owned());
        let parts: Vec<String> = [heading].into_iter().chain(lerp).chain(globals).chain(functions).collect();
        return Written { text: parts.join("\n"), gaps: gaps.finish(), has_renamed: !scope.renamed.is_empty() };
    }
}
