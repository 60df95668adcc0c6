//! Restores `printf`. The compiled code reserves room in a buffer, and stores the id of its format and its arguments there.
//!
//! ```text
//! store buffer + 8, id of "x = %d"  =>  print "x = %d", x
//! store buffer + 12, x
//! ```

use crate::Format;
use std::collections::BTreeMap;

use crate::analysis::Linear;
use crate::passes::pass::Pass;
use crate::{AtomicOp, Builder, Contents, Function, Op, Print, Type, Value};

pub const SPACE: Pass = Pass::new("print-space", reserve_at_once);
pub const PASS: Pass = Pass::new("prints", gather);

/// The buffer starts with how much of it is used, and its size.
const HEADER_BYTES: u64 = 8;

/// The prints of the buffer that an address lies at a fixed place in, and that place.
fn in_buffer(f: &Function, address: Value) -> Option<(&[Print], u64)> {
    let sum = Linear::of(f, address, Type::I64);
    let (base, _) = sum.values().next().filter(|&(_, scale)| scale == 1 && sum.terms.len() == 1)?;
    let Op::Address(object) = f[f.as_unary(Op::PtrToInt, base)?].op else { return None };
    let Contents::Prints(prints) = &f.signature.objects[object].contents else { return None };
    Some((prints, sum.constant))
}

fn accessed(f: &Function, access: Value) -> Option<(&[Print], u64)> {
    if !f[access].op.accesses_memory() {
        return None;
    }
    in_buffer(f, f.as_unary(Op::IntToPtr, *f[access].args.first()?)?)
}

pub fn has_buffer(f: &mut Function) -> bool {
    f.signature.objects.values().any(|object| matches!(object.contents, Contents::Prints(_)))
}

/// Each print finds the buffer empty and large enough, as far as the output is concerned.
fn reserve_at_once(b: &mut Builder) -> bool {
    let mut changed = false;
    for value in b.live_with(|op| op.accesses_memory() || op == Op::Eq) {
        let ty = b[value].ty;
        let is_null_test = b
            .with_exactly(Op::Eq, value, 0)
            .is_some_and(|address| b[address].ty == Type::I64 && in_buffer(b, address).is_some());
        let result = match (b[value].op, accessed(b, value).map(|(_, offset)| offset), ty) {
            _ if is_null_test => b.boolean(false),
            (Op::Load(_), Some(0), Type::I32) => b.constant(ty, 0),
            (Op::Load(_), Some(4), Type::I32) => b.constant(ty, 1 << 30),
            (Op::Atomic(AtomicOp::CompareExchange), Some(0), Type::I32) => b[value].args[1],
            _ => continue,
        };
        b.replace(value, result);
        changed = true;
    }
    changed
}

fn gather(b: &mut Builder) -> bool {
    let mut changed = false;
    for block in b.blocks() {
        let (mut words, mut stores) = (BTreeMap::new(), Vec::new());
        for store in b[block].body.clone() {
            if !matches!(b[store].op, Op::Store(_)) {
                continue;
            }
            let Some((prints, offset)) = accessed(b, store) else { continue };
            let (prints, pieces) = (prints.to_vec(), b.lanes(b[store].args[1]));
            b.origin = b[store].origin;
            for start in (0..b.accessed_type(store).bytes() / 4).map(|word| 4 * word) {
                words.insert(offset.wrapping_add(start.into()), b.slice(&pieces, start, Type::I32));
            }
            stores.push(store);
            let Some((format, args)) = complete(b, &prints, &words) else { continue };
            stores.drain(..).filter(|&earlier| earlier != store).for_each(|earlier| b.merge_into(earlier, store));
            words.clear();
            b.signature.formats.push(Format { text: format, is_error: false });
            (b[store].op, b[store].args) = (Op::Print(b.signature.formats.len() as u32 - 1), args.into());
            changed = true;
        }
    }
    changed
}

/// The format and the arguments, once all their words have been stored. A string is written into the format.
fn complete(b: &mut Builder, prints: &[Print], words: &BTreeMap<u64, Value>) -> Option<(String, Vec<Value>)> {
    let id = b.as_constant(*words.get(&HEADER_BYTES)?)?;
    let print = prints.iter().find(|print| u64::from(print.id) == id)?;
    let (mut format, mut args, mut rest, mut offset) =
        (String::new(), Vec::new(), print.format.as_str(), HEADER_BYTES + 4);
    let mut sizes = print.sizes.iter();
    while let Some(start) = rest.find('%') {
        let end = start + 1 + rest[start + 1..].find(|letter| "%diouxXfFeEgGaAcsp".contains(letter))?;
        let conversion = &rest[start..=end];
        format += &rest[..start];
        rest = &rest[end + 1..];
        if conversion == "%%" {
            format += conversion;
            continue;
        }
        let (size, lanes) = (*sizes.next()?, vector_length(conversion)?);
        // The fourth of three lanes need not be stored.
        let stored = if lanes == 3 { size / 4 * 3 } else { size };
        let own: Vec<Value> =
            (offset..offset + u64::from(stored)).step_by(4).map(|at| words.get(&at).copied()).collect::<Option<_>>()?;
        offset += u64::from(size);
        if conversion == "%s" {
            let numbers: Vec<u64> = own.iter().map(|&word| b.as_constant(word)).collect::<Option<_>>()?;
            let bytes: Vec<u8> = numbers
                .into_iter()
                .flat_map(|word| (word as u32).to_le_bytes())
                .take_while(|&byte| byte != 0)
                .collect();
            format += &String::from_utf8(bytes).ok()?.replace('%', "%%");
        } else {
            format += conversion;
            args.push(argument(b, conversion, &own, lanes)?);
        }
    }
    Some((format + rest, args))
}

fn vector_length(conversion: &str) -> Option<u32> {
    let Some((_, after)) = conversion.split_once('v') else { return Some(1) };
    after.trim_end_matches(char::is_alphabetic).parse().ok().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes))
}

fn argument(b: &mut Builder, conversion: &str, words: &[Value], lanes: u32) -> Option<Value> {
    let bits =
        Some(words.len() as u32 * 32 / lanes).filter(|bits| [32, 64].contains(bits) && !conversion.ends_with('s'))?;
    let is_float = conversion.ends_with(|letter| "fFeEgGaA".contains(letter));
    let stored = if is_float { Type::float(bits) } else { Type::int(bits) };
    // The lanes of a vector are not promoted, though they are stored as if they were.
    let declared = match (lanes > 1 && !is_float && !conversion.contains('l'), conversion.matches('h').count()) {
        (true, 1) => Type::I16,
        (true, 2) => Type::I8,
        _ => stored,
    };
    let lanes = (0..lanes).map(|lane| {
        let value = b.slice(words, lane * stored.bytes(), stored);
        b.convert(Op::Trunc, declared, value)
    });
    let lanes: Vec<Value> = lanes.collect();
    Some(b.vector(&lanes))
}
