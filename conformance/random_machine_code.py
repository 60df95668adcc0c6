"""Random AMD machine code that no compiler would write: masks, lane operations, buffers, local memory and waits.

Each program is a kernel `(uint *out, uint *data, uint n)`. Its work-items race only in lockstep, so its result is
defined.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass

VECTORS = ["v2", "v3", "v4", "v5"]
SCALARS = ["s16", "s17", "s18"]
FIRST_MASK = 32


@dataclass(frozen=True)
class Target:
    gpu: str
    lanes: int

    @property
    def generation(self) -> int:
        return int(self.gpu[3:-2])


TARGETS = [
    Target("gfx900", 64),
    Target("gfx90a", 64),
    Target("gfx942", 64),
    Target("gfx1030", 32),
    Target("gfx1030", 64),
    Target("gfx1100", 32),
    Target("gfx1201", 32),
]


class Writer:
    def __init__(self, seed: int, target: Target, claims_clang: bool) -> None:
        self.random, self.target, self.name = random.Random(seed), target, f"k{seed}"
        self.bits = f"b{target.lanes}"
        self.exec, self.vcc = ("exec", "vcc") if target.lanes == 64 else ("exec_lo", "vcc_lo")
        self.kept = "s[28:29]" if target.lanes == 64 else "s28"
        # A compiler's branches keep no mask for inline assembly to steer by, and no register of a lane that is away.
        self.claims_clang = claims_clang
        self.steering = [self.vcc] if claims_clang else [self.vcc, self.kept]
        self.add = "v_add_u32" if target.generation == 9 else "v_add_nc_u32"
        self.items = self.random.choice([target.lanes, 128, 128, 0])  # zero leaves the size to the launch
        self.labels = 0

    def label(self) -> str:
        self.labels += 1
        return f".L{self.name}_{self.labels}"

    def mask(self, depth: int, which: int = 0) -> str:
        first = FIRST_MASK + 6 * depth + 2 * which
        return f"s[{first}:{first + 1}]" if self.target.lanes == 64 else f"s{first}"

    def vector(self) -> str:
        return self.random.choice(VECTORS)

    def scalar(self) -> str:
        return self.random.choice(SCALARS)

    def operand(self) -> str:
        return self.random.choice([self.vector(), self.vector(), self.scalar(), str(self.random.randrange(40)), "v0"])

    def wait(self) -> list[str]:
        if self.target.generation >= 12:
            return ["s_wait_loadcnt 0", "s_wait_dscnt 0", "s_wait_kmcnt 0"]
        return ["s_waitcnt vmcnt(0) lgkmcnt(0)"]

    def compare(self) -> list[str]:
        relation = self.random.choice(["lt", "gt", "eq", "ne", "ge"])
        bits, limit = self.random.choice([(1, 1), (3, 2), (7, 3), (63, 9), (63, 62)])
        source = self.random.choice([*VECTORS, "v0"])
        return [f"v_and_b32 v6, {bits}, {source}", f"v_cmp_{relation}_u32 {self.vcc}, {limit}, v6"]

    def arithmetic(self, depth: int) -> list[str]:
        name = self.random.choice([self.add, self.add, "v_xor_b32", "v_max_u32", "v_lshrrev_b32", "v_mul_u32_u24"])
        return [f"{name} {self.vector()}, {self.operand()}, {self.vector()}"]

    def scalar_arithmetic(self, depth: int) -> list[str]:
        name, source = (
            self.random.choice(["s_add_u32", "s_xor_b32", "s_mul_i32"]),
            self.random.choice([*SCALARS, "s12"]),
        )
        return [f"{name} {self.scalar()}, {source}, {self.random.randrange(1, 60)}"]

    def carry(self, depth: int) -> list[str]:
        """Takes its carry from whatever mask there is, and leaves another."""
        name = "v_addc_co_u32" if self.target.generation == 9 else "v_add_co_ci_u32"
        return [f"{name} {self.vector()}, {self.vcc}, -9, {self.vector()}, {self.vcc}"]

    def choose(self, depth: int) -> list[str]:
        mask = self.mask(depth)
        combined = self.random.choice(["mov", "not", "not", "brev"])
        return [
            *self.compare() * self.random.randrange(2),  # or whatever an earlier comparison has left
            f"s_{combined}_{self.bits} {mask}, {self.random.choice([self.vcc, self.vcc, self.kept])}",
            f"v_cndmask_b32 {self.vector()}, {self.vector()}, {self.vector()}, {mask}",
        ]

    def keep_mask(self, depth: int) -> list[str]:
        """Changes a mask that lives on past all branches and loops."""
        bits, kept, source = self.bits, self.kept, self.random.choice([self.vcc, self.vcc, self.exec, "-1", "0"])
        change = self.random.choice(
            [
                [f"s_{self.random.choice(['mov', 'not'])}_{bits} {kept}, {source}"],
                [f"s_{self.random.choice(['and', 'or', 'xor', 'andn2', 'orn2'])}_{bits} {kept}, {kept}, {source}"],
                [f"s_andn2_{bits} {kept}, {kept}, {self.exec}", f"s_or_{bits} {kept}, {kept}, {self.vcc}"],
            ]
        )
        return [*self.compare(), *change]

    def vote(self, depth: int) -> list[str]:
        source, first = self.random.choice([(self.vcc, "vcc_lo"), (self.exec, "exec_lo"), (self.kept, "s28")])
        count = self.random.choice(
            [
                [f"s_bcnt1_i32_{self.bits} {self.scalar()}, {source}"],
                [f"s_ff1_i32_{self.bits} {self.scalar()}, {source}"],
                [f"s_mov_b32 {self.scalar()}, {first}"],
                [f"v_mbcnt_lo_u32_b32 {self.vector()}, {first}, 0"],
                [f"s_and_{self.bits} {self.mask(depth)}, {source}, {source}", f"s_cselect_b32 {self.scalar()}, 3, 8"],
            ]
        )
        return [*self.compare(), *count]

    def move_lanes(self, depth: int) -> list[str]:
        # A launch may leave the upper half of a wavefront without work-items.
        to, source, lane = self.vector(), self.vector(), self.random.randrange(self.target.lanes if self.items else 32)
        control = self.random.choice(["quad_perm:[1,0,3,2]", "row_shr:1", "row_shl:3", "row_ror:5", "row_mirror"])
        bound, kept = self.random.choice(["", " bound_ctrl:1"]), "v0" if self.claims_clang and depth else source
        return self.random.choice(
            [
                [f"v_readfirstlane_b32 {self.scalar()}, {source}"],
                [f"v_readlane_b32 {self.scalar()}, {kept}, {lane}"],
                [f"v_writelane_b32 {to}, {self.scalar()}, {lane}"],
                [f"v_mov_b32_dpp {to}, {source} {control} row_mask:0xf bank_mask:{self.random.choice([15, 5])}{bound}"],
                [f"{self.add}_dpp {to}, {source}, {self.vector()} {control} row_mask:0xf bank_mask:0xf{bound}"],
                [f"v_lshlrev_b32 v6, 2, {self.vector()}", f"ds_bpermute_b32 {to}, v6, {source}", *self.wait()],
                [f"ds_swizzle_b32 {to}, {source} offset:{0x1F | self.random.randrange(32) << 10}", *self.wait()],
            ]
        )

    def local_memory(self, depth: int) -> list[str]:
        """A lane's neighbours are in its own wavefront, unless barriers stand around the read."""
        is_far = depth == 0 and self.items > 0 and self.random.random() < 0.3
        barrier = ["s_barrier_signal -1", "s_barrier_wait -1"] if self.target.generation >= 12 else ["s_barrier"]
        fence = [*self.wait(), *barrier] if is_far else self.wait() * self.random.randrange(2)
        other = self.items - 1 if is_far else self.random.choice([0, 1, 2, 15])
        return [
            "v_lshlrev_b32 v6, 2, v0",
            f"ds_write_b32 v6, {self.vector()}",
            *fence,
            f"v_xor_b32 v6, {4 * other}, v6",
            f"ds_read_b32 {self.vector()}, v6",
            *self.wait(),
            *fence * is_far,
        ]

    def global_memory(self, depth: int) -> list[str]:
        own = f"v7, {self.vector()}, s[8:9] offset:{self.random.choice([16, 20])}"
        return self.random.choice(
            [
                [f"global_store_dword {own}", *self.wait() * self.random.randrange(2)],
                [f"global_atomic_add {own}"],
                [f"global_load_dword {self.vector()}, v7, s[8:9] offset:16", *self.wait()],
                [
                    f"v_and_b32 v6, 0xfc, {self.vector()}",
                    f"global_load_dword {self.vector()}, v6, s[10:11]",
                    *self.wait(),
                ],
                ["s_and_b32 s19, s16, 60", f"s_load_dword {self.scalar()}, s[10:11], s19", *self.wait()],
            ]
        )

    def buffer(self, depth: int) -> list[str]:
        is_store, is_indexed = self.random.random() < 0.3, self.random.random() < 0.3
        base, stride = 8 if is_store else 10, self.random.choice([8, 12]) if is_indexed and not is_store else 0
        flags = 0x27000 if self.target.generation == 9 else 0x01014000 | self.random.randrange(4) << 28
        size = self.random.choice(["s12", "-1", str(self.random.randrange(300)), str(self.random.randrange(4000))])
        lines = [f"s_mov_b32 s20, s{base}", f"s_and_b32 s21, s{base + 1}, 0xffff", f"s_or_b32 s21, s21, {stride << 16}"]
        lines += [f"s_mov_b32 s22, {size}", f"s_mov_b32 s23, {flags}"]
        if is_store:
            return [
                *lines,
                "s_mov_b32 s19, 8",
                f"buffer_store_dword {self.vector()}, v7, s[20:23], s19 offen offset:16",
            ]
        load = self.random.choice(
            [f"dword {self.vector()}", f"ubyte {self.vector()}", "dwordx2 v[2:3]", "dwordx4 v[2:5]"]
        )
        return [
            *lines,
            f"s_mov_b32 s19, {self.random.choice([0, 0, 16, 40])}",
            f"v_and_b32 v6, {31 if stride else 0xFC}, {self.vector()}",
            f"buffer_load_{load}, v6, s[20:23], s19 {'idxen' if stride else 'offen'} "
            f"offset:{self.random.choice([0, 4, 8])}",
            *self.wait(),
        ]

    def narrow(self, saved: str) -> tuple[list[str], str]:
        """Saves the mask and switches some lanes off. Also gives a branch that is taken if none is left."""
        bits, (bound, test) = self.bits, self.compare()
        source, save = self.random.choice(self.steering), f"s_mov_{bits} {saved}, {self.exec}"
        on_exec = test.replace("v_cmp", "v_cmpx").replace(f"{self.vcc}, ", "", self.target.generation > 9)
        usual = [bound, test, f"s_and_saveexec_{bits} {saved}, {self.vcc}"]
        return self.random.choice(
            [
                *[(usual, "execz")] * 4,
                (usual, "scc0"),
                (usual, "vccz"),
                ([bound, save, on_exec], "execz"),
                ([bound, test, save, f"s_andn2_{bits} {self.exec}, {self.exec}, {source}"], "scc0"),
            ]
        )

    def condition(self, depth: int) -> list[str]:
        saved, middle, end = self.mask(depth), self.label(), self.label()
        lines, if_none = self.narrow(saved)
        lines += [f"s_cbranch_{if_none} {middle}"] * self.random.randrange(2) + [*self.block(depth + 1), f"{middle}:"]
        if self.random.random() < 0.5:
            lines += [f"s_{self.random.choice(['andn2', 'xor'])}_{self.bits} {self.exec}, {saved}, {self.exec}"]
            lines += [f"s_cbranch_execz {end}"] * self.random.randrange(2) + [*self.block(depth + 1), f"{end}:"]
        restore = self.random.choice([f"s_mov_{self.bits} {self.exec}", f"s_or_{self.bits} {self.exec}, {self.exec}"])
        return [*lines, f"{restore}, {saved}"]

    def tested_mask(self, depth: int) -> list[str]:
        """The branch comes before the mask is in force."""
        saved, end, source = self.mask(depth), self.label(), self.random.choice(self.steering)
        lines = [*self.compare(), f"s_cmp_eq_u{self.target.lanes} {source}, 0", f"s_cbranch_scc1 {end}"]
        lines += [f"s_and_saveexec_{self.bits} {saved}, {source}", *self.block(depth + 1)]
        return [*lines, f"s_mov_{self.bits} {self.exec}, {saved}", f"{end}:"]

    def unequal_sides(self, depth: int) -> list[str]:
        """A branch on "no lane is active" whose sides do different things."""
        saved, idle, end = self.mask(depth), self.label(), self.label()
        lines = [*self.compare(), f"s_and_saveexec_{self.bits} {saved}, {self.vcc}", f"s_cbranch_execz {idle}"]
        restore = f"s_mov_{self.bits} {self.exec}, {saved}"
        if self.random.random() < 0.3:
            return [*lines, *self.block(depth + 1), *self.ending(), f"{idle}:", restore]
        lines += [*self.block(depth + 1), f"s_branch {end}", f"{idle}:", *[restore] * self.random.randrange(2)]
        return [*lines, *self.block(depth + 1), f"{end}:", restore]

    def odd_mask(self, depth: int) -> list[str]:
        saved, other = self.mask(depth), self.mask(depth, 1)
        change = self.random.choice(
            [
                [f"s_and_{self.bits} {self.exec}, {self.exec}, {self.random.getrandbits(31)}"],
                [f"s_lshl_{self.bits} {other}, {self.vcc}, 1", f"s_and_{self.bits} {self.exec}, {self.exec}, {other}"],
                [f"s_andn2_{self.bits} {self.exec}, {self.exec}, {self.random.choice(self.steering)}"],
                [f"s_and_b32 exec_lo, exec_lo, {self.random.choice(['s12'] if self.claims_clang else SCALARS)}"],
                [f"s_bitcmp1_b32 {self.scalar()}, 1", f"s_cmov_{self.bits} {self.exec}, {self.vcc}"],
                # These switch on lanes that were off, which need a work-item each.
                *[[f"s_mov_{self.bits} {self.exec}, -1"], [f"s_not_{self.bits} {self.exec}, {self.vcc}"]]
                * bool(self.items),
            ]
        )
        start = [*self.compare(), f"s_mov_{self.bits} {saved}, {self.exec}", *change]
        return [*start, *self.block(depth + 1), f"s_mov_{self.bits} {self.exec}, {saved}"]

    def scalar_branch(self, depth: int) -> list[str]:
        end = self.label()
        test = self.random.choice(
            [
                [f"s_bitcmp1_b32 {self.scalar()}, {self.random.randrange(3)}", f"s_cbranch_scc1 {end}"],
                [*self.compare(), f"s_cbranch_{self.random.choice(['vccz', 'vccnz'])} {end}"],
            ]
        )
        return [*test, *self.block(depth + 1), f"{end}:"]

    def counted_loop(self, depth: int) -> list[str]:
        top, counter = self.label(), f"s{FIRST_MASK + 6 * depth + 4}"
        body = [f"{top}:", *self.block(depth + 1), f"s_sub_u32 {counter}, {counter}, 1", f"s_cbranch_scc0 {top}"]
        return [f"s_and_b32 {counter}, s12, 3", *body]

    def count_down(self, key: str) -> list[str]:
        """Switches off the lanes whose count has ended."""
        test = [f"{self.add} {key}, -1, {key}", f"v_cmp_gt_i32 {self.vcc}, 0, {key}"]
        return [*test, f"s_andn2_{self.bits} {self.exec}, {self.exec}, {self.vcc}"]

    def lane_loop(self, depth: int) -> list[str]:
        """Each lane leaves when its own count ends, or in the round in which its key is the first lane's."""
        top, saved, served, key = self.label(), self.mask(depth), self.mask(depth, 1), f"v{8 + depth}"
        lines = [f"v_and_b32 {key}, 3, {self.vector()}", f"s_mov_{self.bits} {saved}, {self.exec}", f"{top}:"]
        if self.random.random() < 0.5:
            lines += [*self.block(depth + 1), *self.count_down(key)]
        else:
            first = self.scalar()
            lines += [f"v_readfirstlane_b32 {first}, {key}", f"v_cmp_eq_u32 {self.vcc}, {first}, {key}"]
            lines += [f"s_and_saveexec_{self.bits} {served}, {self.vcc}", *self.block(depth + 1)]
            lines += [f"s_xor_{self.bits} {self.exec}, {self.exec}, {served}"]
        return [*lines, f"s_cbranch_execnz {top}", f"s_mov_{self.bits} {self.exec}, {saved}"]

    def open_loop(self, depth: int) -> list[str]:
        """Lanes leave in the middle of a round. There may be a second way in, and a second way out for all."""
        top, middle, end, saved, key = self.label(), self.label(), self.label(), self.mask(depth), f"v{8 + depth}"
        lines = [f"v_and_b32 {key}, 3, {self.vector()}", f"s_mov_{self.bits} {saved}, {self.exec}"]
        lines += [f"s_bitcmp1_b32 {self.scalar()}, 0", f"s_cbranch_scc1 {middle}"] * (self.random.random() < 0.15)
        lines += [f"{top}:", *self.block(depth + 1), *self.count_down(key), f"s_cbranch_execz {end}"]
        other, restore = self.label(), f"s_mov_{self.bits} {self.exec}, {saved}"
        by_vote = [*self.compare(), f"s_cbranch_vccnz {other}"]
        by_scalar = [f"s_bitcmp1_b32 {self.scalar()}, 1", f"s_cbranch_scc1 {other}"]
        lines += self.random.choice([[], [], by_vote, by_scalar])
        lines += [f"{middle}:", *self.block(depth + 1), f"s_branch {top}", f"{other}:"]
        own_ways = [self.block(depth + 1), [restore, *self.block(depth + 1)]] * (not self.claims_clang)
        return [*lines, *self.random.choice([[], self.ending(), *own_ways]), f"{end}:", restore]

    def broken_loop(self, depth: int) -> list[str]:
        """A mask has the lanes that stay, as in the code of AMD's driver. Those that have left may come back."""
        top, end, key = self.label(), self.label(), f"v{8 + depth}"
        saved, stay, own = (self.mask(depth, which) for which in range(3))
        move, test = f"s_mov_{self.bits}", self.count_down(key)[:2]
        lines = [f"v_and_b32 {key}, 3, {self.vector()}", f"{move} {saved}, {self.exec}", f"{move} {stay}, {self.exec}"]
        lines += [f"{top}:", *self.block(depth + 1), *test, f"s_and_saveexec_{self.bits} {own}, {self.vcc}"]
        lines += [f"s_andn2_{self.bits} {stay}, {stay}, {self.exec}"]
        narrow = [f"s_and_{self.bits} {self.exec}, {own}, {stay}"]
        lines += self.random.choice([[f"s_cbranch_scc0 {end}", *narrow], [*narrow, f"s_cbranch_execz {end}"]])
        lines += self.block(depth + 1)
        if self.random.random() < 0.3:
            lines += [f"{move} {self.exec}, {self.random.choice([saved, own])}", *self.block(depth + 1)]
        lines += [f"{move} {self.exec}, {stay}", f"s_branch {top}", f"{end}:"]
        return [*lines, *self.block(depth + 1) * (self.random.random() < 0.2), f"{move} {self.exec}, {saved}"]

    def block(self, depth: int) -> list[str]:
        kinds: list[Callable[[int], list[str]]] = [*[self.arithmetic] * 4, self.scalar_arithmetic, self.choose]
        kinds += [self.carry, self.keep_mask, self.vote, self.move_lanes]
        kinds += [self.local_memory, self.global_memory, self.buffer]
        if depth < 2:
            kinds += [self.condition] * 4 + [self.tested_mask, self.unequal_sides, self.odd_mask]
            kinds += [self.scalar_branch, self.counted_loop, self.lane_loop, self.open_loop, self.broken_loop]
        count = self.random.randint(2, 4) if depth == 0 else self.random.randint(1, 2)
        return [line for _ in range(count) for line in self.random.choice(kinds)(depth)]

    def code(self) -> list[str]:
        """v0 is the local id, v7 is 32 times a number that no other work-item has, and s12 is n."""
        group = "ttmp9" if self.target.generation >= 12 else "s2"
        lines = ["s_load_dwordx4 s[8:11], s[0:1], 0", "s_load_dword s12, s[0:1], 16", "v_and_b32 v0, 0x3ff, v0"]
        lines += [f"v_lshl_add_u32 v7, {group}, 8, v0", "v_lshlrev_b32 v7, 4, v7", *self.wait()]
        lines += ["global_load_dwordx4 v[2:5], v7, s[10:11]", "v_lshlrev_b32 v7, 1, v7", *self.wait()]
        lines += ["s_mov_b32 s16, s12", "s_mov_b32 s17, 5", f"s_mov_b32 s18, {group}", "v_lshlrev_b32 v6, 2, v0"]
        lines += ["ds_write_b32 v6, v0", *self.wait(), *self.compare()]
        lines += [f"s_mov_{self.bits} {self.kept}, {self.random.choice([self.vcc, '0'])}", *self.block(0)]
        lines += [f"v_cndmask_b32 v5, v5, v4, {self.kept}"] * self.random.randrange(2)
        lines += [f"{self.add} {self.vector()}, {scalar}, v2" for scalar in SCALARS if self.random.random() < 0.5]
        return [*lines, *self.ending()]

    def ending(self) -> list[str]:
        return ["global_store_dwordx4 v7, v[2:5], s[8:9]", "s_endpgm"]

    def kernel(self) -> str:
        name, lanes = self.name, self.target.lanes
        settings = ["kernarg_size 20", "user_sgpr_kernarg_segment_ptr 1", "group_segment_fixed_size 1024"]
        settings += ["next_free_vgpr 16", "next_free_sgpr 56"]
        settings += [f"wavefront_size32 {int(lanes == 32)}"] * (self.target.generation >= 10)
        settings += ["accum_offset 16"] * (self.target.gpu in ("gfx90a", "gfx942"))
        return "\n".join(
            [
                f".text\n.globl {name}\n.p2align 8\n.type {name},@function\n{name}:",
                *self.code(),
                f".size {name}, .-{name}\n.rodata\n.p2align 6\n.amdhsa_kernel {name}",
                *(f".amdhsa_{setting}" for setting in settings),
                ".end_amdhsa_kernel\n",
            ]
        )

    def metadata(self) -> str:
        buffer = ".size: 8, .type_name: 'uint*', .value_kind: global_buffer, .address_space: global"
        required = f".reqd_workgroup_size: [{self.items}, 1, 1], " * bool(self.items)
        return (
            f"  - {{ .name: {self.name}, .symbol: {self.name}.kd, .kernarg_segment_size: 20, .kernarg_segment_align: 8,"
            f" .group_segment_fixed_size: 1024, .private_segment_fixed_size: 0, .wavefront_size: {self.target.lanes},"
            f" .sgpr_count: 56, .vgpr_count: 16, {required}.max_flat_workgroup_size: {self.items or 256},"
            f" .args: [{{ .offset: 0, {buffer} }}, {{ .offset: 8, {buffer} }},"
            " { .offset: 16, .size: 4, .type_name: uint, .value_kind: by_value }] }\n"
        )


def generate(seeds: range, target: Target, claims_clang: bool) -> str:
    """A listing with a kernel for each seed. It may say that clang made it, as one with inline assembly does."""
    writers = [Writer(seed, target, claims_clang) for seed in seeds]
    kernels = "".join(writer.kernel() for writer in writers) + '.ident "clang version 22"\n' * claims_clang
    metadata = "".join(writer.metadata() for writer in writers)
    document = f"---\namdhsa.version: [1, 2]\namdhsa.kernels:\n{metadata}...\n"
    return f"{kernels}.amdgpu_metadata\n{document}.end_amdgpu_metadata\n"
