// Bundles the command, the library and the hook into dist/.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build, bundled } from './bundle.mjs';
import { defines } from './defines.mjs';
import { notices } from './licences/notices.mjs';
import { buildQuickStart } from './quick-start.mjs';

process.chdir(`${import.meta.dirname}/..`);
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

const forNode = {
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  mainFields: ['module', 'main'],
  external: ['@photostructure/sqlite'],
  define: { ...defines(version), 'process.env.NODE_ENV': '"production"' },
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  logLevel: 'warning',
};

// Each file in build/ adds what one part needs: options for the main bundle, assets of its own, or
// a notice for what those contain.
const parts = await Promise.all(
  readdirSync('scripts/build').map((file) => import(`./build/${file}`)),
);

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  build({
    ...forNode,
    entryPoints: {
      cli: 'src/ui/cli/main.ts',
      index: 'src/index.ts',
      testing: 'src/testing/index.ts',
      'scan-thread': 'src/memory/ingest/scan-thread.ts',
    },
    chunkNames: 'cli-[name]-[hash]',
    plugins: parts.flatMap((part) => part.plugins ?? []),
  }),
  buildQuickStart(forNode),
  ...parts.map((part) => part.buildAssets?.()),
]);
const others = parts.flatMap((part) => part.notice ?? []);
writeFileSync('dist/THIRD-PARTY-LICENCES.txt', notices(bundled, others));
for (const command of ['dist/belay.cjs', 'dist/cli.js']) chmodSync(command, 0o755);
