//! DXIL: shader model 6, as a module of LLVM.

mod bitcode;
mod declarations;
mod lift;
mod listing;
mod opcodes;
mod print;
mod shapes;

use std::sync::OnceLock;

use gpudec_core::{Listing, Result};

use self::bitcode::Module;
use self::listing::Numbering;
use self::opcodes::{OPCODES, role};
use self::print::Printer;
use crate::Profile;
use crate::bytes::Bytes;
use crate::container::Container;
use crate::explanation::{Explanation, longest_prefix};
use crate::page::Page;

/// LLVM's own instructions that DXIL uses.
#[rustfmt::skip]
const INSTRUCTIONS: &[(&str, &str)] = &[
    ("add", "Adds integers"), ("sub", "Subtracts integers"), ("mul", "Multiplies integers"),
    ("udiv", "Divides unsigned integers"), ("sdiv", "Divides signed integers, toward zero"),
    ("urem", "Gives the remainder of `udiv`"), ("srem", "Gives the remainder of `sdiv`"),
    ("shl", "Shifts left"), ("lshr", "Shifts right with zeros"), ("ashr", "Shifts right and copies the sign"),
    ("and", "Gives the bits that are set in both"), ("or", "Gives the bits that are set in either"),
    ("xor", "Gives the bits that differ"), ("fadd", "Adds floats"), ("fsub", "Subtracts floats"),
    ("fmul", "Multiplies floats"), ("fdiv", "Divides floats"), ("frem", "Gives a remainder with the dividend's sign"),
    ("icmp", "Compares integers"), ("fcmp", "Compares floats"), ("select", "Chooses one of two values"),
    ("trunc", "Keeps an integer's low bits"), ("zext", "Widens with zeros"), ("sext", "Widens with the sign"),
    ("fptoui", "Converts a float to an unsigned integer"), ("fptosi", "Converts a float to a signed integer"),
    ("uitofp", "Converts an unsigned integer to a float"), ("sitofp", "Converts a signed integer to a float"),
    ("fptrunc", "Narrows a float"), ("fpext", "Widens a float"), ("bitcast", "Takes bits as another type"),
    ("alloca", "Makes a variable of this thread"), ("getelementptr", "Points to a part of a variable"),
    ("load", "Reads a variable"), ("store", "Writes a variable"), ("extractvalue", "Gives a member of a result"),
    ("atomicrmw", "Changes shared memory and gives the old number, in one step"),
    ("cmpxchg", "Writes a number if shared memory holds another, and gives the old one, in one step"),
    ("phi", "Gives the value for the block that control came from"), ("call", "Calls a function or an operation of DXIL"),
    ("br", "Goes to a block, or to one of two"), ("switch", "Goes to the block of a number"),
    ("ret", "Ends the function"), ("unreachable", "Marks where control does not come"),
];

pub struct Code<'a> {
    pub profile: Profile,
    module: Module,
    /// A copy of the module without code, which has the names and types that the other lacks.
    reflection: Option<Bytes<'a>>,
    numbering: OnceLock<Numbering>,
}

fn bitcode(part: Bytes) -> Result<Bytes> {
    let [_, _, magic, _, offset, size] = part.words(0)?;
    if magic.to_le_bytes() != *b"DXIL" {
        return Err(part.error(8, "the program's header is not DXIL's"));
    }
    part.slice((offset as usize).saturating_add(8), size as usize)
}

impl<'a> Code<'a> {
    pub fn read(container: &Container<'a>, part: Bytes<'a>, profile: Profile) -> Result<Code<'a>> {
        // DXBC has a part of that name too, which a converter may have kept.
        let reflection = container.part(&[b"STAT"]).filter(|part| part.data.get(8..12) == Some(b"DXIL"));
        Ok(Code {
            profile,
            module: Module::read(bitcode(part)?, true)?,
            reflection: reflection.map(bitcode).transpose()?,
            numbering: OnceLock::new(),
        })
    }

    /// The name, the address and the number of instructions of each.
    pub fn functions(&self) -> impl Iterator<Item = (String, u64, u64)> {
        let name =
            |id: usize| String::from_utf8_lossy(&self.module.values[id].name).trim_start_matches('\u{1}').to_owned();
        self.module.bodies.iter().map(move |body| (name(body.function), body.address, body.instructions.len() as u64))
    }

    /// Gives the text of the instruction at an address.
    pub fn describer(&self) -> impl Fn(u64) -> String {
        let printers: Vec<OnceLock<Printer>> = self.module.bodies.iter().map(|_| OnceLock::new()).collect();
        move |address| {
            let position = self.module.bodies.partition_point(|body| body.address <= address).saturating_sub(1);
            let Some(body) = self.module.bodies.get(position) else { return String::new() };
            let printer = printers[position].get_or_init(|| Printer::new(&self.module, Some(body)));
            body.instructions
                .get((address - body.address) as usize)
                .map_or(String::new(), |own| printer.instruction(own))
        }
    }

    pub fn listing<'b>(&'b self, position: usize, name: &'b str, page: Page) -> Listing<'b> {
        listing::listing(&self.module, self.numbering.get_or_init(|| Numbering::of(&self.module)), position, name, page)
    }
}

/// For the name or the number of an operation, for one of LLVM's mnemonics, or for a line of a listing.
pub fn explain(what: &str) -> std::result::Result<Explanation, String> {
    let number = what
        .split_once("@dx.op.")
        .and_then(|(_, call)| call.split_once("(i32 ")?.1.split([',', ')']).next())
        .unwrap_or(what);
    let statement = what.split_once(" = ").map_or(what, |(_, rest)| rest);
    let by_name = || OPCODES.iter().find(|opcode| opcode.name.eq_ignore_ascii_case(what.trim_start_matches("dx.op.")));
    let own = longest_prefix(INSTRUCTIONS, statement, |own| own.0);
    Ok(
        match number
            .parse()
            .ok()
            .and_then(opcodes::numbered)
            .or_else(|| by_name().filter(|opcode| own.is_err() || opcode.name == what))
        {
            Some(opcode) => Explanation {
                heading: opcode.name.to_owned(),
                description: opcode.description,
                encoding: format!("a call of a function `dx.op...`, whose first argument is {}", opcode.number),
                operands: opcode.operands.bytes().map(|letter| role(letter).to_owned()).collect(),
            },
            None => own.map(|&(name, description)| Explanation {
                heading: name.to_owned(),
                description,
                encoding: "a record of LLVM 3.7's bitcode".to_owned(),
                operands: Vec::new(),
            })?,
        },
    )
}
