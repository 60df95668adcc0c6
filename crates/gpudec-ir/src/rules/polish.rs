//! The last changes for looks. They wait until nothing else needs to see the operations that they replace.

use crate::Phase;
use crate::rewriting::{Rule, Site, machine_rule};
use crate::{Builder, Function, Math, Op, Type, Value, eval, float_value};

const EXTREMA: &[Op] = &[Op::Math(Math::Fmin), Op::SMin, Op::UMin, Op::SMax, Op::UMax];

pub(super) const RULES: &[Rule] = &[
    machine_rule("clamp", Phase::Polish, EXTREMA, |b, site| clamp(b, site, true)),
    machine_rule("bound-last", Phase::Polish, &[Op::Math(Math::Fmin)], |b, site| {
        if !matches!(site.op, Op::Math(Math::Fmin | Math::Fmax)) {
            return None;
        }
        let [bound, x] = site.args()?;
        (b.as_constant(bound).is_some() && b.as_constant(x).is_none()).then(|| b.apply(site.op, &[x, bound]))
    }),
    machine_rule("mix", Phase::Polish, &[Op::FAdd, Op::Math(Math::Fma)], mix),
    machine_rule("saturated-narrowing", Phase::Polish, &[Op::FToS, Op::FToU], saturated_narrowing),
    machine_rule("guarded-conversion", Phase::Polish, &[Op::Select], guarded_conversion),
    machine_rule("bit-select", Phase::Polish, &[Op::Or], bit_select),
    machine_rule("byte-swap", Phase::Polish, &[Op::Or], byte_swap),
    machine_rule("product-by-shift", Phase::Polish, &[Op::Add, Op::Sub], product_by_shift),
    machine_rule("round-limit", Phase::Polish, &[Op::ULt, Op::SLt], round_limit),
];

/// A language may define `clamp` only for bounds that are in order.
pub(super) fn clamp(b: &mut Builder, site: &Site, needs_order: bool) -> Option<Value> {
    const KINDS: [[Op; 4]; 3] = [
        [Op::Math(Math::Fmin), Op::Math(Math::Fmax), Op::Math(Math::Clamp), Op::FLe],
        [Op::SMin, Op::SMax, Op::SClamp, Op::SLt],
        [Op::UMin, Op::UMax, Op::UClamp, Op::ULt],
    ];
    // The other nesting takes a NaN to the upper bound.
    let is_own = |kind: &[Op; 4]| site.op == kind[0] || site.op == kind[1] && site.ty.is_int() && needs_order;
    let [min, max, clamp, less] = KINDS.into_iter().find(is_own)?;
    let bounds = |[inner, outer]: [Value; 2]| {
        let mut orders = b.either_order(if site.op == min { max } else { min }, inner);
        let [x, bound] = orders.find(|&[x, bound]| b.as_constant(x).is_none() || b.as_constant(bound).is_some())?;
        Some(if site.op == min { [x, bound, outer] } else { [x, outer, bound] })
    };
    let args = site.either_order().find_map(bounds)?;
    let are_ordered =
        || Some(eval(less, Type::BOOL, site.ty, &[b.as_constant(args[1])?, b.as_constant(args[2])?])? == 1);
    (!needs_order || are_ordered()?).then(|| b.apply(clamp, &args))
}

/// The `x`, `y` and `t` of `x + (y - x) * t`.
pub(super) fn blend(f: &Function, site: &Site) -> Option<[Value; 3]> {
    let readings: Vec<[Value; 3]> = match (site.op, site.args) {
        (Op::Math(Math::Fma), &[p, q, x]) => vec![[p, q, x], [q, p, x]],
        (Op::FAdd, _) => site
            .either_order()
            .flat_map(|[product, x]| f.either_order(Op::FMul, product).map(move |[p, q]| [p, q, x]))
            .collect(),
        _ => return None,
    };
    readings.into_iter().find_map(|[difference, t, x]| {
        let plain = f.as_op(Op::FSub, difference).filter(|&[_, same]| same == x).map(|[y, _]| y);
        Some([x, plain.or_else(|| f.with_exactly(Op::FAdd, difference, f.as_constant(x)? ^ site.ty.sign_bit()))?, t])
    })
}

/// A language may define `mix` only for a share from zero to one.
fn mix(b: &mut Builder, site: &Site) -> Option<Value> {
    let is_share =
        |&value: &Value| b.as_constant(value).is_some_and(|bits| (0.0..=1.0).contains(&float_value(site.ty, bits)));
    let is_limited = |t: Value| is_share(&t) || b[t].op == Op::Math(Math::Clamp) && b[t].args[1..].iter().all(is_share);
    let args = blend(b, site).filter(|args| is_limited(args[2]))?;
    Some(b.math(Math::Mix, &args))
}

fn saturated_narrowing(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.ty.bits() < 32 {
        return None;
    }
    let [x, low, high] = b.as_op(Op::Math(Math::Clamp), site.args[0])?;
    if !b.is_constant(low, 0) {
        return None;
    }
    let most = float_value(b[x].ty, b.as_constant(high)?);
    let narrow = [Type::I8, Type::I16].into_iter().find(|ty| ty.mask() as f64 == most)?;
    let converted = b.build(Op::FToU, narrow, &[x]);
    Some(b.resize(site.ty, converted, false))
}

