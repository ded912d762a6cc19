// Starting Node's ES module loader and compiling belay take longer than a search or a hook itself.
// So the hook and the quick commands are also built as single scripts, which start.cjs runs with
// the bytecode that warm-up.mjs saves.
import { writeFileSync } from 'node:fs';
import { basename, relative, resolve } from 'node:path';
import { build } from './bundle.mjs';
import { warmUp } from './warm-up.mjs';

/**
 * The commands that src/start/belay.cjs names, each with the file in src/ui/cli/commands that
 * declares it.
 */
const QUICK_COMMANDS = {
  queue: 'attend',
  search: 'memory',
  sessions: 'memory',
  show: 'memory',
  status: 'watch',
};

/** Leaves out every other command's code, and the other files of declarations. */
const onlyCommand = (name, group) => ({
  name: 'only-command',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.?\// }, ({ kind, importer, path }) => {
      const action = kind === 'dynamic-import' && importer.includes('/src/ui/cli/commands/');
      const isOwn = path.endsWith(`/${name}.ts`) && !path.includes('/app/');
      if (action && !isOwn) return { path, external: true };
      const declares =
        importer.endsWith('/src/ui/cli/program.ts') && path.startsWith('./commands/');
      const file = basename(path, '.ts');
      return declares && file !== group ? { path: file, namespace: 'left-out' } : undefined;
    });
    // commands/run.ts must export addRunCommands, and so on. Any other name fails the build.
    bundler.onLoad({ filter: /./, namespace: 'left-out' }, ({ path }) => ({
      contents: `export function add${path[0].toUpperCase()}${path.slice(1)}Commands() {}`,
    }));
  },
});

/** Leaves out the capabilities that agents load on demand, bar those that `kept` matches. */
const onlyCapabilities = (kept) => ({
  name: 'only-capabilities',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\// }, ({ kind, importer, path }) => {
      const lazy = kind === 'dynamic-import' && /\/src\/agents\/\w+\/index\.ts$/.test(importer);
      return lazy && !kept?.test(path) ? { path, external: true } : undefined;
    });
  },
});

const SLOW_BUILT_INS = [
  'node:child_process',
  'node:crypto',
  'node:module',
  'node:net',
  'node:os',
  'node:timers/promises',
];

/**
 * A script cannot `import`, so Node's modules are fetched instead: the slow ones only when a
 * function is called.
 */
const builtInsOnDemand = {
  name: 'built-ins-on-demand',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path, kind }) => ({
      path,
      namespace: kind === 'require-call' ? 'required' : 'imported',
    }));
    bundler.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => {
      const module = `process.getBuiltinModule('${path}')`;
      const lazy = `new Proxy({}, { get: (_, name) => ${module}[name] })`;
      return { contents: `module.exports = ${SLOW_BUILT_INS.includes(path) ? lazy : module};` };
    });
    bundler.onLoad({ filter: /./, namespace: 'imported' }, async ({ path }) => {
      const members = Object.entries(await import(path)).map(([name, value]) => {
        if (name === 'default') return 'export default /* @__PURE__ */ load();';
        if (path === 'node:os' && name === 'homedir')
          return 'export const homedir = () => process.env.HOME || load().homedir();';
        const lazy =
          SLOW_BUILT_INS.includes(path) && /^[a-z]/.test(name) && typeof value === 'function';
        return `export const ${name} = ${lazy ? `(...all) => load().${name}(...all)` : `/* @__PURE__ */ member('${name}')`};`;
      });
      const helpers = `const load = () => process.getBuiltinModule('${path}'), member = (name) => load()[name];`;
      return { contents: [helpers, ...members].join('\n') };
    });
  },
};

/**
 * Modules that are slow to start and often not needed, each with the functions that others import
 * from it.
 */
const SLOW_MODULES = {
  'src/store/settings/schema.ts': ['parseConfig', 'withDefaults', 'invalidConfig'],
  'src/store/redact.ts': ['redact', 'redactCounted', 'redactBuiltIn', 'redactValue'],
  'src/ui/cli/wide-text.ts': ['measureWidth'],
};

