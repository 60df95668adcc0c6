//! A row in one format on one instruction set, with every rule and exception worked out once.

use gpudec_core::Piece;

use super::bits::{Bits, NO_BITS, bit};
use super::formats::{EXPORT_MASK, Field, Form, Format, Setting};
use super::registers::code;
use super::row::{Kinds, Row};
use super::sets::*;
use super::{Class, DataType, Modifier, Slot, Traits};

#[derive(Debug)]
pub struct Encoding {
    pub isa: Isa,
    pub row: &'static Row,
    pub format: &'static Format,
    /// With its suffix.
    pub mnemonic: Piece<48>,
    pub operands: Vec<Layout>,
    /// In the order of the assembly text.
    pub modifiers: Vec<(Modifier, Bits)>,
    /// The instruction with zero in every field.
    pub blank: u128,
    /// The bits in no field, and those of them that belong to a modifier which this row cannot take.
    pub unused: u128,
    pub forbidden: u128,
    /// The modifiers' bits, and what they hold when none of them is written. `None` if some always are.
    pub silent: Option<(u128, u128)>,
    /// Whether LLVM's assembler has a text for it.
    pub is_spelled: bool,
}

/// Where an operand lies and what it may be.
#[derive(Debug)]
pub struct Layout {
    pub slot: Slot,
    pub ty: DataType,
    pub field: Field,
    pub accepts: Accepts,
    /// Its registers, before modifiers have their say.
    pub count: u16,
    /// Masks of single bits, or zero.
    pub neg: u64,
    pub abs: u64,
    pub sext: u64,
    /// The bit that chooses the high half of a register. It may be the top bit of a vector register's number.
    pub high: u64,
    /// Whether a register is a half of one, `v1.l` or `v1.h`.
    pub is_half: bool,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Accepts: u8 {
        const VECTOR = 1;
        const SCALAR = 1 << 1;
        /// Read-only state, such as `src_scc`.
        const STATE = 1 << 2;
        const INLINE = 1 << 3;
        const LITERAL = 1 << 4;
        const LDS_DIRECT = 1 << 5;
    }
}

/// Whether a format can hold a row.
pub fn carries(isa: Isa, format: &Format, row: &Row) -> bool {
    let is_wide = || row.operands.iter().any(|&(_, ty, _)| ty != DataType::Mask && ty.bits() > 32);
    match format.form {
        Form::Only | Form::Short | Form::First | Form::Second => true,
        Form::Long => !row.traits.contains(Traits::ONE_FORM),
        Form::Sdwa => row.traits.intersects(Traits::SDWA | Traits::SDWA_SOURCE),
        Form::Dpp => row.traits.contains(Traits::DPP) && !(isa.is(RDNA) && is_wide()),
        Form::LongDpp => row.traits.contains(Traits::DPP) && !row.traits.contains(Traits::ONE_FORM) && !is_wide(),
    }
}

impl Encoding {
    pub fn new(isa: Isa, format: &'static Format, row: &'static Row, opcode: u16) -> Encoding {
        let mut encoding = Encoding {
            isa,
            row,
            format,
            mnemonic: Piece::new([row.name(), suffix(isa, format, row)].concat().as_bytes()).unwrap_or(Piece::EMPTY),
            operands: Vec::new(),
            modifiers: Vec::new(),
            blank: 0,
            unused: 0,
            forbidden: 0,
            silent: None,
            is_spelled: isa.is(format.spelled) && !is_needless(format, row),
        };
        encoding.operands =
            row.operands.iter().filter_map(|&(slot, ty, kinds)| encoding.layout(slot, ty, kinds)).collect();
        let settings = format.settings.iter().filter(|setting| isa.is(setting.sets));
        encoding.modifiers =
            settings.clone().filter_map(|setting| Some((setting.modifier, encoding.fit(setting)?))).collect();

        let mut used = encoding.modifiers.iter().fold(0, |used, (_, bits)| used | bits.mask());
        let defaults =
            encoding.modifiers.iter().map(|&(modifier, bits)| Some(bits.place(modifier.silent_value(bits)?)));
        encoding.silent = defaults.sum::<Option<u128>>().map(|defaults| (used, defaults));
        for layout in &encoding.operands {
            let switch = layout.field.switch.map_or(0, |switch| switch.bit.mask());
            used |= layout.field.bits.mask() | switch | u128::from(layout.neg | layout.abs | layout.sext | layout.high);
        }
        used |= format
            .more_addresses
            .iter()
            .fold(0, |used, &byte| used | 0xffu128.checked_shl(8 * u32::from(byte)).unwrap_or(0));
        used |= if row.class == Class::Exp { EXPORT_MASK.mask() } else { 0 };
        let whole = u128::MAX >> (128 - 8 * u32::from(format.size.min(16)));
        encoding.unused = whole & !(used | format.mask | format.opcode.mask());
        encoding.blank =
            format.pattern | format.opcode.place((opcode + format.opcode_base).into()) | format.idle & encoding.unused;
        // Modifiers say nothing where there are no operands, nor of a source that is not there.
        let sources = format.sources.iter().filter(|source| row.has(source.slot));
        let modifiers = settings.filter(|setting| !row.operands.is_empty() && !encoding.is_for_absent_source(setting));
        let meaningful = sources
            .flat_map(|source| [source.neg, source.abs, source.sext])
            .chain(modifiers.map(|setting| setting.bits));
        encoding.forbidden = encoding.unused & meaningful.fold(0, |mask, bits| mask | bits.mask());
        if row.class == Class::Vopd {
            encoding.unused =
                if row.has(Slot::Src1) { 0 } else { format.field(Slot::Src1).map_or(0, |field| field.bits.mask()) };
        }
        encoding
    }

