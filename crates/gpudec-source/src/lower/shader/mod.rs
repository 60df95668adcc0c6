//! The languages of shaders: references in place of pointers, vectors that convert, and literals without a type.

mod anchor;
mod calls;
mod literals;
mod places;
mod results;
mod values;

use cranelift_entity::{EntitySet, SecondaryMap};
use gpudec_ir::shader::{Interface, Kind, Port, Shader, Variable, VariableId};
use gpudec_ir::{Builtin, Element, Op, Type, Value};

pub use self::anchor::anchor;
pub use self::literals::initializer;
pub use self::results::{bare_output, is_local};
use super::typed::Typed;
use super::{Describe, Dialect, Gap, Plan, SourceMap};
use crate::control::Forms;
use crate::syntax::{Called, Expr, Local, Procedure, Stmt, StmtKind, Storage, Ty, Var};

/// The entry point of a shader, or its patch-constant function.
#[derive(Clone)]
pub struct Stage {
    pub procedure: Procedure,
    /// The variables of the interface that it mentions.
    pub used: EntitySet<VariableId>,
    /// The output that it returns.
    pub result: Option<VariableId>,
    pub gaps: Vec<Gap>,
    pub map: SourceMap,
}

struct Shading<'a> {
    interface: &'a Interface,
    locals: SecondaryMap<VariableId, Option<Var>>,
    /// The output that is a plain value, since it has only one member.
    bare_output: Option<VariableId>,
    /// Where each call that reports a status leaves it.
    statuses: SecondaryMap<Value, Option<Var>>,
    /// A matrix that a part of is being written, and what stands for it there.
    written: Option<(Value, Expr)>,
    /// The stores to such a matrix that leave some of it as it is.
    partial_stores: EntitySet<Value>,
}

type Lowering<'a> = super::Lowering<'a, Shading<'a>>;

/// Of the function at this index in a shader that the passes have finished.
pub fn lower(shader: &Shader, index: usize, describe: Describe) -> Stage {
    let (interface, function, is_alone) = (&shader.interface, &shader.functions[index], shader.functions.len() == 1);
    let (layout, mut used) = (function.last_layout(), EntitySet::new());
    let plan = Plan::new(function, &layout, true);
    used.extend(
        layout
            .schedule
            .values
            .iter()
            .filter_map(|&value| if let Op::Variable(id) = function[value].op { Some(id) } else { None }),
    );
    let returned = Kind::Port(if index == 0 { Port::Output(0) } else { Port::PatchOutput });
    let result = interface
        .variables
        .keys()
        .find(|&id| interface.variables[id].kind == returned && !results::is_streaming(interface));
    let bare_output = result.filter(|&id| is_alone && bare_output(interface, &interface.variables[id]).is_some());
    let (locals, statuses, written, partial_stores) = Default::default();
    let dialect = Shading { interface, locals, bare_output, statuses, written, partial_stores };
    let mut this = Lowering::new(function, &layout, &plan, describe, dialect);
    let (mut params, mut body) = (Vec::new(), Vec::new());
    for (id, variable) in interface.variables.iter().filter(|(_, variable)| is_local(variable)) {
        let is_required = match variable.kind {
            Kind::Port(Port::System) => variable.is_named,
            kind => kind != Kind::Port(Port::OutputPatch) || is_alone,
        };
        match variable.kind {
            Kind::Private | Kind::Port(Port::Output(_) | Port::PatchOutput) => {
                body.extend(
                    (used.contains(id) || result == Some(id))
                        .then(|| this.declare_local(id, variable, result == Some(id))),
                );
            }
            _ => params.extend((used.contains(id) || is_required && index == 0).then(|| this.add_local(id, variable))),
        }
    }
    this.dialect.partial_stores = this.find_partial_stores();
    let (mut stmts, local) = (this.body(), result.and_then(|id| this.dialect.locals[id]));
    if let Some(local) = local {
        stmts.extend((!stmts.last().is_some_and(Stmt::is_jump)).then(|| StmtKind::Return.into()));
        results::return_variable(&mut stmts, local);
        if !results::mentions(&stmts, local) {
            body.retain(|stmt| !matches!(stmt.kind, StmtKind::Declare(var, _) if var == local));
        }
    }
    body.extend(stmts);
    let procedure = Procedure {
        result: local.map_or(Ty::VOID, |local| this.locals[local].ty.clone()),
        params,
        locals: this.locals,
        body,
    };
    Stage { procedure, used, result, gaps: this.gaps.finish(), map: plan.into_source_map() }
}