/**
 * Starts such a module at the first call of one of its functions. A function that is not listed
 * fails the build.
 */
const modulesOnDemand = {
  name: 'modules-on-demand',
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ path, kind, resolveDir }) => {
      const file = relative('.', resolve(resolveDir, path));
      return kind === 'import-statement' && file in SLOW_MODULES
        ? { path: file, namespace: 'on-demand' }
        : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: 'on-demand' }, ({ path }) => ({
      contents: [
        `let loaded; const load = () => (loaded ??= require('./${path}'));`,
        ...SLOW_MODULES[path].map(
          (name) => `export const ${name} = (...all) => load().${name}(...all);`,
        ),
      ].join('\n'),
      resolveDir: resolve('.'),
    }));
  },
};

/** Only a hook that joins Codex's daemon needs this, so no other pays for reading it. */
const webSocketApart = {
  name: 'web-socket-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /^ws$/ }, ({ path }) => ({ path, namespace: 'apart' }));
    bundler.onLoad({ filter: /./, namespace: 'apart' }, () => ({
      contents:
        "export default process.getBuiltinModule('node:module')" +
        ".createRequire(import.meta.url)('./ws.cjs');",
    }));
  },
};

/** A script knows its own path, and making a URL of that would only cost time. */
const pathForUrl = {
  name: 'path-for-url',
  setup(bundler) {
    bundler.onLoad({ filter: /\/src\/os\/self\.ts$/ }, () => ({
      contents: `import { join } from 'node:path';
        export const distPath = (...parts) => join(scriptPath, '..', ...parts);`,
    }));
  },
};

// The first use of the real `performance` loads a dozen of Node's modules.
const CLOCK =
  'const performance = { now: () => process.uptime() * 1000, timeOrigin: Date.now() - process.uptime() * 1000 };';

async function buildScript(name, entry, options, plugins) {
  const { outputFiles } = await build({
    ...options,
    entryPoints: [entry],
    splitting: false,
    write: false,
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    banner: { js: `(async function (require, scriptPath) { 'use strict'; ${CLOCK}` },
    footer: { js: '})' },
    // What is left of these goes to `createRequire`, which takes a path too.
    define: { ...options.define, 'import.meta.url': 'scriptPath' },
    supported: { 'dynamic-import': false },
    plugins: [...plugins, pathForUrl, modulesOnDemand, builtInsOnDemand],
  });
  // ASCII is read several times as fast. esbuild leaves other characters only in patterns, where an
  // escape means the same.
  const source = outputFiles[0].text.replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  writeFileSync(`dist/${name}.script.js`, source);
}

export async function buildQuickStart(options) {
  await Promise.all([
    ...Object.entries(QUICK_COMMANDS).map(([name, group]) =>
      buildScript(name, 'src/ui/cli/main.ts', options, [
        onlyCommand(name, group),
        // The queue asks an inbox whether a killed session had read its messages.
        onlyCapabilities(name === 'queue' ? /\/inbox\.ts$/ : undefined),
        webSocketApart,
      ]),
    ),
    buildScript('hook', 'src/ui/hook/main.ts', options, [
      onlyCapabilities(/^(?!\.\/(?:step|setup)\/)/),
      webSocketApart,
    ]),
    build({
      stdin: { contents: "module.exports = require('ws');", resolveDir: '.' },
      outfile: 'dist/ws.cjs',
      bundle: true,
      platform: 'node',
      external: ['bufferutil', 'utf-8-validate'],
    }),
    // Each takes in start.cjs, since a second file would cost a millisecond.
    build({
      entryPoints: ['src/start/belay.cjs', 'src/start/hook.cjs'],
      outdir: 'dist',
      outExtension: { '.js': '.cjs' },
      bundle: true,
      platform: 'node',
      external: ['./cli.js'],
    }),
  ]);
  warmUp();
}
