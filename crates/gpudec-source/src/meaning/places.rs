//! Expressions, and reading and writing the variables and the memory that they name.

use gpudec_ir::{Access, Contents, Element, Op, Type, Value};

use super::{Address, Compiler, Number, Result, Target, Term};
use crate::syntax::{
    Definition, DefinitionId, Expr, Global, Pointee, Pointer, Selector, Storage, Swizzle, Ty, Unary, Var,
};

impl Term {
    pub(super) fn number(self) -> Result<Number> {
        if let Term::Number(number) = self { Ok(number) } else { Err("an operand is no number") }
    }

    pub(super) fn pointer(self) -> Result<Address> {
        if let Term::Pointer(address) = self { Ok(address) } else { Err("an operand is no pointer") }
    }

    pub(super) fn raw(self) -> Result<Value> {
        match self {
            Term::Number(Number { value, .. })
            | Term::Pointer(Address { value, .. })
            | Term::Handle(value)
            | Term::Reference(value) => Ok(value),
            _ => Err("an operand has no value"),
        }
    }
}

impl Address {
    fn new(value: Value, Pointer { pointee, qualifiers, .. }: Pointer) -> Address {
        let target = match pointee {
            Pointee::Number(element) => Target::Number(element),
            Pointee::Record(id) => Target::Record(id),
        };
        Address { value, target, is_volatile: qualifiers.volatile }
    }

    pub(super) fn element(self) -> Result<Element> {
        if let Target::Number(element) = self.target { Ok(element) } else { Err("a pointer leads to no number") }
    }

    fn access(self) -> Access {
        if self.is_volatile { Access::Volatile } else { Access::Plain }
    }
}

