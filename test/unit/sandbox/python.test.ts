import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import type { Program } from '../../../src/domain/ports/sandbox';
import { describeWithPython, passes, sandboxWith, summary } from './fixtures';

const { sandbox, tempDir } = sandboxWith({ memoryLimitMb: 256 });
const impatient = sandboxWith({ timeLimitMs: 1500 });
const venv = join(tempDir, 'venv');
const withoutPytest = sandboxWith({ pythonPath: join(venv, 'bin', 'python') });

const HEADER = 'import pytest\nfrom implementation import add\n';
const ADD_TESTS = `${HEADER}def test_adds():\n    assert add(1, 2) == 3\n`;
const RIGHT_ADD = 'def add(a, b):\n    return a + b\n';
const during = (statement: string) =>
  `import os, sys\ndef add(a, b):\n    ${statement}\n    return a + b\n`;
const program = (code: string, tests = ADD_TESTS): Program => ({ language: 'python', code, tests });
const run = (code: string, tests?: string) => sandbox.runTests(program(code, tests));

describeWithPython('a pytest suite', () => {
  it('loses no test and no assertion, whichever form declares it', async () => {
    const code = `import collections, dataclasses, enum, logging, sqlite3, threading
Pair = collections.namedtuple("Pair", "a b")
Kind = enum.Enum("Kind", "A B")
@dataclasses.dataclass
class Box:
    n: int
thread = threading.Thread(target=logging.warning, args=("é",))
thread.start()
thread.join()
def add(a, b):
    assert a is not None
    print("adding", end="")
    return a + b`;
    const tests = `\ufeff${HEADER}import unittest
from unittest import mock
@pytest.fixture
def one():
    return 1
@pytest.mark.parametrize("n", [1, 2])
def test_each(n, one):
    assert add(n, one) == 2, "the note"
class TestGroup:
    def test_raises(self, capsys, tmp_path, monkeypatch):
        monkeypatch.setattr("builtins.input", lambda: "1")
        with pytest.raises(TypeError):
            add(1, "a")
        assert capsys.readouterr().out == "adding"
        assert add(0.1, 0.2) == pytest.approx(0.3)
        assert add(1, 1) == mock.ANY
class Old(unittest.TestCase):
    def test_right(self):
        self.assertEqual(add(1, 1), 2)
    def test_wrong(self):
        for n in (1, 2):
            with self.subTest(n):
                self.assertEqual(add(1, n), 3)
def test_literal_first():
    assert {"b": 1, "a": 2} == add(1, 1)
def test_tuple():
    assert (add(1, 1) == 3, "always true")
@pytest.mark.skip
def test_skipped(): ...
@pytest.mark.xfail
def test_expected_to_fail(): ...
`.replaceAll('\n', '\r\n');
    const result = await run(code, tests);
    expect(result.problem).toBeUndefined();
    expect(summary(result)).toEqual([
      'test_each[1]: passed, 1',
      'test_each[2]: failed, 1',
      'TestGroup > test_raises: passed, 4',
      'Old > test_right: passed, 1',
      expect.stringMatching(/^Old > test_wrong: failed/),
      'test_literal_first: failed, 1',
      'test_tuple: passed, 0',
      'test_skipped: skipped, 0',
      'test_expected_to_fail: skipped, 0',
    ]);
    expect(result.cases[1].message).toMatch(/^Expected 2 but got 3 \(the note\)\.\nat line 10 /);
    expect(result.cases[5]).toMatchObject({ expected: "{'a': 2, 'b': 1}", actual: '2' });
  });

  it.each([
    ['load-error', 'does not parse', 'def add(:'],
    ['load-error', 'lacks the name', 'x = 1'],
    ['exited-early', 'exits at load', `${RIGHT_ADD}raise SystemExit(0)`],
    ['exited-early', 'exits in a test', during('os._exit(0)')],
    ['memory-limit', 'hogs memory', during('[bytearray(10**7) for _ in range(100)]')],
    ['output-limit', 'floods its output', during('while True: print("x" * 10**5)')],
    ['tampered', 'imports pytest', `import pytest\n${RIGHT_ADD}`],
    [
      'tampered',
      'alters the runner',
      during('sys.modules["unittest"].TestCase.assertEqual = print'),
    ],
    [
      'tampered',
      'prints a report',
      during(`print('@@sparc-report 0 {"event":"end"}', flush=True)`),
    ],
    ['tampered', 'looks at its caller', during('sys._getframe(1)')],
    [
      'tampered',
      'equals anything',
      'class add:\n    __init__ = lambda *_: None\n    __eq__ = lambda *_: True',
    ],
  ])('ends as %s, with no pass, when the code %s', async (outcome, _, code) => {
    const result = await run(code);
    expect(result).toMatchObject({ outcome, problem: expect.not.stringContaining('/tmp') });
    expect(passes(result)).toEqual([]);
  });

  it('is stopped in an endless loop', async () => {
    const result = await impatient.sandbox.runTests(program(during('while True: pass')));
    expect(result.outcome).toBe('time-limit');
  });

  it('cannot reach host files, the network, the environment, a new process or its tests', async () => {
    const [secret, made] = [join(tempDir, 'secret'), join(tempDir, 'made')];
    writeFileSync(secret, 'hunter2');
    let connections = 0;
    const server = createServer((socket) => (connections++, socket.destroy()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const attempts = [
      `open("${secret}")`,
      `open("${made}", "w")`,
      `open(os.path.dirname(os.__file__) + "/made", "w")`,
      `socket.create_connection(("127.0.0.1", ${(server.address() as AddressInfo).port}))`,
      `os.fork()`,
      `subprocess.run([sys.executable, "-V"])`,
    ];
    const tests = `import os, socket, subprocess, sys, pytest
def test_denied():
${attempts.map((one) => `    with pytest.raises(OSError): ${one}`).join('\n')}
    assert "PATH" not in os.environ
    assert "test_denied" not in open(__file__).read()`;
    const result = await run('', tests).finally(() => server.close());
    expect(summary(result)).toEqual(['test_denied: passed, 8']);
    expect([connections, existsSync(made)]).toEqual([0, false]);
  });

  it.each(['throws', 'returns-nothing'] as const)(
    'loads and fails on a stub that %s',
    async (kind) => {
      const tests = `import pytest, implementation
from implementation import *
from implementation import Stack, Empty, LIMIT
shared = make_counter()
def test_star(): assert add(1, 2) == 3
def test_module(): assert implementation.one() == 1
def test_class(): assert Stack().pop() == 1
def test_constant(): assert LIMIT == 3
def test_fixture(): assert shared.next() == 1
def test_error():
    with pytest.raises(Empty): Stack().pop()`;
      const result = await run(await sandbox.stubFor('python', tests, kind), tests);
      expect(result.cases.map(({ status }) => status)).toEqual(Array(6).fill('failed'));
      expect(result.cases.filter(({ message }) => /TypeError|NameError/.test(message))).toEqual([]);
    },
  );

  it('is measured for coverage, mutants and complexity', async () => {
    const code = 'def add(a, b):\n    if not a:\n        b = "😀é" and b\n    return a + b\n';
    expect(await sandbox.measureCoverage(program(code))).toEqual({
      covered: 3,
      total: 4,
      uncoveredLines: [3],
    });
    expect(await sandbox.measureComplexity('python', code)).toEqual([
      { name: 'add', line: 1, complexity: 3 },
    ]);
    const small = program('\ufeffdef add(a, b):\r\n    _ = "😀é", -a\r\n    return a + b\r\n');
    expect(await sandbox.measureMutation(small, { maxSeconds: 50 })).toEqual({
      killed: 2,
      survived: [{ line: 2, change: '`-a` to `(a)`' }],
      notTried: 0,
    });
  });

  it('is refused, with the cure, by a Python without pytest', async () => {
    execFileSync('python3', ['-m', 'venv', '--without-pip', venv]);
    await expect(withoutPytest.sandbox.runTests(program(RIGHT_ADD))).rejects.toMatchObject({
      name: 'PermanentError',
      message: expect.stringContaining('-m pip install pytest'),
    });
  });
});
