// `node scripts/run.mjs FILE.ts [ARGUMENT…]` runs a TypeScript script of this repository on any supported Node.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';

const [file, ...rest] = process.argv.slice(2);
// In dist/, where belay's own code expects to run from.
const outfile = resolve(import.meta.dirname, `../dist/script-${process.pid}.js`);
await build({
  entryPoints: [file],
  outfile,
  bundle: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
  target: 'node20',
  define: { BELAY_VERSION: '"0.0.0"' },
});
const { status } = spawnSync(process.execPath, [outfile, ...rest], { stdio: 'inherit' });
rmSync(outfile);
process.exitCode = status ?? 1;
