import { cp, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { PermanentError } from '../../domain/errors';
import { type FileContent, NO_CHANGE } from '../../domain/ports/repo';
import { enter } from '../command-line';
import { didInstall, installIsOff } from '../environment';
import { NotInstalled } from '../installer';
import { describeLimit } from '../jail';
import { INSIDE } from '../places';
import { partOf, pathsOf, textsOf } from '../repo-files';
import { tidier } from '../reports/messages';
import { readReportFile } from '../reports/report';
import { joinWords, quote } from '../shell-words';
import type { Environment, Setup } from '../toolchain';
import { runScript } from '../working-copy';
import {
  type MavenArtifact,
  type EffectivePom,
  isPlain,
  missingIn,
  nameOf,
  pluginsOf,
  readEffectivePoms,
} from './artifacts';
import { type MavenCall, mavenCallsIn, SKIP_CHECKS } from './command';
import { isJvmCode, isMavenFile } from './conventions';
import { mavenForProject } from './distribution';
import { downloadWishes, HELP, startStore, wishForArtifact, wishForDependencies } from './download';
import { findMaven, type Maven, offlineMaven } from './maven';

const MOST_ROUNDS = 20;
const PROBE = 'SparcProbeTest';
/** The probe has no licence header, which would end a rehearsal early. */
const NO_LICENCES = '-Drat.skip=true -Dlicense.skip=true';
const PAST_TESTS = /^(?:clean|package|integration-test|verify|install)$/;

export async function installMaven(setup: Setup): Promise<Environment> {
  const workers = await findMaven(setup);
  if (!setup.settings.install) throw installIsOff(["Maven's plugins"]);
  const maven = await mavenForProject(setup, workers);
  const { folder, reused } = await storeFor(setup, maven);
  return offlineMaven(maven, folder, didInstall(reused, 'the dependencies and plugins of pom.xml'));
}

/** A local repository with all that the plan's commands need. */
async function storeFor(setup: Setup, maven: Maven): Promise<{ folder: string; reused: boolean }> {
  const { cache, signal, plan, directory, base, tested } = setup;
  const calls = [plan.command, ...plan.checks.map(({ command }) => command)].flatMap((command) =>
    mavenCallsIn(directory, command),
  );
  if (calls.length === 0) calls.push(...mavenCallsIn(directory, 'mvn test'));

  const versions = [maven.version, maven.javaVersion, process.arch];
  const files = await textsOf(tested, isMavenFile);
  return cache.entry(['maven', versions, files, calls], signal, async (draft, scratch) => {
    // A patch that edits a POM downloads only what the base lacks.
    const isEdited = !isDeepStrictEqual(files, await textsOf(base, isMavenFile));
    const earlier =
      isEdited &&
      (await storeFor({ ...setup, change: NO_CHANGE, tested: base }, maven).catch((error) => {
        if (!(error instanceof PermanentError)) throw error;
      }));
    if (earlier) await cp(earlier.folder, draft, { recursive: true });
    else await startStore(setup, await findMaven(setup), draft);
    await new Resolution(setup, maven, draft, scratch).resolve(calls);
  });
}

/**
 * Maven cannot say what a build needs without running the project's extensions and plugins. So
 * the build is rehearsed with no network, what it lacked is downloaded, and it is rehearsed again.
 */
class Resolution {
  private readonly asked = new Set<string>();
  private poms: EffectivePom[] = [];
  private refusal?: PermanentError;
  private readonly copy: string;

  constructor(
    private readonly setup: Setup,
    private readonly maven: Maven,
    private readonly store: string,
    private readonly scratch: string,
  ) {
    this.copy = join(scratch, 'workspace');
  }

  async resolve(calls: MavenCall[]): Promise<void> {
    await this.checkOutWithoutCode();
    const [first] = calls as [MavenCall];
    const goal = `${HELP.groupId}:${HELP.artifactId}:${HELP.version}:effective-pom`;
    const output = 'sparc-effective-pom.xml';
    const model = await this.rehearse(first, `${goal} -Doutput=${INSIDE.repo}/${output}`);
    const xml = await readReportFile(join(this.copy, output), this.setup.settings.outputLimitBytes);
    if (!xml) {
      throw (
        this.refusal ??
        new PermanentError(
          `Maven cannot read the project:\n${tidier([])(errorLines(model) || model)}`,
        )
      );
    }
    this.poms = readEffectivePoms(xml);

    const pastTests = calls.some(({ goals }) => goals.some(({ text }) => PAST_TESTS.test(text)));
    await this.download([
      ...this.poms.map((pom) => wishForDependencies(pom, (one) => this.isOutside(one))),
      ...this.wishesFor(this.poms.flatMap((pom) => pluginsOf(pom, pastTests))),
    ]);

    // Surefire looks for its provider only when it has a test.
    const probes = this.poms.flatMap(({ build }) => build?.testSourceDirectory ?? []).map(quote);
    const addProbes = `for folder in ${probes.join(' ')}; do mkdir -p "$folder"; echo 'public class ${PROBE} {}' >"$folder/${PROBE}.java"; done`;
    const probing = `-Dtest=${PROBE} -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false -Dmaven.compiler.failOnError=false`;
    for (const call of calls) {
      const rest = `${joinWords(call.goals)} ${probing} ${call === first ? SKIP_CHECKS : NO_LICENCES}`;
      const printed = await this.rehearse(call, rest, `${addProbes}; rm -f ${output}`);
      // What only a check lacks fails that check, on the base too.
      if (call === first && this.refusal && missingIn(errorLines(printed)).some(this.isOutside)) {
        throw this.refusal;
      }
    }
  }

  /** What is downloaded must not depend on whether this commit compiles. */
  private async checkOutWithoutCode(): Promise<void> {
    const { base, change } = this.setup;
    const skeleton = new Map<string, FileContent | null>(partOf(change, isMavenFile));
    for (const path of pathsOf(base).filter(isJvmCode)) skeleton.set(path, null);
    await mkdir(this.copy);
    await base.checkOut(this.copy, skeleton);
  }

  /** Runs Maven until it lacks nothing that can be had, and returns what it last printed. */
  private async rehearse(call: MavenCall, rest: string, first = ''): Promise<string> {
    const { setup, scratch } = this;
    const { settings, slots, signal } = setup;
    const copy = {
      folder: this.copy,
      scratch,
      environment: offlineMaven(this.maven, this.store, ''),
    };
    const mvn = `${joinWords(call.variables)} mvn -B -o --fail-never ${joinWords(call.options)} ${rest}`;
    const job = {
      script: [first, enter(call.folder), `${mvn} 2>&1`].join('\n'),
      directory: setup.directory,
      timeLimitMs: settings.installTimeLimitMs,
    };
    for (let round = 1; ; round++) {
      setup.onProgress('Asking Maven what the build needs');
      const exit = await slots.use(signal, () => runScript(setup, copy, job));
      if (exit.limit) {
        const reason = describeLimit(exit, settings, 'SPARC_REPO_INSTALL_SECONDS');
        throw new PermanentError(`Asking Maven what the build needs ${reason}.`);
      }
      // Maven also warns of plugins that it merely looks at.
      const isStopped = missingIn(errorLines(exit.stdout)).length > 0;
      const wishes = isStopped ? this.wishesFor(this.withOtherPlugins(missingIn(exit.stdout))) : [];
      if (wishes.length === 0 || round === MOST_ROUNDS) return exit.stdout;
      await this.download(wishes);
    }
  }

  /** A build that wants a plugin of a later phase, as to check its plan, names them one at a time. */
  private withOtherPlugins(missing: MavenArtifact[]): MavenArtifact[] {
    const bound = this.poms.flatMap((pom) => pluginsOf(pom, true));
    const names = new Set(missing.map(nameOf));
    return bound.some((plugin) => names.has(nameOf(plugin))) ? [...missing, ...bound] : missing;
  }

  private readonly isOutside = ({ groupId, artifactId, version }: MavenArtifact): boolean =>
    !this.poms.some(
      (pom) => pom.groupId === groupId && pom.artifactId === artifactId && pom.version === version,
    );

  private wishesFor(artifacts: MavenArtifact[]): string[] {
    return artifacts
      .filter((one) => isPlain(one) && this.isOutside(one))
      .filter((one) => !this.asked.has(nameOf(one)) && this.asked.add(nameOf(one)))
      .map((one) => wishForArtifact(one));
  }

  /** An artifact that does not exist matters only if the build turns out to need it. */
  private async download(wishes: string[]): Promise<void> {
    try {
      await downloadWishes(
        this.setup,
        await findMaven(this.setup),
        wishes,
        this.store,
        this.scratch,
      );
    } catch (error) {
      if (!(error instanceof NotInstalled)) throw error;
      this.refusal = error;
    }
  }
}

const errorLines = (printed: string): string =>
  printed.match(/^\[(?:ERROR|FATAL)\][ \t]+\S.*/gm)?.join('\n') ?? '';
