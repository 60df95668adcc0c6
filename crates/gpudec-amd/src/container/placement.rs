//! Addresses for kernels whose file gives them none.

use crate::Function;

/// Gives addresses to kernels that each have a space of their own, as if each lay after a header of so many bytes.
pub(super) fn lay_out(functions: &mut [Function], header: u64) {
    functions.iter_mut().fold(0u64, |end, function| {
        function.address = end.next_multiple_of(256) + header;
        function.address + function.code.len() as u64
    });
}
