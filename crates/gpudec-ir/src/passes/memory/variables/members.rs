//! Turns scalar accesses at byte offsets into accesses to the vectors that hold them, and gathers the stores to one.
//!
//! ```text
//! m = load (item at 0)  =>  m = load item.mass
//! store (item at 4), x      store item.position, (x, y)
//! store (item at 8), y
//! ```

use rustc_hash::FxHashMap;

use super::offsets::{LaneByte, Offset, Stuck, locate};
use crate::analysis::Users;
use crate::passes::pass::{Context, Pass};
use crate::rules::shader::mask_of;
use crate::shader::{Base, Interface, Kind, Port, Shape};
use crate::{Access, AtomicOp, Builder, Op, Type, Value};

pub const PASS: Pass = Pass::in_context("members", resolve);

/// The most members that a variable offset into a struct chooses among.
const MOST_CHOICES: i64 = 64;
const NO_MEMBER: &str = "no member lies at the offset that is accessed";

/// The stores to one vector that have not been made yet.
struct Stores {
    place: LaneByte,
    /// By the byte that each starts at.
    pieces: Vec<(u32, Value)>,
    /// Nothing else can name the same memory.
    is_distinct: bool,
    origin: u64,
}

struct Resolver<'a, 'b> {
    b: &'a mut Builder<'b>,
    interface: &'a Interface,
    users: &'a Users,
    /// The new body of the block.
    body: Vec<Value>,
    /// What has been loaded since the last effect.
    loads: FxHashMap<Value, Value>,
    waiting: Vec<Stores>,
}

fn resolve(b: &mut Builder, Context { interface, .. }: &mut Context) -> bool {
    let layout = b.layout();
    let users = layout.schedule.users(b);
    let mut this = Resolver { b, interface, users, body: Vec::new(), loads: FxHashMap::default(), waiting: Vec::new() };
    let mut replaced = Vec::new();
    for &value in &layout.schedule.values {
        if !this.b[value].op.is_pinned() {
            replaced.extend(
                this.target(value)
                    .map(|(reference, shape, offset)| (value, this.read(value, reference, shape, offset))),
            );
        }
    }
    for &block in &layout.dominators.order {
        for value in std::mem::take(&mut this.b[block].body) {
            replaced.extend(this.access(value).map(|new| (value, new)));
        }
        this.flush(|_| true);
        this.loads.clear();
        this.b[block].body = std::mem::take(&mut this.body);
    }
    replaced.into_iter().for_each(|(old, new)| b.replace(old, new));
    true
}

/// Whether memory of this type holds a number of another width by its value, instead of by its bits.
fn converts(base: Base, ty: Type) -> bool {
    base.is_minimum() && base.ty.bits() != ty.bits() && ty.bits() <= 32
}

fn resized(b: &mut Builder, value: Value, bits: u32, signed: bool) -> Value {
    match b[value].ty.is_float() {
        true => b.convert(Op::FConvert, Type::float(bits), value),
        false => b.resize(Type::int(bits), value, signed),
    }
}

impl Resolver<'_, '_> {
    /// What an access goes into, unless that is a buffer of bytes.
    fn target(&mut self, access: Value) -> Option<(Value, Shape, Offset)> {
        let [reference, offset] = self.b.as_op(Op::At, *self.b[access].args.first()?)?;
        self.interface.variable_of(self.b, reference).filter(|variable| variable.kind != Kind::Bytes)?;
        self.b.origin = self.b[access].origin;
        Some((reference, self.interface.shape_of(self.b, reference)?, Offset::of(self.b, offset)))
    }

    fn kind_of(&self, reference: Value) -> Option<Kind> {
        self.interface.variable_of(self.b, reference).map(|variable| variable.kind)
    }

    /// Compilers only compare a truth in memory with zero, or pass it on.
    fn is_computed_with(&self, access: Value) -> bool {
        self.users[access].iter().any(|&user| match self.b[user].op {
            Op::Eq => !self.b[user].args.iter().any(|&arg| self.b.is_constant(arg, 0)),
            Op::Select | Op::Phi | Op::Or | Op::Vector | Op::Store(_) => false,
            _ => true,
        })
    }

    fn pin(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.b.unplaced(op, ty, args);
        self.body.push(value);
        value
    }

    fn gap(&mut self, ty: Type, cause: &str) -> Value {
        let note = self.b.signature.note("access", cause);
        self.pin(Op::Gap { note, unmasked: false }, ty, &[])
    }

