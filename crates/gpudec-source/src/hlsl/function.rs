//! One function: its attributes, its parameters, its variables and its statements.

use cranelift_entity::{EntitySet, SecondaryMap};
use gpudec_ir::analysis::{Layout, Users};
use gpudec_ir::shader::{self, Block, Builtin, Interface, Kind, Port, Shader, ShaderOp, VariableId};
use gpudec_ir::{Function, Op, Type, Value};

use super::constants::{Line, registers};
use super::globals::{Declared, Scope, bare_output, is_local, is_parameter, is_streaming};
use super::literals::default_value;
use super::types::{around_semantic, type_name};
use super::{breaks, negations, results};
use crate::body::{self, Dialect, TooDeep};
use crate::gaps::Gaps;
use crate::names::Namer;
use crate::print::{Printer, wrap_list};
use crate::roles::Roles;
use crate::switches;
use crate::syntax::{Expr, Stmt, StmtKind, Var, Variable, Variables};
use crate::variables::Plan;

enum Parameter {
    Own(Var),
    Uniform(String),
}

pub struct Lowered {
    /// What stands before the parameters, and after them.
    around: [String; 2],
    model: u8,
    variables: Variables,
    params: Vec<Parameter>,
    body: Vec<Stmt>,
}

pub struct Lowering<'a, 'scope, 'gaps> {
    pub(super) interface: &'a Interface,
    pub(super) function: &'a Function,
    pub(super) scope: &'a mut Scope<'scope>,
    pub(super) gaps: &'a mut Gaps<'gaps>,
    pub(super) variables: Variables,
    pub(super) locals: SecondaryMap<VariableId, Option<Var>>,
    /// The output that is a plain value, since it has only one member.
    pub(super) bare_output: Option<VariableId>,
    /// Where each call that reports a status leaves it.
    pub(super) statuses: SecondaryMap<Value, Option<Var>>,
    /// A matrix that a part of is being written, and what stands for it there.
    pub(super) written: Option<(Value, Expr)>,
    /// The stores to such a matrix that leave some of it as it is.
    pub(super) partial_stores: EntitySet<Value>,
    plan: &'a Plan,
    /// The variable of each class of the plan, and whether it is signed.
    classes: Vec<(Var, bool)>,
}

