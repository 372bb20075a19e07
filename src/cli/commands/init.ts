import { findOffers, offerOf, tryChoice, type ProviderSetup } from '../../app/model-setup';
import { ownVariables, settingsFile } from '../../config';
import { readEnvFile } from '../../config/reader';
import { saveSettings } from '../../config/settings-file';
import { EXIT, fileProblemOf } from '../failures';
import type { Invocation } from '../invocation';
import { checkList } from '../output/terminal';
import { safeLine } from '../output/safe-text';
import { chooseModel, namedIn, variablesOf, type InitFlags, type InitContext } from './init-choice';
import { Questions } from './init-questions';
import { CONTAINER_CAVEAT, sandboxAdvice } from './init-sandbox';

/** These describe one model, and would mislead about another. */
const OF_ONE_MODEL = ['SPARC_MODEL_CONTEXT', 'SPARC_MODEL_TOOLS', 'SPARC_MODEL_PRICE'];

export async function init(invocation: Invocation, flags: InitFlags): Promise<number> {
  const { terminal, activity, config } = invocation;
  if (flags.list) return list(invocation, flags);
  const mayAsk = process.stdin.isTTY && terminal.isWatched && !flags.yes && flags.keyFile !== '-';
  const questions = mayAsk ? new Questions(terminal) : undefined;
  invocation.onExit(() => Promise.resolve(questions?.close()));
  const setup = { invocation, flags, questions };
  const { model, access } = await chooseModel(setup);

  activity.begin(access ? 'Making one small call' : 'Checking the model');
  const trial = await tryChoice({ SPARC_MODEL: model, ...(access && variablesOf(access)) });
  activity.end();
  // A local model's note is only that it has yet to be downloaded.
  const hasFailed = access ? trial.result !== 'ok' : trial.result === 'wrong';
  if (hasFailed && !flags.saveAnyway) {
    terminal.error(trial.detail);
    if (!(await questions?.confirm('Save it anyway?', false))) {
      terminal.notice(
        'Nothing was saved. To save a model that does not answer, add --save-anyway.',
      );
      return EXIT.failed;
    }
  }

  const file = settingsFile();
  const before = readEnvFile(file);
  const keepsKey = access !== undefined && (await savesKey(setup, access));
  const changes: Record<string, string> = { SPARC_MODEL: trial.name ?? '' };
  if (access) {
    changes[access.urlVariable] = access.url ?? '';
    // The file's old key must not stay beside a new address.
    const isMoved = (access.url ?? '') !== (before[access.urlVariable] ?? '');
    if (keepsKey || isMoved) changes[access.keyVariable] = (keepsKey && access.key) || '';
  }
  try {
    saveSettings(file, changes);
  } catch (error) {
    throw new Error(`Cannot write ${file}: ${fileProblemOf(error)}.`);
  }
  questions?.close();

  activity.begin('Checking the sandbox');
  const unsavedKey = access?.key && !keepsKey ? access.keyVariable : undefined;
  const url = access?.url ?? (access?.provider === 'ollama' ? '127.0.0.1' : undefined);
  const server = access && url ? { variable: access.urlVariable, url } : undefined;
  const advice = await sandboxAdvice({ settingsFile: file, keyVariable: unsavedKey, server });
  activity.end();
  const saved = Object.keys(changes).filter((name) => changes[name] || before[name]);
  const checks = [
    { name: 'Model', result: trial.result, detail: trial.detail },
    {
      name: 'Saved',
      result: 'ok' as const,
      detail: `${saved.join(', ') || 'the defaults'} in ${file}`,
    },
    ...notesOn(changes, before, unsavedKey).map((detail) => ({
      name: 'Settings',
      result: 'note' as const,
      detail,
    })),
    ...advice.checks,
  ];
  const { container } = advice;
  if (flags.json) {
    terminal.json({ model: trial.name ?? 'local', file, saved, checks, container });
    return EXIT.ok;
  }
  const lines = checks.map(({ name, result, detail }) => ({ result, text: `${name}: ${detail}` }));
  terminal.result(checkList(lines, terminal.resultColors));
  const request = access
    ? '"What to change" --repo .'
    : '"Write a function slugify(title) that makes a URL slug"';
  terminal.result(
    container
      ? `\nIn your repository, this runs a task in a Linux container:\n\n${container}\n\n${CONTAINER_CAVEAT}`
      : `\nNext: ${config.command} run ${request} --out out`,
  );
  return EXIT.ok;
}

/** A key from `.env` may have come with the folder, so it is saved only on request. */
async function savesKey(
  { flags, questions }: InitContext,
  access: ProviderSetup,
): Promise<boolean> {
  const { key, keyFrom, keyVariable } = access;
  if (key === undefined) return false;
  if (keyFrom === 'the settings file') return true;
  if (flags.saveKey !== undefined || keyFrom === undefined) return flags.saveKey ?? true;
  const usual = keyFrom !== '.env';
  return questions?.confirm(`Save ${keyVariable} from ${keyFrom} too?`, usual) ?? usual;
}

/** What could keep the next command from using the settings as they were tried. */
function notesOn(
  changes: Record<string, string>,
  before: Record<string, unknown>,
  unsavedKey?: string,
): string[] {
  const overruled = Object.keys(changes).filter((name) => {
    const given = ownVariables()[name]?.trim().replace(/\/$/, '');
    return (
      name !== unsavedKey && given !== undefined && given !== changes[name]?.replace(/\/$/, '')
    );
  });
  const isNewModel = changes.SPARC_MODEL !== before.SPARC_MODEL;
  const kept = OF_ONE_MODEL.filter((name) => isNewModel && before[name]);
  return [
    ...overruled.map((name) => `${name} in your environment wins over the file. Unset it.`),
    ...kept.map((name) => `The file still sets ${name}. Check that it suits this model.`),
    ...(unsavedKey ? [`${unsavedKey} is not saved, so set it wherever you run a task.`] : []),
  ];
}

async function list({ terminal, activity }: Invocation, flags: InitFlags): Promise<number> {
  const { provider } = namedIn(flags);
  activity.begin('Looking for keys and for Ollama');
  const offers = provider && provider !== 'local' ? [await offerOf(provider)] : await findOffers();
  activity.end();
  const models = offers.flatMap((offer) => offer.models.map((it) => `${offer.provider}:${it}`));
  for (const problem of new Set(offers.flatMap((it) => it.problem ?? []))) terminal.notice(problem);
  if (flags.json) terminal.json({ providers: offers });
  else if (models.length > 0) terminal.result(models.map(safeLine).join('\n'));
  else terminal.notice('No provider lists a model.');
  return models.length > 0 ? EXIT.ok : EXIT.failed;
}
