//! What the passes need to know of HLSL.

use gpudec_ir::passes::Language;
use gpudec_ir::shader::Interface;
use gpudec_ir::{Function, Op, Traits, Type, Value, WaveOp};

/// As the shader's own profile has it.
pub fn language(interface: &Interface) -> Language {
    let mut traits = Traits::GRAPHICS_FUNCTIONS | Traits::FRAGILE_FLOATS | Traits::NO_DOUBLE_BITS;
    traits.set(Traits::NO_WIDE_INTEGERS, interface.model < 6);
    traits.set(Traits::FLOAT_INTEGERS, interface.is_level_9());
    Language { traits, is_lanewise, product_types: &[Type::F32] }
}

fn is_lanewise(f: &Function, value: Value) -> bool {
    let node = &f[value];
    let works = match node.op {
        Op::Builtin(call) => call.builtin.is_lanewise(),
        Op::Precise
        | Op::ReadFirst
        | Op::Wave(WaveOp::AllEqual | WaveOp::QuadAcrossX | WaveOp::QuadAcrossY | WaveOp::QuadAcrossDiagonal) => true,
        Op::Reduce(_) | Op::Scan(_) => node.args.len() == 1,
        op if op.is_reference() || op.is_pinned() && op != Op::Phi => false,
        Op::Read | Op::Status | Op::NonUniform => false,
        Op::Extract(_) | Op::Geometry(_) | Op::Pick | Op::Pack | Op::High | Op::FUnordered => false,
        _ => !node.args.is_empty(),
    };
    works && !node.ty.is_vector()
}
