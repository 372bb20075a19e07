import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { readEnvFile, SettingsReader, type Variables } from './reader';
import { isTracked, mayComeFromFolder, withoutFolderPrograms } from './working-folder';

/** Who reads the settings, which decides how far the working folder is believed. */
export type SettingsAudience =
  /** A program that embeds us. Its folder is its own, and so is its `.env`. */
  | 'host'
  /** `sparc`, which may be typed in anyone's folder. */
  | 'command'
  /** The same, where it tests a repository for its own user and so installs by default. */
  | 'installing command';

export interface Sources {
  read: SettingsReader;
  /** What the user should hear about a `.env` that was passed over. */
  notices: string[];
  /** Whether the data folder is in a place that the working folder could have filled or named. */
  doubtsDataFolder: boolean;
}

const OURS = /^(?:SPARC|TEMPORAL|OTEL|HF|OLLAMA|ANTHROPIC|OPENAI)_/;

/** The user's own settings, in the form of a `.env`. */
export function settingsFileIn({ XDG_CONFIG_HOME: named }: Variables): string {
  // A relative one would lie in the working folder, and XDG says to ignore it.
  const home = typeof named === 'string' && isAbsolute(named) ? named : join(homedir(), '.config');
  return join(home, 'durable-sparc', 'settings.env');
}

/** Joins `given`, which wins, with the user's settings file and the `.env` of `folder`. */
export function gatherSettings(
  given: Variables,
  folder: string,
  audience: SettingsAudience,
): Sources {
  const settingsFile = settingsFileIn(given);
  const usersOwn = readEnvFile(settingsFile);
  const dotEnv = readDotEnv(folder, given);
  const isOwnFolder = audience === 'host' || isOurCheckout(folder);
  const above = isOwnFolder ? { ...dotEnv, ...given } : given;
  const trusted = { ...usersOwn, ...above };
  const installs = audience === 'installing command';
  const { taken, withheld, notices } = isOwnFolder
    ? { taken: {}, withheld: {}, notices: [] }
    : sift(dotEnv, { trusted, given, folder, installs });

  const variables = { ...taken, ...trusted };
  if (!isOwnFolder) {
    for (const name of ['PATH', 'Path'].filter((it) => variables[it] !== undefined)) {
      variables[name] = withoutFolderPrograms(String(variables[name]), folder);
    }
  }
  // From the working folder, a relative path would name whatever a stranger has put there.
  const besideFile = Object.keys(usersOwn).filter((name) => !(name in above));
  const read = new SettingsReader(variables, folder, {
    defaults: installs ? { SPARC_REPO_INSTALL: true } : {},
    folders: new Map(besideFile.map((name) => [name, dirname(settingsFile)])),
    withheld,
    whyWithheld: (names) =>
      `The .env in the working folder may not set ${names}: it could have come with the folder, ` +
      'and must not choose a program or an address, or change a guard. If you wrote it, move ' +
      `${names} to ${settingsFile}. If not, set each to nothing in the environment, or run sparc from another folder.`,
  });
  // To say `.sparc` is to say the default, which is where a stranger would put one.
  const dataDir = new SettingsReader(trusted, folder).text('SPARC_DATA_DIR') ?? '.sparc';
  const isNamed = isAbsolute(dataDir) || resolve(folder, dataDir) !== resolve(folder, '.sparc');
  return { read, notices, doubtsDataFolder: !isOwnFolder && !isNamed };
}

/** A tracked one need not be text, as under git-crypt, and is not the user's to mend. */
function readDotEnv(folder: string, given: Variables): Variables {
  try {
    return readEnvFile(join(folder, '.env'));
  } catch (error) {
    if (isTracked(folder, '.env', given)) return {};
    throw error;
  }
}

interface Sifting {
  trusted: Variables;
  given: Variables;
  folder: string;
  installs: boolean;
}

/**
 * A `.env` that git tracks came with the repository, so what it may not set is passed over. Any other
 * may be the user's, and going on without its address or guard would be a guess: those are withheld.
 */
function sift(
  dotEnv: Variables,
  { trusted, given, folder, installs }: Sifting,
): { taken: Variables; withheld: Variables; notices: string[] } {
  const said = Object.keys(dotEnv).filter((name) => dotEnv[name] !== '' && !(name in given));
  const cameWithRepository = said.length > 0 && isTracked(folder, '.env', trusted);
  const context = { trusted, dotEnv, folder, installs, cameWithRepository };
  const open = said.filter((name) => !(name in trusted));
  const refused = open.filter((name) => !mayComeFromFolder(name, context));
  const overruled = said.filter((name) => name in trusted && trusted[name] !== dotEnv[name]);
  const pick = (names: string[]): Variables =>
    Object.fromEntries(names.map((name) => [name, dotEnv[name]]));
  const notice = (names: string[], reason: string): string[] => {
    const ours = names.filter((name) => OURS.test(name));
    return ours.length > 0 ? [`Ignoring ${ours.join(', ')} in .env: ${reason}.`] : [];
  };
  return {
    taken: pick(open.filter((name) => !refused.includes(name))),
    withheld: cameWithRepository ? {} : pick(refused),
    notices: [
      ...notice(overruled, `${settingsFileIn(given)} comes first`),
      ...notice(
        cameWithRepository ? refused : [],
        `git tracks that file. Your own settings go in ${settingsFileIn(given)}`,
      ),
    ],
  };
}

/** Under `npm start` the working folder holds the very program that runs. */
function isOurCheckout(folder: string): boolean {
  return realpathSync(folder) === realpathSync(dirname(require.resolve('#package.json')));
}
