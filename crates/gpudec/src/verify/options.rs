//! What the caller of `verify` chooses.

use crate::Launch;

/// How to verify.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// Only the kernel of this name.
    pub function: Option<String>,
    /// As in [`DecompileOptions`](crate::DecompileOptions).
    pub literal: bool,
    /// Another seed makes up other launches.
    pub seed: u64,
    /// What is not to be made up: the grid if `global` is set, the arguments if there are any, and the variables.
    pub launch: Launch,
    /// The operations after which a group is taken to be endless. By default that grows until launches end.
    pub most_steps: Option<u64>,
    /// As in [`DecompileOptions`](crate::DecompileOptions).
    pub most_function_bytes: Option<u64>,
}
