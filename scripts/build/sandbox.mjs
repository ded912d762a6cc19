// The sandbox library's seccomp filter is a program, and is copied. Its search of PATH is replaced,
// since belay names each program by a path that it trusts.
import { chmodSync, cpSync, readFileSync, writeFileSync } from 'node:fs';

export const plugins = [
  {
    name: 'sandbox',
    setup(build) {
      build.onResolve({ filter: /^\.\.\/utils\/which\.js$/ }, ({ path }) => ({
        path,
        namespace: 'sandbox',
      }));
      build.onLoad({ filter: /./, namespace: 'sandbox' }, () => ({
        contents: 'export const whichSync = (path) => path;',
      }));
    },
  },
];

export const notice = `The GNU C Library (LGPL-2.1-or-later)

The programs dist/sandbox/*/apply-seccomp are unchanged copies from @anthropic-ai/sandbox-runtime,
whose licence is above. They are statically linked with the GNU C Library, which is copyright the
Free Software Foundation, Inc. You may replace them with builds of your own. Their source is at
https://github.com/anthropics/sandbox-runtime, and the library's is at
https://sourceware.org/glibc.

${readFileSync('scripts/licences/LGPL-2.1.txt', 'utf8').trimEnd()}`;

export function buildAssets() {
  const library = 'node_modules/@anthropic-ai/sandbox-runtime';
  for (const arch of ['x64', 'arm64'])
    cpSync(`${library}/vendor/seccomp/${arch}`, `dist/sandbox/${arch}`, { recursive: true });
  writeFileSync('dist/sandbox/empty', '');
  cpSync('src/run/boundary/prune-masks.sh', 'dist/sandbox/prune-masks.sh');
  cpSync('src/run/boundary/git.sh', 'dist/sandbox/bin/git');
  chmodSync('dist/sandbox/bin/git', 0o755);
}
