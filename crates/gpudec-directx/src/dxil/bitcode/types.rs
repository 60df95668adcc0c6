//! LLVM's types. Each refers only to earlier ones and keeps its text, so that nothing need walk them to print.

use rustc_hash::FxHashMap;

use super::text::{bytes_of, quoted};

const LONGEST_TEXT: usize = 2048;

pub type TypeId = usize;

#[derive(Clone, PartialEq)]
pub enum TypeKind {
    Void,
    /// A label, or metadata.
    Other,
    Int(u32),
    Float(u32),
    Pointer(TypeId, u64),
    Array(TypeId, u64),
    Vector(TypeId, u64),
    Struct(Vec<TypeId>),
    /// The result, then the parameters.
    Function(Vec<TypeId>),
}

pub struct Type {
    pub kind: TypeKind,
    pub text: String,
    /// Of a struct that has one.
    pub name: Option<String>,
}

#[derive(Default)]
pub struct Types {
    all: Vec<Type>,
    by_text: FxHashMap<String, TypeId>,
    /// The name for the next struct.
    pending: Option<Vec<u8>>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.all[id]
    }
}

impl Types {
    pub fn id(&self, field: u64) -> Option<TypeId> {
        usize::try_from(field).ok().filter(|&id| id < self.all.len())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Type> {
        self.all.iter()
    }

    pub fn list(&self, ids: &[TypeId]) -> String {
        ids.iter().take(LONGEST_TEXT).map(|&id| self[id].text.as_str()).collect::<Vec<_>>().join(", ")
    }

    pub fn text(&self, kind: &TypeKind) -> String {
        match *kind {
            TypeKind::Void => "void".to_owned(),
            TypeKind::Other => "metadata".to_owned(),
            TypeKind::Int(bits) => format!("i{bits}"),
            TypeKind::Float(bits) => ["half", "float", "double"][bits as usize / 32].to_owned(),
            TypeKind::Pointer(target, 0) => format!("{}*", self[target].text),
            TypeKind::Pointer(target, space) => format!("{} addrspace({space})*", self[target].text),
            TypeKind::Array(element, count) => format!("[{count} x {}]", self[element].text),
            TypeKind::Vector(element, count) => format!("<{count} x {}>", self[element].text),
            TypeKind::Struct(ref members) if members.is_empty() => "{}".to_owned(),
            TypeKind::Struct(ref members) => format!("{{ {} }}", self.list(members)),
            TypeKind::Function(ref parts) => format!("{} ({})", self[parts[0]].text, self.list(&parts[1..])),
        }
    }

    fn push(&mut self, kind: TypeKind, name: Option<Vec<u8>>) -> Option<TypeId> {
        let text = name.as_ref().map_or_else(|| self.text(&kind), |name| format!("%{}", quoted(name)));
        if text.len() > LONGEST_TEXT {
            return None;
        }
        self.by_text.entry(text.clone()).or_insert(self.all.len());
        self.all.push(Type { kind, text, name: name.map(|name| String::from_utf8_lossy(&name).into_owned()) });
        Some(self.all.len() - 1)
    }

    /// The type of a result, which the module need not list.
    pub fn intern(&mut self, kind: TypeKind) -> Option<TypeId> {
        self.by_text.get(&self.text(&kind)).copied().or_else(|| self.push(kind, None))
    }

    pub fn record(&mut self, code: u64, fields: &[u64]) -> Option<()> {
        let after_flag = || fields.get(1..)?.iter().map(|&field| self.id(field)).collect::<Option<Vec<_>>>();
        let kind = match (code, fields) {
            (1, _) => return Some(()),
            (2, _) => TypeKind::Void,
            (3, _) => TypeKind::Float(32),
            (4, _) => TypeKind::Float(64),
            (10, _) => TypeKind::Float(16),
            (5 | 16, _) => TypeKind::Other,
            (7, &[bits @ 1..=64]) => TypeKind::Int(bits as u32),
            (8, &[target, ref space @ ..]) => TypeKind::Pointer(self.id(target)?, space.first().copied().unwrap_or(0)),
            (11, &[count, element]) => TypeKind::Array(self.id(element)?, count),
            (12, &[count, element]) => TypeKind::Vector(self.id(element)?, count),
            (6 | 18 | 20, _) => TypeKind::Struct(after_flag()?),
            (21, [_, _, ..]) => TypeKind::Function(after_flag()?),
            (19, _) => {
                self.pending = Some(bytes_of(fields));
                return Some(());
            }
            _ => return None,
        };
        let name =
            matches!(code, 6 | 20).then(|| self.pending.take().unwrap_or_else(|| self.all.len().to_string().into()));
        self.push(kind, name).map(drop)
    }

    /// What an index into it gives.
    pub fn part(&self, id: TypeId, index: Option<u64>) -> Option<TypeId> {
        match &self[id].kind {
            TypeKind::Pointer(inner, _) | TypeKind::Array(inner, _) | TypeKind::Vector(inner, _) => Some(*inner),
            TypeKind::Struct(members) => members.get(usize::try_from(index?).ok()?).copied(),
            _ => None,
        }
    }

    /// As the IR has it, if it is a number.
    pub fn scalar(&self, id: TypeId) -> Option<gpudec_ir::Type> {
        match self[id].kind {
            TypeKind::Int(1) => Some(gpudec_ir::Type::BOOL),
            TypeKind::Int(bits @ (8 | 16 | 32 | 64)) => Some(gpudec_ir::Type::int(bits)),
            TypeKind::Float(bits) => Some(gpudec_ir::Type::float(bits)),
            _ => None,
        }
    }
}
