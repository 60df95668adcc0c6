//! What a kernel starts with: its parameters, its memory, and the registers that the hardware sets.

mod assumed;
mod catalyst;
mod descriptors;
pub(super) mod functions;
pub(super) mod objects;

use gpudec_ir::passes::read_fixed;
use gpudec_ir::{Contents, Field, ObjectId, Op, Param, ParamKind, Query, Signature, Source, Space, Type, Value};

pub(super) use self::assumed::describe;
use self::objects::{
    MemoryObjects, add_data, add_implicit, add_object, add_record, add_variables, dimensions, memory_pointer,
};
use super::image_words::DRIVER_WORDS;
use super::state::Lifter;
use crate::isa::code;
use crate::isa::sets::{GFX11, GFX12, GFX94, UNIFIED_REGISTERS};
use crate::program::{Kernel, Role};
use crate::{Function, Program};

#[derive(Clone, Copy)]
pub(crate) enum UserValue {
    ScratchDescriptor,
    DispatchPacket,
    Queue,
    Arguments,
    GroupCount(u8),
    Other(&'static str),
}

/// What the first scalar registers may receive, in order, with the number of registers for each.
pub(crate) const USER_REGISTERS: [(UserValue, u16); 10] = [
    (UserValue::ScratchDescriptor, 4),
    (UserValue::DispatchPacket, 2),
    (UserValue::Queue, 2),
    (UserValue::Arguments, 2),
    (UserValue::Other("dispatch_id"), 2),
    (UserValue::Other("flat_scratch"), 2),
    (UserValue::Other("private_size"), 1),
    (UserValue::GroupCount(0), 1),
    (UserValue::GroupCount(1), 1),
    (UserValue::GroupCount(2), 1),
];

/// What a compiler takes for granted when it cannot tell how deep the calls go.
const DYNAMIC_STACK: u32 = 16 << 10;
const DESCRIPTOR_BYTES: u32 = 48;

/// The runtime gives all groups the size of a whole one.
fn tell_enqueued_sizes(signature: &mut Signature) {
    for object in signature.objects.values_mut() {
        let Contents::Record(fields) = &mut object.contents else { continue };
        for field in fields {
            if let Source::WorkItem(query @ Query::LocalSize, _) = &mut field.source {
                *query = Query::EnqueuedLocalSize;
            }
        }
    }
}

fn unknown(signature: &mut Signature, name: &str) -> gpudec_ir::NoteId {
    signature.note(name, format!("uses `{name}`, which the runtime supplies and the source cannot name"))
}

pub(super) fn signature(program: &Program, function: &Function, kernel: &Kernel) -> (Signature, MemoryObjects) {
    let has_partial_groups = kernel.has_partial_groups || !function.is_kernel() && program.has_partial_groups;
    let mut signature = Signature {
        has_partial_groups,
        has_host_variables: program.has_host_variables,
        describe: descriptors::describer(kernel, function.isa),
        name: function.name.clone(),
        group_size: kernel.group_size,
        max_group_items: kernel.max_group_items,
        wave_size: Some(function.isa.wave_size()),
        flushes_denormals: kernel.setup.resources[0] >> 16 & 3 == 0,
        is_compiled: kernel.is_compiled,
        is_taken_for_compiled: kernel.is_compiled || program.is_raw(),
        ..Signature::default()
    };
    let setup = kernel.setup;
    let private_bytes = setup.private_bytes.saturating_add(if setup.has_dynamic_stack { DYNAMIC_STACK } else { 0 });
    for (space, size) in [(Space::Local, setup.local_bytes), (Space::Private, private_bytes)] {
        if size > 0 {
            add_object(&mut signature, space, size, Contents::Uninitialized);
        }
    }
    let mut arguments = Vec::new();
    for argument in &kernel.arguments {
        let source = match &argument.role {
            Role::Explicit { param, type_name } => {
                let index = signature.params.len() as u32;
                signature.param_places.push((argument.offset, argument.size));
                let pointee =
                    type_name.as_deref().and_then(|name| name.strip_suffix('*')?.split_whitespace().next_back());
                signature
                    .pointee_names
                    .extend(pointee.filter(|&name| name != "void").map(|name| (index, name.to_owned())));
                let debug_name = || program.names().params.get(&function.name)?.get(index as usize)?.clone();
                signature.params.push(Param { name: param.name.clone().or_else(debug_name), ..param.clone() });
                let is_described = matches!(param.kind, ParamKind::Handle(_));
                if is_described && kernel.bindings.is_some() {
                    Source::Descriptor { param: index, offset: DRIVER_WORDS }
                } else if let (ParamKind::Struct { size, .. }, true) = (&param.kind, kernel.passes_structs_by_address) {
                    Source::Address(add_record(
                        &mut signature,
                        vec![Field { offset: 0, size: *size, source: Source::Param(index) }],
                    ))
                } else if is_described {
                    let descriptor = Field {
                        offset: 0,
                        size: DESCRIPTOR_BYTES,
                        source: Source::Descriptor { param: index, offset: 0 },
                    };
                    Source::Address(add_record(&mut signature, vec![descriptor]))
                } else {
                    Source::Param(index)
                }
            }
            Role::WorkItem(query, dimension) => Source::WorkItem(*query, *dimension),
            Role::WholeGroups(axis) if has_partial_groups => Source::WholeGroups(*axis),
            Role::WholeGroups(axis) => Source::WorkItem(Query::NumGroups, *axis),
            Role::Remainder(axis) if has_partial_groups => Source::Remainder(*axis),
            Role::Remainder(_) => Source::Constant(0),
            Role::SharedBytes => Source::SharedBytes,
            Role::Aperture(space) => Source::Aperture(*space),
            Role::Hidden(_) if argument.role.is_print_buffer() && !program.prints.is_empty() => {
                Source::Address(add_object(&mut signature, Space::Global, 0, Contents::Prints(program.prints.clone())))
            }
            Role::Implicit(_) => Source::Constant(0),
            Role::Hidden(name) => Source::Opaque(unknown(&mut signature, name)),
        };
        arguments.push(Field { offset: argument.offset, size: argument.size, source });
    }
    let apertures = [(0x40, Space::Local), (0x44, Space::Private)];
    let queue = apertures.map(|(offset, space)| Field { offset, size: 4, source: Source::Aperture(space) });
    let queue = add_record(&mut signature, queue.into());
    for (field, argument) in arguments.iter_mut().zip(&kernel.arguments) {
        match &argument.role {
            Role::Implicit(name) => field.source = Source::Param(add_implicit(&mut signature, name, memory_pointer())),
            role if role.is_queue() => field.source = Source::Address(queue),
            _ => {}
        }
    }
    let mut packet = vec![
        Field { offset: 0, size: 2, source: Source::Opaque(unknown(&mut signature, "packet_header")) },
        Field { offset: 2, size: 2, source: Source::WorkItem(Query::WorkDim, 0) },
        Field { offset: 10, size: 2, source: Source::Constant(0) },
    ];
    packet.extend(dimensions(Query::LocalSize, 4, 2).chain(dimensions(Query::GlobalSize, 12, 4)));

    let arguments = add_record(&mut signature, arguments);
    let bindings = kernel.bindings.as_ref().map(|bindings| catalyst::user_data(&mut signature, bindings, arguments));
    let (user_data, short_pointers) = bindings.unzip();
    let memory = MemoryObjects {
        data: add_data(&mut signature, Space::Constant, &program.data),
        variables: program.variables.iter().map(|area| add_variables(&mut signature, area)).collect(),
        scratch_descriptor: None,
        short_pointers: short_pointers.unwrap_or_default(),
        dispatch_packet: add_record(&mut signature, packet),
        user_data,
        arguments,
        queue,
    };
    if has_partial_groups {
        tell_enqueued_sizes(&mut signature);
    }
    // Only metadata says where a host puts the arguments.
    if kernel.unknown.is_some() || kernel.max_group_items.is_none() {
        signature.param_places.clear();
    }
    (signature, memory)
}

impl Lifter<'_> {
    fn unknown(&mut self, name: &str) -> Value {
        let note = unknown(&mut self.b.signature, name);
        self.b.build(Op::Opaque(note), Type::I32, &[])
    }

