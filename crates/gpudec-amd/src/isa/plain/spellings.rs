//! The text of every operand code, with what it takes for the code to be plain.

use std::sync::{Mutex, PoisonError};

use gpudec_core::{Line, Piece, Text};

use crate::isa::constants::{is_inline, write_inline};
use crate::isa::encoding::Accepts;
use crate::isa::registers::{code, is_register_range, translate, write_registers};
use crate::isa::{DataType, Isa};

pub const CODES: usize = 512;
pub const SEPARATOR: &str = ", ";

/// What each operand code is for one kind of operand. There is room for a field to start at the first vector register.
type Spellings = [Spelling; CODES + code::VGPR as usize];

#[derive(Clone, Copy)]
pub struct Spelling {
    /// With a [`SEPARATOR`] after it. That of a literal is only the separator.
    pub text: Piece<16>,
    pub marks: u16,
}

/// The marks of an instruction's operands are added up, so each has room for a count. Above these two lies what an operand
/// needs its place to accept, which is everything if it is not plain.
pub const SCALAR: u16 = 1;
pub const LITERAL: u16 = 1 << 3;
pub const NEEDS_SHIFT: u32 = 6;

pub fn marks(needs: Accepts, is_scalar: bool, is_literal: bool) -> u16 {
    u16::from(needs.bits()) << NEEDS_SHIFT | (u16::from(is_scalar) * SCALAR) | (u16::from(is_literal) * LITERAL)
}

impl Spelling {
    pub const BLANK: Spelling = Spelling { text: Piece::EMPTY, marks: 0 };

    pub fn is_register(&self) -> bool {
        self.marks & marks(Accepts::VECTOR | Accepts::SCALAR, false, false) != 0
    }

    #[inline(always)]
    pub fn write(&self, literal: u32, line: &mut Line) {
        if self.marks & LITERAL != 0 {
            line.push_hex(literal.into());
        }
        line.push_piece(&self.text);
    }

    fn of(isa: Isa, count: u16, ty: DataType, raw: u16, scratch: &mut Text) -> Spelling {
        scratch.truncate(0);
        let needs = scratch.line(|line| {
            let needs = match translate(isa, raw) {
                _ if count == 0 => Some(Accepts::empty()).inspect(|_| line.push_str("off")),
                Some(code::LITERAL) => Some(Accepts::LITERAL),
                // The last inline constant is written differently for different widths.
                Some(first @ ..248) if is_inline(first) => write_inline(first, ty, line).then_some(Accepts::INLINE),
                Some(first @ (..128 | code::VGPR..)) if is_register_range(isa, first, count) => {
                    write_registers(first, count, line);
                    Some(match first {
                        ..code::TTMP => Accepts::SCALAR,
                        code::VGPR.. => Accepts::VECTOR,
                        _ => Accepts::SCALAR | Accepts::STATE,
                    })
                }
                _ => None,
            };
            line.push_str(SEPARATOR);
            needs
        });
        let (text, needs) = Piece::new(scratch.as_bytes()).zip(needs).unwrap_or((Piece::EMPTY, Accepts::all()));
        Spelling {
            text,
            marks: marks(needs, needs.intersects(Accepts::SCALAR | Accepts::LITERAL), needs == Accepts::LITERAL),
        }
    }
}

/// Types differ only in how an inline float is written.
pub fn spellings(isa: Isa, count: u16, ty: DataType) -> &'static Spellings {
    type Known = ((Isa, u16, DataType), &'static Spellings);
    static ALL: Mutex<Vec<Known>> = Mutex::new(Vec::new());
    let ty = match ty {
        DataType::I16 | DataType::U16 | DataType::F16Twice => DataType::U16,
        _ => DataType::U32,
    };
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    all.iter().find(|known| known.0 == (isa, count, ty)).map(|known| known.1).unwrap_or_else(|| {
        let mut text = Text::default();
        let new = Box::leak(Box::new([Spelling::BLANK; _]));
        new[..CODES].iter_mut().zip(0..).for_each(|(own, raw)| *own = Spelling::of(isa, count, ty, raw, &mut text));
        all.push(((isa, count, ty), new));
        new
    })
}