impl Compiler<'_> {
    pub(super) fn held_as(ty: &Ty) -> Result<Type> {
        match ty {
            Ty::Pointer(pointer) => Ok(Type::pointer(pointer.space)),
            _ => ty.as_number().map(|element| element.ty).ok_or("a variable is neither a number nor a pointer"),
        }
    }

    pub(super) fn variable(&mut self, var: Var) -> Term {
        let (local, key) = (&self.frame.procedure.locals[var], self.key(var));
        match local.storage {
            Storage::Interface(id) => self.interface_variable(id, &local.ty),
            _ => self.bound.get(&key).cloned().unwrap_or_else(|| Term::Variable(key, local.ty.clone())),
        }
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Result<Term> {
        self.term(expr).and_then(|term| self.load(term))
    }

    /// A place, if the expression names one.
    pub(super) fn term(&mut self, expr: &Expr) -> Result<Term> {
        Ok(match expr {
            &Expr::Var(var) => self.variable(var),
            &Expr::Global(Global::Defined(id)) => self.defined(id)?,
            &Expr::Global(Global::Interface(id)) => self.interface_variable(id, &Ty::Declared(id)),
            &Expr::Global(Global::Heap(id)) => Term::Resources(Op::FromHeap(id)),
            &Expr::Literal(literal) => Term::Number(self.literal(literal)),
            Expr::Text(_) | Expr::Initializer(_) => return Err("a string or a list stands for a value"),
            Expr::Unary(Unary::Dereference, pointer) => Self::pointed_to(self.value(pointer)?.pointer()?),
            Expr::Unary(Unary::AddressOf, place) => match self.term(place)? {
                Term::Memory(address) => Term::Pointer(address),
                _ => return Err("what has no address is asked for it"),
            },
            Expr::Unary(op, operand) => {
                Term::Number(self.number(operand).and_then(|operand| self.unary(*op, operand))?)
            }
            Expr::Binary(op, operands) => self.binary(*op, operands)?,
            Expr::Choice(parts) => {
                let holds = self.number(&parts[0]).and_then(|test| self.truths(test))?;
                let fails = self.code.not(holds);
                let arms = [self.guarded(holds, &parts[1])?, self.guarded(fails, &parts[2])?];
                self.choose(holds, arms)?
            }
            Expr::Cast(ty, operand) => self.value(operand).and_then(|operand| self.cast(ty, operand))?,
            Expr::Call(call) => self.call(call)?,
            Expr::Index(parts) => {
                let (whole, index) = (self.term(&parts[0])?, self.number(&parts[1])?);
                self.index(whole, index)?
            }
            Expr::Member(whole, selector) => self.term(whole).and_then(|whole| self.member(whole, selector))?,
            Expr::Remarked(expr, _) => self.term(expr)?,
        })
    }

    fn defined(&mut self, id: DefinitionId) -> Result<Term> {
        let table = match &self.definitions[id] {
            &Definition::Sampler(flags) => return Ok(Term::Handle(self.code.constant(Type::I32, flags.into()))),
            Definition::Table(table) => table,
            _ => return Err("a type or a function stands for a value"),
        };
        let holds_it = |contents: &Contents| matches!(contents, Contents::Bytes { bytes, .. } if *bytes == table.bytes);
        let object =
            self.code.signature.objects.iter().find(|(_, own)| own.space == table.space && holds_it(&own.contents));
        let op = Op::Address(object.ok_or("a table is not the binary's")?.0);
        let value = self.code.build(op, Type::pointer(table.space), &[]);
        Ok(Term::Pointer(Address { value, target: Target::Number(table.element), is_volatile: false }))
    }

    fn cast(&mut self, ty: &Ty, operand: Term) -> Result<Term> {
        Ok(match (ty, operand) {
            (&Ty::VOID | Ty::Declared(_), _) => Term::Nothing,
            (&Ty::Pointer(pointer), Term::Pointer(address))
                if self.code[address.value].ty.space() == Some(pointer.space) =>
            {
                Term::Pointer(Address::new(address.value, pointer))
            }
            (&Ty::Pointer(pointer), operand) => {
                let bits = self.converted(operand.number()?, Element::plain(pointer.space.address_type()))?;
                Term::Pointer(Address::new(
                    self.code.convert(Op::IntToPtr, Type::pointer(pointer.space), bits.value),
                    pointer,
                ))
            }
            (_, Term::Pointer(address)) => {
                let bits = self.code.to_bits(address.value);
                self.cast(ty, Term::Number(Number::new(bits, Element::plain(self.code[bits].ty))))?
            }
            (_, matrix @ Term::Reference(_)) => matrix,
            (_, operand) => {
                let element = ty.as_number().ok_or("a number is cast to what is none")?;
                Term::Number(Number::new(self.implicit(operand.number()?, element)?, element))
            }
        })
    }

    /// A row is an array, which stands for a pointer to its start.
    fn pointed_to(address: Address) -> Term {
        match address.target {
            Target::Row(element, _) => Term::Pointer(Address { target: Target::Number(element), ..address }),
            _ => Term::Memory(address),
        }
    }

    /// The size of a record, and the offset and the type of the member that is named after `name`.
    fn lay_out(&self, id: DefinitionId, name: Option<u32>) -> Result<(u32, Option<(u32, Element)>)> {
        let Definition::Record(record) = &self.definitions[id] else { return Err("a type is no record") };
        let (mut alignment, is_packed) = record.alignment.unwrap_or((1, false));
        let (mut end, mut found) = (0u32, None);
        for member in &record.members {
            let own = if is_packed { 1 } else { member.element.stride() };
            let offset = end.next_multiple_of(own);
            found = found.or((Some(member.offset) == name).then_some((offset, member.element)));
            (end, alignment) = (offset + member.element.stride() * member.padding.unwrap_or(1), alignment.max(own));
        }
        Ok((end.next_multiple_of(alignment), found))
    }

    pub(super) fn moved(&mut self, address: Address, steps: Number) -> Result<Address> {
        let size = match address.target {
            Target::Number(element) => element.stride(),
            Target::Row(element, columns) => element.stride() * columns,
            Target::Record(id) => self.lay_out(id, None)?.0,
        };
        let steps = self.implicit(steps, Element::plain(self.code[address.value].ty.to_int()))?;
        Ok(Address { value: self.code.apply(Op::Row(size), &[address.value, steps]), ..address })
    }

    /// What lies so many bytes into something in memory.
    fn inside(&mut self, address: Address, offset: u32, element: Element) -> Term {
        let ty = self.code[address.value].ty.to_int();
        let offset = self.code.constant(ty, offset.into());
        Term::Memory(Address {
            value: self.code.index(Element::BYTE, address.value, offset),
            target: Target::Number(element),
            ..address
        })
    }

    fn index(&mut self, whole: Term, index: Number) -> Result<Term> {
        if let Some(part) = self.subscript(&whole, index)? {
            return Ok(part);
        }
        match self.load(whole)? {
            Term::Pointer(address) => self.moved(address, index).map(Self::pointed_to),
            vector => {
                let (vector, index) = (vector.number()?, self.implicit(index, Element::UINT)?);
                let args = [vec![index], self.code.lanes(vector.value)].concat();
                Ok(Term::Number(Number::new(
                    self.code.build(Op::Pick, vector.element.ty.lane(), &args),
                    vector.element.lane(),
                )))
            }
        }
    }

    fn member(&mut self, whole: Term, selector: &Selector) -> Result<Term> {
        let field = |this: &Self, id: DefinitionId, name: u32| {
            this.lay_out(id, Some(name))?.1.ok_or("a record has no such member")
        };
        Ok(match (whole, selector) {
            (Term::Record(param, id), &Selector::Field(name)) => {
                let (offset, element) = field(self, id, name)?;
                Term::Number(Number::new(self.code.build(Op::Member { param, offset }, element.ty, &[]), element))
            }
            (Term::Memory(address @ Address { target: Target::Record(id), .. }), &Selector::Field(name)) => {
                let (offset, element) = field(self, id, name)?;
                self.inside(address, offset, element)
            }
            (Term::Memory(address), Selector::Lanes(swizzle)) if swizzle.lanes().len() == 1 => {
                let lane = address.element()?.lane();
                self.inside(address, u32::from(swizzle.lanes()[0]) * lane.stride(), lane)
            }
            (whole, &Selector::Lanes(swizzle)) => Term::Lanes(Box::new(whole), swizzle),
            (whole, _) => self.part(whole.raw()?, selector)?,
        })
    }

    /// The value that a place holds.
    pub(super) fn load(&mut self, term: Term) -> Result<Term> {
        Ok(match term {
            Term::Variable(key, ty) => {
                let value = self.code.get(key, Self::held_as(&ty)?);
                match (ty.as_number(), ty) {
                    (_, Ty::Pointer(pointer)) => Term::Pointer(Address::new(value, pointer)),
                    (element, _) => Term::Number(Number::new(value, element.unwrap_or_default())),
                }
            }
            Term::Memory(address) => {
                let element = address.element()?;
                Term::Number(Number::new(
                    self.code.emit(Op::Load(address.access()), element.ty, &[address.value]),
                    element,
                ))
            }
            Term::Lanes(whole, swizzle) => {
                let Number { value, element, .. } = self.load(*whole)?.number()?;
                let all = self.code.lanes(value);
                let lanes =
                    swizzle.lanes().iter().map(|&lane| all.get(usize::from(lane)).copied()).collect::<Option<Vec<_>>>();
                let lanes = lanes.ok_or("a vector has no such lane")?;
                Term::Number(Number::new(self.code.vector(&lanes), element.vector(lanes.len() as u32)))
            }
            Term::Reference(reference) => self.read(reference),
            Term::Row { .. } => return Err("a whole row is read of a matrix that is stored by columns"),
            value => value,
        })
    }

    /// `value` is no place.
    pub(super) fn assign(&mut self, place: Term, value: Term) -> Result<()> {
        match (place, value) {
            (_, Term::Nothing) => {}
            (Term::Variable(key, Ty::Pointer(pointer)), value) => {
                let address = value.pointer()?;
                if address.target != Address::new(address.value, pointer).target
                    || self.code[address.value].ty.space() != Some(pointer.space)
                {
                    return Err("a pointer is taken for one of another type");
                }
                self.code.set(key, address.value);
            }
            // A resource or a matrix stands for the one that it is given, until that is written back.
            (Term::Variable(key, _), value @ (Term::Handle(_) | Term::Reference(_))) => {
                _ = self.bound.insert(key, value)
            }
            (Term::Reference(own), Term::Reference(other)) if own == other => {}
            (Term::Variable(key, ty), value) => {
                let value =
                    self.implicit(value.number()?, ty.as_number().ok_or("a number is assigned to what is none")?)?;
                self.code.set(key, value);
            }
            (Term::Memory(address), value) => {
                let value = self.implicit(value.number()?, address.element()?)?;
                self.code.emit(Op::Store(address.access()), Type::VOID, &[address.value, value]);
            }
            (Term::Lanes(whole, swizzle), value) => self.assign_lanes(*whole, swizzle, value.number()?)?,
            (place, value) => self.write(place, None, value.number()?)?,
        }
        Ok(())
    }

    fn assign_lanes(&mut self, whole: Term, swizzle: Swizzle, number: Number) -> Result<()> {
        if let Term::Reference(_) = whole {
            return self.write(whole, Some(swizzle), number);
        }
        let old = self.load(whole.clone())?.number()?;
        let (new, mut lanes) =
            (self.implicit(number, old.element.vector(swizzle.lanes().len() as u32))?, self.code.lanes(old.value));
        for (&lane, value) in swizzle.lanes().iter().zip(self.code.lanes(new)) {
            *lanes.get_mut(usize::from(lane)).ok_or("a vector has no such lane")? = value;
        }
        let value = self.code.vector(&lanes);
        self.assign(whole, Term::Number(Number { value, ..old }))
    }
}
