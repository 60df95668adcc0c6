//! Atomic operations. Those that OpenCL C lacks are helper functions around a compare-exchange.

use gpudec_ir::{AtomicOp, Element, Space, Type, Value};

use super::Preamble;
use super::kernel::Lowering;
use super::typed::{Typed, space_name, type_name};
use super::values::reinterpret;
use crate::syntax::Expr;

/// The name of a helper, and the new value from `old` and `operand`.
fn emulation(op: AtomicOp) -> Option<(&'static str, &'static str)> {
    Some(match op {
        AtomicOp::FAdd => ("add", "old + operand"),
        AtomicOp::FMin => ("min", "fmin(old, operand)"),
        AtomicOp::FMax => ("max", "fmax(old, operand)"),
        AtomicOp::CountUp => ("count_up", "old >= operand ? 0 : old + 1"),
        AtomicOp::CountDown => ("count_down", "min(old - 1, operand)"),
        _ => return None,
    })
}

fn prefix(ty: Type) -> &'static str {
    if ty.bits() == 64 { "atom" } else { "atomic" }
}

impl Lowering<'_> {
    pub(super) fn atomic(&mut self, op: AtomicOp, atomic: Value) -> Typed {
        let node = &self.function[atomic];
        let signed = match op {
            AtomicOp::SMin | AtomicOp::SMax => true,
            AtomicOp::UMin | AtomicOp::UMax => false,
            _ => self.pointee(node.args[0]).signed && emulation(op).is_none(),
        };
        let element = Element { signed, ..self.element_for(node.ty) };
        let space = self.function[node.args[0]].ty.space().unwrap_or_default();
        let is_for_system = self.function.signature.has_system_atomics && space != Space::Local;
        let is_step =
            matches!(op, AtomicOp::Add | AtomicOp::Sub) && self.function.is_constant(node.args[1], 1) && !is_for_system;
        let name = match op {
            AtomicOp::Add if is_step => "inc",
            AtomicOp::Sub if is_step => "dec",
            AtomicOp::SMin | AtomicOp::UMin => "min",
            AtomicOp::SMax | AtomicOp::UMax => "max",
            AtomicOp::Exchange => "xchg",
            AtomicOp::CompareExchange => "cmpxchg",
            _ => &op.to_string(),
        };
        let name = match emulation(op) {
            Some((name, update)) => self.define_atomic(name, update, space, element, is_for_system),
            None if is_for_system => self.define_system_atomic(name, element),
            None => format!("{}_{name}", prefix(node.ty)),
        };
        self.unit.preamble.extend((node.ty.bits() == 64).then_some(Preamble::LongAtomics));
        let mut args = vec![self.address_of(node.args[0], element)];
        args.extend(
            node.args[1..].iter().filter(|_| !is_step).map(|&operand| reinterpret(self.value(operand), element)),
        );
        Typed::new(Expr::call(name, args), element)
    }

    /// OpenCL's atomics are for one device. Clang's can be for the host and other devices too.
    fn define_system_atomic(&mut self, name: &str, element: Element) -> String {
        let ty = type_name(element);
        let (order, indent) = ("__ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM", "\n        ");
        let body = match name {
            "cmpxchg" => format!(
                "__scoped_atomic_compare_exchange_n(address, &old, operand, false, __ATOMIC_RELAXED,{indent}{order});\n    return old"
            ),
            "xchg" => format!("return __scoped_atomic_exchange_n(address, operand, {order})"),
            _ => format!("return __scoped_atomic_fetch_{name}(address, operand, {order})"),
        };
        let expected = if name == "cmpxchg" { format!("{ty} old, ") } else { String::new() };
        let rest = format!("(volatile __global {ty} *address, {expected}{ty} operand)\n{{\n    {body};\n}}\n");
        self.unit.define(&format!("system_atomic_{name}_{ty}"), [format!("{ty} "), rest])
    }

    fn define_atomic(
        &mut self,
        name: &str,
        update: &str,
        space: Space,
        element: Element,
        is_for_system: bool,
    ) -> String {
        let exchange = match is_for_system {
            true => self.define_system_atomic("cmpxchg", Element::plain(element.ty.to_int())),
            false => format!("{}_cmpxchg", prefix(element.ty)),
        };
        let (ty, bits, qualifier) =
            (type_name(element), type_name(Element::plain(element.ty.to_int())), space_name(space));
        let body = [
            format!("(volatile {qualifier} {ty} *address, {ty} operand)\n{{"),
            format!("    volatile {qualifier} {bits} *word = (volatile {qualifier} {bits} *)address;"),
            format!("    for ({bits} expected = *word;;) {{"),
            format!("        {ty} old = as_{ty}(expected);"),
            format!("        {bits} seen = {exchange}(word, expected, as_{bits}({update}));"),
            "        if (seen == expected)\n            return old;\n        expected = seen;\n    }\n}\n".to_owned(),
        ];
        self.unit.define(&format!("{space}_atomic_{name}_{ty}"), [format!("{ty} "), body.join("\n")])
    }
}
