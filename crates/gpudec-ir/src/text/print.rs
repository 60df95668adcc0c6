use std::fmt::{self, Display, Formatter};

use crate::analysis::{Dominators, Layout};
use crate::{Block, Fence, Function, Op, ParamKind, Terminator, Value};

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match *self {
            Op::Const(bits) => write!(f, " {bits}"),
            Op::Aperture(space) => write!(f, " {space}"),
            Op::Shader(op) => write!(f, " {op:?}"),
            Op::Image(op) => write!(f, " {op}"),
            Op::Param(index) | Op::Handle(index) => write!(f, " {index}"),
            Op::Member { param, offset } => write!(f, " {param} {offset}"),
            Op::WorkItem(query, dimension) => write!(f, " {query} {dimension}"),
            Op::Address(object) => write!(f, " {object}"),
            Op::Math(function) => write!(f, " {function}"),
            Op::Geometry(function) => write!(f, " {function}"),
            Op::Swizzle(lanes) => write!(f, " {lanes:?}"),
            Op::Row(size) => write!(f, " {size}"),
            Op::Field { size, offset } => write!(f, " {size} {offset}"),
            Op::Extract(lane) => write!(f, " {lane}"),
            Op::Index(element) => write!(f, " {element}"),
            Op::Load(access) | Op::Store(access) => write!(f, " {access}"),
            Op::Atomic(op) | Op::Reduce(op) | Op::Scan(op) => write!(f, " {op}"),
            Op::Barrier(fences) => write!(f, " {fences}"),
            Op::Fence(Fence::Orders(order, scope)) => write!(f, " {order} {scope}"),
            Op::Fence(Fence::Wait(wait)) => write!(f, " wait {wait}"),
            _ => Ok(()),
        }
    }
}

impl Display for ParamKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            ParamKind::Value(element) => write!(f, "{element}"),
            ParamKind::Pointer { space, pointee: Some(element), .. } => write!(f, "{space} {element}"),
            ParamKind::Pointer { space, pointee: None, .. } => write!(f, "{space}"),
            ParamKind::Struct { size, .. } => write!(f, "struct {size}"),
            ParamKind::Handle(_) => write!(f, "handle"),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let params: Vec<String> = self.signature.params.iter().map(|param| param.kind.to_string()).collect();
        writeln!(f, "kernel {}({})", self.signature.name, params.join(", "))?;
        if let Some([x, y, z]) = self.signature.group_size {
            writeln!(f, "group {x} {y} {z}")?;
        }
        for object in self.signature.objects.values() {
            writeln!(f, "object {} {}", object.space, object.size)?;
        }
        let dominators = Dominators::of(self);
        let schedule = Layout::of(self).schedule;
        for &block in &dominators.order {
            writeln!(f, "{block}:")?;
            for value in schedule.definitions(self, block).filter(|&value| self.as_constant(value).is_none()) {
                self.write_definition(f, block, value)?;
            }
            match self[block].terminator {
                Terminator::Return => writeln!(f, "  return"),
                Terminator::Jump(next) => writeln!(f, "  jump {next}"),
                Terminator::Branch(test, [then, otherwise]) => {
                    writeln!(f, "  branch {} {then} {otherwise}", self.operand(test))
                }
                Terminator::Mask(test, next) => writeln!(f, "  mask {} {next}", self.operand(test)),
            }?;
        }
        Ok(())
    }
}

impl Function {
    fn write_definition(&self, f: &mut Formatter<'_>, block: Block, value: Value) -> fmt::Result {
        let node = &self[value];
        write!(f, "  {value} = {} {}", node.ty, node.op)?;
        for (index, &arg) in node.args.iter().enumerate() {
            if node.op == Op::Phi {
                write!(f, " {}", self[block].predecessors[index])?;
            }
            write!(f, " {}", self.operand(arg))?;
        }
        match node.op {
            Op::Opaque(note) | Op::Gap { note, .. } | Op::Expect(note) => {
                writeln!(f, " ; {}", self.signature.notes[note].name)
            }
            Op::Call(callee) | Op::Invoke(callee) => writeln!(f, " ; {}", self.signature.callees[callee].name),
            _ => writeln!(f),
        }
    }

    fn operand(&self, value: Value) -> String {
        match self.as_constant(value) {
            Some(bits @ 0..1024) => format!("{}:{bits}", self[value].ty),
            Some(bits) => format!("{}:{bits:#x}", self[value].ty),
            None => value.to_string(),
        }
    }
}
