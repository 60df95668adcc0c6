//! Merges branches that test the same condition and lead to the same places. Compilers copy them to save a jump.
//!
//! ```text
//! then: ...; branch %c extra done    =>    then: ...; jump join
//! else: ...; branch %c extra done          else: ...; jump join
//!                                          join: branch %c extra done
//! ```

use std::collections::BTreeMap;

use crate::analysis::ControlFlow;
use crate::passes::pass::Pass;
use crate::{Block, Builder, Terminator, Value};

pub const PASS: Pass = Pass::new("tail-merging", merge_branches);

fn merge_branches(b: &mut Builder) -> bool {
    let ControlFlow { dominators, loops, .. } = b.control_flow();
    let mut alike: BTreeMap<(Value, [Block; 2], Option<Block>), Vec<Block>> = BTreeMap::new();
    for &block in &dominators.order {
        if let Terminator::Branch(condition, targets) = b[block].terminator
            && let joins = targets.map(|target| b.skip_empty(block, target).1)
            && joins[0] != joins[1]
        {
            alike.entry((condition, joins, loops.enclosing(block).next())).or_default().push(block);
        }
    }
    alike.retain(|_, copies| copies.len() > 1);
    for (&(condition, joins, _), copies) in &alike {
        let shared = b.add_block();
        let passed = [0, 1].map(|side| {
            let edges = copies.iter().map(|&copy| b.skip_empty(copy, b[copy].terminator.successors()[side]).0);
            let edges: Vec<Block> = edges.collect();
            let phis = b[joins[side]].phis.clone().into_iter();
            phis.map(|phi| {
                let (ty, origin) = (b[phi].ty, b[phi].origin);
                let merged = b.add_phi(shared, ty, origin);
                b[merged].args = edges.iter().map(|&edge| b.incoming(phi, joins[side], edge)).collect();
                b[merged].shared = b[phi].shared;
                (phi, merged)
            })
            .collect::<Vec<_>>()
        });
        for &copy in copies {
            std::mem::take(&mut b[copy].terminator)
                .successors()
                .iter()
                .for_each(|&target| drop(b.detach(copy, target)));
            b.terminate(copy, Terminator::Jump(shared));
        }
        b.terminate(shared, Terminator::Branch(condition, joins));
        passed.into_iter().flatten().for_each(|(phi, merged)| b[phi].args.push(merged));
    }
    !alike.is_empty()
}
