//! One shader, in whichever of the three formats.

use gpudec_core::{FunctionInfo, Listing, Place, ProgramInfo, Result};
use gpudec_ir::Traits;
use gpudec_ir::passes::Front;
use gpudec_ir::rules::RuleSet;
use gpudec_ir::shader::{Interface, Setting};

use crate::bytes::Bytes;
use crate::container::{Container, root_signature};
use crate::page::Page;
use crate::{Lifted, Profile, Stage, d3d9, dxbc, dxil, lift};

enum Code<'a> {
    Direct3d9(d3d9::Code<'a>),
    Dxbc(Box<dxbc::Code<'a>>),
    Dxil(Box<dxil::Code<'a>>),
}

pub struct Program<'a> {
    pub profile: Profile,
    /// Only DXIL has more than one.
    pub functions: Vec<FunctionInfo>,
    pub notes: Vec<String>,
    code: Code<'a>,
    pub parts: Vec<String>,
    root_signature: Option<Bytes<'a>>,
    /// Where it lies in its file.
    start: usize,
}

impl<'a> Program<'a> {
    /// `start` is where the bytes lie in their file.
    pub fn read(bytes: &'a [u8], start: usize) -> Result<Program<'a>> {
        let (bytes, mut notes, mut parts) = (Bytes::new(bytes, start), Vec::new(), Vec::new());
        let mut root_signature = None;
        let code = if bytes.data.starts_with(b"DXBC") {
            let container = Container::read(bytes)?;
            parts.extend(container.parts.iter().map(|part| part.part.unwrap_or_default().escape_ascii().to_string()));
            notes.extend(container.has_wrong_checksum().then(|| {
                "the checksum is wrong, so Direct3D would refuse this shader; it may have been patched".to_owned()
            }));
            root_signature = container.part(&[b"RTS0"]);
            let part = container.code().ok_or_else(|| bytes.error(0, "the container has no part with code"))?;
            let profile =
                Profile::of_version(part.word(0)?).ok_or_else(|| part.error(0, "the program is for no known stage"))?;
            match (part.part == Some(*b"DXIL"), profile.major) {
                (true, 6) => Code::Dxil(dxil::Code::read(&container, part, profile)?.into()),
                (false, 4 | 5) => Code::Dxbc(dxbc::Code::read(&container, part, profile)?.into()),
                _ => return Err(part.error(0, format_args!("the shader model of {profile} is not known"))),
            }
        } else {
            Code::Direct3d9(d3d9::Code::read(bytes)?)
        };
        let whole = |size: usize| vec![("main".to_owned(), 0, size as u64)];
        let (profile, functions) = match &code {
            Code::Direct3d9(code) => (code.profile, whole(code.bytes.data.len())),
            Code::Dxbc(code) => (code.profile, whole(code.size())),
            Code::Dxil(code) => (code.profile, code.functions().collect()),
        };
        let function = |(name, address, size)| {
            let mut info = FunctionInfo::default();
            (info.name, info.address, info.size, info.stage) =
                (name, address, size, Some(<&str>::from(profile.stage).to_owned()));
            info
        };
        Ok(Program {
            profile,
            functions: functions.into_iter().map(function).collect(),
            notes,
            code,
            parts,
            root_signature,
            start,
        })
    }

    pub fn interface(&self) -> Interface {
        match &self.code {
            Code::Direct3d9(code) => code.interface(),
            Code::Dxbc(code) => code.interface(),
            Code::Dxil(code) => code.interface().unwrap_or_default(),
        }
    }

    pub fn info(&self) -> ProgramInfo {
        let mut info = ProgramInfo::default();
        info.vendor = gpudec_core::Vendor::DirectX;
        info.container = match self.code {
            Code::Direct3d9(_) => "Direct3D 9 bytecode",
            Code::Dxbc(_) => "DXBC",
            Code::Dxil(_) => "DXIL",
        }
        .to_owned();
        info.inside.extend((self.start > 0).then(|| format!("the bytes from {:#x} on", self.start)));
        (info.target, info.functions) = (self.profile.to_string(), self.functions.clone());
        info
    }

    /// Of the function at this position, with a heading as a comment.
    pub fn listing(&self, position: usize, heading: &str) -> Listing<'_> {
        let (mut page, name) = (Page::default(), &self.functions[position].name);
        let mark = if let Code::Dxil(_) = self.code { ";" } else { "//" };
        page.text.extend(heading.lines().map(|line| format!("{mark} {line}\n")));
        match &self.code {
            Code::Direct3d9(code) => code.listing(name, page),
            Code::Dxbc(code) => code.listing(name, page),
            Code::Dxil(code) => code.listing(position, name, page),
        }
    }

    /// Gives the text of the instruction at an address.
    pub fn describer(&self) -> Box<dyn Fn(u64) -> String + '_> {
        match &self.code {
            Code::Direct3d9(code) => Box::new(|address| code.describe(address)),
            Code::Dxbc(code) => Box::new(|address| code.describe(address)),
            Code::Dxil(code) => Box::new(code.describer()),
        }
    }

    /// Without the traits that only the lifted shader has.
    pub fn front(&self) -> Front {
        let rules = if self.profile.major < 4 { d3d9::rules::RULES } else { lift::rules::RULES };
        Front { rules, ..Front::plain(Traits::BYTECODE) }
    }

    pub fn lift(&self, rules: &RuleSet) -> Result<Lifted> {
        let mut lifted = match &self.code {
            _ if self.profile.stage == Stage::Library => {
                return Err(Place::Whole.error("this is a library, as for ray tracing or a work graph, which can be disassembled but not decompiled"));
            }
            Code::Direct3d9(code) => code.lift(rules),
            Code::Dxbc(code) => code.lift(rules),
            Code::Dxil(code) => code.lift(rules)?,
        };
        match (self.root_signature.map(root_signature::items), lifted.shader.functions.first_mut()) {
            (Some(Ok(items)), _) => lifted.shader.interface.set("RootSignature", Setting::Items(items)),
            (Some(Err(error)), Some(entry)) => entry.add_gap(0, "root_signature", &error.to_string()),
            _ => {}
        }
        Ok(lifted)
    }
}
