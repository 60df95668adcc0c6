//! Binaries as the drivers store them, which LLVM cannot write.

use super::assembled;

/// A 64-bit ELF file with these sections, and symbols that each cover one of them.
fn elf(machine: u16, sections: &[(&str, u32, u64, Vec<u8>)], symbols: &[(&str, u8, usize)]) -> Vec<u8> {
    let mut strings = vec![0];
    let mut string = |text: &str| {
        strings.extend(text.bytes().chain([0]));
        (strings.len() - text.len() - 1) as u64
    };
    let fields = |fields: &[(u64, usize)]| {
        fields.iter().flat_map(|&(value, size)| value.to_le_bytes().into_iter().take(size)).collect::<Vec<u8>>()
    };
    let mut table = vec![0; 24];
    for &(name, kind, index) in symbols {
        table.extend(fields(&[
            (string(name), 4),
            (kind.into(), 2),
            (index as u64 + 1, 2),
            (0, 8),
            (sections[index].3.len() as u64, 8),
        ]));
    }
    let mut all: Vec<_> =
        sections.iter().map(|(name, kind, flags, bytes)| (string(name), *kind, *flags, bytes.clone())).collect();
    all.extend([(0, 2, 0, table), (0, 3, 0, strings)]);
    let (mut body, mut headers, count) = (Vec::new(), vec![0; 64], all.len() as u64);
    for (name, kind, flags, bytes) in all {
        let (offset, size) = (64 + body.len() as u64, bytes.len() as u64);
        headers.extend(fields(&[
            (name, 4),
            (kind.into(), 4),
            (flags, 8),
            (0, 8),
            (offset, 8),
            (size, 8),
            (count, 8),
            (1, 8),
            (0, 8),
        ]));
        body.extend(bytes);
    }
    let header = fields(&[
        (0x01_0102_464c_457f, 8),
        (0, 8),
        (1, 2),
        (machine.into(), 2),
        (1, 4),
        (0, 8),
        (0, 8),
        (64 + body.len() as u64, 8),
    ]);
    [header, fields(&[(0, 4), (64, 2), (0, 4), (64, 2), (count + 1, 2), (count, 2)]), body, headers].concat()
}

/// `fill(__global int *out, int value)`, as the driver would store it.
pub fn driver_binary() -> Vec<u8> {
    let put = |bytes: &mut [u8], fields: &[(usize, u32)]| {
        fields.iter().for_each(|&(at, value)| bytes[at..at + 4].copy_from_slice(&value.to_le_bytes()))
    };
    let mut metadata = vec![0; 0x110 + 3 + 3 * 88];
    put(&mut metadata, &[(0, 0x110), (56, 64), (64, 1), (72, 1), (160, 2)]);
    put(&mut metadata[0x113..], &[(0, 88), (8, 3), (16, 4), (52, 7), (64, 4), (68, 1)]);
    put(&mut metadata[0x113 + 88..], &[(0, 88), (8, 5), (16, 3), (40, 1), (52, 8), (76, 4)]);
    metadata.extend(b"out\0int*\0value\0int\0");
    let mut code = vec![0; 256];
    put(&mut code, &[(16, 256), (52, 0x8c), (56, 0b1001)]);
    let text = "s_load_dwordx4 s[0:3], s[4:5], 0x0; v_mov_b32 v0, s0; v_mov_b32 v1, s1; v_mov_b32 v2, s2; flat_store_dword v[0:1], v2; s_endpgm";
    code.extend(assembled("gfx803", text));
    let mut note = vec![0; 32];
    put(&mut note, &[(0, 4), (4, 16), (8, 3), (12, u32::from_le_bytes(*b"AMD\0")), (20, 8), (28, 4)]);
    let inner = elf(224, &[(".note", 7, 0, note), (".hsatext", 1, 4, code)], &[("&__OpenCL_fill_kernel", 10, 1)]);
    elf(
        0xaf5b,
        &[(".rodata", 1, 0, metadata), (".text", 1, 4, inner)],
        &[("__OpenCL_&__OpenCL_fill_kernel_metadata", 1, 0)],
    )
}

/// `fill`, as Catalyst would store it for an ELF machine.
pub fn catalyst_binary(machine: u16) -> Vec<u8> {
    let metadata = ";cws:64:1:1\n;pointer:out:i32:1:1:0:uav:12:4:RW:0:0\n;value:value:i32:1:1:16\n;reflection:0:int*\n;reflection:1:int\n";
    let code = assembled("gfx600", "s_buffer_load_dword s0, s[8:11], 0x4; s_endpgm");
    let inner = elf(125, &[(".text", 1, 4, code)], &[]);
    elf(
        machine,
        &[(".rodata", 1, 0, metadata.into()), (".text", 1, 4, inner)],
        &[("__OpenCL_fill_metadata", 1, 0), ("__OpenCL_fill_kernel", 2, 1)],
    )
}

/// `fill`, as Mesa would store it.
pub fn gallium_binary() -> Vec<u8> {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let code = assembled(
        "gfx600",
        "s_load_dwordx2 s[4:5], s[0:1], 0x9; s_load_dword s0, s[0:1], 0xb; s_mov_b32 s6, -1; s_mov_b32 s7, 0xf000; v_mov_b32 v0, s0; buffer_store_dword v0, off, s[4:7], 0; s_endpgm",
    );
    let file = elf(0, &[(".text", 1, 4, code), (".AMDGPU.config", 1, 0, words(&[0xb848, 0x40, 0xb84c, 0x84]))], &[]);
    let (arguments, size) = (words(&[2, 8, 8, 8, 0, 0, 0, 4, 4, 4, 0, 0]), file.len() as u32);
    [words(&[1, 4]), b"fill".to_vec(), words(&[0, 0, 2]), arguments, words(&[1, 0, 0, size, size + 4, size]), file]
        .concat()
}
