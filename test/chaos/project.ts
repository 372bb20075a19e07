import type { ScriptedCall } from '../support/scripted-model';

// A project in shell, since its tests take far less processor time than Node's.
export const PROJECT = {
  'src/ship.sh': 'boxes() { echo $(($1 / 12 + 1)); }\n',
  'test/one.sh': '[ "$(boxes 1)" = 1 ]\n',
  'run.sh': `. src/ship.sh
for file in test/*.sh; do
  (. "$file") && fault= || fault='<failure/>'
  cases="$cases<testcase file='$file' name='works'>$fault</testcase>"
done
echo "<testsuite>$cases</testsuite>" >report.xml
`,
};

export const PROJECT_REQUEST = 'Full boxes are counted one too many.';

export const PROJECT_OPTIONS = {
  job: 'fix',
  testCommand: 'sh run.sh',
  testReport: 'report.xml',
  mutationSeconds: 0,
};

export const FIX = {
  'test/full.sh': '[ "$(boxes 24)" = 2 ]\n',
  'src/ship.sh': 'boxes() { echo $((($1 + 11) / 12)); }\n',
};

export const SUBMIT: ScriptedCall = ['submit', { text: 'Done.' }];

export const writing = (path: keyof typeof FIX): ScriptedCall => [
  'write',
  { path, content: FIX[path] },
];

/** Run twice, or cut short and then run again on the same files, it leaves a line too many. */
const appending = (name: string): ScriptedCall => [
  'bash',
  { command: `echo ${name} begins >>ledger.txt; sleep 0.4; echo ${name} ends >>ledger.txt` },
];

/** The agent's red, green and refactor, one reply a line. */
export const TURNS: ScriptedCall[][] = [
  [writing('test/full.sh'), SUBMIT],
  [appending('a'), appending('b')],
  [writing('src/ship.sh'), appending('c'), SUBMIT],
  [SUBMIT],
];

/** What the patch of those turns does to the ledger. */
export const LEDGER_HUNK = `@@ -0,0 +1,6 @@\n${[...'abc'].map((it) => `+${it} begins\n+${it} ends\n`).join('')}`;
