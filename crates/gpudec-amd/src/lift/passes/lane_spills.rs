//! Scalars that were kept in single lanes of a vector register become values again. Wave form.
//!
//! ```text
//! %v = writelane %old %a 0         =>   store plain %p %a
//! %w = writelane %v %b 1
//! store plain %p (readlane %w 0)
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use gpudec_ir::passes::Pass;
use gpudec_ir::{Block, Builder, Function, Op, Type, Value};

pub const PASS: Pass = Pass::new("lane-spills", forward).regrouping();

fn forward(b: &mut Builder) -> bool {
    let is_fixed_read = |&(_, read): &(Block, Value)| b.with_constant(Op::ReadLane, read).is_some();
    let reads: Vec<Value> = b.pinned().filter(is_fixed_read).map(|(_, read)| read).collect();
    let mut homes = SecondaryMap::new();
    b.blocks().for_each(|block| b[block].phis.iter().for_each(|&phi| homes[phi] = block));
    let mut lanes = SpilledLanes { homes, twins: FxHashMap::default(), open: Vec::new() };
    let mut replacements = Vec::new();
    for read in reads {
        let Some((register, lane)) = b.with_constant(Op::ReadLane, read) else { continue };
        if lanes.is_written(b, register, lane) {
            b.origin = b[read].origin;
            replacements.extend(lanes.scalar(b, register, lane).ok().map(|scalar| (read, scalar)));
        }
    }
    lanes.close_phis(b);
    replacements.iter().for_each(|&(read, scalar)| b.replace(read, scalar));
    !replacements.is_empty()
}

struct SpilledLanes {
    homes: SecondaryMap<Value, Block>,
    /// For a phi of registers and a lane, the phi of that lane's scalars.
    twins: FxHashMap<(Value, u64), Value>,
    /// Those whose twins have no arguments yet.
    open: Vec<(Value, u64)>,
}

impl SpilledLanes {
    /// Whether some path puts a scalar in the lane. If none does, the read is real work across lanes.
    fn is_written(&self, f: &Function, register: Value, lane: u64) -> bool {
        let (mut work, mut seen) = (vec![register], FxHashSet::default());
        while let Some(register) = work.pop() {
            match f.written_lane(register, lane) {
                Err(phi) if !self.twins.contains_key(&(phi, lane)) => {
                    work.extend(f[phi].args.iter().filter(|&&arg| f[phi].op == Op::Phi && seen.insert(arg)));
                }
                _ => return true,
            }
        }
        false
    }

    /// The error is a register whose lane was not written alone.
    fn scalar(&mut self, b: &mut Builder, register: Value, lane: u64) -> Result<Value, Value> {
        match b.written_lane(register, lane) {
            Err(phi) if b[phi].op == Op::Phi => Ok(*self.twins.entry((phi, lane)).or_insert_with(|| {
                self.open.push((phi, lane));
                let origin = b[phi].origin;
                b.add_phi(self.homes[phi], Type::I32, origin)
            })),
            other => other,
        }
    }

    fn close_phis(&mut self, b: &mut Builder) {
        while let Some((phi, lane)) = self.open.pop() {
            let edges = b[phi].args.clone().into_iter().zip(b[self.homes[phi]].predecessors.clone());
            let inputs = edges.map(|(register, from)| match self.scalar(b, register, lane) {
                Ok(scalar) => scalar,
                Err(register) if b[register].op == Op::Undef => b.undef(Type::I32),
                Err(register) => {
                    let number = b.constant(Type::I32, lane);
                    b.append(from, Op::ReadLane, Type::I32, &[register, number])
                }
            });
            let inputs = inputs.collect();
            b[self.twins[&(phi, lane)]].args = inputs;
        }
    }
}
