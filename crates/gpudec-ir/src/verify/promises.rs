//! What a pass must keep, unless its job is to change just that.
//!
//! - **Convergence.** No operation whose result depends on which lanes reach it together is copied, since each copy would
//!   be reached by only some of them.
//! - **Order.** A volatile or atomic access, a barrier and a fence stay that, and no access of their block passes them.

use rustc_hash::FxHashMap;

use super::Violation;
use crate::{Block, Function, Op, Value};

pub struct Promises {
    /// How often each instruction does each convergent operation.
    convergent: FxHashMap<(u64, Op), u32>,
    /// For each access, its block and a number that grows at each ordering operation. Those have the odd numbers.
    periods: FxHashMap<(Value, u64), (Block, u32)>,
}

impl Promises {
    pub fn of(f: &Function) -> Promises {
        let (mut convergent, mut periods, mut passed) = (FxHashMap::default(), FxHashMap::default(), 0);
        for (block, value) in f.pinned() {
            let (op, origin) = (f[value].op, f[value].origin);
            if op.is_convergent() {
                *convergent.entry((origin, op)).or_default() += 1;
            }
            if op.is_ordering() {
                periods.insert((value, origin), (block, 2 * passed + 1));
                passed += 1;
            } else if op.accesses_memory() {
                periods.insert((value, origin), (block, 2 * passed));
            }
        }
        Promises { convergent, periods }
    }

    /// `f` is the same function after a pass. An access is known again by its number and its origin, since threading renumbers.
    pub fn check(mut self, f: &Function) -> Result<(), Violation> {
        let mut latest: FxHashMap<[Block; 2], u32> = FxHashMap::default();
        for (block, value) in f.pinned() {
            let (op, origin) = (f[value].op, f[value].origin);
            if let Some(left) = self.convergent.get_mut(&(origin, op)) {
                *left = left.checked_sub(1).ok_or(Violation::Convergence(value))?;
            }
            if let Some(&(old_block, period)) = self.periods.get(&(value, origin)) {
                let before = latest.insert([old_block, block], period);
                if before > Some(period) || period % 2 == 1 && !op.is_ordering() {
                    return Err(Violation::Order(value));
                }
            }
        }
        Ok(())
    }
}