    fn work_item(&mut self, query: Query, dimension: u8) -> Value {
        self.b.build(Op::WorkItem(query, dimension), Type::I32, &[])
    }

    /// So many words of a record, from the first of them on.
    fn record_words(&mut self, record: ObjectId, first: u32, count: u32) -> Vec<Value> {
        let start = self.object_address(record);
        let words = (first..first + count).filter_map(|word| {
            let address = self.b.apply_constant(Op::Add, start, 4 * u64::from(word));
            read_fixed(&mut self.b, address, Type::I32)
        });
        words.collect()
    }

    fn user_registers(&mut self, count: u32) -> Vec<Value> {
        if let Some(record) = self.memory.user_data {
            return self.record_words(record, 0, count);
        }
        let (setup, zero, mut scalars) = (self.kernel.setup, self.b.constant(Type::I32, 0), Vec::new());
        for (&(value, count), _) in
            USER_REGISTERS.iter().zip(0..).filter(|&(_, bit)| setup.user_registers >> bit & 1 == 1)
        {
            let object = match value {
                UserValue::DispatchPacket => self.memory.dispatch_packet,
                UserValue::Queue => self.memory.queue,
                UserValue::Arguments => self.memory.arguments,
                // Private memory is addressed from zero, so its base and the wavefront's offset into it are zero.
                UserValue::ScratchDescriptor => {
                    let descriptor = [zero, zero, self.unknown("scratch_size"), self.unknown("scratch_format")];
                    self.memory.scratch_descriptor = Some(descriptor);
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
        scalars.extend(self.record_words(self.memory.arguments, setup.preloaded_from, setup.preloaded_words));
        scalars.resize_with(count as usize, || self.unknown("user_data"));
        scalars
    }

    /// Values side by side in one register, each in so many bits.
    fn packed_ids(&mut self, query: Query, axes: impl Iterator<Item = u8>, width: u32) -> Value {
        let zero = self.b.constant(Type::I32, 0);
        axes.zip((0..).step_by(width as usize)).fold(zero, |packed, (axis, position)| {
            let id = self.work_item(query, axis);
            let id = self.field(id, 0, width, false);
            let placed = self.b.apply_constant(Op::Shl, id, position);
            self.b.apply(Op::Or, &[packed, placed])
        })
    }

    pub(super) fn set_up_registers(&mut self) {
        if self.kernel.keeps_unset_registers {
            let note = self.b.signature.note("register", "uses a register that it has not set");
            let unknown = self.b.build(Op::Opaque(note), Type::I32, &[]);
            (code::VGPR..super::codes::REGISTERS).for_each(|register| self.registers[register] = unknown);
        }
        let (setup, isa) = (self.kernel.setup, self.isa);
        let flags = setup.resources[1];
        let mut scalars = self.user_registers(flags >> 1 & 31);
        let group_axes = (0..3).filter(|axis| flags >> (7 + axis) & 1 == 1);
        if isa.is(GFX12) {
            self.registers[code::TTMP + 9] = self.work_item(Query::GroupId, 0);
            let (y, has_z) = (self.work_item(Query::GroupId, 1), flags >> 9 & 1 == 1);
            self.registers[code::TTMP + 7] = if has_z { self.packed_ids(Query::GroupId, 1..3, 16) } else { y };
            self.registers[code::TTMP + 8] = self.unknown("wave_id");
        } else {
            scalars.extend(group_axes.map(|axis| self.work_item(Query::GroupId, axis)));
        }
        scalars.extend((flags >> 10 & 1 == 1).then(|| self.unknown("group_info")));
        scalars.extend((flags & 1 == 1 && !isa.is(GFX94.or(GFX11.onward()))).then(|| self.b.constant(Type::I32, 0)));
        scalars.into_iter().zip(0..).for_each(|(value, register)| self.registers[register] = value);

        let item_axes = 0..=(flags >> 11 & 3).min(2) as u8;
        if isa.is(UNIFIED_REGISTERS.or(GFX11.onward())) {
            self.registers[code::VGPR] = self.packed_ids(Query::LocalId, item_axes, 10);
        } else {
            item_axes
                .for_each(|axis| self.registers[code::VGPR + u16::from(axis)] = self.work_item(Query::LocalId, axis));
        }
        if let Some(frame) = self.b.signature.frame {
            self.receive_arguments(frame);
        }
        let dynamic_memory = "the size of its local memory is given at launch, with no argument for it";
        let dynamic_memory = self.kernel.has_dynamic_local_memory.then_some(dynamic_memory);
        if let Some(cause) = self.kernel.defect.or(dynamic_memory) {
            self.gap("kernel", format!("the kernel cannot be translated faithfully, because {cause}"), &[], true);
        }
    }
}
