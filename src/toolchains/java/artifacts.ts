import { XMLParser } from 'fast-xml-parser';

/** What Maven fetches, as a POM names it. */
export interface MavenArtifact {
  groupId?: string;
  artifactId?: string;
  version?: string;
  type?: string;
  classifier?: string;
}

export interface Dependency extends MavenArtifact {
  scope?: string;
  exclusions?: { exclusion?: MavenArtifact[] };
}

interface Dependencies {
  dependencies?: { dependency?: Dependency[] };
}

interface Plugin extends MavenArtifact, Dependencies {
  executions?: { execution?: { phase?: string }[] };
}

export interface EffectivePom extends MavenArtifact, Dependencies {
  dependencyManagement?: Dependencies;
  build?: { testSourceDirectory?: string; plugins?: { plugin?: Plugin[] } };
}

const PLUGINS = 'org.apache.maven.plugins';
const SUREFIRE = 'org.apache.maven.surefire';
const PROVIDERS = ['surefire-junit-platform', 'surefire-junit4'];
const NEVER_RUN = /^(?:none|(?:pre-|post-)?site|site-deploy)$/;
const AFTER_TESTS = /package$|integration-test$|^(?:verify|install|deploy)$|clean$/;
/** No `$`, so that Maven fills in none of the operator's variables, and no way out of a folder. */
const PLAIN = /^(?!.*\.\.)[\w.*+,()[\] -]+$/;
const FIELDS = ['groupId', 'artifactId', 'version', 'type', 'classifier', 'scope'] as const;

const parser = new XMLParser({
  parseTagValue: false,
  processEntities: false,
  isArray: (name) => /^(?:project|dependency|exclusion|plugin|execution)$/.test(name),
});

/** Reads what `help:effective-pom` writes. */
export function readEffectivePoms(xml: string): EffectivePom[] {
  const read = parser.parse(xml) as { project?: EffectivePom[]; projects?: typeof read };
  return read.projects?.project ?? read.project ?? [];
}

export const nameOf = ({ groupId, artifactId, type, classifier, version }: MavenArtifact): string =>
  [groupId, artifactId, type ?? 'jar', classifier, version].filter(Boolean).join(':');

export const isPlain = (artifact: Dependency): boolean =>
  FIELDS.map((field): unknown => artifact[field]).every(
    (value) => !value || (typeof value === 'string' && PLAIN.test(value)),
  );

/** The plugins that the build binds, and the providers that Surefire picks only once it has tests. */
export function pluginsOf(pom: EffectivePom, pastTests: boolean): MavenArtifact[] {
  const runs = ({ phase = '' }): boolean =>
    !NEVER_RUN.test(phase) && (pastTests || !AFTER_TESTS.test(phase));
  const plugins = (pom.build?.plugins?.plugin ?? []).filter((plugin) =>
    plugin.executions?.execution?.some(runs),
  );
  return plugins.flatMap(({ groupId = PLUGINS, artifactId, version = 'RELEASE', dependencies }) => [
    { groupId, artifactId, version },
    ...(dependencies?.dependency ?? []),
    ...(artifactId === 'maven-surefire-plugin' ? PROVIDERS : []).map((provider) => ({
      groupId: SUREFIRE,
      artifactId: provider,
      version,
    })),
  ]);
}

/** The artifacts that an offline Maven says it lacks. */
export function missingIn(printed: string): MavenArtifact[] {
  const complaint =
    /offline mode|POM for \S+ is missing|could not be resolved|No versions available|Error resolving version/;
  const coordinates =
    /(?<![\w.:/-])[\w.-]+:[\w.-]+:[\w-]+(?::[\w-]+)?:(?:[[(][\w., -]+[\])]|\w[\w.+-]*)/g;
  return printed
    .split('\n')
    .filter((line) => complaint.test(line))
    .flatMap((line) => {
      const [, groupId, artifactId] = /version for plugin '([^:]+):([^']+)'/.exec(line) ?? [];
      if (groupId) return [{ groupId, artifactId, version: 'RELEASE' }];
      const said = line.replace(/(?:execute goal|for project|POM for(?= \S+: )) \S+/g, '');
      return (said.match(coordinates) ?? []).map((name): MavenArtifact => {
        const [groupId, artifactId, type, ...rest] = name.replace(/\.$/, '').split(':');
        return { groupId, artifactId, type, version: rest.pop(), classifier: rest.pop() };
      });
    });
}

const element = (name: string, content?: string): string =>
  content ? `<${name}>${content}</${name}>` : '';

export const coordinatesXml = (artifact: Dependency): string =>
  FIELDS.map((field) => element(field, artifact[field])).join('');

/** Only the coordinates, of those that `isWanted`. */
export function dependenciesXml(
  list: Dependencies | undefined,
  isWanted: (dependency: Dependency) => boolean,
): string {
  const kept = (list?.dependencies?.dependency ?? []).filter(
    (one) => isPlain(one) && one.scope !== 'system' && isWanted(one),
  );
  const each = kept.map((one) => {
    const exclusions = (one.exclusions?.exclusion ?? [])
      .filter(isPlain)
      .map((exclusion) => element('exclusion', coordinatesXml(exclusion)));
    return element('dependency', coordinatesXml(one) + element('exclusions', exclusions.join('')));
  });
  return element('dependencies', each.join(''));
}
