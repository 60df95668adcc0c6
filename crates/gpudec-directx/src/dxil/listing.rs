//! A whole module in LLVM's text. What is no function stands before the first or after the last.

use gpudec_core::{Flow, Listing};
use rustc_hash::FxHashMap;

use super::bitcode::{Body, Instruction, Item, Module, Operation, TypeKind, ValueKind, escaped, quoted};
use super::print::{Printer, alignment, opcode_of};
use crate::page::{Page, Row};

/// The items of metadata that have numbers in the text, in the order in which LLVM meets them.
#[derive(Default)]
pub struct Numbering {
    order: Vec<u64>,
    slots: FxHashMap<u64, usize>,
}

impl Numbering {
    pub fn of(module: &Module) -> Numbering {
        let attached =
            module.bodies.iter().flat_map(|body| &body.instructions).flat_map(|instruction| &instruction.attachments);
        let roots = module.metadata.named.iter().flat_map(|named| &named.1).chain(attached.map(|[_, item]| item));
        let (mut this, mut work): (_, Vec<u64>) = (Numbering::default(), roots.rev().copied().collect());
        while let Some(number) = work.pop() {
            if let Some(item @ (Item::List(_) | Item::Other)) = module.metadata.item(number)
                && !this.slots.contains_key(&number)
            {
                this.slots.insert(number, this.order.len());
                this.order.push(number);
                work.extend(if let Item::List(parts) = item { parts.as_slice() } else { &[] }.iter().rev());
            }
        }
        this
    }

    fn list(&self, printer: &Printer, numbers: &[u64]) -> String {
        let item = |number: &u64| match (printer.scope.module.metadata.item(*number), self.slots.get(number)) {
            (_, Some(slot)) => format!("!{slot}"),
            (Some(Item::Text(text)), _) => format!("!\"{}\"", escaped(text)),
            (Some(&Item::Value(id)), _) => {
                printer.scope.get(id).map_or("null".to_owned(), |value| printer.typed(&(id, value.ty)))
            }
            _ => "null".to_owned(),
        };
        numbers.iter().map(item).collect::<Vec<_>>().join(", ")
    }
}

fn opening(module: &Module) -> String {
    let (printer, types) = (Printer::new(module, None), &module.types);
    let mut text = format!(
        "target datalayout = \"{}\"\ntarget triple = \"{}\"\n\n",
        escaped(module.layout.as_bytes()),
        escaped(module.triple.as_bytes())
    );
    text.extend(
        types.iter().filter(|ty| ty.name.is_some()).map(|ty| format!("{} = type {}\n", ty.text, types.text(&ty.kind))),
    );
    text += "\n";
    for (id, value) in module.values.iter().enumerate() {
        if let (&ValueKind::Variable { is_constant, initial, alignment: field }, &TypeKind::Pointer(ty, space)) =
            (&value.kind, &types[value.ty].kind)
        {
            let space = if space == 0 { String::new() } else { format!("addrspace({space}) ") };
            let (linkage, initial) =
                initial.map_or(("external ", String::new()), |initial| ("", format!(" {}", printer.value(initial))));
            let kind = if is_constant { "constant" } else { "global" };
            text += &format!(
                "{} = {linkage}{space}{kind} {}{initial}{}\n",
                printer.value(id),
                printer.ty(ty),
                alignment(field)
            );
        }
    }
    text.trim_end().to_owned() + "\n\n"
}

fn ending(module: &Module, numbering: &Numbering) -> String {
    let (printer, mut text) = (Printer::new(module, None), "\n".to_owned());
    for (id, value) in module
        .values
        .iter()
        .enumerate()
        .filter(|&(id, value)| matches!(value.kind, ValueKind::Function) && module.body_of(id).is_none())
    {
        let declare = |parts: &[usize]| {
            format!("declare {} {}({})\n", printer.ty(parts[0]), printer.value(id), module.types.list(&parts[1..]))
        };
        text.extend(module.signature(value.ty).map(declare));
    }
    text += "\n";
    text.extend(
        module
            .metadata
            .named
            .iter()
            .map(|(name, items)| format!("!{} = !{{{}}}\n", quoted(name), numbering.list(&printer, items))),
    );
    text += "\n";
    text.extend(numbering.order.iter().enumerate().map(|(slot, &number)| match module.metadata.item(number) {
        Some(Item::List(items)) => format!("!{slot} = !{{{}}}\n", numbering.list(&printer, items)),
        _ => format!("!{slot} = !{{}} ; debug information\n"),
    }));
    text
}

fn row(printer: &Printer, numbering: &Numbering, body: &Body, index: usize, instruction: &Instruction) -> Row {
    let module = printer.scope.module;
    let mut text = printer.instruction(instruction);
    for &[kind, item] in &instruction.attachments {
        let name = module
            .metadata
            .kinds
            .iter()
            .take(256)
            .find(|known| known.0 == kind)
            .map_or(kind.to_string(), |known| quoted(&known.1));
        text += &format!(", !{name} {}", numbering.list(printer, &[item]));
    }
    let start = |&block: &usize| body.address + body.blocks[block].start as u64;
    let callee = instruction.operands.first().and_then(|callee| module.body_of(callee.0));
    let (flow, target, cases) = match (&instruction.operation, instruction.blocks.as_slice()) {
        (Operation::Branch, [only]) => (Flow::Jump, Some(start(only)), Vec::new()),
        (Operation::Branch | Operation::Switch, [first, rest @ ..]) => {
            (Flow::Switch, Some(start(first)), rest.iter().map(start).collect())
        }
        (Operation::Return, _) => (Flow::Return, None, Vec::new()),
        (Operation::Unreachable, _) => (Flow::End, None, Vec::new()),
        (Operation::Call { .. }, _) if callee.is_some() => {
            (Flow::Call, callee.map(|callee| callee.address), Vec::new())
        }
        _ => (Flow::Next, None, Vec::new()),
    };
    Row { address: body.address + index as u64, size: 1, text, is_valid: true, flow, target, cases }
}

pub fn listing<'a>(
    module: &'a Module,
    numbering: &Numbering,
    position: usize,
    name: &'a str,
    mut page: Page,
) -> Listing<'a> {
    let body = &module.bodies[position];
    let printer = Printer::new(module, Some(body));
    page.text.extend((position == 0).then(|| opening(module)));
    let signature = module.signature(module.values[body.function].ty).unwrap_or_default();
    let parameters: Vec<String> =
        (module.values.len()..).zip(signature.iter().skip(1)).map(|(id, &ty)| printer.typed(&(id, ty))).collect();
    page.text += &format!(
        "define {} {}({}) {{\n",
        signature.first().map_or("", |&ty| printer.ty(ty)),
        printer.value(body.function),
        parameters.join(", ")
    );
    for (block, range) in body.blocks.iter().enumerate() {
        page.text.extend(
            (block > 0 || !body.block_names[0].is_empty())
                .then(|| format!("{}{}:\n", if block > 0 { "\n" } else { "" }, printer.label(block))),
        );
        for (index, instruction) in range.clone().zip(&body.instructions[range.clone()]) {
            page.add(row(&printer, numbering, body, index, instruction), 1);
            if let Some(opcode) = opcode_of(printer.scope, instruction) {
                page.text.pop();
                page.text += &format!("  ; {}\n", opcode.name);
            }
        }
    }
    page.text += "}\n";
    page.text.extend((position + 1 == module.bodies.len()).then(|| ending(module, numbering)));
    page.finish(name, &[], move |index| printer.details(&body.instructions[index]))
}
