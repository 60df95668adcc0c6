//! Small named rewrites of one pure operation. The [`Builder`] tries them on everything that it builds.

mod arithmetic;
mod bits;
mod casts;
mod division;
mod floats;
mod fold;
mod idioms;
mod logic;
mod lower;
mod polish;
pub mod shader;
mod shader_idioms;
pub(crate) mod swizzles;
mod wide;
mod work_item;

use crate::{Builder, Op, Type, Value};

/// An operation that is about to be built.
pub struct Site<'a> {
    pub op: Op,
    pub ty: Type,
    pub args: &'a [Value],
}

impl Site<'_> {
    pub fn args<const N: usize>(&self) -> Option<[Value; N]> {
        self.args.try_into().ok()
    }

    /// Both orders of the arguments of a commutative operation.
    pub fn either_order(&self) -> impl Iterator<Item = [Value; 2]> + use<> {
        self.args().into_iter().flat_map(|[left, right]| [[left, right], [right, left]])
    }

    /// The arguments, if the second is a constant.
    pub fn with_constant(&self, builder: &Builder) -> Option<(Value, u64)> {
        let [left, right] = self.args()?;
        Some((left, builder.as_constant(right)?))
    }
}

/// From when on a rule applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// From the start. It leaves lane masks recognisable.
    #[default]
    Wave,
    Item,
    /// As `Item`, but only for looks, so a literal translation leaves it out.
    Idiom,
    /// Once control flow is final: it makes a choice that more knowledge could have made better.
    Late,
    /// As `Idiom`, once nothing looks for the operations that it replaces.
    Polish,
    /// Last: it spells out an operation that source languages lack, once no other rule wants it.
    Lower,
    /// Once scalars have become vectors.
    Vector,
}

/// The rules and the passes for looks that are to run. By default all do.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Leaves out all that is only for looks.
    pub literal: bool,
    /// Names to leave out, for finding a wrong one.
    pub disabled: Vec<String>,
}

impl Selection {
    pub(crate) fn allows(&self, name: &str, stage: Stage) -> bool {
        !(self.literal && matches!(stage, Stage::Idiom | Stage::Polish) || self.disabled.iter().any(|own| own == name))
    }

    /// The common rules and a vendor's that apply in wave form.
    pub fn wave_rules(&self, vendor: &'static [Rule]) -> RuleSet {
        self.up_to(Stage::Wave, vendor.iter().chain(common()))
    }

    pub(crate) fn up_to(&self, stage: Stage, rules: impl Iterator<Item = &'static Rule>) -> RuleSet {
        rules.filter(|rule| rule.stage <= stage && self.allows(rule.name, rule.stage)).collect()
    }
}

pub type Rewrite = fn(&mut Builder, &Site) -> Option<Value>;

pub struct Rule {
    pub name: &'static str,
    pub stage: Stage,
    /// The operations that it looks at, whatever their payloads. Empty for all.
    pub ops: &'static [Op],
    /// Gives a value equal to the operation's.
    pub rewrite: Rewrite,
}

pub const fn rule(name: &'static str, stage: Stage, ops: &'static [Op], rewrite: Rewrite) -> Rule {
    Rule { name, stage, ops, rewrite }
}

/// The rules that know no vendor, in the order in which they are tried.
pub fn common() -> impl Iterator<Item = &'static Rule> + Clone {
    let exact =
        [fold::RULES, logic::RULES, casts::RULES, wide::RULES, work_item::RULES, arithmetic::RULES, bits::RULES];
    exact.into_iter().chain([floats::RULES, division::RULES, idioms::RULES, polish::RULES, lower::RULES]).flatten()
}

pub struct RuleSet {
    /// The latest of its rules.
    pub(crate) stage: Stage,
    /// For each kind of operation, the latest stage among its rules, and those rules. The general ones come first.
    by_kind: Vec<(Stage, Vec<&'static Rule>)>,
}

impl Default for RuleSet {
    fn default() -> RuleSet {
        RuleSet { stage: Stage::default(), by_kind: vec![Default::default(); Op::KINDS] }
    }
}

impl FromIterator<&'static Rule> for RuleSet {
    fn from_iter<Rules: IntoIterator<Item = &'static Rule>>(rules: Rules) -> RuleSet {
        let (mut set, (general, particular)) =
            (RuleSet::default(), rules.into_iter().partition::<Vec<_>, _>(|rule| rule.ops.is_empty()));
        for rule in general.into_iter().chain(particular) {
            set.stage = set.stage.max(rule.stage);
            let all = 0..if rule.ops.is_empty() { Op::KINDS } else { 0 };
            for kind in all.chain(rule.ops.iter().map(|op| op.kind())) {
                let (latest, rules) = &mut set.by_kind[kind];
                *latest = rule.stage.max(*latest);
                rules.push(rule);
            }
        }
        set
    }
}

impl RuleSet {
    /// Whether it has a rule for the operation that a set which ends at this stage lacks.
    pub(crate) fn has_later(&self, op: Op, stage: Stage) -> bool {
        stage < self.by_kind[op.kind()].0
    }

    pub(crate) fn apply(&self, builder: &mut Builder, site: &Site) -> Option<Value> {
        // The rules reason about scalars. They see vectors only where those are made or taken apart.
        if site.ty.is_vector() && !matches!(site.op, Op::Vector | Op::Bitcast | Op::Copy) {
            return None;
        }
        self.by_kind[site.op.kind()].1.iter().find_map(|rule| {
            let value = (rule.rewrite)(builder, site)?;
            debug_assert_eq!(builder[value].ty, site.ty, "the rule {} changed a type", rule.name);
            Some(value)
        })
    }
}
