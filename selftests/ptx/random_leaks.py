# SPDX-License-Identifier: MIT
"""Usage: random_leaks.py ACCEL [FIRST_SEED [MODULES]]

Generates kernels that index local memory, and interprets each with two keys. If the branches,
addresses or divisors differ, `accel ptx --secret` must report the kernel.
"""

import json
import operator
import random
import subprocess
import sys

KERNELS = 300
FRAME_SIZE = 48
FIELDS = [0, 4, 28, 32, 36, 44]
KEYS = [0x01020304, 0xFBFCFDFE]
MAX_STEPS = 300
NUMBERS = [0, 0, 1, 1, 2, 3, 4, 4, 5, 7, 8, 11, 12, 15, 16, 20, -1, -4, 31, 255, 2**31 - 1]
REGISTERS = ["%r0", "%r1", "%r2", "%r3"]
ARITHMETIC = "add.s32 add.s32 sub.s32 mul.lo.s32 and.b32 and.b32 or.b32 min.s32 min.u32".split()
COMPARISONS = "eq ne lt le gt ge".split()
DECLARATIONS = ".reg .b32 %r<4>; .reg .b64 %wide; .reg .pred %p, %q;"


class Generator:
    """An instruction is a tuple of its mnemonic and operands. An address is (base, offset)."""

    def __init__(self, rng):
        self.pick = rng.choice
        self.chance = lambda probability: rng.random() < probability
        self.labels = 0
        self.code = []

    def emit(self, *instruction):
        self.code.append(instruction)

    def register(self):
        return self.pick(REGISTERS)

    def value(self):
        return self.register() if self.chance(0.3) else self.pick(NUMBERS)

    def label(self):
        self.labels += 1
        return f"L{self.labels}"

    def field(self):
        kind, size = self.pick([("u32", 4)] * 5 + [("u8", 1), ("s8", 1), ("u16", 2)])
        return kind, ("%frame", self.pick(FIELDS) + self.pick(range(0, 4, size)))

    def compare(self, register):
        kind, operands = self.pick(["s32", "u32"]), [register, self.value()]
        order = self.pick([1, 1, 1, -1])
        self.emit(f"setp.{self.pick(COMPARISONS)}.{kind}", "%p", *operands[::order])
        if self.chance(0.15):
            self.emit(f"setp.{self.pick(COMPARISONS)}.{kind}", "%q", self.register(), self.value())
            self.emit(self.pick(["and.pred", "or.pred"]), "%p", "%p", "%q")

    def store_at(self, index, value):
        size, kind = self.pick([1, 4]), self.pick(["s32", "u32"])
        self.emit(f"mad.wide.{kind}", "%wide", index, size, "%frame")
        self.emit(f"st.local.u{8 * size}", ("%wide", self.pick([0, 8, 16, 24])), value)

    def compute(self, _):
        self.emit(self.pick(ARITHMETIC), self.register(), self.register(), self.value())

    def shift(self, _):
        mnemonic = self.pick(["shl.b32", "shr.u32", "shr.s32"])
        self.emit(mnemonic, self.register(), self.register(), self.pick([1, 2, 28, 29, 31]))

    def copy(self, _):
        self.emit(self.pick(["mov.b32", "neg.s32"]), self.register(), self.value())

    def select(self, _):
        self.compare(self.register())
        self.emit("selp.b32", self.register(), self.value(), self.value(), "%p")

    def store_field(self, _):
        kind, address = self.field()
        self.emit(f"st.local.{kind}", address, "%key" if self.chance(0.2) else self.value())

    def load_field(self, _):
        kind, address = self.field()
        self.emit(f"ld.local.{kind}", self.register(), address)

    def access_two_fields(self, _):
        address = ("%frame", self.pick([0, 32]))
        if self.chance(0.5):
            self.emit(self.pick(["cvt.u64.u32", "cvt.s64.s32"]), "%wide", self.register())
            self.emit("st.local.u64", address, "%wide")
        else:
            self.emit("ld.local.u64", "%wide", address)
            self.emit("shr.u64", "%wide", "%wide", self.pick([0, 32]))
            self.emit("cvt.u32.u64", self.register(), "%wide")

    def store_element(self, _):
        self.store_at(self.register(), self.pick(["%key", "%key", self.value()]))

    def branch(self, depth):
        end, tested = self.label(), self.register()
        self.compare(tested)
        self.emit("bra", self.pick(["%p", "!%p"]), end)
        if self.chance(0.5):
            self.store_at(tested, "%key")
        self.statements(self.pick([0, 1, 2]), depth + 1)
        self.emit("label", end)

    def loop(self, depth):
        start, tested, index = self.label(), self.register(), self.register()
        tests_first = self.chance(0.3)
        for counter in tested, index:
            if self.chance(0.8):
                self.emit("mov.b32", counter, self.pick([0, 0, 1, 3, 7, -3]))
            elif self.chance(0.8):
                self.emit("and.b32", counter, "%x", 3)
        self.emit("label", start)
        self.store_at(index, "%key")
        self.statements(self.pick([0, 0, 1, 2]), depth + 1)
        if tests_first:
            self.compare(tested)
        for counter in sorted({tested, index}):
            self.emit("add.s32", counter, counter, self.pick([1, 1, 1, 2, -1, 4]))
        if not tests_first:
            self.compare(tested)
        self.emit("bra", self.pick(["%p", "!%p"]), start)

    def statements(self, count, depth):
        kinds = [self.shift, self.copy, self.select, self.access_two_fields]
        kinds += 2 * [self.compute, self.compute, self.store_field, self.load_field]
        kinds += [self.store_element] + (3 * [self.branch, self.loop] if depth < 2 else [])
        for _ in range(count):
            self.pick(kinds)(depth)

    def begin(self):
        self.code = [("mov.b32", name, self.pick(["%x", "%y", 0, 1, 2])) for name in REGISTERS]

    def kernel_and_callee(self):
        self.begin()
        self.statements(self.pick([1, 2]), 1)
        callee = self.code
        self.begin()
        for offset in FIELDS:
            self.emit("st.local.u32", ("%frame", offset), self.pick(NUMBERS))
        for _ in range(2):
            self.statements(self.pick([1, 2]), 0)
            if self.chance(0.15):
                self.emit("call")
        kind, address = self.field()
        self.emit(f"ld.local.{kind}", "%r0", address)
        self.emit("div.u32", "%r1", 1, "%r0")
        return self.code, callee


