//! The values of a wavefront. Most are the same in all lanes, or a bit for each, and are spread over the lanes only when
//! an operation needs them so.

use smallvec::SmallVec;

use crate::types::{each_bit, low_bits};

pub(super) const MOST_LANES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowForm {
    Lanes,
    Uniform(u64),
    /// A truth that differs between lanes.
    Mask(u64),
}

pub(crate) struct Rows {
    bits: Vec<u64>,
    /// Each with whether `bits` has it too.
    forms: Vec<(RowForm, bool)>,
    width: usize,
    /// The lanes whose values a step may change. The others are elsewhere in the code.
    pub writable: u64,
}

/// A value in one lane, with an entry for each component.
pub(super) type Datum = SmallVec<[u64; 4]>;

/// Four lanes for each four bits of a mask.
static NIBBLES: [[u64; 4]; 16] = {
    let (mut all, mut index) = ([[0; 4]; 16], 0);
    while index < 64 {
        all[index / 4][index % 4] = ((index / 4) >> (index % 4) & 1) as u64;
        index += 1;
    }
    all
};

impl Rows {
    pub fn new(count: usize, width: usize) -> Rows {
        Rows { bits: vec![0; count * width], forms: vec![(RowForm::Lanes, true); count], width, writable: 0 }
    }

    #[inline]
    pub fn form(&self, row: usize) -> RowForm {
        self.forms[row].0
    }

    #[inline]
    pub fn uniform(&self, row: usize) -> Option<u64> {
        if let RowForm::Uniform(bits) = self.form(row) { Some(bits) } else { None }
    }

    /// The lanes in which a condition holds.
    #[inline]
    pub fn ballot(&self, row: usize) -> u64 {
        match self.form(row) {
            RowForm::Uniform(truth) => (truth & 1) * low_bits(self.width as u32),
            RowForm::Mask(mask) => mask,
            RowForm::Lanes => self.lanes(row).iter().rev().fold(0, |mask, &truth| mask << 1 | truth & 1),
        }
    }

    /// The row must have been spread.
    #[inline]
    pub fn lanes(&self, row: usize) -> &[u64] {
        debug_assert!(self.forms[row].1);
        &self.bits[row * self.width..][..self.width]
    }

    #[inline]
    pub fn spread(&mut self, row: usize) {
        if !std::mem::replace(&mut self.forms[row].1, true) {
            let (form, lanes) = (self.form(row), &mut self.bits[row * self.width..][..self.width]);
            match form {
                RowForm::Mask(mask) => {
                    let (fours, rest) = lanes.as_chunks_mut::<4>();
                    let nibble = |index: usize| &NIBBLES[(mask >> (4 * index % 64) & 15) as usize];
                    rest.iter_mut().zip(nibble(fours.len())).for_each(|(own, &truth)| *own = truth);
                    fours.iter_mut().enumerate().for_each(|(index, four)| *four = *nibble(index));
                }
                RowForm::Uniform(bits) => lanes.fill(bits),
                RowForm::Lanes => {}
            }
        }
    }

    /// For changing some lanes of a row.
    #[inline]
    pub fn lanes_mut(&mut self, row: usize) -> &mut [u64] {
        self.spread(row);
        self.forms[row].0 = RowForm::Lanes;
        &mut self.bits[row * self.width..][..self.width]
    }

    #[inline(never)]
    fn set_some(&mut self, row: usize, bits: impl Fn(usize) -> u64) {
        let (writable, own) = (self.writable, self.lanes_mut(row));
        each_bit(writable).for_each(|lane| own[lane] = bits(lane));
    }

    #[inline]
    pub fn set_lanes(&mut self, row: usize, new: &[u64]) {
        if self.writable == u64::MAX {
            self.forms[row] = (RowForm::Lanes, true);
            self.bits[row * self.width..][..self.width].copy_from_slice(&new[..self.width]);
        } else {
            self.set_some(row, |lane| new[lane]);
        }
    }

    #[inline]
    pub fn set_uniform(&mut self, row: usize, bits: u64) {
        if self.writable != u64::MAX {
            self.set_some(row, |_| bits);
        } else if self.form(row) != RowForm::Uniform(bits) {
            self.forms[row] = (RowForm::Uniform(bits), false);
        }
    }

    #[inline]
    pub fn set_mask(&mut self, row: usize, mask: u64) {
        let all = low_bits(self.width as u32);
        if mask & all == 0 || mask & all == all {
            self.set_uniform(row, mask & 1);
        } else if self.writable == u64::MAX {
            self.forms[row] = (RowForm::Mask(mask & all), false);
        } else {
            self.set_some(row, |lane| mask >> lane & 1);
        }
    }

    #[inline]
    pub fn copy(&mut self, to: usize, from: usize) {
        match self.form(from) {
            RowForm::Uniform(bits) => self.set_uniform(to, bits),
            RowForm::Mask(mask) => self.set_mask(to, mask),
            RowForm::Lanes => self.compute(to, [from; 3], |out, [lanes, ..]| out.copy_from_slice(lanes)),
        }
    }

    /// Sets a row from three others, none of which is that row.
    #[inline]
    pub fn compute(&mut self, row: usize, args: [usize; 3], compute: impl FnOnce(&mut [u64], [&[u64]; 3])) {
        args.into_iter().for_each(|arg| self.spread(arg));
        let width = self.width;
        if self.writable != u64::MAX {
            let mut new = [0; MOST_LANES];
            compute(&mut new[..width], [self.lanes(args[0]), self.lanes(args[1]), self.lanes(args[2])]);
            return self.set_lanes(row, &new);
        }
        self.forms[row] = (RowForm::Lanes, true);
        let (before, rest) = self.bits.split_at_mut(row * width);
        let (out, after) = rest.split_at_mut(width);
        let lanes = |arg: usize| if arg < row { &before[arg * width..] } else { &after[(arg - row - 1) * width..] };
        compute(out, [&lanes(args[0])[..width], &lanes(args[1])[..width], &lanes(args[2])[..width]]);
    }
}
