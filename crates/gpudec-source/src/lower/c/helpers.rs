//! The functions that stand in for what C lacks.

use gpudec_ir::interpret::Channel;
use gpudec_ir::{AtomicOp, Builtin, Call, Element, Handle, Math, Op, Order, Qualifiers, Space, Type};

use crate::lower::typed::Typed;
use crate::syntax::{
    AtomicForm, Binary, Called, Case, Definitions, Expr, Helper, Literal, Local, Locals, LoopKind, Notation, Procedure,
    Relation, Stmt, StmtKind, Storage, Ty, Unary, Var,
};

pub const TEXEL: Element = Element::UINT.vector(4);
const VOLATILE: Qualifiers = Qualifiers { constant: false, volatile: true, restrict: false };

pub fn call(definitions: &mut Definitions, helper: Helper, args: impl IntoIterator<Item = Expr>) -> Expr {
    let id = definitions.add_helper(helper, |definitions| {
        let mut writer = Writer { definitions, params: Vec::new(), locals: Locals::new() };
        let (result, body) = writer.write(helper);
        Procedure { result: result.into(), params: writer.params, locals: writer.locals, body }
    });
    Expr::call(Called::Helper(id), args)
}

struct Writer<'a> {
    definitions: &'a mut Definitions,
    params: Vec<Var>,
    locals: Locals,
}

/// The type of the result, and the body.
type Written = (Element, Vec<Stmt>);

fn give(value: Expr) -> Stmt {
    StmtKind::Yield(value).into()
}

fn declare(var: Var, value: Expr) -> Stmt {
    StmtKind::Declare(var, Some(value)).into()
}

fn less(left: Expr, right: Expr) -> Expr {
    Expr::binary(Binary::CompareFloats(Relation::Less), left, right)
}

fn math<const N: usize>(function: Math, args: [Expr; N]) -> Expr {
    Expr::call(Called::Math(function), args)
}

/// `left` is what has been gathered so far.
fn combine(op: AtomicOp, left: Var, right: Var) -> Expr {
    let (old, operand) = (|| Expr::Var(left), || Expr::Var(right));
    let arithmetic = op.arithmetic().unwrap_or(Op::Add);
    match (op, crate::lower::operators::operator(arithmetic)) {
        (AtomicOp::CountUp, _) => {
            let is_last = Expr::binary(Binary::Compare(Relation::GreaterOrEqual), old(), operand());
            Expr::choice(is_last, Expr::int(0), old() + Expr::int(1))
        }
        (AtomicOp::CountDown, _) => Expr::call(Called::Min, [old() - Expr::int(1), operand()]),
        (_, Some(operator)) => Expr::binary(operator, old(), operand()),
        _ => Expr::call(crate::lower::operators::function(arithmetic).unwrap_or(Called::Min), [old(), operand()]),
    }
}

