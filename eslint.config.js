import { builtinModules } from 'node:module';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';
import kubeFleetFields from './scripts/lint-kubefleet-fields.js';

// Imports point down this list only. .dependency-cruiser.js has the rules that need the whole import graph.
const LAYERS = [
  'libs/testing',
  'apps/cli',
  'apps/hub',
  'libs/services',
  'libs/controllers',
  'libs/pods',
  'libs/fake-fleet',
  'libs/runtime',
  'libs/fleet',
  'libs/manifests',
  'libs/kubefleet',
  'libs/store',
  'libs/engine',
  'libs/api',
];
const PURE = ['libs/engine/src', 'libs/fleet/src', 'libs/kubefleet/src/scheduler', 'libs/pods/src/decision'];
const SIMULATED = ['controllers', 'pods', 'fake-fleet', 'runtime', 'fleet', 'kubefleet', 'engine'];
const NODE_MODULE = `node:|(${builtinModules.join('|')})$`;
const BY_ALIAS = { regex: '^\\.\\./.*\\b(src|test|e2e)/', message: 'Reach another layer through its #alias.' };

function importRules(folder, ...more) {
  const index = LAYERS.findIndex((layer) => folder.startsWith(`${layer}/`));
  const above = LAYERS.slice(0, index).map((path) => path.split('/')[1]);
  const patterns = [
    BY_ALIAS,
    ...above.map((name) => ({ regex: `^#${name}/`, message: `${folder} may not import from the layers above it.` })),
    ...more,
  ];
  if (folder.startsWith('libs/')) patterns.push({ regex: '^@nestjs/', message: 'Nest stays in apps/hub.' });
  return { files: [`${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', '.cache'] },
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { globals: { process: 'readonly', URL: 'readonly' } } },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: ['./tsconfig.test.json', './apps/dashboard/tsconfig.json'] } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      // The classes in libs/api only describe plain objects, which are safe to spread and to write as literals.
      '@typescript-eslint/no-misused-spread': 'off',
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
    },
  },
  ...LAYERS.map((layer) => importRules(`${layer}/src`)),
  ...PURE.map((folder) =>
    importRules(folder, {
      regex: `^(${NODE_MODULE}|#store/|#runtime/|#kubefleet/lists)`,
      message: `${folder} does no I/O.`,
    }),
  ),
  {
    files: ['{apps,libs}/*/src/**/*.ts'],
    ignores: ['libs/{kubefleet,testing}/**'],
    plugins: { unmoor: { rules: { 'kubefleet-fields': kubeFleetFields } } },
    rules: {
      'unmoor/kubefleet-fields': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector:
            ':matches(Literal[value=/kubernetes-fleet\\.io/], TemplateElement[value.raw=/kubernetes-fleet\\.io/])',
          message: "KubeFleet's groups, labels and finalizers are named in libs/kubefleet.",
        },
      ],
    },
  },
  {
    files: ['apps/dashboard/src/**/*.{ts,tsx}'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            BY_ALIAS,
            { regex: `^(#(?!api/)|${NODE_MODULE})`, message: 'The page runs in a browser, and knows only libs/api.' },
          ],
        },
      ],
    },
  },
  {
    // Time and chance come in as arguments, so that a run can be replayed.
    files: SIMULATED.map((name) => `libs/${name}/src/**`),
    ignores: ['libs/runtime/src/runtime.ts'],
    rules: {
      'no-restricted-globals': ['error', 'setTimeout', 'setInterval', 'performance'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now' },
        { object: 'Math', property: 'random' },
      ],
    },
  },
  {
    files: ['e2e/simulator/checker/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: '^#|/libs/', message: 'The checker shares no code with what it checks.' }] },
      ],
    },
  },
  {
    // Tests need no annotations, and reach into untyped JSON.
    files: ['**/test/**/*.ts', 'libs/testing/**/*.ts', 'e2e/**/*.ts', 'bench/**/*.ts'],
    rules: Object.fromEntries(
      [
        'explicit-function-return-type',
        'no-explicit-any',
        'no-non-null-assertion',
        'no-unsafe-argument',
        'no-unsafe-assignment',
        'no-unsafe-call',
        'no-unsafe-member-access',
        'no-unsafe-return',
        'restrict-template-expressions',
      ].map((rule) => [`@typescript-eslint/${rule}`, 'off']),
    ),
  },
);
