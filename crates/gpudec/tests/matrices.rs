//! Matrix instructions against a plain product. The places of the elements follow the formulas of AMD's manuals, which
//! go from an element to its lane and register.

mod support;

use gpudec_ir::{Type, float_bits};
use support::bodies::Body;

/// The words that each lane has for each matrix.
const ROOM: usize = 32;

struct Product<'a> {
    target: &'a str,
    name: &'a str,
    /// The rows and columns of a block, its depth, and the number of blocks.
    side: usize,
    depth: usize,
    blocks: usize,
    /// The kinds of number of A, B, and C and D.
    kinds: [&'a str; 3],
}

fn width(kind: &str) -> usize {
    kind.trim_start_matches(char::is_alphabetic).parse().unwrap()
}

/// Small whole numbers, which every kind holds exactly.
fn element(matrix: usize, block: usize, row: usize, column: usize) -> i32 {
    let mixed = (((matrix * 17 + block) * 67 + row) * 71 + column + 1) as u32;
    (mixed.wrapping_mul(mixed).wrapping_mul(0x9e37_79b9) >> 20) as i32 % 7 - 3
}

impl Product<'_> {
    fn lanes(&self) -> usize {
        if self.target.starts_with("gfx1") && !self.target.contains("wavefront_size32 0") { 32 } else { 64 }
    }

    fn encoded(&self, kind: &str, number: i32) -> u64 {
        let sign = if number < 0 { 0x80 } else { 0 };
        let mini = |codes: [u64; 4], step: u64| {
            let code = codes[number.unsigned_abs() as usize];
            sign | if code != 0 && self.target == "gfx942" { code + step } else { code }
        };
        match kind {
            "fp8" => mini([0, 0x38, 0x40, 0x44], 8),
            "bf8" => mini([0, 0x3c, 0x40, 0x42], 4),
            "bf16" => float_bits(Type::F32, number.into()) >> 16,
            _ if kind.starts_with('i') => number as u64 & Type::int(width(kind) as u32).mask(),
            _ => float_bits(Type::float(width(kind) as u32), number.into()),
        }
    }

    /// The lanes and the item for the `k`th element of a row of A or a column of B.
    fn input_place(&self, block: usize, line: usize, k: usize) -> (Vec<usize>, usize) {
        let (lanes, bits) = (self.lanes(), width(self.kinds[0]));
        if self.target.starts_with("gfx11") {
            return ((line..lanes).step_by(16).collect(), k);
        }
        let items = (self.depth * self.side * self.blocks / lanes).max(32 / bits);
        (vec![line + self.side * (block + self.blocks * (k / items))], k % items)
    }

    fn output_place(&self, block: usize, row: usize, column: usize) -> (usize, usize) {
        let (lanes, bits) = (self.lanes(), width(self.kinds[2]));
        if self.target.starts_with("gfx11") {
            return ((16 * row + column) % lanes, row / (lanes / 16) * (32 / bits));
        }
        if self.target.starts_with("gfx12") {
            let items = 256 / lanes;
            return (16 * (row / 8) + 32 * (row % 8 / items) + column, row % items);
        }
        let height = if bits == 64 { 1 } else { 4 };
        let side_by_side = 64usize.div_ceil(self.side * self.side / height);
        let stacked = 64 / side_by_side / self.side;
        let groups = self.side / (height * stacked);
        let item = row % height + height * (row / (height * stacked) + groups * (block / side_by_side));
        (column + self.side * (block % side_by_side + side_by_side * (row / height % stacked)), item)
    }

    /// `sources` gives the blocks of A and B that a block of the result is made from.
    fn check(&self, modifiers: &str, sources: impl Fn(usize) -> [usize; 2]) {
        let (mut data, mut expected) = (vec![0; 3 * 64 * ROOM], vec![0; 64 * ROOM]);
        let mut words = [0; 3];
        let mut put = |memory: &mut [u32], matrix: usize, (lane, item): (usize, usize), number: i32| {
            let (kind, bits) = (self.kinds[matrix], width(self.kinds[matrix]));
            let placed = self.encoded(kind, number) << (item * bits % 32);
            for word in 0..bits.div_ceil(32) {
                memory[lane * ROOM + item * bits / 32 + word] |= (placed >> (32 * word)) as u32;
            }
            words[matrix] = words[matrix].max(((item + 1) * bits).div_ceil(32));
        };
        for (block, line) in (0..self.blocks).flat_map(|block| (0..self.side).map(move |line| (block, line))) {
            for (matrix, k) in (0..2).flat_map(|matrix| (0..self.depth).map(move |k| (matrix, k))) {
                let (lanes, item) = self.input_place(block, line, k);
                for lane in lanes {
                    put(&mut data[matrix * 64 * ROOM..], matrix, (lane, item), element(matrix, block, line, k));
                }
            }
            for column in 0..self.side {
                let ([a, b], addend) = (sources(block), element(2, block, line, column));
                let sum: i32 = (0..self.depth).map(|k| element(0, a, line, k) * element(1, b, column, k)).sum();
                let (place, sign) =
                    (self.output_place(block, line, column), if modifiers == "neg:[1,0,0]" { -1 } else { 1 });
                put(&mut data[2 * 64 * ROOM..], 2, place, addend);
                put(&mut expected, 2, place, sign * sum + addend);
            }
        }
        let actual = self.body(words, modifiers).run(&data, 0);
        for lane in 0..self.lanes() {
            let own = lane * ROOM..lane * ROOM + words[2];
            assert_eq!(
                actual[own.clone()],
                expected[own],
                "{} {modifiers} on {} in lane {lane}",
                self.name,
                self.target
            );
        }
    }

    fn body(&self, words: [usize; 3], modifiers: &str) -> Body {
        let word = if self.target.starts_with("gfx1") { "b32" } else { "dword" };
        let [a, b, c] =
            [0, 1, 2].map(|matrix| format!("v[{}:{}]", 32 * (matrix + 1), 32 * (matrix + 1) + words[matrix] - 1));
        let mut code = "v_lshlrev_b32 v1, 7, v0;".to_owned();
        for (matrix, count) in words.into_iter().enumerate() {
            code += &format!("v_or_b32 v2, {}, v1;", matrix * 64 * ROOM * 4);
            code.extend(
                (0..count).map(|at| {
                    format!("global_load_{word} v{}, v2, s[10:11] offset:{};", 32 * (matrix + 1) + at, 4 * at)
                }),
            );
        }
        code += &format!("{} {c}, {a}, {b}, {c} {modifiers};", self.name);
        code.extend((0..words[2]).map(|at| format!("global_store_{word} v1, v{}, s[8:9] offset:{};", 96 + at, 4 * at)));
        Body::new(self.target, &code)
    }
}

