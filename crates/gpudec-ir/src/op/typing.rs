//! The types that each operation takes and gives.

use super::{Op, WaveOp};
use crate::{Scalar, Type};

impl Op {
    /// Whether it gives `ty` for operands of these types. A signature decides that for a parameter and an address.
    pub fn takes(self, types: &[Type], ty: Type) -> bool {
        use Op::*;
        let is_int = |ty: Type| ty.lane().is_int();
        let is_float = |ty: Type| ty.lane().is_float();
        let is_mask = |ty: Type| [Type::I32, Type::I64, Type::I32.vector(4)].contains(&ty);
        let same = types.iter().all(|&arg| arg == ty);
        let condition = Type::BOOL.vector(ty.lanes.into());
        match (self, types) {
            (Const(bits), []) => bits <= ty.mask(),
            (Undef | Member { .. } | Opaque(_), [])
            | (Gap { .. } | Intrinsic(_) | Builtin(_) | Call(_) | Print(_) | Invoke(_), _)
            | (Yield, [_]) => true,
            (Aperture(_) | SharedBytes, []) => ty == Type::I32,
            (Variable(_), [] | [Type::I32])
            | (FromHeap(_), [Type::I32])
            | (MemberOf(_) | Components(_), [Type::REFERENCE]) => ty == Type::REFERENCE,
            (Item | Subscript | At, &[Type::REFERENCE, index]) => ty == Type::REFERENCE && is_int(index),
            (Read, [pointer]) => pointer.space().is_some(),
            (Status, [_]) | (LaneIndex | LaneCount, []) => ty == Type::I32,
            (WorkItem(query, dimension), []) => ty == query.result_type() && dimension < 3,
            (Phi, _) | (Copy | ReadFirst | Stale | NonUniform | Precise, [_]) => same,
            (Add | Sub | Mul | UDiv | SDiv | URem | SRem | UMulHi | SMulHi, [_, _])
            | (UMin | UMax | SMin | SMax | UAddSat | USubSat | SAddSat | SSubSat, [_, _])
            | (UClamp | SClamp | BitSelect, [_, _, _])
            | (Abs | Clz | Ctz | PopCount | BitReverse | ByteSwap, [_]) => same && is_int(ty),
            (And | Or | Xor, [_, _]) | (Not, [_]) => same && (is_int(ty) || ty.scalar == Scalar::Bool),
            (Shl | LShr | AShr | RotateLeft, &[x, count]) => x == ty && is_int(ty) && count.lane() == Type::I32,
            (AddCarry | SubBorrow, &[x, y, Type::BOOL]) => x == ty && y == ty && is_int(ty),
            (Carry | Borrow, &[x, y, Type::BOOL]) => x == y && is_int(x) && ty == Type::BOOL,
            (Pack, [Type::I32, Type::I32]) => ty == Type::I64,
            (Ballot, [Type::BOOL]) | (Wave(WaveOp::Match), [_]) => is_mask(ty),
            (High, [Type::I64]) | (LanesBelow, [Type::I32 | Type::I64]) => ty == Type::I32,
            (Eq | ULt | SLt, &[x, y]) => x == y && !is_float(x) && ty == condition,
            (FEq | FLt | FLe | FUnordered, &[x, y]) => x == y && is_float(x) && ty == condition,
            (Select, &[test, x, y]) => test == condition && x == ty && y == ty,
            (Pick, [Type::I32, choices @ ..]) => choices.iter().all(|&choice| choice == ty),
            (ZExt | SExt, &[x]) => !is_float(x) && is_int(ty) && x.bits() < ty.bits(),
            (Trunc, &[x]) => is_int(x) && is_int(ty) && x.bits() > ty.bits(),
            (Bitcast, &[x]) => x.bytes() == ty.bytes() && x.space() == ty.space(),
            (UToF | SToF, &[x]) => is_int(x) && is_float(ty),
            (FToU | FToS, &[x]) => is_float(x) && is_int(ty),
            (FConvert, &[x]) => is_float(x) && is_float(ty),
            (Math(super::Math::Ldexp), &[x, exponent]) => x == ty && is_float(x) && exponent.lane() == Type::I32,
            (Math(super::Math::Ilogb), &[x]) => is_float(x) && ty.lane() == Type::I32,
            (FAdd | FSub | FMul | FDiv, [_, _]) | (FNeg, [_]) | (Math(_), [_, ..]) => same && is_float(ty),
            (Vector, lanes) => lanes.len() == ty.lanes.into() && lanes.iter().all(|&lane| lane == ty.lane()),
            (Join, parts) => {
                parts.iter().all(|part| part.lane() == ty.lane())
                    && parts.iter().map(|part| part.lanes).sum::<u8>() == ty.lanes
            }
            (Swizzle(lanes), &[source]) => source.lane() == ty.lane() && lanes.iter().all(|&lane| lane < source.lanes),
            (Geometry(_), &[first, ..]) => {
                is_float(ty) && first.lane() == ty.lane() && types.iter().all(|&arg| arg == first)
            }
            (Extract(lane), &[vector]) => lane < vector.lanes && ty == vector.lane(),
            (PtrToInt, &[pointer]) => pointer.space().is_some() && ty == pointer.to_int(),
            (IntToPtr, &[address]) => ty.space().is_some() && address == ty.to_int(),
            (Index(_) | Row(_) | Field { .. }, &[pointer, index]) => {
                pointer == ty && ty.space().is_some() && index == ty.to_int()
            }
            (Load(_), [pointer]) | (Store(_), [pointer, _]) => pointer.space().is_some(),
            (Atomic(_), [pointer, operands @ ..]) => {
                pointer.space().is_some() && operands.iter().all(|&operand| operand == ty)
            }
            (Barrier(_) | WaveBarrier | Fence(_) | Trap | Handle(_), []) | (Expect(_) | Require(_), [Type::BOOL]) => {
                ty == Type::VOID
            }
            (Active | AnyActive | Wave(WaveOp::IsFirst), [])
            | (Break, _)
            | (LaneBit, [Type::I32 | Type::I64])
            | (AnyBits, [_, Type::BOOL])
            | (Any | AnyLane | Wave(WaveOp::All | WaveOp::QuadAny | WaveOp::QuadAll), [Type::BOOL]) => ty == Type::BOOL,
            (ReadLane | Wave(WaveOp::QuadRead), &[x, Type::I32])
            | (Wave(WaveOp::QuadAcrossX | WaveOp::QuadAcrossY | WaveOp::QuadAcrossDiagonal), &[x]) => x == ty,
            (Wave(WaveOp::AllEqual), [_]) => ty == condition,
            (Reduce(_) | Scan(_), [x, limits @ ..]) => {
                *x == ty && limits.iter().all(|&own| own == Type::BOOL || is_mask(own))
            }
            (WriteLane, &[old, new, Type::I32]) => old == ty && new == ty,
            _ => false,
        }
    }
}