impl Writer<'_> {
    fn local(&mut self, role: &'static str, ty: impl Into<Ty>) -> Var {
        self.locals.push(Local::new(role, ty))
    }

    fn param(&mut self, role: &'static str, ty: impl Into<Ty>) -> Var {
        let param = self.local(role, ty);
        self.params.push(param);
        param
    }

    fn write(&mut self, helper: Helper) -> Written {
        match helper {
            Helper::Atomic { op, space, element, is_for_system } => self.atomic(op, space, element, is_for_system),
            Helper::SystemAtomic(op, element) => self.system_atomic(op, element),
            Helper::ReadTexel { image, coordinates, has_sampler } => self.texel(image, coordinates, Some(has_sampler)),
            Helper::WriteTexel { image, coordinates } => self.texel(image, coordinates, None),
            Helper::Combine { op, element, lanes, is_scan } => self.combine_lanes(op, element, lanes, is_scan),
            Helper::Flushing(function, element) => self.flushing(function, element),
            Helper::WaveBarrier => {
                let steps = [
                    Called::WaveFence(Order::Release),
                    Called::Across(Op::WaveBarrier),
                    Called::WaveFence(Order::Acquire),
                ];
                (Element::VOID, steps.map(|step| Stmt::eval(Expr::call(step, []))).into())
            }
            Helper::InEachLane => {
                let x = self.param("x", Element::UINT);
                (
                    Element::UINT,
                    vec![Stmt::eval(Expr::call(Called::Forget { is_volatile: false }, [x.into()])), give(x.into())],
                )
            }
            Helper::OpaqueTrue { has_assembly } => {
                let truth = self.local("truth", Element::UINT);
                self.locals[truth].storage = if has_assembly { Storage::Plain } else { Storage::Volatile };
                let hidden =
                    has_assembly.then(|| Stmt::eval(Expr::call(Called::Forget { is_volatile: true }, [truth.into()])));
                (
                    Element::BOOL,
                    [declare(truth, Expr::int(1))].into_iter().chain(hidden).chain([give(truth.into())]).collect(),
                )
            }
            Helper::ToInteger { from, to } => {
                let x = self.param("x", from);
                let number = Expr::choice(Expr::call(Called::IsNan, [x.into()]), Expr::int(0), x.into());
                (to, vec![give(Expr::call(Called::ConvertSaturated(to), [number]))])
            }
            Helper::FromHalf => {
                let bits = self.param("bits", Element::plain(Type::I16));
                let args = [Expr::int(0), as_half(bits, Qualifiers { constant: true, ..Qualifiers::default() })];
                (Element::FLOAT, vec![give(Expr::call(Called::Load { lanes: 1, halves: true }, args))])
            }
            Helper::ToHalf => {
                let (x, bits) = (self.param("x", Element::FLOAT), self.local("bits", Element::plain(Type::I16)));
                let store = Expr::call(
                    Called::Store { lanes: 1, halves: true },
                    [x.into(), Expr::int(0), as_half(bits, Qualifiers::default())],
                );
                (
                    Element::plain(Type::I16),
                    vec![StmtKind::Declare(bits, None).into(), Stmt::eval(store), give(bits.into())],
                )
            }
        }
    }

    fn atomic(&mut self, op: AtomicOp, space: Space, element: Element, is_for_system: bool) -> Written {
        let bits = Element::plain(element.ty.to_int());
        let (address, operand) =
            (self.param("address", Ty::pointer(space, element, VOLATILE)), self.param("operand", element));
        let (word, old) = (self.local("word", Ty::pointer(space, bits, VOLATILE)), self.local("old", element));
        let [expected, seen] = ["expected", "seen"].map(|role| self.local(role, bits));
        let args = [word.into(), expected.into(), combine(op, old, operand).reinterpreted(bits)];
        let exchange = match is_for_system {
            true => call(self.definitions, Helper::SystemAtomic(AtomicOp::CompareExchange, bits), args),
            false => Expr::call(Called::Atomic(AtomicOp::CompareExchange, bits.ty, AtomicForm::Pointer), args),
        };
        let round = vec![
            declare(old, Expr::Var(expected).reinterpreted(element)),
            declare(seen, exchange),
            Stmt::when(Expr::binary(Binary::Equal, seen.into(), expected.into()), vec![give(old.into())]),
            Stmt::assign(expected, seen.into()),
        ];
        let body = vec![
            declare(word, Expr::cast(Ty::pointer(space, bits, VOLATILE), address.into())),
            declare(expected, Expr::unary(Unary::Dereference, word.into())),
            StmtKind::Loop(LoopKind::Forever, round).into(),
        ];
        (element, body)
    }

    fn system_atomic(&mut self, op: AtomicOp, element: Element) -> Written {
        let address = self.param("address", Ty::pointer(Space::Global, element, VOLATILE));
        let old = (op == AtomicOp::CompareExchange).then(|| self.param("old", element));
        let expected = old.map(|old| Expr::unary(Unary::AddressOf, old.into()));
        let args = [address.into()].into_iter().chain(expected).chain([self.param("operand", element).into()]);
        let atomic = Expr::call(Called::Atomic(op, element.ty, AtomicForm::System), args);
        (element, if let Some(old) = old { vec![Stmt::eval(atomic), give(old.into())] } else { vec![give(atomic)] })
    }

    /// The machine code moves a texel's words without saying whether they are floats, so this asks the image. `read` says
    /// whether a read has a sampler.
    fn texel(&mut self, image: Handle, coordinates: Element, read: Option<bool>) -> Written {
        let image = self.param("image", Ty::Handle(image));
        let sampler = (read == Some(true)).then(|| self.param("sampler", Ty::Handle(Handle::Sampler)));
        let (place, texel) = (self.param("place", coordinates), read.is_none().then(|| self.param("texel", TEXEL)));
        type OfWidth = fn(u32) -> Channel;
        let case = |(kind, element): (Option<OfWidth>, Element)| {
            let label =
                |channel: Channel| Literal::new(Element::INT, channel.data_type().into()).written(Notation::Channel);
            let labels =
                kind.into_iter().flat_map(|kind| [8, 16, 32].map(kind)).map(label).map(Expr::Literal).collect();
            let args = [Some(image), sampler, Some(place)].into_iter().flatten().map(Expr::Var);
            let body = match texel {
                None => give(Expr::call(Called::ReadImage(element), args).reinterpreted(TEXEL)),
                Some(texel) => {
                    let texel = Expr::Var(texel).reinterpreted(element.vector(4));
                    Stmt::eval(Expr::call(Called::WriteImage(element), args.chain([texel])))
                }
            };
            Case { labels, body: vec![body] }
        };
        let cases = [
            (Some(Channel::Signed as _), Element::INT),
            (Some(Channel::Unsigned as _), Element::UINT),
            (None, Element::FLOAT),
        ];
        let format = Expr::call_as(
            Called::Builtin(Call::of(Builtin::ChannelType), None),
            [image.into()],
            vec![Element::VOID, Element::INT],
        );
        (
            if read.is_some() { TEXEL } else { Element::VOID },
            vec![StmtKind::Switch(format, cases.map(case).into()).into()],
        )
    }

    /// A reduction or a scan, as the loop over the lanes that it was.
    fn combine_lanes(&mut self, op: AtomicOp, element: Element, lanes: u32, is_scan: bool) -> Written {
        let (x, takes_part) = (self.param("x", element), self.param("takes_part", Element::BOOL));
        let [total, other] = ["total", "other"].map(|role| self.local(role, element));
        let (rest, lane) = (self.local("rest", Element::ULONG), self.local("lane", Element::UINT));
        let read = |word: Expr| {
            let args = [Expr::cast(Element::UINT, word), lane.into()];
            Expr::cast(Element::UINT, Expr::call_as(Called::Across(Op::ReadLane), args, vec![Element::INT; 3]))
        };
        let value = match element.ty {
            Type::I64 => Expr::call(Called::Upsample, [read(Expr::Var(x) >> Expr::int(32)), read(x.into())]),
            _ => read(x.into()),
        };
        let (without_lowest, step) =
            (|| Expr::Var(rest) - Expr::int(1), Stmt::assign(total, combine(op, total, other)));
        let own_lane = Expr::call_as(Called::Across(Op::LaneIndex), [], vec![Element::UINT]);
        let is_lower = Expr::binary(Binary::Compare(Relation::Less), lane.into(), own_lane);
        let round = vec![
            declare(
                lane,
                Expr::call(Called::PopCount, [Expr::unary(Unary::Complement, rest.into()) & without_lowest()]),
            ),
            declare(other, value),
            if is_scan { Stmt::when(is_lower, vec![step]) } else { step },
        ];
        let ballot = Expr::call_as(
            Called::Across(Op::Ballot),
            [takes_part.into()],
            vec![Element::BOOL, Element::plain(Type::int(lanes))],
        );
        let steps = Box::new([declare(rest, ballot), Stmt::assign(rest, Expr::Var(rest) & without_lowest())]);
        let identity = Typed::number(op.identity(element.ty).into()).in_hexadecimal().expr;
        let body = vec![
            declare(total, identity),
            StmtKind::Loop(LoopKind::For(Box::new(rest.into()), steps), round).into(),
            give(total.into()),
        ];
        (element, body)
    }

    /// A library's `native_*` functions may keep denormals.
    fn flushing(&mut self, function: Math, element: Element) -> Written {
        let x = self.param("x", element);
        let magnitude = || math(Math::Fabs, [x.into()]);
        let is_tiny = less(magnitude(), Expr::float(f32::MIN_POSITIVE.into()));
        let body = match function {
            Math::Reciprocal => {
                let y = self.local("y", element);
                let is_huge =
                    Expr::binary(Binary::CompareFloats(Relation::Greater), magnitude(), Expr::float(2f64.powi(126)));
                let flushed = Expr::choice(is_huge, Expr::float(0.0), y.into());
                let reciprocal = Expr::choice(is_tiny, Expr::float(f64::INFINITY), Expr::float(1.0) / x.into());
                vec![declare(y, reciprocal), give(math(Math::CopySign, [flushed, x.into()]))]
            }
            Math::FlushingExp2 => {
                vec![give(Expr::choice(
                    less(x.into(), Expr::float(-126.0)),
                    Expr::float(0.0),
                    math(Math::Exp2, [x.into()]),
                ))]
            }
            _ => vec![give(Expr::choice(is_tiny, Expr::Var(x) * Expr::float(0.0), x.into()))],
        };
        (element, body)
    }
}

fn as_half(bits: Var, qualifiers: Qualifiers) -> Expr {
    Expr::cast(
        Ty::pointer(Space::Private, Element::plain(Type::F16), qualifiers),
        Expr::unary(Unary::AddressOf, bits.into()),
    )
}