/// Reads the shape and the kinds of number from a name such as `v_mfma_f32_16x16x4_4b_f16`.
fn product<'a>(target: &'a str, name: &'a str) -> Product<'a> {
    let mut parts: Vec<&str> = name.split('_').skip(2).collect();
    let blocks = if parts[2].ends_with('b') { parts.remove(2).trim_end_matches('b').parse().unwrap() } else { 1 };
    let sizes: Vec<usize> = parts[1].split('x').map(|size| size.parse().unwrap()).collect();
    Product {
        target,
        name,
        side: sizes[0],
        depth: sizes[2],
        blocks,
        kinds: [parts[2], parts[parts.len() - 1], parts[0]],
    }
}

fn check_all(target: &str, prefix: &str, names: &str) {
    for name in names.split_whitespace() {
        let signs = if name.contains("iu") { "neg_lo:[1,1,0]" } else { "" };
        product(target, &format!("{prefix}{name}")).check(signs, |block| [block; 2]);
    }
}

#[test]
fn mfma_of_every_shape_and_kind() {
    let names =
        "f32_32x32x1_2b_f32 f32_16x16x4_f32 f32_4x4x4_16b_f16 f32_32x32x8_f16 f32_16x16x4_4b_bf16 i32_4x4x4_16b_i8
        i32_16x16x32_i8 f64_16x16x4_f64 f64_4x4x4_4b_f64 f32_16x16x8_xf32 f32_16x16x32_fp8_bf8 f32_32x32x16_bf8_fp8";
    check_all("gfx942", "v_mfma_", names);
    check_all("gfx950", "v_mfma_", "f32_16x16x32_f16 i32_16x16x64_i8 f32_16x16x32_fp8_bf8");
    let older = Product { name: "v_mfma_f32_16x16x2bf16", ..product("gfx90a", "v_mfma_f32_16x16x2_4b_bf16") };
    older.check("", |block| [block; 2]);
}

#[test]
fn mfma_broadcasts_blocks() {
    let four = product("gfx942", "v_mfma_f32_16x16x1_4b_f32");
    four.check("cbsz:1 abid:1", |block| [block | 1, block]);
    four.check("cbsz:2 abid:2 blgp:3", |block| [2, (block + 1) % 4]);
    four.check("blgp:2", |block| [block, block | 2]);
    four.check("blgp:5", |block| [block, 1]);
    product("gfx942", "v_mfma_f64_16x16x4_f64").check("neg:[1,0,0]", |block| [block; 2]);
}

#[test]
fn wmma_in_both_sizes_of_wavefront() {
    let names = "f32_16x16x16_f16 f16_16x16x16_f16 bf16_16x16x16_bf16 i32_16x16x16_iu8 i32_16x16x16_iu4";
    for target in ["gfx1100", "gfx1100, wavefront_size32 0", "gfx1201", "gfx1201, wavefront_size32 0"] {
        check_all(target, "v_wmma_", names);
        if target.starts_with("gfx12") {
            check_all(target, "v_wmma_", "i32_16x16x32_iu4 f32_16x16x16_bf8_fp8");
        }
    }
}

#[test]
fn a_narrow_result_leaves_the_other_halves_on_gfx11() {
    let ones: String = (8..16).map(|register| format!("v_mov_b32 v{register}, 0x3c003c00;")).collect();
    let product = "v_mov_b32 v16, s12; v_wmma_f16_16x16x16_f16 v[16:23], v[8:15], v[8:15], 1.0 op_sel:[0,0,1]";
    Body::new("gfx1100", &format!("{ones} {product}; global_store_b32 v1, v16, s[8:9]")).check(
        &[],
        0x1234,
        &[0x4c40_1234],
    );
}