impl Lowering<'_> {
    fn add_local(&mut self, id: VariableId, variable: &Variable) -> Var {
        let ty = match variable.shape.members() {
            [only] if self.dialect.bare_output == Some(id) => Ty::Shape(only.shape.clone().into()),
            _ => Ty::Declared(id),
        };
        *self.dialect.locals[id]
            .insert(self.locals.push(Local::new(variable.name.clone(), ty).declared(Storage::Interface(id))))
    }

    fn declare_local(&mut self, id: VariableId, variable: &Variable, is_returned: bool) -> Stmt {
        // Model 6 lets an output stay unwritten, and then so does the render target.
        let is_set = variable.kind == Kind::Private
            || self.dialect.interface.model >= 6
            || results::is_always_written(self.function, self.layout, id, &variable.shape, is_returned);
        let local = self.add_local(id, variable);
        StmtKind::Declare(local, (!is_set).then(|| Expr::cast(self.locals[local].ty.clone(), Expr::int(0)))).into()
    }

    /// The sign that an operation has in the source, if that can be told.
    fn sign_of(&self, value: Value) -> Option<bool> {
        let (node, interface) = (&self.function[value], self.dialect.interface);
        match node.op {
            Op::Add | Op::Sub | Op::Mul if interface.model >= 6 => {
                Some(interface.signed_origins.contains(&node.origin))
            }
            Op::FToS | Op::FToU => Some(node.op == Op::FToS),
            op => op.reading(),
        }
    }
}

impl Dialect for Lowering<'_> {
    const ROLE: &'static str = "tmp";

    fn forms(&self) -> Forms {
        // A flag would come between a `break` and what must stay in the loop with it.
        let has_switch = self.dialect.interface.model >= 4 && !self.function.mentions(|op| op == Op::Break);
        // Before model 6 both sides of a choice are computed, and no derivative may stand in a loop that lanes leave apart.
        Forms { has_switch, has_single_round: false, may_choose: |_| false }
    }

    fn local_for(&mut self, values: &[Value]) -> (Local, Element) {
        let (function, interface) = (self.function, self.dialect.interface);
        let vote = |sign: Option<bool>| sign.map_or(0, |signed| if signed { 1 } else { -1 });
        let votes = values.iter().map(|&value| {
            let source = function[value].args.first().and_then(|&source| self.base_at(source));
            let used = self.users[value].iter().map(|&user| vote(self.sign_of(user))).sum::<i32>();
            used + vote(self.sign_of(value)) + 2 * vote(source.map(|base| base.signed))
        });
        let (first, has_only_signed) = (&function[values[0]], interface.model < 4 || interface.is_level_9());
        let signed =
            (has_only_signed || votes.sum::<i32>() > 0) && !first.op.as_builtin().is_some_and(Builtin::fills_arguments);
        let ty = if let Op::FromHeap(id) = first.op {
            Ty::Declared(id)
        } else {
            Element::with_sign(first.ty, signed).into()
        };
        let storage = if values.iter().any(|&value| function[value].op == Op::Precise) {
            Storage::Precise
        } else {
            Storage::Plain
        };
        (Local { storage, ..Local::new("", ty) }, Element { ty: first.ty, signed })
    }

    fn element_for(&mut self, ty: Type) -> Element {
        Element::plain(ty)
    }

    fn translate(&mut self, value: Value, hint: Option<bool>) -> Option<Typed> {
        let node = &self.function[value];
        let specific = match node.op {
            Op::Read | Op::Load(_) => self.read(value, None),
            Op::Builtin(call) => Some(self.builtin(call, value)),
            Op::Status => Some(Typed::new(self.status_of(node.args[0]), Element::UINT)),
            Op::Precise => Some(self.hinted(node.args[0], hint)),
            Op::NonUniform => {
                let Typed { expr, element, .. } = self.firm(node.args[0], Some(false));
                Some(Typed::new(Expr::call(Called::NonUniform, [expr]), element))
            }
            op if op.is_reference() => self.reference(op, value).map(|expr| Typed::new(expr, Element::VOID)),
            op if op.crosses_lanes() => Some(self.across_lanes(value)),
            op if node.ty.lane() == Type::BOOL && !op.is_comparison() => self.logic(value),
            _ => self.conversion(value).or_else(|| self.arithmetic(value, hint)),
        };
        specific.or_else(|| self.general(value, hint))
    }

    fn write_statements(&mut self, value: Value, out: &mut Vec<Stmt>) -> bool {
        let node = &self.function[value];
        match node.op {
            Op::Store(_) => {
                let (reference, mask) = self.function.stored_lanes(value);
                if self.dialect.partial_stores.contains(value) {
                    let (args, cause) = (
                        self.values(&[reference, node.args[1]]),
                        "a compiler cannot write only a part of a 16-bit matrix",
                    );
                    out.push(Stmt::eval(self.gaps.mark("store", cause, node.origin, args)));
                } else {
                    out.extend(self.store(mask, reference, node.args[1]));
                }
            }
            Op::Atomic(op) => out.push(Stmt::eval(self.atomic(op, value))),
            Op::Builtin(call) if call.builtin == Builtin::LoopStart => out.push(anchor("keeps the two loops apart")),
            Op::Builtin(call) if node.ty == Type::VOID || call.builtin.fills_arguments() => {
                out.push(self.call_statement(call, value))
            }
            _ => return false,
        }
        true
    }

    fn value_as(&mut self, value: Value, Element { signed, .. }: Element) -> Expr {
        self.as_scalar(value, Some(signed)).unwrap_or_else(|| self.hinted(value, Some(signed))).expr
    }

    fn argument(&mut self, value: Value) -> Expr {
        self.firm(value, None).expr
    }

    fn respects_breaks(&self) -> bool {
        true
    }

    fn allows_unset(&self) -> bool {
        self.dialect.interface.model >= 6
    }
}