    pub fn modifier(&self, modifier: Modifier) -> Option<Bits> {
        self.modifiers.iter().find(|entry| entry.0 == modifier).map(|entry| entry.1)
    }

    pub fn is_long(&self) -> bool {
        matches!(self.format.form, Form::Only | Form::Long | Form::LongDpp)
    }

    fn source_count(&self) -> u8 {
        self.row.operands.iter().filter_map(|operand| operand.0.position()).max().map_or(0, |last| last + 1)
    }

    fn is_for_absent_source(&self, setting: &Setting) -> bool {
        setting.modifier == Modifier::Src1Sel && !self.row.has(Slot::Src1)
    }

    /// From gfx11 on, vector instructions name the halves of registers.
    fn names_halves(&self) -> bool {
        use Class::*;
        self.isa.is(GFX11.onward())
            && matches!(self.row.class, Vop1 | Vop2 | Vopc | Vop3 | Vinterp)
            && self.row.operands.first().is_none_or(|first| first.0 != Slot::ScalarDst || first.1 == DataType::Mask)
    }

    /// The bits of a modifier that this row uses, if it can take the modifier.
    fn fit(&self, setting: &Setting) -> Option<Bits> {
        let Encoding { row, format, .. } = *self;
        let (traits, sources) = (row.traits, self.source_count());
        let has_halves = setting.modifier == Modifier::OpSel && self.operands.iter().any(|operand| operand.is_half);
        let is_taken =
            (setting.with.is_empty() || traits.intersects(setting.with)) && !traits.intersects(setting.without);
        let is_moot = row.operands.is_empty()
            && format.form != Form::Dpp
            && !(traits.contains(Traits::SCOPED) && setting.modifier.is_cache_policy()
                || traits.contains(Traits::GLOBAL_SHARE));
        if !(is_taken || has_halves) || is_moot || self.is_for_absent_source(setting) {
            return None;
        }
        Some(match setting.modifier {
            // The carry's field covers it.
            Modifier::Clamp if row.has(Slot::CarryDst) && self.isa.is(GFX6_7) => return None,
            Modifier::Scale
                if format.form == Form::Sdwa
                    && !self.operands[0].ty.is_float()
                    && self.operands[0].ty != DataType::F16x2 =>
            {
                return None;
            }
            Modifier::Displacement if !row.has(Slot::Offset) => return None,
            Modifier::OpSel if traits.contains(Traits::LANE_FLAGS) => setting.bits.first(2),
            Modifier::OpSel if has_halves && row.has(Slot::MaskSrc) => return None,
            Modifier::OpSel if setting.bits.width() == 4 => {
                let is_accumulated = traits.contains(Traits::READS_DST);
                let listed = setting.bits.first(if traits.contains(Traits::SELECT_BYTE) || is_accumulated {
                    3
                } else {
                    sources
                });
                // LLVM lists a comparison's result only where that is named and there is no DPP.
                let has_result = row.has(Slot::Dst) || row.has(Slot::ScalarDst) && format.form != Form::LongDpp;
                if has_result { listed.then(bit(14)) } else { listed }
            }
            Modifier::OpSel | Modifier::OpSelHi | Modifier::NegLo | Modifier::NegHi => setting.bits.first(sources),
            _ => setting.bits,
        })
    }

