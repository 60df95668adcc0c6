//! Chooses an element type for memory whose type the binary does not record. Any choice is correct; this one reads well.

use crate::analysis::Users;
use crate::{Contents, Element, Function, Op, Type, Value, float_bits, little_endian};

/// What the accesses do with the words that they move.
#[derive(Default)]
struct Votes {
    float: u32,
    int: u32,
    wide: u32,
    narrow: u32,
    signed: bool,
}

pub fn element(f: &Function, root: Option<Value>, accesses: &[Value], users: &Users) -> Element {
    let mut votes = Votes::default();
    let mut sizes = Vec::new();
    for &access in accesses {
        let node = &f[access];
        sizes.push(f.accessed_type(access).bytes());
        match node.op {
            Op::Load(_) => votes.loaded(f, access, users),
            Op::Store(_) => votes.stored(f, node.args[1]),
            _ if node.ty.is_float() => votes.float += 1 << 16,
            _ => votes.int += 1 << 16,
        }
    }
    let bytes = match sizes.iter().max() {
        Some(1 | 2) => sizes.iter().copied().fold(2, u32::min),
        _ if sizes.iter().all(|size| size.is_multiple_of(8)) && votes.wide > votes.narrow => 8,
        _ => 4,
    };
    // Other functions see the same memory, so all must see it as words or as bytes.
    if root.is_some_and(|root| f[root].op == Op::Bitcast) {
        return Element::plain(if bytes < 4 { Type::I8 } else { Type::I32 });
    }
    match bytes {
        4 | 8 if votes.float > votes.int && !root.is_some_and(|root| holds_odd_floats(f, root, bytes)) => {
            Element::plain(Type::float(bytes * 8))
        }
        _ => Element { ty: Type::int(bytes * 8), signed: votes.signed && bytes < 4 },
    }
}

/// Whether a table has words that are more likely integers. No constant expression can spell a NaN, either.
fn holds_odd_floats(f: &Function, root: Value, size: u32) -> bool {
    let Op::Address(object) = f[root].op else { return false };
    let Contents::Bytes { bytes, .. } = &f.signature.objects[object].contents else { return false };
    let ty = Type::float(size * 8);
    let exponent = float_bits(ty, f64::INFINITY);
    let mut words = bytes.chunks(size as usize).map(little_endian);
    words.any(|bits| bits & !(exponent | ty.sign_bit()) != 0 && [0, exponent].contains(&(bits & exponent)))
}

impl Votes {
    fn count(&mut self, ty: Type, is_float: bool) {
        *(if is_float { &mut self.float } else { &mut self.int }) += 1;
        *(if ty.bits() == 64 { &mut self.wide } else { &mut self.narrow }) += 1;
    }

    fn loaded(&mut self, f: &Function, load: Value, users: &Users) {
        let mut work = vec![load];
        while let Some(value) = work.pop() {
            for &user in &users[value] {
                match f[user].op {
                    Op::Extract(_) | Op::High | Op::Trunc => work.push(user),
                    Op::Store(_) | Op::Vector | Op::Phi => {}
                    op => {
                        self.signed |= matches!(op, Op::SExt | Op::SToF);
                        self.count(f[value].ty, op == Op::Bitcast && f[user].ty.is_float());
                    }
                }
            }
        }
    }

    fn stored(&mut self, f: &Function, value: Value) {
        let words = if f[value].op == Op::Vector { f[value].args.as_slice() } else { &[value] };
        for &word in words {
            let whole = f.as_unary(Op::High, word).or(f.as_unary(Op::Trunc, word)).unwrap_or(word);
            if f[whole].op == Op::Phi && f[whole].args.iter().any(|&input| f[input].op == Op::Pack)
                || f[whole].op == Op::Pack
            {
                self.count(Type::I32, false);
            } else if !matches!(f[whole].op, Op::Const(_) | Op::Load(_) | Op::Extract(_)) {
                self.count(f[whole].ty, f.as_unary(Op::Bitcast, whole).is_some_and(|float| f[float].ty.is_float()));
            }
        }
    }
}
