//! Jump threading: follows one lane's path through the blocks whose branches that path has already decided.
//!
//! That removes the flags which compilers use to give branches one entry and one exit, and before that the masks. Each
//! block that does real work exists once in the result.
//!
//! ```text
//! start: branch %c then flow                      =>    start: branch %c then else
//! then:  ...; jump flow                                 then:  ...; jump done
//! flow:  %skipped = phi start true, then false
//!        branch %skipped else done
//! ```

pub mod emit;
pub mod facts;
pub mod plan;

use crate::Builder;
use crate::passes::pass::Pass;

pub const PASS: Pass = Pass::new("jump-threading", remove_flags);

fn remove_flags(b: &mut Builder) -> bool {
    if b.blocks().count() == 1 {
        return false;
    }
    let layout = b.layout();
    let planner = plan::Planner::new(b, &layout, true);
    let plan = planner.plan();
    if !planner.decides_anything(&plan) {
        return false;
    }
    let (threaded, _) = emit::emit(&planner, &plan, None, b.rules());
    **b = threaded;
    true
}
