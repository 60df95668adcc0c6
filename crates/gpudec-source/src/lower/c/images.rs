//! Images and samplers.

use gpudec_ir::shader::Dimension;
use gpudec_ir::{Builtin, Call, Element, Handle, Op, ParamKind, Value};

use super::helpers::TEXEL;
use super::{Features, Lowering};
use crate::lower::Dialect;
use crate::lower::typed::Typed;
use crate::syntax::{Called, Definition, Expr, Global, Helper};

impl Lowering<'_> {
    pub(super) fn image(&mut self, call: Call, value: Value) -> Option<Typed> {
        let (f, builtin) = (self.function, call.builtin);
        let (args, mut operands) = (f[value].args.as_slice(), self.values(&f[value].args[..1]));
        let Op::Handle(param) = f[args[0]].op else { return None };
        let ParamKind::Handle(image) = f.signature.params[param as usize].kind else { return None };
        if args.len() == 1 {
            let element = if builtin == Builtin::Layers { Element::ULONG } else { Element::INT };
            return Some(Typed::new(
                Expr::call_as(Called::Builtin(call, None), operands, vec![Element::VOID, element]),
                element,
            ));
        }
        let has_sampler = builtin == Builtin::SampleLevel;
        operands.extend(has_sampler.then(|| self.sampler(args[1])));
        let place = args[1 + usize::from(has_sampler)];
        let coordinates = Element::with_sign(f[place].ty, true);
        operands.push(if f[place].ty.is_int() {
            self.value(place).cast(Element::INT).expr
        } else {
            self.value_as(place, coordinates)
        });
        if builtin != Builtin::Store {
            return Some(Typed::new(
                self.helper(Helper::ReadTexel { image, coordinates, has_sampler }, operands),
                TEXEL,
            ));
        }
        if let Handle::Image { dimension: Dimension::Texture3D, .. } = image {
            self.dialect.features |= Features::VOLUME_WRITES;
        }
        operands.push(self.value_as(args[2], TEXEL));
        Some(Typed::new(self.helper(Helper::WriteTexel { image, coordinates }, operands), Element::VOID))
    }

    fn sampler(&mut self, sampler: Value) -> Expr {
        match self.function.as_constant(sampler) {
            Some(flags) => {
                Expr::Global(Global::Defined(self.dialect.definitions.add(Definition::Sampler(flags as u32), None)))
            }
            None => self.value(sampler).expr,
        }
    }
}
