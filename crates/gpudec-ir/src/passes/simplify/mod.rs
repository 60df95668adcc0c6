//! What follows each change: decided branches, needless phis and dead values go, and the rules see what was touched.

mod control_flow;
mod phis;
mod values;

use std::sync::Arc;

use crate::analysis::{Live, refine_phis};
use crate::rules::RuleSet;
use crate::{Builder, Function, Phase};

/// One change may lead to the next only so often.
const MOST_ROUNDS: usize = 8;

pub fn simplify(function: &mut Function, rules: &RuleSet) {
    function.forget_layout();
    let (mut live, mut may_reshape) = (None, true);
    for round in 0..MOST_ROUNDS {
        let is_reshaped = may_reshape && control_flow::tidy(function);
        let has_merged = may_reshape && phis::merge(function);
        if !has_merged && !is_reshaped && live.is_some() {
            break;
        }
        let outcome = values::revisit(&mut Builder::new(function, rules));
        let has_news =
            is_reshaped || outcome.touches_phis && (round == 0 || outcome.may_reshape || outcome.live.is_none());
        let is_sharper = has_news && (Phase::Item..Phase::Lower).contains(&rules.phase) && refine_phis(function);
        live = if is_sharper { None } else { outcome.live };
        may_reshape = is_reshaped || outcome.may_reshape;
    }
    function.live = live.map(|values| Arc::new(Live::new(function, values)));
}

/// Tries the rules that are new to a simplified function, and stops at the first that applies. A simplification must then
/// follow. If none does, all analyses stay.
pub fn apply_new_rules(function: &mut Function, rules: &RuleSet) -> bool {
    let b = &mut Builder::new(function, rules);
    for &value in &b.live().values {
        let node = &b[value];
        if node.settled.is_none_or(|phase| rules.has_later(node.op, phase))
            && !node.op.is_pinned()
            && let Some(simpler) = b.revisit(value, false)
        {
            b.replace(value, simpler);
            return true;
        }
    }
    false
}