    /// Gives the value that replaces a pinned one.
    fn access(&mut self, value: Value) -> Option<Value> {
        let (op, target) = (self.b[value].op, self.target(value));
        if let (Op::Store(_), Some((reference, shape, offset))) = (op, &target) {
            self.store(*reference, shape.clone(), offset.clone(), self.b[value].args[1]);
            return None;
        }
        if matches!(op, Op::Load(_)) {
            let is_output = self.kind_of(self.b[value].args[0]).is_some_and(|kind| matches!(kind, Kind::Port(_)));
            self.flush(|stores| !stores.is_distinct || is_output);
        } else if op.has_effect() {
            self.flush(|_| true);
            self.loads.clear();
        }
        let Some((reference, shape, offset)) = target else {
            self.body.push(value);
            return None;
        };
        Some(match op {
            Op::Atomic(op) => self.atomic(op, value, reference, shape, offset),
            _ => self.read(value, reference, shape, offset),
        })
    }

    fn read(&mut self, access: Value, reference: Value, shape: Shape, offset: Offset) -> Value {
        let ty = self.b[access].ty;
        self.read_as(ty, access, reference, shape, offset).unwrap_or_else(|| {
            let note = self.b.signature.note("access", NO_MEMBER);
            self.b.build(Op::Opaque(note), ty, &[])
        })
    }

    fn read_as(&mut self, ty: Type, access: Value, reference: Value, shape: Shape, offset: Offset) -> Option<Value> {
        let LaneByte { reference: vector, base, lanes, byte } =
            match locate(self.b, self.interface.model >= 4, reference, shape.clone(), offset.clone()) {
                Ok(place) => place,
                Err(stuck) => return self.read_any(ty, access, &stuck),
            };
        if ty.bytes() > base.size {
            let half = Type::int(ty.bits() / 2);
            let mut part =
                |skipped: u32| self.read_as(half, access, reference, shape.clone(), offset.moved(skipped.into()));
            let halves = [part(0)?, part(half.bytes())?];
            return Some(self.b.slice(&halves, 0, ty));
        }
        let (op, mut args) = (self.b[access].op, self.b[access].args.clone());
        args[0] = vector;
        let whole = match self.loads.get(&vector) {
            _ if !op.is_pinned() => self.b.build(op, base.ty.vector(lanes), &args),
            Some(&loaded) => loaded,
            None => {
                let loaded = self.pin(op, base.ty.vector(lanes), &args);
                *self.loads.entry(vector).or_insert(loaded)
            }
        };
        let lane = self.b.extract(whole, byte / base.size);
        let has_only_floats = self.interface.model < 4 && ty.is_float();
        let lane = match self.kind_of(reference) {
            _ if has_only_floats && base.ty == Type::BOOL => {
                let [one, zero] = [1.0, 0.0].map(|number| self.b.float(ty, number));
                self.b.select(lane, one, zero)
            }
            _ if has_only_floats && base.ty.is_int() => self.b.convert(Op::SToF, ty, lane),
            // Before model 6, a truth in a structured buffer is as it is in a register.
            Some(Kind::Structured(_)) if base.ty == Type::BOOL && self.interface.model < 6 => mask_of(self.b, lane),
            Some(Kind::Constants(_) | Kind::Structured(_))
                if base.ty == Type::BOOL && self.is_computed_with(access) =>
            {
                let note = self.b.signature.note("bits", "source code cannot compute with the bits of a `bool`");
                self.b.build(Op::Opaque(note), Type::I32, &[])
            }
            _ if base.ty == Type::BOOL => self.b.convert(Op::ZExt, Type::I32, lane),
            _ if converts(base, ty) => resized(self.b, lane, ty.bits(), base.signed),
            _ => lane,
        };
        let inside = byte % base.size;
        (inside + ty.bytes() <= self.b[lane].ty.bytes()).then(|| self.b.slice(&[lane], inside, ty))
    }

    /// A choice among all that a variable offset can reach in a struct.
    fn read_any(&mut self, ty: Type, access: Value, Stuck { reference, shape, offset }: &Stuck) -> Option<Value> {
        let unit = Some(offset.unit(0)).filter(|&unit| unit > 0 && i64::from(shape.size()) / unit <= MOST_CHOICES)?;
        let (units, rest) = offset.divide(unit);
        let (index, mut chosen) = (units.0.build(self.b), None);
        for position in (0..=i64::from(shape.size()) / unit).rev() {
            if let Some(choice) = self.read_as(ty, access, *reference, shape.clone(), rest.moved(position * unit)) {
                let is_chosen = self.b.apply_constant(Op::Eq, index, position as u64);
                chosen = Some(chosen.map_or(choice, |other| self.b.select(is_chosen, choice, other)));
            }
        }
        chosen
    }