pub fn lower(shader: &Shader, index: usize, scope: &mut Scope, gaps: &mut Gaps) -> Lowered {
    let (interface, function) = (&shader.interface, &shader.functions[index]);
    let layout = Layout::of(function);
    let plan = Plan::new(function, &layout);
    let mut used = EntitySet::new();
    used.extend(layout.schedule.values.iter().filter_map(|&value| match function[value].op {
        Op::Shader(ShaderOp::Variable(id)) => Some(id),
        _ => None,
    }));
    scope.used.extend(interface.variables.keys().filter(|&id| used.contains(id)));
    let returned = if index == 0 { Port::Output(0) } else { Port::PatchOutput };
    let result = interface
        .variables
        .iter()
        .find(|(_, variable)| variable.kind == Kind::Port(returned) && !is_streaming(interface));
    let bare = result
        .filter(|_| shader.functions.len() == 1)
        .and_then(|(id, variable)| Some((id, bare_output(interface, variable)?)));

    let (variables, locals, statuses, classes) = Default::default();
    let bare_output = bare.map(|(id, _)| id);
    let mut this = Lowering {
        interface,
        function,
        scope,
        gaps,
        variables,
        locals,
        bare_output,
        statuses,
        written: None,
        partial_stores: EntitySet::new(),
        plan: &plan,
        classes,
    };
    let (mut params, mut body) = (Vec::new(), Vec::new());
    for (id, variable) in &interface.variables {
        match variable.kind {
            Kind::Constants(Block::Parameters) if index == 0 => {
                let members = this.scope.declared[id].members.iter().zip(variable.shape.members());
                params.extend(members.map(|(Line { name, ty, dimensions, .. }, member)| {
                    let default = default_value(interface, &member.shape, member.default.as_deref());
                    Parameter::Uniform(format!("uniform {ty} {name}{dimensions}{default}"))
                }));
            }
            _ if is_parameter(variable) => {
                let Declared { name, ty, dimensions, .. } = &this.scope.declared[id];
                params.push(Parameter::Uniform(format!(
                    "uniform {ty} {name}{dimensions}{}{}",
                    registers(&variable.bindings),
                    default_value(interface, &variable.shape, variable.default.as_deref())
                )));
            }
            Kind::Private | Kind::Port(Port::Output(_) | Port::PatchOutput) if is_local(variable) => {
                let is_returned = result.is_some_and(|result| result.0 == id);
                if used.contains(id) || is_returned {
                    body.push(this.declare_local(id, variable, &layout, is_returned));
                }
            }
            Kind::Port(port) => {
                let is_required = match port {
                    Port::System => variable.is_named,
                    _ => port != Port::OutputPatch || shader.functions.len() == 1,
                };
                if used.contains(id) || is_required && index == 0 {
                    params.push(Parameter::Own(this.declare_parameter(id, variable, port)));
                }
            }
            _ => {}
        }
    }
    // Every parameter after one with a default value must have one too.
    params.sort_by_key(|param| matches!(param, Parameter::Uniform(text) if text.contains(" = ")));
    for (old, new) in this.scope.renamed.iter().filter(|_| index == 0) {
        let cause =
            format!("HLSL cannot take the name `{old}` here, and a program that looks it up would miss `{new}`");
        body.push(StmtKind::Eval(this.gaps.mark("name", &cause, 0, Vec::new())).into());
    }
    this.partial_stores = this.find_partial_stores();
    this.declare_classes(&layout, &layout.schedule.users(function));
    let built = body::build(function, &layout, &plan, &mut this);
    let mut stmts = built.unwrap_or_else(|TooDeep(origin)| this.gaps.mark_too_deep(origin));
    if interface.model >= 6 && function.mentions(|op| op == Op::Break) {
        breaks::keep_in_loops(&mut stmts);
    }
    let result = result.and_then(|(id, _)| this.locals[id]);
    if let Some(result) = result {
        stmts
            .extend((!stmts.last().is_some_and(|last| last.kind == StmtKind::Return)).then(|| StmtKind::Return.into()));
        results::return_variable(&mut stmts, result);
        if !results::mentions(&mut stmts, result) {
            body.retain(|stmt| !matches!(stmt.kind, StmtKind::Declare(var, _) if var == result));
        }
    }
    if interface.model >= 4 {
        switches::form(&mut stmts);
    }
    if interface.model < 6 && !interface.is_strict {
        negations::protect(&mut stmts, interface.model);
    }
    body.extend(stmts);

    let mut attributes: Vec<String> =
        interface.attributes.iter().filter(|_| index == 0).map(ToString::to_string).collect();
    attributes.extend(this.scope.functions.get(index + 1).map(|name| format!("patchconstantfunc(\"{name}\")")));
    let attributes: String = attributes.iter().map(|attribute| format!("[{attribute}]\n")).collect();
    let [mode, semantic] = around_semantic(bare.and_then(|(_, member)| member.semantic.as_ref()));
    let ty = result.map_or("void", |result| &this.variables[result].ty);
    let around = [format!("{attributes}{mode}{ty} {}(", this.scope.functions[index]), format!("){semantic}")];
    Lowered { model: interface.model, around, variables: this.variables, params, body }
}

