// Starting Node's ES module loader and compiling belay take longer than a search or a hook itself. So the hook and the
// quick commands are also built as single scripts with their bytecode beside them, which start.cjs runs.
import { copyFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';

const { bytecodePath } = createRequire(import.meta.url)('../src/start/start.cjs');

/** The modules of the commands that src/start/belay.cjs names. */
const QUICK_COMMANDS = /\/(?:memory\/(?:search|show)|watch\/status)\.ts$/;

const onlyQuickCommands = {
  name: 'only-quick-commands',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.?\// }, ({ kind, importer, path }) => {
      const unreachable =
        kind === 'dynamic-import' && importer.includes('/src/cli/commands/') && !QUICK_COMMANDS.test(path);
      return unreachable ? { path, external: true } : undefined;
    });
  },
};

const SLOW_BUILT_INS = ['node:child_process', 'node:crypto'];

/** A script cannot `import`, so Node's modules are fetched instead: the slow ones only when a member is used. */
const builtInsOnDemand = {
  name: 'built-ins-on-demand',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: 'built-in' }));
    bundler.onLoad({ filter: /./, namespace: 'built-in' }, async ({ path }) => {
      const module = `process.getBuiltinModule('${path}')`;
      if (!SLOW_BUILT_INS.includes(path)) return { contents: `module.exports = ${module};` };
      const members = Object.entries(await import(path)).map(([name, value]) =>
        /^[a-z]/.test(name) && typeof value === 'function'
          ? `${name}: (...all) => ${module}.${name}(...all)`
          : `get ${name}() { return ${module}.${name}; }`,
      );
      return { contents: `module.exports = { ${members.join(',\n')} };` };
    });
  },
};

async function buildScript(name, entry, options, plugins) {
  const { outputFiles } = await build({
    ...options,
    entryPoints: [entry],
    splitting: false,
    write: false,
    banner: { js: "(async (require, moduleUrl) => { 'use strict';" },
    footer: { js: '})' },
    define: { ...options.define, 'import.meta.url': 'moduleUrl' },
    supported: { 'dynamic-import': false },
    plugins: [...plugins, builtInsOnDemand],
  });
  const source = outputFiles[0].text.replace(/^#!.*\n/, '');
  const path = `dist/${name}.script.js`;
  writeFileSync(path, source);
  // Every function is compiled now. V8 accepts bytecode only under the flags that it was saved with.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: path });
  setFlagsFromString('--lazy');
  writeFileSync(bytecodePath(path), script.createCachedData());
}

export async function buildQuickStart(options) {
  await Promise.all([
    buildScript('quick', 'src/cli/main.ts', options, [onlyQuickCommands]),
    buildScript('hook', 'src/hook/main.ts', options, []),
  ]);
  for (const name of ['start', 'belay', 'hook']) copyFileSync(`src/start/${name}.cjs`, `dist/${name}.cjs`);
}
