import type { ProjectRunner, RunnerCall } from '../../domain/ports/project-runner';
import type { Change, Repo } from '../../domain/ports/repo';
import type { RepoSecrets, Secrets } from '../../domain/ports/secrets';
import type { CommandRun, Shell, Shells } from '../../domain/ports/shell';
import type { ToolWorkspace } from '../../domain/ports/tools';
import { treeOf } from '../../workspace/open-repo';
import { shown } from '../../workspace/paths';
import { MIB } from '../../workspace/settings';
import type { Entry } from '../../workspace/tree';
import { cut, ToolFault } from '../result';
import { type FileSettings, TrackedFiles } from './files';
import { Folder } from './folder';
import { EXCLUDES, isLeftover } from './leftovers';
import { CheckoutPackages, type CheckoutProject, unlessPermanent } from './packages';

export interface CheckoutParts {
  /** With no guard on its output: the tools strike secrets themselves. */
  runner: Shells & Pick<ProjectRunner, 'plan' | 'lock' | 'fileNames'>;
  secrets: Secrets;
  settings: FileSettings;
}

const LARGEST_TEXT_MIB = 16;
const LONGEST_NOTE = 2000;
const MOUNTED = /(?:^|\/)node_modules\//;
/** Installed packages are read-only, but for a few copies that these would remove. */
const CLEANS = /\bgit\b.{0,99}\b(?:clean\b|stash.{0,20} --?a)|\brm\b.{0,99}node_modules/;

/** One task's files on this worker, and the shell in which its commands run. */
export class Checkout {
  /** Its files are not those of its change, so it serves no further call. */
  isSpoilt = false;
  private notes: string[] = [];
  private readonly folder: Folder;
  private readonly files: TrackedFiles;
  private readonly packages: CheckoutPackages;
  private stored: { change?: Change; hash?: string } = {};

  private constructor(
    { runner, settings }: CheckoutParts,
    private project: CheckoutProject,
    readonly secrets: RepoSecrets,
    private readonly shell: Shell,
    visible: Repo,
  ) {
    this.folder = new Folder(shell.folder);
    this.files = new TrackedFiles(this.folder, treeOf(project.base), secrets.hiddenFiles, settings);
    this.packages = new CheckoutPackages(runner, shell, visible);
  }

  static async build(
    parts: CheckoutParts,
    workspace: ToolWorkspace,
    call: RunnerCall,
  ): Promise<Checkout> {
    const { base } = workspace;
    const [secrets, change] = await Promise.all([parts.secrets.of(base), workspace.loadChange()]);
    const hidden = new Map([...secrets.hiddenFiles].map((path) => [path, null]));
    const visible = hidden.size > 0 ? await base.extend(hidden) : base;
    const shell = await parts.runner.openShell(call);
    try {
      await visible.checkOut(shell.folder, new Map([...change, ...hidden]));
      const checkout = new Checkout(parts, workspace, secrets, shell, visible);
      checkout.folder.write('.git/info/exclude', { kind: 'file', bytes: Buffer.from(EXCLUDES) });
      await checkout.files.start(change);
      checkout.stored = { change: checkout.files.change, hash: workspace.changeHash };
      return checkout;
    } catch (error) {
      await shell.close();
      throw error;
    }
  }

  /** Puts the files right if the workspace has another change. False if a new checkout is needed. */
  async follow(workspace: ToolWorkspace): Promise<boolean> {
    if (workspace.base.digest !== this.project.base.digest) return false;
    if (!(await this.shell.keep())) return false;
    const hasMoved = workspace.changeHash !== this.stored.hash;
    if (hasMoved || !workspace.plan !== !this.project.plan) this.packages.doubt();
    this.project = workspace;
    if (hasMoved) {
      this.files.become(await workspace.loadChange());
      this.stored = { change: this.files.change, hash: workspace.changeHash };
    }
    return true;
  }

  /** Gives the hash of the change, and none for no change. */
  async store(workspace: ToolWorkspace): Promise<string | undefined> {
    const { change } = this.files;
    if (change !== this.stored.change) {
      const hash = change.size > 0 ? await workspace.storeChange(change) : undefined;
      this.stored = { change, hash };
    }
    return this.stored.hash;
  }

