import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import Module, { createRequire } from 'node:module';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { Script } from 'node:vm';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { crc32 } from 'node:zlib';

// Keeps V8's compiled code between starts. Node does that itself from 22.8; most of this file is for
// Node 20. Preload it with `--require`, and the threads of a process use the cache too.

const FOLDER_KEY = 'durable-sparc compile cache';
/** Functions are compiled when first called, so a later save holds more of them. */
const SAVE_AFTER_MS = 1000;
const CHECKSUM_BYTES = 4;

type Compile = (this: Module, source: string, file: string, format?: string) => unknown;
type Compiled = Map<string, Uint8Array>;

/** Applies to the modules that are loaded from now on. Any fault leaves them uncached. */
export function useCompileCache(cacheDir: string): void {
  const folder = ownFolderIn(cacheDir);
  if (!folder) return;
  setEnvironmentData(FOLDER_KEY, folder);
  cacheIn(folder);
}

/** Compiled code runs as it is read, so nobody else may be able to write or replace it. */
function ownFolderIn(cacheDir: string): string | undefined {
  const user = process.getuid?.();
  if (user === undefined) return undefined;
  const folder = join(cacheDir, `compiled-${user}`);
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const [own, parent] = [fs.lstatSync(folder), fs.statSync(cacheDir)];
    const isPrivate = own.isDirectory() && own.uid === user && (own.mode & 0o077) === 0;
    const staysInPlace = parent.uid === user && (parent.mode & 0o022) === 0;
    return isPrivate && staysInPlace ? folder : undefined;
  } catch {
    return undefined;
  }
}

function cacheIn(folder: string): void {
  const { enableCompileCache } = Module as { enableCompileCache?: (folder: string) => unknown };
  if (enableCompileCache) return void enableCompileCache(folder);

  const prototype = Module.prototype as Module & { _compile: Compile };
  const compileUncached = prototype._compile;
  let cache: CacheFile | undefined;
  prototype._compile = function (source, file, format) {
    const isCommonJsFile = format !== 'module' && isAbsolute(file);
    // Each kind of thread has a file of its own, named for the first module that it loads.
    if (isCommonJsFile) cache ??= new CacheFile(join(folder, `${basename(file)}.bin`));
    const script = isCommonJsFile ? cache?.scriptOf(source, file) : undefined;
    if (!script) return compileUncached.call(this, source, file, format);
    const run = script.runInThisContext() as (...names: unknown[]) => unknown;
    return run.call(this.exports, this.exports, createRequire(file), this, file, dirname(file));
  };
}

class CacheFile {
  private readonly stored: Compiled;
  private readonly used = new Map<string, Script>();
  private saving?: NodeJS.Timeout;

  constructor(private readonly path: string) {
    this.stored = readCompiled(path);
    process.once('exit', () => this.saving && this.save());
  }

  /** Undefined for a module that Node must compile itself. */
  scriptOf(source: string, file: string): Script | undefined {
    // By content, so that no entry goes stale. V8 itself rejects the code of another version.
    const key = createHash('sha256').update(`${process.version} ${file}\0`).update(source);
    const name = key.digest('base64');
    const cachedData = this.stored.get(name);
    const code = `(function (exports, require, module, __filename, __dirname) {\n${source}\n})`;
    if (!cachedData && mayImport(code)) return undefined;
    let script: Script;
    try {
      script = new Script(code, { filename: file, lineOffset: -1, cachedData });
    } catch {
      return undefined;
    }
    this.used.set(name, script);
    if (!cachedData || script.cachedDataRejected) {
      clearTimeout(this.saving);
      this.saving = setTimeout(() => this.save(), SAVE_AFTER_MS).unref();
    }
    return script;
  }

  private save(): void {
    this.saving = undefined;
    const compiled: Compiled = new Map();
    for (const [name, script] of this.used) compiled.set(name, script.createCachedData());
    // Another command may need what this one did not. The oldest of those go.
    const unused = [...this.stored].filter(([name]) => !compiled.has(name));
    const body = serialize(new Map([...compiled, ...unused.slice(0, compiled.size)]));
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32LE(crc32(body));
    const draft = `${this.path}.new`;
    try {
      fs.writeFileSync(draft, Buffer.concat([checksum, body]), { mode: 0o600 });
      fs.renameSync(draft, this.path);
    } catch {
      fs.rm(draft, () => undefined);
    }
  }
}

/** On Node 20, code from a cache cannot call `import()`. */
function mayImport(code: string): boolean {
  if (/\b(?:Function|eval)\(.*\bimport\(/.test(code)) return true;
  // An `@` is a syntax error in code, and nothing in a string or a comment.
  const marked = code.replace(/\bimport(?=\s*[(/])/g, 'import@');
  try {
    if (marked.length > code.length) new Script(marked);
    return false;
  } catch {
    return true;
  }
}

/** V8 would crash on damaged code, as from a power cut or two writers at once. */
function readCompiled(path: string): Compiled {
  try {
    const bytes = fs.readFileSync(path);
    const body = bytes.subarray(CHECKSUM_BYTES);
    if (bytes.readUInt32LE() === crc32(body)) return deserialize(body) as Compiled;
  } catch {
    // It is written anew.
  }
  return new Map();
}

const inherited = getEnvironmentData(FOLDER_KEY);
if (typeof inherited === 'string') cacheIn(inherited);
