//! Where drivers put what they say of an image, and the numbers that they say it in.

/// What Catalyst says of an image or a sampler among the arguments counts as lying this far into its descriptor.
pub(super) const DRIVER_WORDS: u32 = 64;

/// HSA's number for each of OpenCL's channel types, from the first, and the same for the orders of channels.
pub(super) const DATA_TYPES: (u64, &[u64]) = (0x10d0, &[0, 1, 2, 3, 6, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 4]);
pub(super) const ORDERS: (u64, &[u64]) =
    (0x10b0, &[1, 0, 3, 5, 6, 8, 9, 10, 16, 17, 2, 4, 7, 18, 19, 12, 13, 14, 15, 11]);