  resolve(given: string): string {
    const path = this.folder.resolve(given);
    if (!this.secrets.hiddenFiles.has(path)) return path;
    throw new ToolFault(
      `${shown(given)} is named like a file of credentials, so no tool can reach it.`,
    );
  }

  resolveForWriting(given: string): string {
    const path = this.resolve(given);
    if (!isLeftover(path) || this.project.base.read(path)) return path;
    throw new ToolFault(
      `${shown(given)} is part of a package or a cache, which a change cannot hold.`,
    );
  }

  /** For a resolved path. Undefined if there is no such file. */
  async read(path: string, call: RunnerCall): Promise<Entry | undefined> {
    const found = this.folder.stat(path);
    if (!found) return MOUNTED.test(path) ? this.readMounted(path, call) : undefined;
    if (found.isDirectory()) throw new ToolFault(`${shown(path)} is a folder. List it with bash.`);
    if (!found.isFile()) throw new ToolFault(`${shown(path)} is not a plain file.`);
    if (found.size <= LARGEST_TEXT_MIB * MIB) return this.folder.read(path, found);
    throw new ToolFault(`${shown(path)} is over ${LARGEST_TEXT_MIB} MiB. Use bash for it.`);
  }

  put(edits: Change): void {
    try {
      this.files.put(edits);
    } catch (error) {
      throw new ToolFault(`Nothing was written. ${unlessPermanent(error)}`);
    }
  }

  /** Runs a command, and takes what it did to the files into the change. */
  async run(command: string, call: RunnerCall & { timeLimitMs?: number }): Promise<CommandRun> {
    await this.equip({ signal: call.signal, onProgress: call.onProgress });
    await this.files.beforeCommand();
    const run = await this.shell.run(command, call);
    if (run.filledDisk) this.undo('Write less.');
    else {
      const leftOut = await this.files.takeIn().catch((error) => this.undo(unlessPermanent(error)));
      if (leftOut?.length) this.note(`Not part of the change: ${leftOut.join(', ')}.`);
    }
    if (CLEANS.test(command)) this.packages.forget();
    return run;
  }

  async install(call: RunnerCall): Promise<{ text: string; failed: boolean }> {
    const { change } = this.files;
    try {
      const { locked, summary } = await this.packages.install(this.project, change, call);
      await this.files.overlook();
      const locks = new Map([...locked].filter(([path, file]) => file !== change.get(path)));
      this.files.put(locks);
      const updated =
        this.files.change === change ? '' : ` Updated ${[...locks.keys()].join(', ')}.`;
      return { text: summary + updated, failed: false };
    } catch (error) {
      const text = unlessPermanent(error);
      await this.files.overlook();
      return { text, failed: true };
    }
  }

  /** Said after the result of the call under way. */
  note(text: string): void {
    this.notes.push(cut(this.secrets.strike(text), () => 'The rest is not kept.', LONGEST_NOTE));
  }

  takeNotes(): string[] {
    return this.notes.splice(0);
  }

  close(): Promise<void> {
    return this.shell.close();
  }

  private async equip(call: RunnerCall): Promise<void> {
    const { project, files, packages } = this;
    if (!packages.isStale(project, files.change)) return;
    const problem = await packages.equip(project, files.change, call);
    if (problem) this.note(`Packages may be missing. ${problem}`);
    await files.overlook();
  }

  /** Installed packages are mounted in the sandbox, so only a command can see them. */
  private async readMounted(path: string, call: RunnerCall): Promise<Entry | undefined> {
    await this.equip(call);
    const file = `'${path.replaceAll("'", String.raw`'\''`)}'`;
    const isInside = `[[ -f ${file} && $(realpath -- ${file}) == /workspace/* ]]`;
    const { code, output } = await this.shell.run(`${isInside} && base64 <${file}`, call);
    return code === 0 ? { kind: 'file', bytes: Buffer.from(output, 'base64') } : undefined;
  }

  /** The change is still the last good one, and the next call builds a new folder from it. */
  private undo(reason: string): void {
    this.isSpoilt = true;
    this.note(`All that the command did to the files was undone. ${reason}`);
  }
}
