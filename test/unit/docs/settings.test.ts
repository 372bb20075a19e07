import { resolveSettings, withDefaults } from '../../../src/a2a/settings';
import { parseConfig, type Variables } from '../../../src/config';
import { readOwnForgeSettings } from '../../../src/config/repo';
import { SettingsReader } from '../../../src/config/reader';
import { DEFAULT_HTTP_SETTINGS } from '../../../src/http/options';
import { DEFAULT_STALL_MS } from '../../../src/model/providers/hosted-model';
import { SQLITE_POLL_MS } from '../../../src/store';
import { DEFAULT_PORTS } from '../../../src/temporal/embedded/embedded-temporal';
import { TEMPORAL_DEFAULTS } from '../../../src/temporal/settings';
import { resolveSettings as resolveRepoTests } from '../../../src/toolchains/settings';
import { POST_TIMEOUT_MS } from '../../../src/webhooks/sender';
import { codeIn, namesUnder, PAGES, rowsUnder, textOf } from './pages';

const PAGE = 'docs/reference/configuration.md';

/** The settings as the parts use them, each part's own defaults included. */
function inEffect(variables: Variables) {
  const { chosen: _, ...config } = parseConfig(variables, '/project');
  const { temporal, webhooks, worker, reconcileMs } = config;
  const { webhookRetry, ...workerDefaults } = TEMPORAL_DEFAULTS;
  return {
    ...config,
    ...withDefaults<object>(workerDefaults, { ...worker, ...temporal, reconcileMs }),
    worker: undefined,
    temporal: undefined,
    embedded: withDefaults<object>(DEFAULT_PORTS, temporal.embedded),
    agent: resolveSettings(config.agent),
    http: withDefaults(DEFAULT_HTTP_SETTINGS, config.http),
    repoTests: resolveRepoTests(config.repoTests),
    database: withDefaults({ pollMs: SQLITE_POLL_MS }, config.database),
    model: withDefaults({ stallMs: DEFAULT_STALL_MS }, config.model),
    webhooks: {
      ...withDefaults({ timeoutMs: POST_TIMEOUT_MS }, webhooks),
      retry: withDefaults(webhookRetry, webhooks.retry),
    },
    forge: readOwnForgeSettings(new SettingsReader(variables, '/project')),
  };
}

function namesRead() {
  const names = new Set<string>();
  parseConfig(new Proxy({}, { get: (_, name) => void names.add(String(name)) }));
  return [...names];
}

test('the reference has every setting that is read, and no other', () => {
  // The reference gives one rule for all the _DATA forms.
  const ours = namesRead().filter((name) => /^(?:SPARC_|TEMPORAL_|PORT$)(?!.*_DATA$)/.test(name));
  expect(new Set(namesUnder(PAGE, 'Variable'))).toEqual(new Set(ours));
});

test('no guide or example names a setting that is not read', () => {
  const pages = PAGES.filter((page) => /^README|^docs\/(?:guides|reference)/.test(page));
  const named = [...pages, '.env.example'].flatMap(
    (file) => textOf(file).match(/\bSPARC_[A-Z_]+/g) ?? [],
  );
  const read = namesRead();
  expect(named.filter((name) => !read.includes(name))).toEqual([]);
});

describe('setting a variable to its documented default changes nothing', () => {
  const literal = rowsUnder(PAGE, 'Variable')
    .filter(([, values]) => /^`[^`]+`(?:, `[^`]+`)*$/.test(values))
    .flatMap(([names, values]) => codeIn(names).map((name, at) => [name, codeIn(values)[at]]));

  test.each(literal)('%s=%s', (name, value) => {
    expect(value).toBeDefined();
    expect(inEffect({ [name]: value })).toEqual(inEffect({}));
  });
});
