//! What orders accesses to memory: barriers, waits, cache instructions and cache bits. LLVM's `AMDGPUUsage` has the
//! sequence for each order and scope, under "Memory Model".

use gpudec_ir::{Access, Fence, Fences, Op, Order, Scope, Space, Type, Value, Wait};

use super::state::Lifter;
use crate::isa::sets::{GFX9, GFX10, GFX11, GFX12, GFX94, GFX101, RDNA};
use crate::isa::{self, Class, Instruction, Meaning, Modifier, Slot, code};

/// No compiler puts more waits in a row than there are counters.
const MOST_WAITS: usize = 8;

/// How far an instruction's cache bits make it coherent, where they name a scope.
fn named_scope(instruction: &Instruction) -> Option<Scope> {
    let bits = instruction.modifier(Modifier::Sc1) << 1 | instruction.modifier(Modifier::Sc0);
    match bits | instruction.modifier(Modifier::Scope) {
        0 => None,
        1 => Some(Scope::Group),
        2 => Some(Scope::Device),
        _ => Some(Scope::System),
    }
}

impl Lifter<'_> {
    /// A barrier, a wait or a cache instruction.
    pub(super) fn synchronise(&mut self, instruction: &Instruction) -> Option<()> {
        let number =
            instruction.operand(Slot::Imm).or(instruction.operand(Slot::Src0)).and_then(|operand| operand.constant());
        let is_whole_group =
            instruction.operands.is_empty() || number.is_some_and(|barrier| barrier as u16 == u16::MAX);
        match instruction.row.meaning {
            Meaning::Barrier if is_whole_group => {
                // The whole wavefront waits, whatever EXEC holds, so lanes that are switched off must reach the same barrier.
                self.end_detour();
                let all = self.b.boolean(true);
                self.with_lanes(all, |this| this.pinned(Op::Barrier(Fences::Both), Type::VOID, &[]));
            }
            Meaning::BarrierSignal if is_whole_group => {}
            Meaning::Wait => {
                for wait in self.waits(instruction, number.unwrap_or(0)).into_iter().flatten() {
                    // A wait does not depend on EXEC, so it need not end a detour.
                    self.b.append(self.block, Op::Fence(Fence::Wait(wait)), Type::VOID, &[]);
                }
            }
            Meaning::Fence => drop(self.pinned(Op::Fence(self.cache_fence(instruction)), Type::VOID, &[])),
            _ => return None,
        }
        Some(())
    }

    /// Where a release is only a wait, an acquire has that wait too, and so may have been both.
    fn cache_fence(&self, instruction: &Instruction) -> Fence {
        let scope = named_scope(instruction).unwrap_or(Scope::Group);
        let (order, scope) = match instruction.row.name() {
            "buffer_wbl2" if !self.isa.is(GFX94) => (Order::Release, Scope::System),
            "buffer_wbl2" | "global_wb" => (Order::Release, scope),
            "buffer_inv" if scope > Scope::Group => (Order::Acquire, scope),
            "global_inv" if scope == Scope::System => (Order::Acquire, scope),
            "buffer_inv" | "global_inv" | "global_wbinv" | "buffer_gl0_inv" => (Order::AcquireRelease, scope),
            "buffer_invl2" => (Order::Acquire, Scope::System),
            _ => (Order::AcquireRelease, Scope::Device),
        };
        Fence::all(order, scope)
    }

    /// The counters of stores that a wait takes to zero, unless it is there for another cause.
    fn waits(&self, instruction: &Instruction, count: u64) -> [Option<Wait>; 2] {
        let has_store_counter = self.isa.is(RDNA);
        let (memory, local) = match instruction.row.name() {
            "s_waitcnt" if self.isa.is(GFX12) => (true, true),
            "s_waitcnt" if self.isa.is(GFX11) => (false, count & 0x3f0 == 0),
            "s_waitcnt" if self.isa.is(GFX10) => (false, count & 0x3f00 == 0),
            "s_waitcnt" => (count & if self.isa.is(GFX9) { 0xc00f } else { 0xf } == 0, count & 0xf00 == 0),
            "s_waitcnt_vscnt" | "s_wait_storecnt" => (count == 0, false),
            "s_waitcnt_lgkmcnt" | "s_wait_dscnt" | "s_wait_loadcnt_dscnt" => (false, count & 0xff == 0),
            "s_wait_storecnt_dscnt" => (count >> 8 == 0, count & 0xff == 0),
            "s_wait_idle" => (true, true),
            _ => (false, false),
        };
        let wait = match self.ordering.may_be_volatile && self.ordering.store_end == Some((self.block, self.b.origin)) {
            true => Wait::LastStore,
            false if has_store_counter => Wait::Stores,
            false if memory && self.may_await_operand() => Wait::Operand,
            false => Wait::Memory,
        };
        let memory = memory && !self.is_routine_wait(wait);
        [memory.then_some(wait), (local && self.ordering.has_local_access).then_some(Wait::Local)]
    }

    /// Compilers wait for a load just before the first instruction that uses its register.
    fn may_await_operand(&self) -> bool {
        let Some((_, next)) = self.ordering.store_end.and_then(|_| self.after_waits(self.next_address)) else {
            return true;
        };
        let mut registers =
            next.operands.iter().flat_map(|operand| operand.registers()).filter(|&own| own >= code::VGPR);
        registers.any(|register| self.may_be_loaded(self.registers[register], 4))
    }

    fn may_be_loaded(&self, value: Value, depth: u32) -> bool {
        let node = &self.b[value];
        match node.op {
            Op::Load(access) => access != Access::Unmasked,
            Op::Extract(_) | Op::ZExt | Op::SExt | Op::Trunc | Op::High | Op::Bitcast | Op::Select => {
                depth == 0 || node.args.iter().any(|&arg| self.may_be_loaded(arg, depth - 1))
            }
            op => matches!(op, Op::Phi | Op::Atomic(_) | Op::Builtin(_) | Op::Gap { .. }),
        }
    }

    /// Whether compilers put this wait here whatever the source says.
    fn is_routine_wait(&self, wait: Wait) -> bool {
        let is_called = self.calls.len() > 1 || self.b.signature.frame.is_some();
        if !is_called && !self.isa.is(GFX101.or(GFX12)) {
            return false;
        }
        let Some((address, next)) = self.after_waits(self.next_address) else { return false };
        let is_first = self.calls.last().and_then(|&entry| self.after_waits(entry)).is_some_and(|own| own.0 == address);
        let is_local = matches!(next.row.class, Class::Ds | Class::DsPair | Class::DsSwizzle);
        let stores = matches!(next.row.meaning, Meaning::Store | Meaning::StoreHigh);
        // A function starts and ends with nothing under way.
        is_called && (is_first || next.row.meaning == Meaning::SetPc)
            // RDNA 1 needs one where a branch separates an access to local memory from one to global memory.
            || self.isa.is(GFX101) && wait == Wait::Stores && is_local
            // RDNA 4 needs one before each volatile store.
            || wait == Wait::Stores && stores && named_scope(&next) == Some(Scope::System)
    }

    /// The first instruction from an address on that is no wait.
    fn after_waits(&self, mut address: u64) -> Option<(u64, Instruction)> {
        let function = self.program.function_at(address)?;
        for _ in 0..MOST_WAITS {
            let instruction = isa::decode(self.isa, function.code_at(address)?)?;
            if !matches!(instruction.row.meaning, Meaning::Wait | Meaning::Nothing) {
                return Some((address, instruction));
            }
            address = address.wrapping_add(instruction.size.into());
        }
        None
    }

    /// A load, a store or an atomic, with what the instruction's cache bits add to it. A volatile access is coherent with
    /// the whole system, so it serves for any scope.
    pub(super) fn ordered(&mut self, instruction: &Instruction, space: Space, op: Op) -> Op {
        self.ordering.has_local_access |= space == Space::Local;
        if !matches!(space, Space::Global | Space::Generic) {
            return op;
        }
        let scope = named_scope(instruction);
        match op {
            Op::Load(Access::Plain) if scope.is_some() || instruction.has(Modifier::Glc) => Op::Load(Access::Volatile),
            Op::Store(Access::Plain) => {
                self.ordering.store_end = Some((self.block, self.next_address));
                // With `slc` it only says that the data will not be used again soon.
                let passes_cache = instruction.has(Modifier::Dlc) || instruction.has(Modifier::Glc);
                let is_coherent = scope.is_some() || passes_cache && !instruction.has(Modifier::Slc);
                self.ordering.may_be_volatile = is_coherent || !self.isa.is(GFX94.or(GFX11.onward()));
                if is_coherent { Op::Store(Access::Volatile) } else { op }
            }
            Op::Atomic(_) => {
                // `sc0` asks an atomic for the old value.
                self.b.signature.has_system_atomics |=
                    instruction.has(Modifier::Sc1) || instruction.modifier(Modifier::Scope) == 3;
                op
            }
            _ => op,
        }
    }
}
