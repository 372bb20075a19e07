// A seccomp program, in classic BPF, that allows threads and refuses new processes. A limit on
// processes would not do: the kernel exempts root from it, and containers often run as root.

const ARCHITECTURES: Record<string, { audit: number; clone: number; forks: number[] }> = {
  x64: { audit: 0xc000003e, clone: 56, forks: [57, 58] },
  arm64: { audit: 0xc00000b7, clone: 220, forks: [] },
};
const CLONE3 = 435;
const CLONE_THREAD = 0x10000;
const X32_CALLS = 0x40000000;

const FIELD = { call: 0, architecture: 4, firstArgument: 16 };
const OP = { load: 0x20, ifEqual: 0x15, ifAtLeast: 0x35, ifAnyBit: 0x45, answer: 0x06 };
const ANSWER = { allow: 0x7fff0000, notPermitted: 0x50001, noSuchCall: 0x50026 };

type Instruction = [op: number, skipIfTrue: number, skipIfFalse: number, value: number];

const load = (field: number): Instruction => [OP.load, 0, 0, field];
const answer = (value: number): Instruction => [OP.answer, 0, 0, value];
const when = (op: number, value: number, result: number): Instruction[] => [
  [op, 0, 1, value],
  answer(result),
];
const unless = (op: number, value: number, result: number): Instruction[] => [
  [op, 1, 0, value],
  answer(result),
];

/** Undefined for a processor whose system calls are not listed here. */
export function processFilter(arch: string): Buffer | undefined {
  const calls = ARCHITECTURES[arch];
  if (!calls) return undefined;
  const program = [
    load(FIELD.architecture),
    ...unless(OP.ifEqual, calls.audit, ANSWER.notPermitted),
    load(FIELD.call),
    ...when(OP.ifAtLeast, X32_CALLS, ANSWER.notPermitted),
    // Its flags are out of a filter's reach; told that it is missing, libc falls back to clone.
    ...when(OP.ifEqual, CLONE3, ANSWER.noSuchCall),
    ...calls.forks.flatMap((fork) => when(OP.ifEqual, fork, ANSWER.notPermitted)),
    ...unless(OP.ifEqual, calls.clone, ANSWER.allow),
    load(FIELD.firstArgument),
    ...when(OP.ifAnyBit, CLONE_THREAD, ANSWER.allow),
    answer(ANSWER.notPermitted),
  ];
  const bytes = Buffer.alloc(program.length * 8);
  program.forEach(([op, skipIfTrue, skipIfFalse, value], index) => {
    bytes.writeUInt16LE(op, index * 8);
    bytes.writeUInt8(skipIfTrue, index * 8 + 2);
    bytes.writeUInt8(skipIfFalse, index * 8 + 3);
    bytes.writeUInt32LE(value, index * 8 + 4);
  });
  return bytes;
}
