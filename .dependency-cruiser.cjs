// The layers of docs/architecture.md. Each may import itself and what is listed.
const LAYERS = {
  rl: [],
  runs: [],
  shared: ['protocol.ts'],
  config: ['rl', 'runs'],
  analysis: ['rl', 'config', 'runs', 'rewards', 'shared/format.ts'],
  rewards: ['runs/io'],
  train: ['rl', 'config', 'runs', 'rewards'],
  service: ['rl', 'runs', 'analysis', 'protocol.ts'],
  cli: ['rl', 'rewards', 'config', 'runs', 'analysis', 'service', 'train', 'shared'],
  extension: [
    'config',
    'runs',
    'service',
    'shared',
    'protocol.ts',
    'train/(installation|hub/cache).ts',
    'rewards/(interpreter|messages).ts',
    'analysis/what-if/arguments.ts',
  ],
};

const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const inSource = (names) => `^src/(${names.join('|')})(/|$)`;
const onlyImporter = (name, folder, packages) =>
  rule(name, { pathNot: folder }, { path: packages });

module.exports = {
  forbidden: [
    ...Object.entries(LAYERS).map(([layer, allowed]) =>
      rule(
        `layer-${layer}`,
        { path: `^src/${layer}/` },
        { path: '^(src|webview)/', pathNot: inSource([layer, ...allowed]) },
      ),
    ),
    rule(
      'layer-webview',
      { path: '^webview/' },
      { path: '^src/', pathNot: inSource(['protocol.ts', 'rl', 'shared']) },
    ),
    rule('layer-library', { path: '^src/index.ts' }, { pathNot: '^src/rl/' }),
    rule('protocol-is-types', { path: '^src/protocol.ts' }, { dependencyTypesNot: ['type-only'] }),
    rule(
      'service-runs-in-its-thread',
      { path: '^src/extension/' },
      { path: '^src/service/', dependencyTypesNot: ['type-only'] },
    ),
    rule('maths-is-pure', { path: '^src/(rl|shared)/' }, { pathNot: '^src/' }),
    rule('no-zod-in-webview', { path: '^webview/' }, { path: 'node_modules/zod/' }),
    onlyImporter('only-train-imports-tfjs', '^src/train/', '@tensorflow/'),
    onlyImporter('only-extension-imports-vscode', '^src/extension/', '^vscode$|@types/vscode/'),
    onlyImporter(
      'only-controls-import-toolkit',
      '^webview/controls/',
      '@vscode/webview-ui-toolkit',
    ),
    rule('no-cycles', {}, { circular: true }),
    rule('resolvable', {}, { couldNotResolve: true, pathNot: '^vscode$' }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'default', 'types'],
      extensions: ['.ts', '.tsx', '.js', '.d.ts'],
    },
  },
};
