//! The calling convention of compiled functions, from both sides.

use gpudec_ir::{Callee, Contents, Element, Frame, Op, Param, ParamKind, Query, Signature, Space, Type, Value};

use crate::Program;
use crate::isa::code;
use crate::isa::sets::{GFX11, GFX94};
use crate::lift::codes::MODE;
use crate::lift::library::Summary;
use crate::lift::mode_register::{ModeRegister, usual_modes};
use crate::lift::state::Lifter;
use crate::program::{Argument, Kernel, Role, Setup};

const STACK_POINTER: u16 = 32;
/// The arguments and results are in the vector registers before this one, which has the local ids.
const IDS: u16 = 31;
/// The parameters that come before those for the registers.
const FRAME_PARAMS: u32 = 3;

/// A function that stands alone is written for the modes of the program's first kernel.
fn shared_modes(program: &Program) -> u32 {
    const MODES: u32 = 0xff << 12 | 1 << 21 | 1 << 23 | 1 << 26;
    let first = program.functions.iter().find_map(|function| function.kernel.as_ref());
    first.map_or(usual_modes(program.gpu.isa()), |kernel| kernel.setup.resources[0] & MODES)
}

/// A function finds the descriptor of private memory, then four pointers, and then the group ids. The third pointer is
/// to the arguments that the runtime adds, whose layout changed with version 5.
pub(super) fn environment(program: &Program) -> Kernel {
    let has_new_layout = program.has_new_hidden_arguments;
    let sizes = |query: Query, offset: u32, size: u32| {
        (0..3).map(move |axis| (offset + size * u32::from(axis), size, Role::WorkItem(query, axis)))
    };
    let mut fields: Vec<(u32, u32, Role)> =
        sizes(Query::GlobalOffset, if has_new_layout { 40 } else { 0 }, 8).collect();
    if has_new_layout {
        fields.extend(sizes(Query::LocalSize, 12, 2));
        fields.extend((0..3).map(|axis| (4 * u32::from(axis), 4, Role::WholeGroups(axis))));
        fields.extend((0..3).map(|axis| (18 + 2 * u32::from(axis), 2, Role::Remainder(axis))));
        fields.extend([
            (64, 2, Role::WorkItem(Query::WorkDim, 0)),
            (192, 4, Role::Aperture(Space::Private)),
            (196, 4, Role::Aperture(Space::Local)),
        ]);
    }
    let setup = Setup {
        user_registers: 0b1_1111,
        resources: [shared_modes(program), 12 << 1 | 7 << 7],
        vector_registers: 256,
        ..Setup::default()
    };
    let arguments = fields.into_iter().map(|(offset, size, role)| Argument { offset, size, role }).collect();
    Kernel { arguments, setup, is_compiled: true, ..Kernel::default() }
}

pub(in crate::lift) fn add_params(signature: &mut Signature, summary: &Summary) {
    let bytes =
        |space: Space| ParamKind::Pointer { space, pointee: Some(Element::BYTE), qualifiers: Default::default() };
    let word = ParamKind::Value(Element::plain(Type::I32));
    let frame = [("shared", bytes(Space::Local)), ("stack", bytes(Space::Private)), ("frame", word.clone())];
    signature.params.extend(frame.map(|(name, kind)| Param { name: Some(name.to_owned()), kind }));
    signature.params.extend((0..IDS).map(|number| Param { name: Some(format!("arg{number}")), kind: word.clone() }));
    signature.implicit_params = signature.params.len();
    signature.frame = Some(Frame { result: summary.result_type(), local: 0, private: 1, pointer: 2 });
}