/// `x < MIN ? MIN : x > MAX ? MAX : (int)clamp(x, MIN, MAX)` differs from a saturating conversion only for NaN.
fn guarded_conversion(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.ty != Type::I32 {
        return None;
    }
    let [is_low, least, rest] = site.args()?;
    let [is_high, most, converted] = b.as_op(Op::Select, rest)?;
    let op = Some(b[converted].op).filter(|op| matches!(op, Op::FToS | Op::FToU))?;
    let [whole, low, high] = b.as_op(Op::Math(Math::Clamp), b[converted].args[0])?;
    let x = if matches!(b[whole].op, Op::Math(Math::Rint | Math::Floor | Math::Ceil | Math::Trunc)) {
        b[whole].args[0]
    } else {
        whole
    };
    let limits =
        if op == Op::FToS { [1 << 31, 0x7fff_ffff, 0xcf00_0000, 0x4eff_ffff] } else { [0, u64::MAX, 0, 0x4f7f_ffff] };
    let has_limits = b[x].ty == Type::F32
        && [least, most, low, high].into_iter().zip(limits).all(|(value, bits)| b.is_constant(value, bits));
    (has_limits && b.as_op(Op::FLt, is_low) == Some([x, low]) && b.as_op(Op::FLt, is_high) == Some([high, x])).then(
        || {
            let number = if op == Op::FToS { b.math(Math::Fmax, &[whole, low]) } else { whole };
            b.build(op, site.ty, &[number])
        },
    )
}

fn bit_select(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.ty.bits() < 32 {
        return None;
    }
    let args = site.either_order().find_map(|[cleared, set]| {
        b.either_order(Op::And, cleared).find_map(|[opposite, x]| {
            let mask = b.as_unary(Op::Not, opposite)?;
            Some([x, b.partner(Op::And, set, mask)?, mask])
        })
    })?;
    Some(b.apply(Op::BitSelect, &args))
}

/// For each byte of a word, the byte of another that it is, or `None` if it is zero.
type ByteSources = [Option<(Value, usize)>; 4];

fn bytes_of(f: &Function, op: Op, args: &[Value], depth: u32) -> Option<ByteSources> {
    let of = |value: Value| {
        let opened = depth.checked_sub(1).and_then(|depth| bytes_of(f, f[value].op, &f[value].args, depth));
        opened.unwrap_or(std::array::from_fn(|byte| Some((value, byte))))
    };
    let constant = || f.as_constant(args[1]).map(|bits| bits as u32);
    match op {
        Op::Or => {
            let [left, right] = [of(args[0]), of(args[1])];
            (0..4)
                .all(|byte| left[byte].is_none() || right[byte].is_none())
                .then(|| std::array::from_fn(|byte| left[byte].or(right[byte])))
        }
        Op::And => {
            let mask =
                constant().map(u32::to_le_bytes).filter(|mask| mask.iter().all(|byte| [0, 0xff].contains(byte)))?;
            let inner = of(args[0]);
            Some(std::array::from_fn(|byte| if mask[byte] == 0 { None } else { inner[byte] }))
        }
        Op::Shl | Op::LShr | Op::RotateLeft => {
            let (count, inner) = (constant().filter(|count| count % 8 == 0 && *count < 32)? as usize / 8, of(args[0]));
            let source = |byte: usize| match op {
                Op::Shl => byte.checked_sub(count),
                Op::LShr => Some(byte + count),
                _ => Some((byte + 4 - count) % 4),
            };
            Some(std::array::from_fn(|byte| *inner.get(source(byte)?)?))
        }
        _ => None,
    }
}

fn byte_swap(b: &mut Builder, site: &Site) -> Option<Value> {
    let is_split = site.ty == Type::I32 && b.are_disjoint(site.args[0], site.args[1]);
    let bytes = is_split.then(|| bytes_of(b, site.op, site.args, 6))??;
    let (x, _) = bytes[0]?;
    (0..4).all(|byte| bytes[byte] == Some((x, 3 - byte))).then(|| b.apply(Op::ByteSwap, &[x]))
}

/// `(x << 2) + x` is `x * 5`.
fn product_by_shift(b: &mut Builder, site: &Site) -> Option<Value> {
    let (orders, unit) = if site.op == Op::Add { (2, 1) } else { (1, u64::MAX) };
    let (x, count) = site
        .either_order()
        .take(orders)
        .find_map(|[shifted, x]| b.with_constant(Op::Shl, shifted).filter(|own| own.0 == x && own.1 <= 5))?;
    Some(b.apply_constant(Op::Mul, x, (1u64 << count).wrapping_add(unit)))
}

/// `x > 63` is `x >= 64`, and `x < 101` is `x <= 100`.
fn round_limit(b: &mut Builder, site: &Site) -> Option<Value> {
    let [left, right] = site.args()?;
    let ty = b[left].ty;
    let round =
        |bits: u64| Some(bits).filter(|&bits| bits > 0 && bits < ty.sign_bit() && (bits % 8 == 0 || bits % 10 == 0));
    let is_plain = |&bits: &u64| round(bits).is_none();
    let opposite = match [left, right].map(|side| b.as_constant(side).filter(is_plain)) {
        [Some(bits), _] => [right, b.constant(ty, round(bits.wrapping_add(1))?)],
        [_, Some(bits)] => [b.constant(ty, round(bits.wrapping_sub(1))?), left],
        _ => return None,
    };
    let opposite = b.apply(site.op, &opposite);
    Some(b.not(opposite))
}
