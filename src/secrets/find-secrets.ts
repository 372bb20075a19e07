import type * as Preset from '@secretlint/secretlint-rule-preset-recommend';
import { isCredentialFile } from '../domain/repo/credential-files';
import { belongsToTests } from '../domain/repo/paths';

const SETTINGS_FILE =
  /\.(?:ya?ml|json[c5]?|toml|ini|xml|properties|conf|config|cfg|cnf|txt|vars|tfvars)$|(?:^|\/)(?:\.[^/]+|[^/.]+)$/i;

/** `KEY=value`, `key: value`, `"key": "value"`, `key := "value"` and `<key>value<`. */
const SETTING =
  /(?<![\w.-])([\w.-]{1,80})["'\]]{0,2}[ \t]{0,40}(?::[ \t]?(?:str|string|&str)[ \t]?=|:=|=>|[=>]|:(?=[ \t"']))[ \t]{0,40}(?:"((?:[^"\\\n]|\\.){0,4000})"|'([^'\n]{0,4000})'|(?=[^\s"'<{[]))/g;
/** `TOKEN=value program`, which may stand inside another setting's value, as in a package's script. */
const SHELL_VARIABLE = /(?<![\w.-])([A-Z][A-Z\d_]{0,79})=(?:\\?["'])?([^\s"'`\\;&|()]{12,1000})/g;
const LONGEST_BARE_VALUE = 1000;
const SECRET_KEY =
  /(?:^|_)(?:pass|pwd?|auth|salt|pepper|(?:api|access|secret|private|signing|encryption|master|license|app)_?key(?:_base)?)$|(?:password|passwd|passphrase|secret|token|credential)s?(?:_(?:value|prod|production|live|dev|\d+))?$/;
const ORDINARY_KEY =
  /(?:^|_)(?:host|hostname|port|name|user|username|email|env|environment|region|zone|level|mode|dir|path|file|url|uri|endpoint|domain|version|model|locale|lang|tz|timezone|type|kind|driver|adapter|database|db|bucket|registry|prefix|format|encoding|options|title|description)$/;

const PLACEHOLDER =
  /^(?:true|false|null|none|nil|undefined|required|optional|string|include|same-origin|inherit|write|localhost|postgres|mysql|redis|root|admin|guest|default|test(?:ing)?|dev(?:elopment)?|production|example|dummy|foobar|(?:my|your|test)?[_-]?(?:pass(?:word)?|secret|token|(?:api[_-]?)?key)|change[_-]?(?:me|it|this)|your[_-].*|(.)\1*)$|^\$[A-Z_a-z]+$|^\$[A-Z_\d]+$|^[<%].*[>%]$|\$[{(]|\{\{|#\{|^!|^(?:process\.env|os\.environ|env\()/i;
const WORDS = /^[\p{L}\p{M}_. :/-]+$/u;
const ORDINARY_VALUE =
  /^(?:[\p{L}]{1,15}|[\d.,:_ -]+[a-z]{0,3}|[~^<>=v]+\d[\w.-]*|[a-z][a-z+]*:\/\/.*|[.~]{0,2}\/[\w./-]*|[\w.+-]+@[\w.-]+|[a-z\d.-]+\.[a-z]{2,}(?::\d+)?|localhost:\d+)$/u;

const URL_PASSWORD = /:\/\/[^\s:/@"'`]{0,100}:([^\s/@"'`]{4,200})@/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----([^]{0,12000}?)-----END/g;
/** Well-known forms that secretlint's recommended rules lack: Stripe, Google, AWS key ids. */
const OTHER_TOKENS =
  /\b(?:[sr]k_live_[A-Za-z\d]{16,}|whsec_[A-Za-z\d]{24,}|AIza[\w-]{35}|AKIA(?![A-Z\d]*EXAMPLE)[A-Z\d]{16})/g;

const captured = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map((match) => match[1] ?? match[0]);

const mixesLettersAndDigits = (value: string): boolean => /\d/.test(value) && /[a-z]/i.test(value);

const randomRunsIn = (text: string): string[] =>
  captured(text.replaceAll(/\\[nr]/g, '\n'), /[A-Za-z\d+/]{20,}={0,2}/g).filter(
    (run) => mixesLettersAndDigits(run) && /[A-Za-z\d]{16}/.test(run),
  );

function passwordsInUrls(path: string, text: string): string[] {
  const isMadeUp = (it: string): boolean =>
    PLACEHOLDER.test(it) ||
    /[{}<>]|^%s/.test(it) ||
    (belongsToTests(path) && !(/^[^%\\]{8,}$/.test(it) && mixesLettersAndDigits(it)));
  return captured(text, URL_PASSWORD).filter((it) => !isMadeUp(it));
}

function* settingsIn(
  text: string,
  isWanted: (key: string) => boolean = () => true,
): Generator<{ key: string; value: string; quoted: boolean }> {
  for (const { 0: match, 1: name = '', 2: double, 3: single, index } of text.matchAll(SETTING)) {
    const key = name.replaceAll(/(?<=[a-z])(?=[A-Z])|[.-]/g, '_').toLowerCase();
    if (!isWanted(key)) continue;
    const quoted = double ?? single;
    const start = index + match.length;
    const [line = ''] = text.slice(start, start + LONGEST_BARE_VALUE).split('\n', 1);
    const value = quoted ?? line.replace(/\s#.*|<\/.*/, '').trim();
    if (!PLACEHOLDER.test(value)) yield { key, value, quoted: quoted !== undefined };
  }
}

/** Here a value is a secret unless it is plainly ordinary, as `PORT=3000` is. */
function valuesOfCredentialFile(text: string): string[] {
  const values = [...settingsIn(text)].filter(({ key, value }) => {
    if (SECRET_KEY.test(key) || key.endsWith('_key')) return value.length >= 4;
    const isPhrase = WORDS.test(value) && (value.includes(' ') || value.length < 16);
    return value.length >= 8 && !isPhrase && !ORDINARY_KEY.test(key) && !ORDINARY_VALUE.test(value);
  });
  // A token alone on its line, an item of a list, or the last field of `.netrc` and `.pgpass`.
  const bare = [
    ...captured(text, /^[ \t-]{0,40}["']?([^\s"'=:#[]{8,})["']?,?$/gm).filter(
      mixesLettersAndDigits,
    ),
    ...captured(text, /(?:^|\s)password[ \t]+([^\s=:]\S{5,})$/gm),
    ...captured(text, /^(?:[^\s:=]+:){4}(\S{4,})$/gm),
  ].filter((value) => !PLACEHOLDER.test(value));
  return [...values.map(({ value }) => value), ...bare, ...randomRunsIn(text)];
}

/** Elsewhere the key has to say so, and the value has to look the part: more so in code. */
function valuesOfSecretKeys(path: string, text: string): string[] {
  if (!/pass|pwd|secret|token|key|auth|credential|salt/i.test(text)) return [];
  const isSettings = SETTINGS_FILE.test(path);
  const looksSecret = (value: string, quoted: boolean): boolean => {
    if (/[\s(]/.test(value) || ORDINARY_VALUE.test(value)) return false;
    // Tests are full of made-up passwords, which their author has to see.
    if (belongsToTests(path)) return randomRunsIn(value).length > 0;
    if (isSettings) return value.length >= (WORDS.test(value) ? 16 : 6);
    const isLiteral = quoted || /^[\w+/=-]+$/.test(value);
    return isLiteral && value.length >= (quoted ? 12 : 20) && mixesLettersAndDigits(value);
  };
  const inCommands = [...text.matchAll(SHELL_VARIABLE)]
    .map(([, name = '', value = '']) => ({ key: name.toLowerCase(), value, quoted: false }))
    .filter(({ key, value }) => SECRET_KEY.test(key) && !PLACEHOLDER.test(value))
    .filter(({ value }) => mixesLettersAndDigits(value));
  return [...settingsIn(text, (key) => SECRET_KEY.test(key)), ...inCommands]
    .filter(({ value, quoted }) => looksSecret(value, quoted))
    .map(({ value }) => value);
}

/** The secrets in a file's text, each as it is written there, and none longer than a line. */
export function findSecrets(path: string, fileText: string): string[] {
  const text = fileText.replaceAll('\r\n', '\n');
  const found = [
    // Of a connection string or a private key, only the part that is secret.
    ...scanForTokens(path, text).filter((it) => !/PRIVATE KEY|:\/\/[^/]*@/.test(it)),
    ...captured(text, PRIVATE_KEY).flatMap(randomRunsIn),
    ...passwordsInUrls(path, text),
    ...captured(text, OTHER_TOKENS),
    ...(isCredentialFile(path) ? valuesOfCredentialFile(text) : valuesOfSecretKeys(path, text)),
  ];
  return [...new Set(found.map((it) => it.trim()))].filter((it) => it.length >= 4);
}

/** As much of secretlint's interface for rules as these rules use. */
interface Rule {
  meta: { id: string };
  create(context: object, options: object): { file(source: object): unknown };
}

let scanners: Rule[] | undefined;

function loadScanners(): Rule[] {
  // Loaded here, so that a task with no repository never waits for them.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { rules } = require('@secretlint/secretlint-rule-preset-recommend') as typeof Preset;
  // A `secretlint-disable` comment quiets a linter. It does not make a key fit to send.
  return (rules as unknown as Rule[]).filter(({ meta }) => !meta.id.endsWith('filter-comments'));
}

/**
 * What secretlint's recommended rules find. They are called directly, because its own engine
 * keeps a profile of every file for ever, and searches that profile for each new one.
 */
function scanForTokens(path: string, text: string): string[] {
  const found: string[] = [];
  const context = {
    // A message's data is the secret itself, while some rules' ranges are off.
    createTranslator:
      () =>
      (_id: string, { typeName: _kind, ...data }: Record<string, string>) =>
        data,
    report: ({ message }: { message: Record<string, string> }) =>
      found.push(...Object.values(message)),
  };
  // With no `ext`, no rule opens the path on this machine's disk.
  const source = { content: text, filePath: path, ext: '' };
  for (const rule of (scanners ??= loadScanners())) rule.create(context, {}).file(source);
  return found;
}