impl Lifter<'_> {
    /// Where the stack goes through a descriptor, its pointer counts the bytes of all lanes together.
    pub(in crate::lift) fn stack_shift(&self) -> u64 {
        if self.isa.is(GFX94.or(GFX11.onward())) { 0 } else { self.isa.wave_size().ilog2().into() }
    }

    pub(super) fn receive_arguments(&mut self, frame: Frame) {
        for number in 0..IDS {
            self.registers[code::VGPR + number] =
                self.b.build(Op::Param(FRAME_PARAMS + u32::from(number)), Type::I32, &[]);
        }
        self.registers[code::VGPR + IDS] = self.packed_ids(Query::LocalId, 0..3, 10);
        let pointer = self.b.build(Op::Param(frame.pointer), Type::I32, &[]);
        self.registers[STACK_POINTER] = self.b.apply_constant(Op::Shl, pointer, self.stack_shift());
        // No compiler for OpenCL or HIP passes anything here.
        let unknown = self.unknown("scalar_argument");
        (15..30).for_each(|register| self.registers[register] = unknown);
    }

    pub(in crate::lift) fn give_result(&mut self, summary: &Summary) {
        let mode = self.b.constant(Type::I32, ModeRegister::of(&self.kernel.setup, self.isa).bits());
        self.expect_equal(self.registers[MODE], mode, "mode", "the function changes its caller's mode for floats");
        let (words, ty) = (summary.result_words(), summary.result_type());
        let word = |number: u32| {
            if number < words { self.registers[code::VGPR + number as u16] } else { self.registers[code::NULL] }
        };
        let words: Vec<Value> = (0..ty.lanes.into()).map(word).collect();
        if ty != Type::VOID {
            let result = self.b.vector(&words);
            self.pinned(Op::Yield, Type::VOID, &[result]);
        }
    }

    /// What private addresses count from. A kernel must then keep its array as words, as the callee does.
    fn stack(&mut self) -> Value {
        let ty = Type::pointer(Space::Private);
        let mut objects = self.b.signature.objects.iter_mut();
        let own = objects
            .find(|(_, object)| object.space == Space::Private && matches!(object.contents, Contents::Uninitialized));
        let own = own.map(|(id, object)| {
            object.element = Some(Element::plain(Type::I32));
            Op::Address(id)
        });
        let op = own.or(self.b.signature.frame.map(|frame| Op::Param(frame.private)));
        let op = op.unwrap_or_else(|| {
            Op::Opaque(self.b.signature.note("stack", "the callee needs private memory, and the kernel has none"))
        });
        self.b.build(op, ty, &[])
    }

    /// Calls a function that stands alone, unless it is to be inlined.
    pub(in crate::lift) fn invoke(&mut self, address: u64) -> Option<()> {
        let (summary, params) = self.library?.interface(address, self.b.signature.frame.is_none())?;
        let setup = Setup { resources: [shared_modes(self.program), 0], ..Setup::default() };
        if self.mode()? != ModeRegister::of(&setup, self.isa) {
            return None;
        }
        let args = params.iter().map(|&param| match param.checked_sub(FRAME_PARAMS) {
            Some(number) => self.registers[code::VGPR + number as u16],
            None if param == FRAME_PARAMS - 1 => {
                self.b.apply_constant(Op::LShr, self.registers[STACK_POINTER], self.stack_shift())
            }
            None => self.stack(),
        });
        let args: Vec<Value> = args.collect();
        let callee = Callee {
            name: self.program.function_at(address)?.name.clone(),
            signed: false,
            needs_varying: false,
            eval: |_, _, _| None,
        };
        let callee = self.b.signature.declare(callee);
        let result = self.pinned(Op::Invoke(callee), summary.result_type(), &args);
        let note =
            self.b.signature.note("result", "uses a register that was not taken for one of the callee's results");
        let (unknown, undefined) = (self.b.build(Op::Opaque(note), Type::I32, &[]), self.b.undef(Type::I32));
        for number in (0..32).filter(|&number| summary.written.contains(code::VGPR + number)) {
            let word = if u32::from(number) < summary.result_words() {
                self.b.extract(result, number.into())
            } else {
                unknown
            };
            self.set_register(code::VGPR + number, word);
        }
        // The descriptor of private memory is only ever copied back into place.
        let first = if self.stack_shift() == 0 { 0 } else { 4 };
        (first..30)
            .chain([code::VCC, code::VCC + 1])
            .filter(|&register| summary.written.contains(register))
            .for_each(|register| self.registers[register] = undefined);
        Some(())
    }
}
