//! The operator or the function that each operation is. Its operands' types must then choose the right one of that name.

use gpudec_ir::Op;

use crate::syntax::{Binary, Called, Relation};

/// Constants this close below a power of the width are written as negative numbers.
pub const SMALL: i64 = 1 << 16;

pub fn operator(op: Op) -> Option<Binary> {
    Some(match op {
        Op::Add | Op::FAdd => Binary::Add,
        Op::Sub | Op::FSub => Binary::Sub,
        Op::Mul | Op::FMul => Binary::Mul,
        Op::UDiv | Op::SDiv | Op::FDiv => Binary::Div,
        Op::URem | Op::SRem => Binary::Rem,
        Op::And => Binary::BitAnd,
        Op::Or => Binary::BitOr,
        Op::Xor => Binary::BitXor,
        Op::Shl => Binary::Shl,
        Op::LShr | Op::AShr => Binary::Shr,
        Op::Eq | Op::FEq => Binary::Equal,
        Op::ULt | Op::SLt => Binary::Compare(Relation::Less),
        Op::FLt => Binary::CompareFloats(Relation::Less),
        Op::FLe => Binary::CompareFloats(Relation::LessOrEqual),
        _ => return None,
    })
}

/// Those whose arguments and result all have one type.
pub fn function(op: Op) -> Option<Called> {
    Some(match op {
        Op::UMin | Op::SMin => Called::Min,
        Op::UMax | Op::SMax => Called::Max,
        Op::UClamp | Op::SClamp => Called::Clamp,
        Op::UMulHi | Op::SMulHi => Called::MulHigh,
        Op::UAddSat | Op::SAddSat => Called::AddSaturated,
        Op::USubSat | Op::SSubSat => Called::SubSaturated,
        Op::RotateLeft => Called::Rotate,
        Op::BitSelect => Called::BitSelect,
        Op::Math(function) => Called::Math(function),
        _ => return None,
    })
}