def as_text(code, callee_name):
    for mnemonic, *operands in code:
        if mnemonic == "label":
            yield f"{operands[0]}:"
        elif mnemonic == "bra":
            yield f"@{operands[0]} bra {operands[1]};"
        elif mnemonic == "call":
            yield f"call {callee_name}, (%frame, %key, %x, %y);"
        else:
            texts = [f"[{o[0]}+{o[1]}]" if isinstance(o, tuple) else str(o) for o in operands]
            yield f"{mnemonic} {', '.join(texts)};"


def source_lines(name, kernel, callee):
    yield f".func f{name}(.reg .b64 %frame, .reg .b32 %key, .reg .b32 %x, .reg .b32 %y)"
    yield from ["{", DECLARATIONS, *as_text(callee, None), "}"]
    yield f".entry k{name}(.param .u32 key, .param .u32 x, .param .u32 y)"
    yield from ["{", DECLARATIONS, ".reg .b64 %frame; .reg .b32 %key, %x, %y;"]
    yield f".local .align 8 .b8 frame[{FRAME_SIZE}]; mov.u64 %frame, frame;"
    yield from [f"ld.param.u32 %{param}, [{param}];" for param in ("key", "x", "y")]
    yield from [*as_text(kernel, f"f{name}"), "}"]


