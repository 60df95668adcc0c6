//! Work across the lanes of a wavefront, as functions of the vendor's compiler.

use gpudec_ir::{AtomicOp, Element, Op, Type, Value};

use super::Lowering;
use crate::lower::Dialect;
use crate::lower::typed::Typed;
use crate::syntax::{Binary, Called, Expr, Helper};

impl Lowering<'_> {
    pub(super) fn across_lanes(&mut self, value: Value) -> Option<Typed> {
        let (f, node) = (self.function, &self.function[value]);
        let (called, result, signed, needs_varying) = match node.op {
            Op::Ballot | Op::Any => (Called::Across(Op::Ballot), Type::int(f.signature.wave_size?), false, false),
            Op::ReadFirst | Op::ReadLane => (Called::Across(node.op), node.ty, false, false),
            Op::Call(id) => {
                (Called::Vendor(id), node.ty, f.signature.callees[id].signed, f.signature.callees[id].needs_varying)
            }
            Op::Reduce(op) | Op::Scan(op) => return self.combine_lanes(op, value),
            Op::WaveBarrier => return Some(Typed::new(self.helper(Helper::WaveBarrier, []), Element::VOID)),
            // Compilers move what precedes a plain `break` behind the loop, where the lanes of all rounds would do it together.
            Op::Break => {
                let has_assembly = f.pinned().any(|(_, value)| f[value].op.crosses_lanes());
                return Some(Typed::new(self.helper(Helper::OpaqueTrue { has_assembly }, []), Element::BOOL));
            }
            _ => return None,
        };
        let types = node.args.iter().map(|&arg| f[arg].ty).chain([result]);
        let prototype: Vec<Element> = types.map(|ty| Element::with_sign(self.element_for(ty).ty, signed)).collect();
        let argument = |(&arg, &element): (&Value, &Element)| match f[arg].op {
            Op::Const(_) | Op::ReadFirst | Op::ReadLane if needs_varying => {
                let uniform = self.value(arg).cast(Element::UINT).expr;
                self.helper(Helper::InEachLane, [uniform])
            }
            // Some of the functions take their type from their arguments.
            op if element == Element::UINT && !matches!(op, Op::Const(_)) => self.value(arg).cast(element).expr,
            _ => self.value_as(arg, element),
        };
        let (args, element): (Vec<Expr>, _) =
            (node.args.iter().zip(&prototype).map(argument).collect(), prototype[node.args.len()]);
        let call = Expr::call_as(called, args, prototype);
        Some(match node.op {
            Op::Any => Typed::new(Expr::binary(Binary::NotEqual, call, Expr::int(0)), Element::BOOL),
            // Others give `int`.
            _ if node.ty == Type::I32 && !signed => Typed::new(Expr::cast(Element::UINT, call), Element::UINT),
            _ => Typed::new(call, element),
        })
    }

    fn combine_lanes(&mut self, op: AtomicOp, value: Value) -> Option<Typed> {
        use AtomicOp::*;
        let (node, lanes) = (&self.function[value], self.function.signature.wave_size?);
        let (Add | And | Or | Xor | SMin | UMin | SMax | UMax, &[x, takes_part]) = (op, node.args.as_slice()) else {
            return None;
        };
        let element = Element { ty: node.ty, signed: matches!(op, SMin | SMax) };
        let args = [self.value_as(x, element), self.value(takes_part).expr];
        Some(Typed::new(
            self.helper(Helper::Combine { op, element, lanes, is_scan: node.op == Op::Scan(op) }, args),
            element,
        ))
    }
}