impl Lowered {
    pub fn print(&self, mut namer: Namer, annotate: bool) -> String {
        let mut printer = Printer::new(&self.variables, &mut namer, annotate);
        // A compiler would try to unroll what the binary has as a loop.
        printer.loop_attribute = "[loop] ";
        printer.keeps_counters = true;
        // Direct3D 9 can only branch on a boolean register, and not compute with it.
        printer.branch_attribute = if self.model < 4 { "[branch] " } else { "" };
        let params = self.params.iter().map(|param| match param {
            Parameter::Own(var) => printer.declaration(*var),
            Parameter::Uniform(text) => text.clone(),
        });
        let [start, end] = &self.around;
        let head = wrap_list(start, params, start.lines().last().map_or(0, str::len).min(40));
        printer.block(&self.body);
        format!("{head}{end}\n{{\n{}}}\n", printer.text)
    }
}

impl Lowering<'_, '_, '_> {
    fn add_local(&mut self, id: VariableId, role: &str, ty: String, dimensions: String) -> Var {
        *self.locals[id].insert(self.variables.push(Variable {
            dimensions,
            is_declared: true,
            ..Variable::new(role, ty)
        }))
    }

    fn declare_local(
        &mut self,
        id: VariableId,
        variable: &shader::Variable,
        layout: &Layout,
        is_returned: bool,
    ) -> Stmt {
        let declared = self.scope.declared[id].clone();
        let ty = if self.bare_output == Some(id) { variable.shape.members()[0].shape.name() } else { declared.ty };
        // DXC lets an output stay unwritten, and then so does the render target.
        let is_set = variable.kind == Kind::Private
            || self.interface.model >= 6
            || results::is_always_written(self.function, layout, id, &variable.shape, is_returned);
        let zero = (!is_set).then(|| Expr::cast(&ty, Expr::atom(0)));
        StmtKind::Declare(self.add_local(id, &variable.name, ty, declared.dimensions), zero).into()
    }

    fn declare_parameter(&mut self, id: VariableId, variable: &shader::Variable, port: Port) -> Var {
        let (declared, count) = (&self.scope.declared[id], variable.shape.elements().map_or(0, |parts| parts.1));
        let ([mode, semantic], ty) = (around_semantic(variable.semantic.as_ref()), &declared.ty);
        let (ty, dimensions) = match port {
            Port::Vertices(primitive) => (format!("{primitive} {ty}"), declared.dimensions.clone()),
            Port::InputPatch | Port::OutputPatch => (format!("{port:?}<{ty}, {count}>"), String::new()),
            Port::Payload => (format!("in payload {ty}"), String::new()),
            Port::Stream(stream) => (format!("inout {stream}<{ty}>"), String::new()),
            Port::Mesh(part) => (format!("out {part} {ty}"), declared.dimensions.clone()),
            _ => (mode + ty, declared.dimensions.clone() + &semantic),
        };
        self.add_local(id, &variable.name, ty, dimensions)
    }

    /// The sign that an operation has in the source, if that can be told.
    fn sign_of(&self, value: Value) -> Option<bool> {
        let node = &self.function[value];
        match node.op {
            Op::Add | Op::Sub | Op::Mul if self.interface.model >= 6 => {
                Some(self.interface.signed_origins.contains(&node.origin))
            }
            Op::FToS | Op::FToU => Some(node.op == Op::FToS),
            op => op.reading(),
        }
    }

    fn declare_classes(&mut self, layout: &Layout, users: &Users) {
        let function = self.function;
        for values in &self.plan.classes {
            let vote = |sign: Option<bool>| sign.map_or(0, |signed| if signed { 1 } else { -1 });
            let votes = values.iter().map(|&value| {
                let source = function[value].args.first().and_then(|&source| self.base_at(source));
                let used = users[value].iter().map(|&user| vote(self.sign_of(user))).sum::<i32>();
                used + vote(self.sign_of(value)) + 2 * vote(source.map(|base| base.signed))
            });
            let has_only_signed = self.interface.model < 4 || self.interface.is_level_9();
            let (first, signed) = (&function[values[0]], has_only_signed || votes.sum::<i32>() > 0);
            let is_filled = first.op.as_builtin().is_some_and(Builtin::fills_arguments);
            let signed = signed && !is_filled;
            let is_precise = values.iter().any(|&value| function[value].op == ShaderOp::Precise.into());
            let ty = match first.op {
                Op::Shader(ShaderOp::FromHeap(id)) => self.scope.declared[id].ty.clone(),
                _ => format!(
                    "{}{}",
                    if is_precise { "precise " } else { "" },
                    type_name(self.interface, first.ty, signed)
                ),
            };
            self.classes.push((
                self.variables.push(Variable::new(
                    Roles { function, layout, users }.of_variable(values).unwrap_or_else(|| "tmp".to_owned()),
                    ty,
                )),
                signed,
            ));
        }
    }

    pub(super) fn held_in(&self, value: Value) -> Option<(Var, bool)> {
        self.plan.class(value).map(|class| self.classes[class])
    }

    pub(super) fn temporary(&mut self, role: &str, ty: Type, signed: bool) -> Var {
        self.variables.push(Variable::new(role, type_name(self.interface, ty, signed)))
    }

    /// A call that computes `value` from its operands. If a variable of the binary hides the function, it goes by way of
    /// one that is defined before that variable.
    pub(super) fn intrinsic(&mut self, name: &str, value: Value, args: Vec<Expr>, signed: bool) -> Expr {
        let node = &self.function[value];
        let types: Vec<Type> = node.args.iter().map(|&arg| self.function[arg].ty).chain([node.ty]).collect();
        // DXC lets nothing have the name of an intrinsic that was called before.
        if self.interface.model >= 6
            || !self.scope.is_hidden(name)
            || types.len() != args.len() + 1
            || types.contains(&Type::VOID)
        {
            return self.call(name, args);
        }
        let types = types.into_iter().map(|ty| type_name(self.interface, ty, signed)).collect();
        Expr::call(self.scope.stand_in(name, types), args)
    }

    pub(super) fn call(&mut self, name: impl Into<String>, args: impl IntoIterator<Item = Expr>) -> Expr {
        let name = name.into();
        self.scope.called.insert(name.clone());
        Expr::call(name, args)
    }
}

