//! What a kernel starts with: its parameters, its memory, and the registers that the hardware sets.

use gpudec_ir::{Contents, Field, Object, ObjectId, Op, Query, Signature, Source, Space, Type, Value};

use super::control::Lifter;
use crate::Program;
use crate::isa::code;
use crate::program::{Kernel, Role};

#[derive(Clone, Copy)]
pub(crate) enum UserValue {
    ScratchDescriptor,
    DispatchPacket,
    Arguments,
    GroupCount(u8),
    Other(&'static str),
}

/// What the first scalar registers may receive, in order, with the number of registers for each.
pub(crate) const USER_REGISTERS: [(UserValue, u16); 10] = [
    (UserValue::ScratchDescriptor, 4),
    (UserValue::DispatchPacket, 2),
    (UserValue::Other("queue"), 2),
    (UserValue::Arguments, 2),
    (UserValue::Other("dispatch_id"), 2),
    (UserValue::Other("flat_scratch"), 2),
    (UserValue::Other("private_size"), 1),
    (UserValue::GroupCount(0), 1),
    (UserValue::GroupCount(1), 1),
    (UserValue::GroupCount(2), 1),
];

#[derive(Clone, Copy)]
pub(super) struct Memory {
    /// Addresses of code count from this too.
    pub data: ObjectId,
    arguments: ObjectId,
    dispatch_packet: ObjectId,
}

fn unknown(signature: &mut Signature, name: &str) -> gpudec_ir::NoteId {
    signature.note(name, format!("uses `{name}`, which the runtime supplies and OpenCL C cannot name"))
}

pub(super) fn signature(program: &Program, name: &str, kernel: &Kernel) -> (Signature, Memory) {
    let (group_size, max_group_items, wave_size) =
        (kernel.group_size, kernel.max_group_items, Some(program.gpu.isa().wave_size()));
    let mut signature = Signature {
        name: name.to_owned(),
        group_size,
        max_group_items,
        wave_size,
        is_compiled: kernel.is_compiled,
        ..Signature::default()
    };
    let mut arguments = Vec::new();
    for argument in &kernel.arguments {
        let source = match &argument.role {
            Role::Explicit { param, .. } => {
                signature.params.push(param.clone());
                Source::Param(signature.params.len() as u32 - 1)
            }
            Role::WorkItem(query, dimension) => Source::WorkItem(*query, *dimension),
            Role::Remainder => Source::Zero,
            Role::Hidden(name) => Source::Opaque(unknown(&mut signature, name)),
        };
        arguments.push(Field { offset: argument.offset, size: argument.size, source });
    }
    let mut packet = vec![
        Field { offset: 0, size: 2, source: Source::Opaque(unknown(&mut signature, "packet_header")) },
        Field { offset: 2, size: 2, source: Source::WorkItem(Query::WorkDim, 0) },
    ];
    for axis in 0..3 {
        packet.push(Field {
            offset: 4 + 2 * u32::from(axis),
            size: 2,
            source: Source::WorkItem(Query::LocalSize, axis),
        });
        packet.push(Field {
            offset: 12 + 4 * u32::from(axis),
            size: 4,
            source: Source::WorkItem(Query::GlobalSize, axis),
        });
    }

    let mut add = |space: Space, size: u32, contents: Contents| {
        signature.objects.push(Object { name: None, space, size, element: None, contents })
    };
    for (space, size) in [(Space::Local, kernel.setup.local_bytes), (Space::Private, kernel.setup.private_bytes)] {
        if size > 0 {
            add(space, size, Contents::Uninitialized);
        }
    }
    // Compilers load whole blocks of words, past the last argument.
    let padded = kernel.arguments.last().map_or(0, |last| last.offset + last.size) + 64;
    let (bytes, parts) = (program.data.bytes(), program.data.parts.clone());
    let memory = Memory {
        data: add(Space::Constant, bytes.len() as u32, Contents::Bytes { bytes, parts }),
        arguments: add(Space::Constant, padded, Contents::Record(arguments)),
        dispatch_packet: add(Space::Constant, 64, Contents::Record(packet)),
    };
    (signature, memory)
}

impl Lifter<'_> {
    fn object_address(&mut self, object: ObjectId) -> Value {
        let pointer = self.b.build(Op::Address(object), Type::pointer(Space::Constant), &[]);
        self.b.to_bits(pointer)
    }

    /// Where an address of the program ends up when it is loaded.
    pub(super) fn program_address(&mut self, address: u64) -> Value {
        let data = self.object_address(self.memory.data);
        self.b.apply_constant(Op::Add, data, address.wrapping_sub(self.program.data.address))
    }

    fn unknown(&mut self, name: &str) -> Value {
        let note = unknown(&mut self.b.signature, name);
        self.b.build(Op::Opaque(note), Type::I32, &[])
    }

    fn work_item(&mut self, query: Query, dimension: u8) -> Value {
        self.b.build(Op::WorkItem(query, dimension), Type::I32, &[])
    }

    pub(super) fn set_up_registers(&mut self) {
        let setup = self.kernel.setup;
        let (zero, mut scalars) = (self.b.constant(Type::I32, 0), Vec::new());
        for (&(value, count), _) in
            USER_REGISTERS.iter().zip(0..).filter(|&(_, bit)| setup.user_registers >> bit & 1 == 1)
        {
            let object = match value {
                UserValue::DispatchPacket => self.memory.dispatch_packet,
                UserValue::Arguments => self.memory.arguments,
                // Private memory is addressed from zero, so its base and the wavefront's offset into it are zero.
                UserValue::ScratchDescriptor => {
                    let descriptor = [zero, zero, self.unknown("scratch_size"), self.unknown("scratch_format")];
                    self.scratch_descriptor = Some(descriptor);
                    scalars.extend(descriptor);
                    continue;
                }
                UserValue::GroupCount(axis) => {
                    scalars.push(self.work_item(Query::NumGroups, axis));
                    continue;
                }
                UserValue::Other(name) => {
                    scalars.extend((0..count).map(|_| self.unknown(name)));
                    continue;
                }
            };
            let address = self.object_address(object);
            scalars.extend([self.b.low(address), self.b.high(address)]);
        }
        let flags = setup.resources[1];
        scalars.resize_with((flags >> 1 & 31) as usize, || self.unknown("user_data"));
        scalars.extend(
            (0..3).filter(|axis| flags >> (7 + axis) & 1 == 1).map(|axis| self.work_item(Query::GroupId, axis)),
        );
        scalars.extend((flags >> 10 & 1 == 1).then(|| self.unknown("group_info")));
        scalars.extend((flags & 1 == 1).then_some(zero));
        scalars.into_iter().zip(0..).for_each(|(value, register)| self.set_for_all_lanes(register, value));
        for axis in 0..=(flags >> 11 & 3).min(2) as u8 {
            let id = self.work_item(Query::LocalId, axis);
            self.set_for_all_lanes(code::VGPR + u16::from(axis), id);
        }
        let other_rounding = (setup.resources[0] >> 12 & 15 != 0).then_some("it rounds floats other than to nearest");
        if let Some(cause) = self.kernel.defect.or(other_rounding) {
            self.gap("kernel", format!("the kernel cannot be translated faithfully, because {cause}"), &[], true);
        }
    }
}
