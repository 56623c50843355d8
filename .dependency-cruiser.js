// The rules that need the whole import graph. Those about a single import are in eslint.config.js.
export default {
  forbidden: [
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    {
      name: 'client-loads-no-server',
      comment: 'Only `serve` and `demo` need the server, and they load it with a dynamic import().',
      severity: 'error',
      from: { path: '^apps/cli/src/', pathNot: '^apps/cli/src/demo/' },
      to: { path: '^libs/controllers/|^libs/runtime/src/reconciler|@nestjs/', reachable: true },
    },
    {
      name: 'every-import-resolves',
      comment: 'An import that cannot be followed would hide from the rules above.',
      severity: 'error',
      from: {},
      to: { couldNotResolve: true },
    },
  ],
  options: {
    tsPreCompilationDeps: true,
    exclude: { dynamic: true },
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['unmoor-source', 'import', 'node', 'types', 'default'],
    },
  },
};
