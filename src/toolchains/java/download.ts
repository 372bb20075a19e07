import { cp, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { writeFiles } from '../../sandbox/run-folder';
import { download } from '../installer';
import { INSIDE } from '../places';
import type { Host } from '../toolchain';
import {
  type MavenArtifact,
  coordinatesXml,
  dependenciesXml,
  type EffectivePom,
} from './artifacts';
import { type Maven, programEnv, programMounts, repositoryAccess } from './maven';

const DEPENDENCY_PLUGIN = {
  groupId: 'org.apache.maven.plugins',
  artifactId: 'maven-dependency-plugin',
  version: '3.6.1',
};
export const HELP = { ...DEPENDENCY_PLUGIN, artifactId: 'maven-help-plugin', version: '3.4.0' };
const WISHES = '/sparc/wishes';

// Maven notes where each file came from, which may hold a token, and offline it would refuse a
// file from a repository that it no longer knows. Versions are kept as if installed here.
const FORGET_SOURCES = `
find . \\( -name _remote.repositories -o -name '*.lastUpdated' -o -name resolver-status.properties \\) -delete
find . -name 'maven-metadata-*.xml' ! -name maven-metadata-local.xml \\
  -exec sh -c 'mv "$0" "\${0%/*}/maven-metadata-local.xml"' {} \\;`;

function runs(goal: string, configuration: string): string {
  const execution = `<phase>validate</phase><goals><goal>${goal}</goal></goals><configuration>${configuration}</configuration>`;
  return `<build><plugins><plugin>${coordinatesXml(DEPENDENCY_PLUGIN)}<executions><execution>${execution}</execution></executions></plugin></plugins></build>`;
}

/** A module that fetches one artifact and, if `transitive`, all that it depends on. */
export function wishForArtifact(artifact: MavenArtifact, transitive = true): string {
  const { groupId, artifactId, version, type = 'jar', classifier } = artifact;
  const how = `<packaging>${type}</packaging><transitive>${transitive}</transitive>`;
  return runs('get', coordinatesXml({ groupId, artifactId, version, classifier }) + how);
}

/** A module that fetches a project's dependencies, in the versions that Maven would choose for it. */
export function wishForDependencies(
  pom: EffectivePom,
  isWanted: (dependency: MavenArtifact) => boolean,
): string {
  const managed = dependenciesXml(pom.dependencyManagement, isWanted);
  const resolve = runs('resolve', '<silent>true</silent>');
  return `<dependencyManagement>${managed}</dependencyManagement>${dependenciesXml(pom, isWanted)}${resolve}`;
}

/**
 * Fills the local repository `store`. The Maven that has the network sees only POMs written here,
 * so it loads none of a project's extensions, plugins or JVM options.
 */
export async function downloadWishes(
  host: Host,
  maven: Maven,
  wishes: string[],
  store: string,
  scratch: string,
): Promise<void> {
  const pom = (name: string, body: string): string =>
    `<project><modelVersion>4.0.0</modelVersion><groupId>sparc</groupId><artifactId>${name}</artifactId>` +
    `<version>0</version><packaging>pom</packaging>${body}</project>`;
  const modules = wishes.map((_, at) => `<module>${at}</module>`).join('');
  const folder = await mkdtemp(join(scratch, 'wishes-'));
  await writeFiles(folder, {
    'pom.xml': pom('wishes', `<modules>${modules}</modules>`),
    ...Object.fromEntries(wishes.map((wish, at) => [`${at}/pom.xml`, pom(`wish-${at}`, wish)])),
  });
  const script = [
    `(cd ${WISHES} && mvn -B -q --fail-at-end -Dmaven.repo.local=${INSIDE.packages} validate) || status=$?`,
    FORGET_SOURCES,
    'exit "${status:-0}"',
  ].join('\n');
  const step = {
    name: 'Maven',
    script,
    mounts: [...programMounts(maven), { at: WISHES, host: folder, writable: true }],
    env: programEnv(maven),
    access: await repositoryAccess(host, maven),
  };
  await download(host, step, store, scratch);
}

/** Puts the plugins that every download needs in a new store. They are fetched once. */
export async function startStore(host: Host, maven: Maven, store: string): Promise<void> {
  const { folder } = await host.cache.entry(['maven-tools', HELP], host.signal, (draft, scratch) =>
    downloadWishes(host, maven, [wishForArtifact(HELP)], draft, scratch),
  );
  await cp(folder, store, { recursive: true });
}