    /// `None` for an operand that this instruction set leaves out.
    fn layout(&self, slot: Slot, ty: DataType, kinds: Option<Kinds>) -> Option<Layout> {
        let Encoding { isa, row, format, .. } = *self;
        let mut field = format.field(slot)?;
        field.switch = field.switch.filter(|switch| isa.is(switch.sets));
        match kinds {
            Some(Kinds::Scalar) if field.base == code::VGPR && format.form == Form::Short => field.base = 0,
            Some(Kinds::Accumulator) if field.base == code::VGPR => field.base = code::AGPR,
            Some(Kinds::Accumulator) => {
                field.switch = Some(super::formats::Switch { sets: ALL, bit: NO_BITS, base: code::AGPR })
            }
            _ => {}
        }
        let count = match ty {
            DataType::Mask => isa.wave_size() as u16 / 32,
            DataType::Matrix(narrow, wide) => if isa.wave_size() == 32 { narrow } else { wide }.into(),
            DataType::Halves(count) if isa.is(GFX803) => count.into(),
            DataType::Halves(count) => count.div_ceil(2).into(),
            _ => ty.bits().div_ceil(32) as u16,
        };
        let source = format.sources.iter().find(|source| source.slot == slot);
        let mask =
            |bits: Option<Bits>, is_taken: bool| if is_taken { bits.map_or(0, |bits| bits.mask() as u64) } else { 0 };
        let takes_signs = ty.is_float() || matches!(kinds, Some(Kinds::Floats | Kinds::VectorFloats));
        // The field of a carry covers that of the magnitudes.
        let has_abs = !(row.has(Slot::CarryDst) && self.is_long());
        let is_half = ty.bits() == 16 && slot != Slot::Constant && self.names_halves();
        let high = match slot.position() {
            _ if is_half && !self.is_long() => field.bits.place(0x80) as u64,
            _ if !(is_half
                || ty.bits() == 16
                    && row.class == Class::Vop3
                    && row.traits.contains(Traits::SELECT)
                    && isa.is(GFX9.to(GFX10))) =>
            {
                0
            }
            Some(position) => 1 << (11 + position),
            None => 1 << 14,
        };
        Some(Layout {
            slot,
            ty,
            field,
            accepts: self.accepts(slot, ty, kinds),
            count: field.count.map_or(count, u16::from),
            neg: mask(source.map(|source| source.neg), takes_signs),
            abs: mask(source.map(|source| source.abs), takes_signs && has_abs),
            sext: mask(source.map(|source| source.sext), !ty.is_float() && ty != DataType::F16x2),
            high,
            is_half,
        })
    }

    fn accepts(&self, slot: Slot, ty: DataType, kinds: Option<Kinds>) -> Accepts {
        let Encoding { isa, row, format, .. } = *self;
        let mut accepts = match (kinds, slot) {
            (Some(Kinds::Register), _) => Accepts::SCALAR | Accepts::STATE,
            (Some(Kinds::Vector | Kinds::VectorFloats | Kinds::Accumulator), _) => {
                Accepts::VECTOR | Accepts::LDS_DIRECT
            }
            (Some(Kinds::VectorOrInline), _) => Accepts::VECTOR | Accepts::INLINE,
            (Some(Kinds::Scalar), _) => !Accepts::VECTOR,
            _ if ty == DataType::Mask => Accepts::SCALAR | Accepts::STATE,
            (_, Slot::Offset) if !row.class.is_scalar() && !isa.is(GFX12) => {
                Accepts::SCALAR | Accepts::STATE | Accepts::INLINE
            }
            (_, Slot::Src0 | Slot::Src1 | Slot::Src2 | Slot::Constant | Slot::ScaleA | Slot::ScaleB) => Accepts::all(),
            _ => Accepts::VECTOR | Accepts::SCALAR | Accepts::STATE,
        };
        if !isa.is(format.literal) {
            accepts -= Accepts::LITERAL;
        }
        if slot != Slot::Src0
            || row.class.is_scalar()
            || format.form == Form::Sdwa
            || isa.is(GFX11.onward()) && row.class != Class::Vopd
        {
            accepts -= Accepts::LDS_DIRECT;
        }
        if slot == Slot::Src1 && format.form == Form::LongDpp && isa.is(GFX110) {
            accepts &= Accepts::VECTOR;
        }
        accepts
    }
}

fn suffix(isa: Isa, format: &Format, row: &Row) -> &'static str {
    match format.form {
        _ if row.operands.is_empty() => "",
        Form::Short if !row.traits.contains(Traits::ONE_FORM) => "_e32",
        Form::Long => "_e64",
        Form::Sdwa if row.class != Class::Vopc || !isa.is(GFX8) => "_sdwa",
        Form::Dpp if row.class != Class::Vopc => "_dpp",
        Form::LongDpp => "_e64_dpp",
        _ => "",
    }
}

/// Whether a format differs from a plainer one only in operands that the row lacks. LLVM writes both alike.
fn is_needless(format: &Format, row: &Row) -> bool {
    const PREFIX: u128 = 0xfc00_0000;
    row.operands.is_empty() && matches!(format.form, Form::Long | Form::LongDpp | Form::Sdwa)
        || row.class == Class::Smem && !row.has(Slot::Offset) && format.pattern & !PREFIX != 0
}
