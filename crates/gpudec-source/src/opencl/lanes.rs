//! Work across the lanes of a wavefront, as clang's built-in functions for AMD GPUs.

use gpudec_ir::{Element, Op, Type, Value};

use super::kernel::Lowering;
use super::typed::{Typed, UINT};
use crate::syntax::{Binary, Expr};

impl Lowering<'_> {
    pub(super) fn across_lanes(&mut self, value: Value) -> Option<Typed> {
        let (signature, node) = (&self.function.signature, &self.function[value]);
        let (name, signed) = match node.op {
            Op::Ballot | Op::Any => (format!("__builtin_amdgcn_ballot_w{}", signature.wave_size?), false),
            Op::ReadFirst => ("__builtin_amdgcn_readfirstlane".to_owned(), false),
            Op::ReadLane => ("__builtin_amdgcn_readlane".to_owned(), false),
            Op::Call(callee) => (signature.callees[callee].name.clone(), signature.callees[callee].signed),
            _ => return None,
        };
        let element =
            |this: &mut Self, ty: Type| Element { signed: signed && ty.lane().is_int(), ..this.element_for(ty) };
        let args = node.args.iter().map(|&arg| match (self.function[arg].ty, self.function.as_constant(arg)) {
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
}
