import type { KnownNames, TestPlan } from '../../domain/ports/project-runner';
import type { Workspace } from '../../domain/ports/repo';
import { isNamedAs } from '../../domain/repo/file-names';
import { joinPath, nameOf } from '../../domain/repo/paths';

const SHARED_FILE = /^(?:pyproject\.toml|setup\.cfg|tox\.ini)$/;
const TOOL_SECTION = /^\[+(?:tool\.)?(?:ruff|mypy|pyright|flake8|black|isort|ty)\b/;
const RUN_SCRIPT = /\b(?:node|tsx|python3?|sh|bash) +([\w./-]+)/g;

const toolSections = (text = ''): string =>
  text
    .split(/^(?=\[)/m)
    .filter((section) => TOOL_SECTION.test(section))
    .map((section) => section.trim())
    .join('\n');

/** The changed files that decide what a check accepts: its settings, and the scripts that it runs. */
export async function checkSettingsIn(
  { base, change }: Workspace,
  plan: TestPlan,
  known: KnownNames,
): Promise<string[]> {
  if (plan.checks.length === 0) return [];
  const { directory = '' } = plan;
  const commands = plan.checks.map(({ command }) => command).join('\n');
  const scripts = scriptsOf(await base.readText(joinPath(directory, 'package.json') ?? ''));
  const called = Object.entries(scripts).filter(([name]) => commands.split(/\s+/).includes(name));
  const all = [commands, ...called.map(([, script]) => script)].join('\n');
  const run = new Set(
    [...all.matchAll(RUN_SCRIPT)].map(([, path = '']) => joinPath(directory, path)),
  );
  const changed = base.with(change);
  const found: string[] = [];
  for (const path of change.keys()) {
    const setsTool =
      SHARED_FILE.test(nameOf(path)) &&
      toolSections(await base.readText(path)) !== toolSections(await changed.readText(path));
    if (setsTool || run.has(path) || isNamedAs(known, 'checkSettings', path)) found.push(path);
  }
  return found;
}

function scriptsOf(manifest = '{}'): Record<string, string> {
  try {
    return (JSON.parse(manifest) as { scripts?: Record<string, string> }).scripts ?? {};
  } catch {
    return {};
  }
}