OPERATIONS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c,
    "neg": operator.neg,
    "and": operator.and_,
    "or": operator.or_,
    "min": min,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "mov": int,
    "cvt": int,
    "selp": lambda a, b, condition: a if condition else b,
}


class Undefined(Exception):
    """The run is too long, or makes an access that PTX does not allow."""


def read_as(kind, number):
    bits = 1 if kind == "pred" else int(kind[1:])
    number %= 1 << bits
    return number - (1 << bits) if kind[0] == "s" and number >> (bits - 1) else number


def interpret(code, callee, inputs, memory):
    """Yields all that the timing depends on."""
    registers = {**inputs, "%frame": 0}
    at = 0
    for _ in range(MAX_STEPS):
        if at == len(code):
            return
        mnemonic, *operands = code[at]
        at += 1
        name, kind = mnemonic.split(".")[0], mnemonic.split(".")[-1]
        if name == "call":
            yield from interpret(callee, None, inputs, memory)
        elif name == "bra":
            is_taken = registers["%p"] == (operands[0] == "%p")
            at = code.index(("label", operands[1])) if is_taken else at
            yield is_taken
        elif name in ("ld", "st"):
            (base, offset), data = operands if name == "st" else operands[::-1]
            address, size = (registers[base] + offset) % 2**64, int(kind[1:]) // 8
            if address + size > FRAME_SIZE or address % size:
                raise Undefined
            span = slice(address, address + size)
            if name == "st":
                memory[span] = (registers.get(data, data) % 256**size).to_bytes(size, "little")
            else:
                registers[data] = read_as(kind, int.from_bytes(memory[span], "little"))
            yield address
        elif name != "label":
            sources = [read_as(kind, registers.get(source, source)) for source in operands[1:]]
            if name == "div":
                yield sources[1]
            elif name == "setp":
                registers[operands[0]] = getattr(operator, mnemonic.split(".")[1])(*sources)
            else:
                registers[operands[0]] = OPERATIONS[name](*sources)
    raise Undefined


def is_seen_to_leak(rng, kernel, callee, tries):
    for _ in range(tries):
        choices = [rng.randint(-8, 24), rng.randint(0, 8), 2**31 - 1, 2**31, rng.getrandbits(32)]
        inputs = {"%x": rng.choice(choices), "%y": rng.choice(choices)}
        try:
            first, second = (
                list(interpret(kernel, callee, {**inputs, "%key": key}, bytearray(FRAME_SIZE)))
                for key in KEYS
            )
        except Undefined:
            continue
        if first != second:
            return True
    return False


def check_module(accel, seed):
    rng = random.Random(seed)
    programs = [Generator(rng).kernel_and_callee() for _ in range(KERNELS)]
    lines = [(None, ".version 7.8"), (None, ".target sm_80"), (None, ".address_size 64")]
    lines += [(n, line) for n, each in enumerate(programs) for line in source_lines(n, *each)]
    report = subprocess.run(
        [accel, "ptx", "--json", "--secret", "key", "--block", "1", "-"],
        input="\n".join(line for _, line in lines),
        stdout=subprocess.PIPE,
        text=True,
    )
    bugs = json.loads(report.stdout)["bugs"]
    assert not {"syntax", "operand-type", "secret-unproved"} & {bug["class"] for bug in bugs}
    reported = {lines[bug["line"] - 1][0] for bug in bugs if bug["class"].startswith("secret-")}
    # Neither a checker that reports everything nor kernels that never leak would show anything.
    assert len(reported) < 0.7 * KERNELS
    assert any(is_seen_to_leak(rng, *programs[n], tries=3) for n in sorted(reported))
    for n, program in enumerate(programs):
        if n not in reported and is_seen_to_leak(rng, *program, tries=12):
            sys.exit("\n".join([f"seed {seed}: a leak was missed in", *source_lines(n, *program)]))


def main(accel, first_seed="0", modules="12"):
    for seed in range(int(first_seed), int(first_seed) + int(modules)):
        check_module(accel, seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