impl Dialect for Lowering<'_, '_, '_> {
    fn variables(&mut self) -> &mut Variables {
        &mut self.variables
    }

    fn variable(&self, value: Value) -> Var {
        self.held_in(value).map(|held| held.0).unwrap_or_default()
    }

    fn define(&mut self, value: Value) -> Vec<Stmt> {
        let node = &self.function[value];
        let effect = match (node.op, self.held_in(value)) {
            _ if self.partial_stores.contains(value) => {
                let args = node.args.iter().map(|&arg| self.value(arg, None).expr).collect();
                self.gaps.mark("store", "DXC cannot write only a part of a 16-bit matrix", node.origin, args)
            }
            (Op::Shader(ShaderOp::Store(mask)), _) => return self.store(mask, node.args[0], node.args[1]),
            (op, _) if op == Builtin::LoopStart.into() => return vec![breaks::anchor("keeps the two loops apart")],
            (Op::Shader(ShaderOp::Atomic(op)), _) => self.atomic(op, value),
            (Op::Shader(ShaderOp::Call(call)), _) if node.ty == Type::VOID || call.builtin.fills_arguments() => {
                return vec![self.call_statement(call, value)];
            }
            (_, Some((var, signed))) => return vec![Stmt::assign(var, self.compute(value, Some(signed)).expr)],
            (_, None) => self.compute(value, None).expr,
        };
        vec![StmtKind::Eval(effect).into()]
    }

    fn passed(&mut self, value: Value, phi: Value) -> Expr {
        self.assignable(value, self.held_in(phi).is_some_and(|held| held.1))
    }

    // FXC computes both sides of a choice.
    fn may_choose(&self, _: &Variable) -> bool {
        false
    }

    fn allows_unset(&self) -> bool {
        self.interface.model >= 6
    }

    fn condition(&mut self, value: Value) -> Expr {
        self.value(value, None).expr
    }
}
