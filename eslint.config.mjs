import { dirname, relative, resolve, sep } from 'node:path';
import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const SOURCE = ['src/**/*.ts', 'workflows/**/*.ts', 'activities/**/*.ts', 'ui/**/*.{ts,tsx}'];

// Each layer, and the layers that it may import. src/app and src/config are the composition root.
const LAYERS = {
  'src/domain': [],
  'src/jsonrpc': [],
  'src/a2a': ['jsonrpc', 'domain'],
  'src/mcp': ['a2a', 'domain'],
  'src/http': ['mcp', 'a2a', 'jsonrpc', 'domain'],
  'src/hosts': ['http', 'a2a', 'jsonrpc', 'domain'],
  'src/nest': ['root', 'http', 'a2a', 'jsonrpc', 'domain'],
  'src/cli': [
    'secrets',
    'root',
    'workspace',
    'forge',
    'judge',
    'nest',
    'mcp',
    'hosts',
    'http',
    'a2a',
    'jsonrpc',
    'domain',
  ],
  'src/temporal': ['domain'],
  'src/syntax': ['domain'],
  'src/judge': ['syntax', 'domain'],
  'src/model': ['secrets', 'syntax', 'domain'],
  'src/secrets': ['domain'],
  'src/scratch': [],
  'src/sandbox': ['scratch', 'domain'],
  'src/workspace': ['scratch', 'secrets', 'domain'],
  'src/toolchains': ['scratch', 'sandbox', 'syntax', 'domain'],
  'src/tools': ['workspace', 'secrets', 'domain'],
  'src/forge': ['workspace', 'domain'],
  'src/telemetry': ['domain'],
  'src/store': ['domain'],
  'src/webhooks': ['domain'],
  activities: ['judge', 'domain'],
  workflows: ['domain'],
};

// The layers that may import no package but these.
const PACKAGES = {
  'src/domain': [],
  'src/jsonrpc': [],
  workflows: ['@temporalio/workflow', '@temporalio/common'],
};

// A2A's parameters are checked with class-validator. Behind that edge, schemas are zod's.
const ONLY_IN = { 'class-validator': 'src/a2a' };

function layerOf(path) {
  const [top, next] = relative(import.meta.dirname, path).split(sep);
  if (top !== 'src') return top;
  return `src/${next}` in LAYERS ? next : 'root';
}

const importsRunOneWay = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const own = layerOf(context.filename);
    const folder = own in LAYERS ? own : `src/${own}`;
    if (!(folder in LAYERS)) return {};
    const check = (node) => {
      const target = node.source?.value;
      if (typeof target !== 'string') return;
      const isPackage = !target.startsWith('.');
      const layer = isPackage ? target : layerOf(resolve(dirname(context.filename), target));
      const isActivityType =
        own === 'workflows' && layer === 'activities' && node.importKind === 'type';
      const allowed = isPackage
        ? (PACKAGES[folder]?.includes(target) ?? (ONLY_IN[target] ?? folder) === folder)
        : layer === own || isActivityType || LAYERS[folder].includes(layer);
      if (!allowed) context.report({ node, message: `${folder} may not import ${layer}.` });
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
    };
  },
};

export default tseslint.config(
  { ignores: ['dist', 'coverage', 'out', '.sparc', '.venv'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommended],
    rules: {
      '@typescript-eslint/no-unused-vars': [
        'error',
        { argsIgnorePattern: '^_', ignoreRestSiblings: true },
      ],
    },
  },
  {
    files: SOURCE,
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { sparc: { rules: { 'imports-run-one-way': importsRunOneWay } } },
    rules: {
      'sparc/imports-run-one-way': 'error',
      '@typescript-eslint/consistent-type-imports': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      'no-restricted-properties': [
        'error',
        {
          object: 'process',
          property: 'env',
          message: 'Only src/config/index.ts reads the environment.',
        },
      ],
    },
  },
  { files: ['src/config/index.ts'], rules: { 'no-restricted-properties': 'off' } },
  // Tests read JSON off the wire, where a type would only repeat the assertion.
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
);
