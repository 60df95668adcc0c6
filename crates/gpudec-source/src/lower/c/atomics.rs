//! Atomic operations. Those that the library lacks are helper functions around a compare-exchange.

use gpudec_ir::{AtomicOp, Element, Space, Value};

use super::{Features, Lowering};
use crate::lower::Dialect;
use crate::lower::typed::Typed;
use crate::syntax::{AtomicForm, Called, Expr, Helper};

impl Lowering<'_> {
    pub(super) fn atomic(&mut self, op: AtomicOp, atomic: Value) -> Typed {
        use AtomicOp::*;
        let (node, is_emulated) = (&self.function[atomic], matches!(op, FAdd | FMin | FMax | CountUp | CountDown));
        let reading = op.arithmetic().and_then(|op| op.reading());
        let element = Element {
            signed: reading.unwrap_or(self.pointee(node.args[0]).signed && !is_emulated),
            ..self.element_for(node.ty)
        };
        let space = self.function[node.args[0]].ty.space().unwrap_or_default();
        let is_for_system = self.function.signature.has_system_atomics && space != Space::Local;
        let is_step = matches!(op, Add | Sub) && self.function.is_constant(node.args[1], 1) && !is_for_system;
        if node.ty.bits() == 64 {
            self.dialect.features |= Features::LONG_ATOMICS;
        }
        let mut args = vec![self.address_of(node.args[0], element)];
        for &operand in if is_step { &[] } else { &node.args[1..] } {
            let typed = self.value(operand);
            args.push(self.convert(typed, element));
        }
        let call = match () {
            () if is_emulated => self.helper(Helper::Atomic { op, space, element, is_for_system }, args),
            () if is_for_system => self.helper(Helper::SystemAtomic(op, element), args),
            () => Expr::call(
                Called::Atomic(op, node.ty, if is_step { AtomicForm::Step } else { AtomicForm::Pointer }),
                args,
            ),
        };
        Typed::new(call, element)
    }
}
