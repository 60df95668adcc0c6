//! Conversions and operators.

use gpudec_ir::{Element, Math, Op, Type, Value};

use super::{Compiler, Number, Result, Term};
use crate::syntax::{Binary, Expr, Literal, Notation, Relation, Unary};

impl Number {
    pub(super) fn new(value: Value, element: Element) -> Number {
        Number { value, element, is_loose: false }
    }

    pub(super) fn is_float(self) -> bool {
        self.element.ty.lane().is_float()
    }
}

impl Compiler<'_> {
    pub(super) fn number(&mut self, expr: &Expr) -> Result<Number> {
        self.value(expr)?.number()
    }

    pub(super) fn truths(&mut self, number: Number) -> Result<Value> {
        Ok(self.converted(number, Element::BOOL.vector(number.element.ty.lanes.into()))?.value)
    }

    pub(super) fn truth(&mut self, expr: &Expr) -> Result<Value> {
        let number = self.number(expr)?;
        self.implicit(number, Element::BOOL)
    }

    pub(super) fn literal(&mut self, Literal { bits, element, notation, is_loose }: Literal) -> Number {
        // What a shader leaves unset, another may leave so too.
        let value = if notation == Notation::Unset {
            self.code.undef(element.ty)
        } else {
            self.code.constant(element.ty, bits)
        };
        Number { value, element, is_loose }
    }

    /// With the number in all its lanes.
    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let lane = self.code.constant(ty.lane(), bits);
        self.code.vector(&vec![lane; ty.lanes.into()])
    }

    pub(super) fn compare(&mut self, op: Op, args: [Value; 2]) -> Value {
        let ty = Type::BOOL.vector(self.code[args[0]].ty.lanes.into());
        self.code.build(op, ty, &args)
    }

    /// The behaviour is undefined unless it holds in each lane.
    pub(super) fn require(&mut self, holds: Value, cause: &str) {
        for lane in self.code.lanes(holds) {
            if !self.code.is_constant(lane, 1) {
                let note = self.code.signature.note("", cause);
                self.code.emit(Op::Require(note), Type::VOID, &[lane]);
            }
        }
    }

    /// As an assignment converts it. C does not between vectors.
    pub(super) fn implicit(&mut self, number: Number, to: Element) -> Result<Value> {
        if self.interface.is_none() && number.element.ty.is_vector() && number.element != to {
            return Err("a vector is taken for one of another type");
        }
        Ok(self.converted(number, to)?.value)
    }

    pub(super) fn converted(&mut self, Number { value, element: from, .. }: Number, to: Element) -> Result<Number> {
        let (source, ty) = (from.ty.lane(), to.ty.vector(from.ty.lanes.into()));
        let value = match (source.is_float(), ty.lane().is_float()) {
            _ if source == ty.lane() => value,
            _ if self.code[value].op == Op::Undef => self.code.undef(ty),
            (is_float, _) if ty.lane() == Type::BOOL => {
                let zero = self.constant(from.ty, 0);
                let is_zero = self.compare(if is_float { Op::FEq } else { Op::Eq }, [value, zero]);
                self.code.not(is_zero)
            }
            (true, true) => self.code.convert(Op::FConvert, ty, value),
            (true, false) => self.truncated(value, Element { ty, ..to }),
            (false, true) => {
                let whole = if source == Type::BOOL {
                    self.code.resize(Type::I32.vector(ty.lanes.into()), value, false)
                } else {
                    value
                };
                self.code.convert(if from.signed { Op::SToF } else { Op::UToF }, ty, whole)
            }
            (false, false) => self.code.resize(ty, value, from.signed),
        };
        let lanes = match (from.ty.lanes, to.ty.lanes) {
            (own, wanted) if own == wanted => return Ok(Number::new(value, to)),
            (1, wanted) => vec![value; wanted.into()],
            (own, wanted) if own > wanted => self.code.lanes(value)[..wanted.into()].to_vec(),
            _ => return Err("a vector has too few lanes"),
        };
        Ok(Number::new(self.code.vector(&lanes), to))
    }

    fn truncated(&mut self, floats: Value, to: Element) -> Value {
        let (ty, whole) =
            (self.code[floats].ty, self.code.convert(if to.signed { Op::FToS } else { Op::FToU }, to.ty, floats));
        if self.interface.is_none() {
            let [expected, found] = [
                self.code.math(Math::Trunc, &[floats]),
                self.code.convert(if to.signed { Op::SToF } else { Op::UToF }, ty, whole),
            ];
            let is_kept = self.compare(Op::FEq, [expected, found]);
            self.require(is_kept, "a float is converted to an integer that cannot hold it");
        }
        whole
    }

    /// C computes with nothing narrower than `int`, but in vectors. Shaders only do not compute with truths.
    pub(super) fn promoted(&mut self, number: Number) -> Result<Number> {
        let ty = number.element.ty;
        match ty.lane() == Type::BOOL || self.interface.is_none() && ty.is_int() && ty.bits() < 32 {
            true => self.converted(number, Element::INT.vector(ty.lanes.into())),
            false => Ok(number),
        }
    }

    /// The usual arithmetic conversions.
    pub(super) fn balanced(&mut self, numbers: &[Number]) -> Result<(Vec<Value>, Element)> {
        let numbers = numbers.iter().map(|&own| self.promoted(own)).collect::<Result<Vec<_>>>()?;
        let is_c = self.interface.is_none();
        let rank = |own: &&Number| {
            (
                is_c && own.element.ty.is_vector(),
                own.is_float(),
                !own.is_loose,
                own.element.ty.bits(),
                !own.element.signed,
            )
        };
        let lanes = numbers.iter().map(|own| own.element.ty.lanes).filter(|&lanes| lanes > 1).min().unwrap_or(1);
        let element = numbers.iter().max_by_key(rank).ok_or("a function has no argument")?.element.vector(lanes.into());
        Ok((numbers.iter().map(|&own| self.implicit(own, element)).collect::<Result<_>>()?, element))
    }

    pub(super) fn unary(&mut self, op: Unary, operand: Number) -> Result<Number> {
        if op == Unary::Not {
            let truths = self.truths(operand)?;
            return Ok(Number::new(self.code.not(truths), Element::plain(self.code[truths].ty)));
        }
        let operand = self.promoted(operand)?;
        let value = match op {
            Unary::Complement => self.code.not(operand.value),
            _ if operand.is_float() => self.code.apply(Op::FNeg, &[operand.value]),
            _ => {
                let zero = Number { value: self.constant(operand.element.ty, 0), ..operand };
                self.arithmetic(Binary::Sub, [zero, operand])?.value
            }
        };
        Ok(Number { value, ..operand })
    }

    pub(super) fn binary(&mut self, op: Binary, [left, right]: &[Expr; 2]) -> Result<Term> {
        let left = self.value(left)?;
        if let Binary::And | Binary::Or = op {
            let first = self.truths(left.number()?)?;
            let goes_on = if op == Binary::And { first } else { self.code.not(first) };
            let second = self.guarded(goes_on, right)?.number()?;
            return self.logic(op, [Number::new(first, Element::plain(self.code[first].ty)), second]);
        }
        match (left, op, self.number(right)?) {
            (Term::Pointer(address), Binary::Add, steps) => self.moved(address, steps).map(Term::Pointer),
            (Term::Pointer(address), Binary::Sub, steps) => {
                let steps = self.converted(steps, Element::ULONG).and_then(|steps| self.unary(Unary::Negate, steps))?;
                self.moved(address, steps).map(Term::Pointer)
            }
            (left, _, right) => self.arithmetic(op, [left.number()?, right]).map(Term::Number),
        }
    }

    pub(super) fn logic(&mut self, op: Binary, [left, right]: [Number; 2]) -> Result<Term> {
        let truths = Element::BOOL.vector(left.element.ty.lanes.max(right.element.ty.lanes).into());
        let args = [self.converted(left, truths)?.value, self.converted(right, truths)?.value];
        Ok(Term::Number(Number::new(self.code.apply(if op == Binary::And { Op::And } else { Op::Or }, &args), truths)))
    }

    pub(super) fn choose(&mut self, truths: Value, [then, otherwise]: [Term; 2]) -> Result<Term> {
        if let (&Term::Pointer(first), Term::Pointer(second)) = (&then, &otherwise) {
            return Ok(Term::Pointer(super::Address {
                value: self.code.select(truths, first.value, second.value),
                ..first
            }));
        }
        let (arms, test) =
            ([then.number()?, otherwise.number()?], Number::new(truths, Element::plain(self.code[truths].ty)));
        let (values, element) = self.balanced(&arms)?;
        let element = element.vector(element.ty.lanes.max(test.element.ty.lanes).into());
        let mut args = vec![self.converted(test, Element::BOOL.vector(element.ty.lanes.into()))?.value];
        for value in values {
            args.push(
                self.converted(Number::new(value, Element { ty: self.code[value].ty, ..element }), element)?.value,
            );
        }
        Ok(Term::Number(Number {
            value: self.code.build(Op::Select, element.ty, &args),
            element,
            is_loose: arms.iter().all(|arm| arm.is_loose),
        }))
    }

    pub(super) fn arithmetic(&mut self, op: Binary, operands: [Number; 2]) -> Result<Number> {
        // In C the count has no say in the type of a shift.
        if let (Binary::Shl | Binary::Shr, None) = (op, self.interface) {
            let shifted = self.promoted(operands[0])?;
            return self.shift(op, shifted, operands[1]);
        }
        let (values, element) = self.balanced(&operands)?;
        let (x, y, ty) = (values[0], values[1], element.ty);
        let by_type = |ops: [Op; 3]| ops[if ty.lane().is_float() { 2 } else { element.signed.into() }];
        let own = match op {
            Binary::Shl | Binary::Shr => return self.shift(op, Number::new(x, element), Number::new(y, element)),
            Binary::Compare(_) | Binary::CompareFloats(_) | Binary::Equal | Binary::NotEqual => {
                let (less, equal) = (by_type([Op::ULt, Op::SLt, Op::FLt]), by_type([Op::Eq, Op::Eq, Op::FEq]));
                let value = match op {
                    Binary::Compare(relation) | Binary::CompareFloats(relation) => {
                        let args =
                            if matches!(relation, Relation::Less | Relation::LessOrEqual) { [x, y] } else { [y, x] };
                        let parts = [self.compare(less, args), self.compare(equal, args)];
                        if matches!(relation, Relation::Less | Relation::Greater) {
                            parts[0]
                        } else {
                            self.code.apply(Op::Or, &parts)
                        }
                    }
                    _ => self.compare(equal, [x, y]),
                };
                let value = if op == Binary::NotEqual { self.code.not(value) } else { value };
                return Ok(Number::new(value, Element::BOOL.vector(ty.lanes.into())));
            }
            Binary::Add => by_type([Op::Add, Op::Add, Op::FAdd]),
            Binary::Sub => by_type([Op::Sub, Op::Sub, Op::FSub]),
            Binary::Mul => by_type([Op::Mul, Op::Mul, Op::FMul]),
            Binary::Div => by_type([Op::UDiv, Op::SDiv, Op::FDiv]),
            Binary::Rem => by_type([Op::URem, Op::SRem, Op::Math(Math::Fmod)]),
            _ if ty.lane().is_float() => return Err("a float is taken for bits"),
            Binary::BitAnd | Binary::And => Op::And,
            Binary::BitOr | Binary::Or => Op::Or,
            Binary::BitXor => Op::Xor,
        };
        let value = self.code.build(own, ty, &values);
        // Where a shader's own source promised that nothing overflows, made-up inputs do not keep that promise.
        if element.signed && self.interface.is_none_or(|own| own.model >= 6 && own.signed_origins.is_empty()) {
            self.forbid_overflow(own, [x, y], value);
        }
        Ok(Number { value, element, is_loose: operands.iter().all(|own| own.is_loose) })
    }

    fn forbid_overflow(&mut self, op: Op, args: [Value; 2], wrapped: Value) {
        let ty = self.code[wrapped].ty;
        let alike = match op {
            Op::Add => [self.code.apply(Op::SAddSat, &args), wrapped],
            Op::Sub => [self.code.apply(Op::SSubSat, &args), wrapped],
            Op::Mul => {
                let last = self.constant(Type::I32.vector(ty.lanes.into()), u64::from(ty.bits()) - 1);
                [self.code.apply(Op::SMulHi, &args), self.code.apply(Op::AShr, &[wrapped, last])]
            }
            _ => return,
        };
        let fits = self.compare(Op::Eq, alike);
        self.require(fits, "a signed integer overflows");
    }

    /// Both families take the count modulo the width.
    fn shift(&mut self, op: Binary, shifted: Number, count: Number) -> Result<Number> {
        if shifted.is_float() {
            return Err("a float is shifted");
        }
        let count = self.converted(count, Element::UINT.vector(shifted.element.ty.lanes.into()))?;
        let op = if op == Binary::Shl { Op::Shl } else { [Op::LShr, Op::AShr][usize::from(shifted.element.signed)] };
        Ok(Number::new(self.code.apply(op, &[shifted.value, count.value]), shifted.element))
    }
}