    fn store(&mut self, reference: Value, shape: Shape, offset: Offset, value: Value) {
        let (kind, ty) = (self.kind_of(reference), self.b[value].ty);
        let Ok(place) = locate(self.b, self.interface.model >= 4, reference, shape.clone(), offset.clone()) else {
            // A texel is written as four lanes, however many it has.
            if !matches!(kind, Some(Kind::Texels(..))) && self.b[value].op != Op::Undef {
                self.gap(Type::VOID, NO_MEMBER);
            }
            return;
        };
        if ty.bytes() > place.base.size {
            let half = Type::int(ty.bits() / 2);
            for skipped in [0, half.bytes()] {
                let part = self.b.slice(&[value], skipped, half);
                self.store(reference, shape.clone(), offset.moved(skipped.into()), part);
            }
            return;
        }
        let is_fixed = |part: Value| self.b[part].args.get(1).is_none_or(|&index| self.b.as_constant(index).is_some());
        let is_distinct = matches!(kind, Some(Kind::Port(Port::Output(_) | Port::PatchOutput)))
            && self.b.path_of(place.reference).all(is_fixed);
        self.flush(|stores| stores.place.reference != place.reference && !(stores.is_distinct && is_distinct));
        self.loads.clear();
        match self.waiting.iter_mut().find(|stores| stores.place.reference == place.reference) {
            Some(stores) => stores.pieces.push((place.byte, value)),
            None => self.waiting.push(Stores {
                place,
                pieces: vec![(place.byte, value)],
                is_distinct,
                origin: self.b.origin,
            }),
        }
    }

    fn flush(&mut self, is_due: impl Fn(&Stores) -> bool) {
        let origin = self.b.origin;
        for stores in self.waiting.extract_if(.., |stores| is_due(stores)).collect::<Vec<_>>() {
            self.b.origin = stores.origin;
            let LaneByte { reference, base, lanes, .. } = stores.place;
            let is_stored = |lane: &u32| stores.pieces.iter().any(|piece| piece.0 / base.size == *lane);
            let stored: Vec<u32> = (0..lanes).filter(is_stored).collect();
            match stored.iter().map(|&lane| self.lane(&stores, lane)).collect::<Option<Vec<_>>>() {
                Some(values) => {
                    let (mask, value) = (stored.iter().map(|lane| 1 << lane).sum(), self.b.vector(&values));
                    let is_whole = stored.len() as u32 == lanes;
                    let target =
                        if is_whole { reference } else { self.b.reference(Op::Components(mask), &[reference]) };
                    self.pin(Op::Store(Access::Plain), Type::VOID, &[target, value])
                }
                None => self.gap(Type::VOID, "only a part of a number is written"),
            };
        }
        self.b.origin = origin;
    }

    fn lane(&mut self, Stores { place: LaneByte { base, .. }, pieces, .. }: &Stores, lane: u32) -> Option<Value> {
        let at = |inside: u32| pieces.iter().rfind(|piece| piece.0 == lane * base.size + inside).map(|piece| piece.1);
        let (b, first) = (&mut *self.b, at(0)?);
        let ty = b[first].ty;
        if base.ty == Type::BOOL {
            let bits = b.to_bits(first);
            return Some(b.is_nonzero(bits));
        }
        if converts(*base, ty) {
            let number = b.bitcast(if base.ty.is_float() { Type::float(ty.bits()) } else { ty.to_int() }, first);
            return Some(resized(b, number, base.ty.bits(), base.signed));
        }
        let parts = (0..base.ty.bytes()).step_by(ty.bytes() as usize);
        let parts: Vec<Value> =
            parts.map(|inside| at(inside).filter(|&part| b[part].ty.bits() == ty.bits())).collect::<Option<_>>()?;
        Some(b.slice(&parts, 0, base.ty))
    }

    fn atomic(&mut self, op: AtomicOp, value: Value, reference: Value, shape: Shape, offset: Offset) -> Value {
        let (ty, mut args) = (self.b[value].ty, self.b[value].args.clone());
        let Ok(LaneByte { reference, base, lanes, byte }) =
            locate(self.b, self.interface.model >= 4, reference, shape, offset)
        else {
            return self.gap(ty, NO_MEMBER);
        };
        let only_moves = matches!(op, AtomicOp::Exchange | AtomicOp::CompareExchange);
        if base.ty.bits() != ty.bits() || byte % base.size != 0 || base.ty.is_float() && !only_moves {
            return self.gap(ty, "an atomic operation does not fit the type of its member");
        }
        let lane = self.b.constant(Type::I32, (byte / base.size).into());
        args[0] = if lanes > 1 { self.b.reference(Op::Subscript, &[reference, lane]) } else { reference };
        args[1..].iter_mut().for_each(|operand| *operand = self.b.bitcast(base.ty, *operand));
        let old = self.pin(Op::Atomic(op), base.ty, &args);
        self.b.bitcast(ty, old)
    }
}
