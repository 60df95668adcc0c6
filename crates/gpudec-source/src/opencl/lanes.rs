//! Work across the lanes of a wavefront, as clang's built-in functions for AMD GPUs.

use gpudec_ir::{AtomicOp, Element, Op, Type, Value};

use super::kernel::Lowering;
use super::typed::{Typed, UINT, type_name};
use crate::syntax::{Binary, Expr};

impl Lowering<'_> {
    pub(super) fn across_lanes(&mut self, value: Value) -> Option<Typed> {
        let (signature, node) = (&self.function.signature, &self.function[value]);
        let (name, signed) = match node.op {
            Op::Ballot | Op::Any => (format!("__builtin_amdgcn_ballot_w{}", signature.wave_size?), false),
            Op::ReadFirst => ("__builtin_amdgcn_readfirstlane".to_owned(), false),
            Op::ReadLane => ("__builtin_amdgcn_readlane".to_owned(), false),
            Op::Call(callee) => (signature.callees[callee].name.clone(), signature.callees[callee].signed),
            Op::Reduce(op) | Op::Scan(op) => return self.combine_lanes(op, value),
            Op::Break => return Some(self.opaque_truth()),
            _ => return None,
        };
        let element =
            |this: &mut Self, ty: Type| Element { signed: signed && ty.lane().is_int(), ..this.element_for(ty) };
        let is_gather = name == "__builtin_amdgcn_ds_bpermute" && !signature.is_compiled;
        let args = node.args.iter().map(|&arg| match (self.function[arg].ty, self.function.as_constant(arg)) {
            _ if is_gather && matches!(self.function[arg].op, Op::Const(_) | Op::ReadFirst | Op::ReadLane) => {
                self.in_each_lane(arg)
            }
            // Some of the functions take their type from their arguments.
            (Type::I32, None) if !signed => self.value(arg).cast(UINT).expr,
            (ty, _) => {
                let element = element(self, ty);
                self.value_as(arg, element)
            }
        });
        let call = Expr::call(name, args.collect::<Vec<_>>());
        Some(match node.op {
            Op::Any => Typed::new(Expr::binary(Binary::NotEqual, call, Expr::atom(0)), Element::plain(Type::BOOL)),
            // Others give `int`.
            _ if node.ty == Type::I32 && !signed => Typed::new(Expr::cast("uint", call), UINT),
            _ => Typed::new(call, element(self, node.ty)),
        })
    }

    /// With a uniform operand clang drops a gather, and so the zero that it gives for a lane that is switched off.
    fn in_each_lane(&mut self, uniform: Value) -> Expr {
        let before = "/* Hides from the compiler that all lanes have the same number. */\nuint ";
        let after = "(uint x)\n{\n    __asm__(\"\" : \"+v\"(x));\n    return x;\n}\n";
        let name = self.unit.define("in_each_lane", [before, after].map(str::to_owned));
        Expr::call(name, [self.value(uniform).cast(UINT).expr])
    }

    /// A reduction or a scan, as the loop over the lanes that it was.
    fn combine_lanes(&mut self, op: AtomicOp, value: Value) -> Option<Typed> {
        let (node, lanes) = (&self.function[value], self.function.signature.wave_size?);
        let element = Element { ty: node.ty, signed: matches!(op, AtomicOp::SMin | AtomicOp::SMax) };
        let (ty, bits) = (type_name(element), type_name(Element::plain(node.ty)));
        let (name, step) = match op {
            AtomicOp::Add => ("add", "total + other"),
            AtomicOp::And => ("and", "total & other"),
            AtomicOp::Or => ("or", "total | other"),
            AtomicOp::Xor => ("xor", "total ^ other"),
            AtomicOp::SMin | AtomicOp::UMin => ("min", "min(total, other)"),
            AtomicOp::SMax | AtomicOp::UMax => ("max", "max(total, other)"),
            _ => return None,
        };
        let read = |word: &str| format!("(uint)__builtin_amdgcn_readlane({word}, lane)");
        let other = match node.ty {
            Type::I64 => format!("upsample({},\n            {})", read("(uint)(x >> 32)"), read("(uint)x")),
            _ => read("(uint)x"),
        };
        let (kind, is_counted) = match node.op {
            Op::Scan(_) => {
                ("scan", "if (lane < __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)))\n            ")
            }
            _ => ("reduce", ""),
        };
        let body = [
            format!("({ty} x, bool takes_part)\n{{"),
            format!("    {ty} total = ({bits}){:#x};", op.identity(node.ty)),
            format!("    for (ulong rest = __builtin_amdgcn_ballot_w{lanes}(takes_part); rest; rest &= rest - 1) {{"),
            "        uint lane = popcount(~rest & (rest - 1));".to_owned(),
            format!("        {ty} other = {other};"),
            format!("        {is_counted}total = {step};\n    }}\n    return total;\n}}\n"),
        ];
        let name = self.unit.define(&format!("wave_{kind}_{name}_{ty}"), [format!("{ty} "), body.join("\n")]);
        let args = [self.value_as(node.args[0], element), self.value(node.args[1]).expr];
        Some(Typed::new(Expr::call(name, args), element))
    }

    /// Compilers move what precedes a plain `break` behind the loop, where the lanes of all rounds would do it together.
    fn opaque_truth(&mut self) -> Typed {
        let needs_clang = |op: Op| op.is_convergent() && !matches!(op, Op::Barrier(_) | Op::Invoke(_) | Op::Break);
        let hidden = if self.function.pinned().any(|(_, value)| needs_clang(self.function[value].op)) {
            "uint truth = 1;\n    __asm__ volatile(\"\" : \"+v\"(truth));"
        } else {
            "volatile uint truth = 1;"
        };
        let before = "/* Keeps what precedes it inside its loop, where only one round's lanes are active. */\nbool ";
        let name = self
            .unit
            .define("opaque_true", [before.to_owned(), format!("(void)\n{{\n    {hidden}\n    return truth;\n}}\n")]);
        Typed::new(Expr::call(name, []), Element::plain(Type::BOOL))
    }
}
