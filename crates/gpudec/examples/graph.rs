//! Builds each function's control-flow graph from its instructions, and says which branches close loops.
//!
//!     cargo run --example graph samples/control.hsaco

use std::collections::BTreeSet;

use gpudec::{Flow, Instruction};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args().nth(1).ok_or("name a binary or a listing")?)?;
    for program in gpudec::read(&bytes, &gpudec::ReadOptions::default())?.programs {
        for function in program.disassemble(None)? {
            let instructions: Vec<Instruction> = function.instructions().collect();
            // A block starts at the entry, at each target, and after each branch. `function.blocks()` does this for you.
            let branches =
                instructions.iter().filter(|instruction| matches!(instruction.flow(), Flow::Jump | Flow::Branch));
            let starts: BTreeSet<usize> = branches
                .clone()
                .flat_map(|branch| [branch.target_index(), Some(branch.index() + 1)])
                .flatten()
                .chain([0])
                .collect();
            let block_of = |index: usize| starts.range(..=index).count() - 1;

            println!("{} for {}", function.function(), program.target());
            for (branch, target) in branches.filter_map(|branch| Some((branch, branch.target_index()?))) {
                let kind = if target <= branch.index() { "loops back to" } else { "skips to" };
                let details = branch.details();
                println!(
                    "  block {} {kind} block {} by {}, reading {:?}",
                    block_of(branch.index()),
                    block_of(target),
                    details.mnemonic,
                    details.reads
                );
            }
        }
    }
    Ok(())
}
