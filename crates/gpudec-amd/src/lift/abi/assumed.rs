//! What stands in for metadata that a kernel lacks.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use gpudec_ir::{Element, Param, ParamKind, Type};

use crate::isa::sets::GFX6_7;
use crate::isa::{self, Class, Decoded, Instruction, OperandKind, Slot, code};
use crate::lift::mode_register::usual_modes;
use crate::program::{Argument, Kernel, Role, Setup, Unknown};
use crate::{Function, Program};

const DISPATCH_PACKET: u16 = 1 << 1;
const ARGUMENTS: u16 = 1 << 3;
/// The most that a runtime passes.
const ARGUMENT_BYTES: u32 = 4096;
const LOCAL_BYTES: u32 = 32 << 10;
const PRIVATE_BYTES: u32 = 4 << 10;

/// The kernel, with what was assumed of it.
pub(in crate::lift) fn describe<'a>(
    program: &Program,
    function: &'a Function,
) -> Option<(Cow<'a, Kernel>, Vec<String>)> {
    let Some(kernel) = &function.kernel else {
        if program.is_compiled {
            return Some((Cow::Owned(super::functions::environment(program)), Vec::new()));
        }
        return program.is_raw().then(|| bare(function)).map(|(kernel, assumptions)| (Cow::Owned(kernel), assumptions));
    };
    let Some(unknown) = kernel.unknown else { return Some((Cow::Borrowed(kernel), Vec::new())) };
    let mut kernel = kernel.clone();
    let assumption = match unknown {
        Unknown::UserData => {
            let count = kernel.setup.resources[1] >> 1 & 31;
            kernel.setup.preloaded_words = count;
            let word = ParamKind::Value(Element::plain(Type::I32));
            kernel.arguments =
                (0..count).map(|index| argument(&format!("user{index}"), 4 * index, 4, word.clone())).collect();
            format!("a pipeline does not describe its arguments, so its {count} user registers are the parameters")
        }
        Unknown::Arguments => {
            kernel.arguments = vec![whole_block(ARGUMENT_BYTES)];
            "no metadata describes the arguments, so they are one struct, with whatever the runtime adds after them"
                .to_owned()
        }
    };
    Some((Cow::Owned(kernel), vec![assumption]))
}

fn argument(name: &str, offset: u32, size: u32, kind: ParamKind) -> Argument {
    Argument {
        offset,
        size,
        role: Role::Explicit { param: Param { name: Some(name.to_owned()), kind }, type_name: None },
    }
}

fn whole_block(size: u32) -> Argument {
    argument("args", 0, size, ParamKind::Struct { name: Some("Arguments".to_owned()), size })
}

/// How code uses the registers that it has not written, in the order of its addresses.
#[derive(Default)]
struct InputRegisters {
    /// The pairs that are the bases of scalar loads, each with the end of what is read at fixed offsets.
    pointers: BTreeMap<u16, u32>,
    scalars: BTreeSet<u16>,
    has_scratch_descriptor: bool,
    classes: Vec<Class>,
}

impl InputRegisters {
    fn of(function: &Function) -> InputRegisters {
        let (mut inputs, mut written) = (InputRegisters::default(), BTreeSet::new());
        for (_, decoded) in isa::decode_all(function.isa, &function.code, 0) {
            let Decoded::Valid(instruction) = decoded else { continue };
            let class = instruction.row.class;
            inputs.classes.extend((!inputs.classes.contains(&class)).then_some(class));
            for operand in instruction.operands.iter().filter(|operand| !operand.slot.is_written()) {
                let first = operand.registers().start;
                let fresh =
                    operand.registers().filter(|register| *register < code::SGPRS && !written.contains(register));
                match operand.slot {
                    _ if fresh.clone().count() == 0 => {}
                    Slot::Address | Slot::Base => {
                        let end = inputs.pointers.entry(first).or_default();
                        *end = end_of_load(&instruction).max(*end);
                    }
                    Slot::Resource if first == 0 && fresh.clone().any(|register| register == 3) => {
                        inputs.has_scratch_descriptor = true
                    }
                    _ => inputs.scalars.extend(fresh),
                }
            }
            written.extend(
                instruction
                    .operands
                    .iter()
                    .filter(|operand| operand.slot.is_written())
                    .flat_map(|operand| operand.registers()),
            );
        }
        inputs
    }
}

fn end_of_load(instruction: &Instruction) -> u32 {
    let offset = instruction.operand(Slot::Offset).map_or(0, |offset| match offset.kind {
        OperandKind::Number(_, bits) | OperandKind::Literal(bits) => bits,
        _ => 0,
    });
    let size = instruction.operand(Slot::Dst).map_or(0, |result| 4 * result.registers().len() as u32);
    offset.saturating_mul(if instruction.isa().is(GFX6_7) { 4 } else { 1 }).saturating_add(size)
}

/// HSA's order is the descriptor of private memory, the dispatch packet, the queue, the arguments, other user registers,
/// and the group ids.
fn bare(function: &Function) -> (Kernel, Vec<String>) {
    let inputs = InputRegisters::of(function);
    let (arguments, end) = inputs.pointers.last_key_value().map_or((0, 0), |(&first, &end)| (first, end));
    let has_descriptor =
        inputs.has_scratch_descriptor || inputs.pointers.keys().next().is_some_and(|&first| first >= 4);
    let pairs_before = arguments.saturating_sub(if has_descriptor { 4 } else { 0 }) / 2;
    let has_arguments = !inputs.pointers.is_empty();
    let first_free = if has_arguments { arguments + 2 } else { 0 };
    let groups = inputs.scalars.range(first_free..).next().copied().unwrap_or(first_free).min(31);
    let uses = |classes: &[Class], bytes: u32| {
        if inputs.classes.iter().any(|class| classes.contains(class)) { bytes } else { 0 }
    };
    let setup = Setup {
        user_registers: u16::from(has_descriptor)
            | (((1 << pairs_before.min(2)) - 1) * DISPATCH_PACKET)
            | if has_arguments { ARGUMENTS } else { 0 },
        resources: [usual_modes(function.isa), u32::from(groups) << 1 | 7 << 7 | 2 << 11],
        local_bytes: uses(&[Class::Ds, Class::DsPair], LOCAL_BYTES),
        private_bytes: if inputs.has_scratch_descriptor {
            PRIVATE_BYTES
        } else {
            uses(&[Class::Scratch], PRIVATE_BYTES)
        },
        vector_registers: 256,
        ..Setup::default()
    };
    let pair = |first: u16| format!("s[{first}:{}]", first + 1);
    let parts = [
        (has_descriptor, "s[0:3] describes private memory".to_owned()),
        (pairs_before > 0, format!("{} points to the dispatch packet", pair(arguments - 2 * pairs_before))),
        (has_arguments, format!("{} points to the arguments, which are one struct", pair(arguments))),
        (true, format!("the group ids start at s{groups}, or lie where the GPU puts them, and the local ids at v0")),
        (setup.local_bytes > 0, format!("{LOCAL_BYTES} bytes of local memory suffice")),
        (setup.private_bytes > 0, format!("{PRIVATE_BYTES} bytes of private memory suffice")),
    ];
    let parts: Vec<String> = parts.into_iter().filter(|part| part.0).map(|part| part.1).collect();
    let block = has_arguments.then(|| whole_block(end.clamp(4, ARGUMENT_BYTES)));
    let kernel = Kernel { setup, arguments: block.into_iter().collect(), ..Kernel::default() };
    (kernel, vec![format!("bare code has no metadata, so it is taken for an HSA kernel in which {}", parts.join("; "))])
}
