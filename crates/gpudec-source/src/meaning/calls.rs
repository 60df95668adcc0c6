//! The functions of the languages' libraries.

use gpudec_ir::{Access, AtomicOp, Builtin, Call, Element, Format, Geometry, Math, Op, Type, Value};

use super::{Address, Compiler, Number, Result, Term};
use crate::syntax::{AtomicForm, Binary, CallExpr, Called, Expr, Ty};

impl Compiler<'_> {
    fn numbers(&mut self, args: &[Expr]) -> Result<Vec<Number>> {
        args.iter().map(|arg| self.number(arg)).collect()
    }

    fn raw(&mut self, args: &[Expr]) -> Result<Vec<Value>> {
        args.iter().map(|arg| self.value(arg)?.raw()).collect()
    }

    fn make(&mut self, op: Op, element: Element, args: &[Value]) -> Term {
        let value = self.code.emit(op, element.ty, args);
        if element.ty == Type::VOID { Term::Nothing } else { Term::Number(Number::new(value, element)) }
    }

    pub(super) fn call(&mut self, call: &CallExpr) -> Result<Term> {
        let (args, result) = (call.args.as_slice(), call.prototype.last().copied().unwrap_or_default());
        Ok(match (&call.called, args) {
            (Called::Construct(Ty::Shape(_)), [matrix]) => self.term(matrix)?,
            (Called::Construct(ty), _) => {
                self.construct(ty.as_number().ok_or("what is constructed is no vector")?, args)?
            }
            (Called::Transpose, [matrix]) => Term::Transposed(self.term(matrix)?.raw()?),
            (Called::NonUniform, [index]) => self.value(index)?,
            (&Called::Helper(id), _) => {
                let args = args.iter().map(|arg| self.value(arg)).collect::<Result<_>>()?;
                self.inline(id, args)?
            }
            (&Called::Own(id), _) => {
                let argument = |arg: &Expr| match self.value(arg)? {
                    Term::Number(number) => self.implicit(number, Element::UINT),
                    other => other.raw(),
                };
                let args: Vec<Value> = args.iter().map(argument).collect::<Result<_>>()?;
                self.make(Op::Invoke(id), result, &args)
            }
            (&Called::Vendor(id), _) => self.declared(Op::Call(id), call)?,
            (Called::Across(Op::WaveBarrier), _) => self.make(Op::WaveBarrier, Element::VOID, &[]),
            (&Called::Across(op), _) => self.declared(op, call)?,
            (&Called::Builtin(builtin, _), _) => self.declared(Op::Builtin(builtin), call)?,
            (&Called::Tally { is_prefix }, [truth, mask @ ..]) => {
                let args = [vec![self.code.constant(Type::I32, 1), self.truth(truth)?], self.raw(mask)?].concat();
                self.make(
                    if is_prefix { Op::Scan(AtomicOp::Add) } else { Op::Reduce(AtomicOp::Add) },
                    Element::UINT,
                    &args,
                )
            }
            (&Called::WorkItem(query), _) => {
                let dimension = args.first().and_then(Expr::as_literal).map_or(0, |own| own.0.bits as u8);
                let id =
                    self.make(Op::WorkItem(query, dimension), Element::plain(query.result_type()), &[]).number()?;
                Term::Number(self.converted(id, if args.is_empty() { Element::UINT } else { Element::ULONG })?)
            }
            (&Called::Barrier(fences), _) => self.make(Op::Barrier(fences), Element::VOID, &[]),
            (&Called::Fence(fence), _) => self.make(Op::Fence(fence), Element::VOID, &[]),
            (Called::WaveFence(_), _) => Term::Nothing,
            (Called::Trap, _) => self.make(Op::Trap, Element::VOID, &[]),
            (&Called::Print { is_error }, [Expr::Text(text), rest @ ..]) => {
                let (args, formats) = (self.raw(rest)?, &mut self.code.signature.formats);
                formats.push(Format { text: text.to_string(), is_error });
                let format = formats.len() as u32 - 1;
                self.make(Op::Print(format), Element::VOID, &args)
            }
            (Called::Forget { .. }, [variable]) => {
                let (place, known, always) =
                    (self.term(variable)?, self.number(variable)?, self.code.emit(Op::Break, Type::BOOL, &[]));
                let zero = self.constant(known.element.ty, 0);
                let value = self.code.select(always, known.value, zero);
                self.assign(place, Term::Number(Number { value, ..known }))?;
                Term::Nothing
            }
            (&Called::Atomic(op, _, form), _) => self.atomic(op, form, args)?,
            (Called::Missing(_), _) => return Err("a function is not declared"),
            _ => match self.access(call)? {
                Some(term) => term,
                None => self.numbers(args).and_then(|numbers| self.arithmetic_function(&call.called, &numbers))?,
            },
        })
    }

    fn construct(&mut self, element: Element, parts: &[Expr]) -> Result<Term> {
        let mut lanes = Vec::new();
        for part in self.numbers(parts)? {
            let part = self.implicit(part, element.vector(part.element.ty.lanes.into()))?;
            lanes.extend(self.code.lanes(part));
        }
        if let ([only], None) = (lanes.as_slice(), self.interface) {
            lanes = vec![*only; element.ty.lanes.into()];
        }
        if lanes.len() != element.ty.lanes.into() {
            return Err("a vector is made of too few lanes, or too many");
        }
        Ok(Term::Number(Number::new(self.code.vector(&lanes), element)))
    }

    /// A function with a prototype. Any further arguments get the lanes of its result, and then its status.
    fn declared(&mut self, mut op: Op, call: &CallExpr) -> Result<Term> {
        let (&result, params) = call.prototype.split_last().ok_or("a function has no prototype")?;
        let (mut args, mut signed) = (Vec::new(), None);
        for (arg, &param) in call.args.iter().zip(params) {
            args.push(match param.ty {
                Type::REFERENCE | Type::VOID => self.term(arg)?.raw()?,
                _ => {
                    let number = self.number(arg)?;
                    signed.get_or_insert(number.element.signed);
                    self.converted(number, param)?.value
                }
            });
        }
        // These are overloaded by sign.
        match (&mut op, signed.unwrap_or(false)) {
            (Op::Reduce(how) | Op::Scan(how), signed) => *how = how.for_numbers(result.ty, signed),
            (Op::Builtin(own), signed) if own.builtin == Builtin::FirstBitHigh => own.signed = signed,
            _ => {}
        }
        let (value, mut outputs) = (self.code.emit(op, result.ty, &args), Vec::new());
        if let Op::Builtin(own) = op {
            outputs.extend(if own.builtin.fills_arguments() { self.code.lanes(value) } else { Vec::new() });
            outputs.extend(own.reports.then(|| self.code.build(Op::Status, Type::I32, &[value])));
        }
        for (arg, output) in call.args.iter().skip(params.len()).zip(outputs) {
            self.output(arg, Number::new(output, Element::UINT))?;
        }
        // A method gives what its resource holds.
        let held = self
            .interface
            .zip(args.first())
            .and_then(|(interface, &object)| interface.shape_of(&self.code, object)?.as_lanes());
        let signed =
            held.filter(|(base, _)| base.ty == result.ty.lane()).map_or(result.signed, |(base, _)| base.signed);
        Ok(if result.ty == Type::VOID {
            Term::Nothing
        } else {
            Term::Number(Number::new(value, Element::with_sign(result.ty, signed)))
        })
    }

    fn output(&mut self, arg: &Expr, number: Number) -> Result<()> {
        self.term(arg).and_then(|place| self.assign(place, Term::Number(number)))
    }

    /// `None` for a function that reaches no memory.
    fn access(&mut self, call: &CallExpr) -> Result<Option<Term>> {
        let (load, store) = (Op::Load(Access::Plain), Op::Store(Access::Plain));
        Ok(Some(match (&call.called, call.args.as_slice()) {
            (&Called::Load { lanes, halves }, [offset, pointer]) => {
                let (address, element) = self.vector_address(offset, pointer, lanes)?;
                let loaded = self.make(load, element, &[address]).number()?;
                Term::Number(if halves { self.converted(loaded, Element::FLOAT.vector(lanes.into()))? } else { loaded })
            }
            (&Called::Store { lanes, halves }, [data, offset, pointer]) => {
                let (data, (address, element)) = (self.number(data)?, self.vector_address(offset, pointer, lanes)?);
                let value = if halves { self.converted(data, element)?.value } else { self.implicit(data, element)? };
                self.make(store, Element::VOID, &[address, value])
            }
            (&Called::LoadBytes(ty), [buffer, offset]) => {
                let place = self.in_bytes(buffer, offset)?;
                self.make(load, Element::plain(ty), &[place])
            }
            (&Called::LoadBytes(_), _) => {
                self.declared(Op::Builtin(Call { reports: true, ..Call::of(Builtin::Load) }), call)?
            }
            (&Called::StoreBytes(ty), [buffer, offset, data]) => {
                let args = [
                    self.in_bytes(buffer, offset)?,
                    self.number(data).and_then(|data| self.implicit(data, Element::plain(ty)))?,
                ];
                self.make(store, Element::VOID, &args)
            }
            (&Called::ReadImage(element), args) => {
                let builtin = if args.len() == 3 { Builtin::SampleLevel } else { Builtin::LoadMutable };
                let args = self.raw(args)?;
                self.make(Op::Builtin(Call { stays: true, ..Call::of(builtin) }), element.vector(4), &args)
            }
            (Called::WriteImage(_), args) => {
                self.raw(args).map(|args| self.make(Builtin::Store.into(), Element::VOID, &args))?
            }
            _ => return Ok(None),
        }))
    }

    fn vector_address(&mut self, offset: &Expr, pointer: &Expr, lanes: u8) -> Result<(Value, Element)> {
        let (offset, address) = (self.number(offset)?, self.value(pointer)?.pointer()?);
        let (element, offset) = (address.element()?, self.converted(offset, Element::ULONG)?);
        let moved = self.moved(Address { target: super::Target::Row(element, lanes.into()), ..address }, offset)?;
        Ok((moved.value, element.vector(lanes.into())))
    }

    fn in_bytes(&mut self, buffer: &Expr, offset: &Expr) -> Result<Value> {
        let (buffer, offset) = (self.term(buffer)?.raw()?, self.number(offset)?);
        self.at_byte(buffer, offset)
    }

    fn atomic(&mut self, op: AtomicOp, form: AtomicForm, args: &[Expr]) -> Result<Term> {
        let (target, rest) = args.split_at(if form == AtomicForm::InBytes { 2 } else { 1 });
        let (given, old) = rest.split_at(rest.len().min(1 + usize::from(op == AtomicOp::CompareExchange)));
        let mut terms: Vec<Term> = given.iter().map(|arg| self.value(arg)).collect::<Result<_>>()?;
        let expected = terms.first().and_then(|first| first.clone().pointer().ok()).map(Term::Memory);
        if let Some(place) = &expected {
            terms[0] = self.load(place.clone())?;
        }
        let mut operands: Vec<Number> = terms.into_iter().map(Term::number).collect::<Result<_>>()?;
        operands
            .extend((form == AtomicForm::Step).then(|| Number::new(self.code.constant(Type::I32, 1), Element::INT)));
        let operand = operands.last().ok_or("an atomic has no operand")?.element;
        // A shader compares as unsigned if either side is.
        let (place, element) = match form {
            AtomicForm::InBytes => (self.in_bytes(&target[0], &target[1])?, operand),
            AtomicForm::InPlace => {
                let reference = self.term(&target[0])?.raw()?;
                let held = self.element_at(reference).ok_or("an atomic is on no number")?;
                (reference, Element { signed: held.signed && operand.signed, ..held })
            }
            _ => self.value(&target[0])?.pointer().and_then(|address| Ok((address.value, address.element()?)))?,
        };
        let args: Vec<Value> = [Ok(place)]
            .into_iter()
            .chain(operands.iter().map(|&own| self.implicit(own, element)))
            .collect::<Result<_>>()?;
        let found = self.make(Op::Atomic(op.for_numbers(element.ty, element.signed)), element, &args);
        old.iter().try_for_each(|old| self.output(old, found.clone().number()?))?;
        expected.into_iter().try_for_each(|place| self.assign(place, found.clone()))?;
        Ok(found)
    }

    fn arithmetic_function(&mut self, called: &Called, numbers: &[Number]) -> Result<Term> {
        let (first, is_c) = (*numbers.first().ok_or("a function has no argument")?, self.interface.is_none());
        let lanes = u32::from(first.element.ty.lanes);
        Ok(match (called, numbers) {
            (&Called::Reinterpret(element), _) => {
                let element = if is_c { element } else { element.vector(lanes) };
                if element.ty.bytes() != first.element.ty.bytes() {
                    return Err("bits are taken for a type of another size");
                }
                Term::Number(Number::new(self.code.bitcast(element.ty, first.value), element))
            }
            (&Called::Convert(element), _) => Term::Number(self.converted(first, element)?),
            (&Called::ConvertSaturated(element), _) if first.is_float() => {
                let whole =
                    self.code.convert(if element.signed { Op::FToS } else { Op::FToU }, element.ty, first.value);
                let (is_nan, open) = (self.compare(Op::FUnordered, [first.value; 2]), self.code.undef(element.ty));
                Term::Number(Number::new(
                    if element.signed { self.code.select(is_nan, open, whole) } else { whole },
                    element,
                ))
            }
            (Called::Select, &[_, then, otherwise]) => {
                let truths = self.truths(first)?;
                self.choose(truths, [then, otherwise].map(Term::Number))?
            }
            (Called::And, &[left, right]) => self.logic(Binary::And, [left, right])?,
            (Called::Or, &[left, right]) => self.logic(Binary::Or, [left, right])?,
            (Called::Math(Math::Ldexp), &[x, exponent]) if is_c => {
                let args = [x.value, self.implicit(exponent, Element::INT.vector(lanes))?];
                self.make(Op::Math(Math::Ldexp), x.element, &args)
            }
            (Called::Math(Math::Ilogb), _) => {
                self.make(Op::Math(Math::Ilogb), Element::INT.vector(lanes), &[first.value])
            }
            (Called::PopCount, _) if !is_c => {
                let count = self.make(Op::PopCount, first.element, &[first.value]).number()?;
                Term::Number(self.converted(count, Element::UINT.vector(lanes))?)
            }
            // C's functions of integers promote nothing, and have no overload for mixed types.
            _ if is_c && !first.is_float() => match numbers.iter().all(|own| own.element == first.element) {
                true => self.overloaded(called, Vec::from_iter(numbers.iter().map(|own| own.value)), first.element)?,
                false => return Err("a call is ambiguous"),
            },
            _ => self.balanced(numbers).and_then(|(args, element)| self.overloaded(called, args, element))?,
        })
    }

    /// The arguments all have one type.
    fn overloaded(&mut self, called: &Called, mut args: Vec<Value>, element: Element) -> Result<Term> {
        let (ty, is_c) = (element.ty, self.interface.is_none());
        let by_sign = |unsigned: Op, signed: Op| (if element.signed { signed } else { unsigned }, element);
        let (op, result) = match (called, ty.lane().is_float()) {
            (&Called::Math(function), true) => (Op::Math(function), element),
            (&Called::Geometry(function @ (Geometry::Dot | Geometry::Length)), true) => {
                (Op::Geometry(function), element.lane())
            }
            (&Called::Geometry(function), true) => (Op::Geometry(function), element),
            (Called::IsNan | Called::IsUnordered, true) => {
                args.resize(2, args[0]);
                (Op::FUnordered, Element::BOOL.vector(ty.lanes.into()))
            }
            (Called::Min, false) => by_sign(Op::UMin, Op::SMin),
            (Called::Max, false) => by_sign(Op::UMax, Op::SMax),
            (Called::Clamp, false) => by_sign(Op::UClamp, Op::SClamp),
            (Called::MulHigh, false) => by_sign(Op::UMulHi, Op::SMulHi),
            (Called::AddSaturated, false) => by_sign(Op::UAddSat, Op::SAddSat),
            (Called::SubSaturated, false) => by_sign(Op::USubSat, Op::SSubSat),
            (Called::Abs, false) if !element.signed => return Ok(Term::Number(Number::new(args[0], element))),
            (Called::Abs, false) => (Op::Abs, Element { ty, signed: !is_c }),
            (Called::BitSelect, false) => (Op::BitSelect, element),
            (Called::LeadingZeros, false) => (Op::Clz, element),
            (Called::PopCount, false) => (Op::PopCount, element),
            (Called::ReverseBits, false) => (Op::BitReverse, Element::plain(ty)),
            (Called::Rotate, false) => {
                args[1] = self.code.resize(Type::I32.vector(ty.lanes.into()), args[1], false);
                (Op::RotateLeft, element)
            }
            (Called::Upsample, false) if ty == Type::I32 => {
                args.reverse();
                (Op::Pack, Element { ty: Type::I64, ..element })
            }
            _ => return Err("a function has no overload for its arguments"),
        };
        if let (true, Op::UClamp | Op::SClamp | Op::Math(Math::Clamp), &[_, low, high]) = (is_c, op, args.as_slice()) {
            let is_reversed =
                self.compare(if ty.lane().is_float() { Op::FLt } else { by_sign(Op::ULt, Op::SLt).0 }, [high, low]);
            let is_in_order = self.code.not(is_reversed);
            self.require(is_in_order, "the bounds of `clamp` are out of order");
        }
        Ok(self.make(op, result, &args))
    }
}
