// Finds the files among installed packages that no install is known to have written, as after a
// `sed -i` there. It goes by their times, which costs a walk and reads no package. So it may also
// name what a tool has generated there: it decides what is kept, and never whether work is done.

import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { regex } from '../../domain/text.ts';
import { gitPath } from '../../git/repository.ts';
import { exec } from '../../os/exec.ts';
import { isWithin } from '../workspace/installed.ts';
import { installTimes, timeOf } from './install-times.ts';
import { packagesIn } from './outside.ts';

const PREPARED = 'belay-prepared';

const IN_NODE_MODULES = /^(?:.*?\/)??node_modules(?=\/|$)/;
const TOOLS_OWN = regex`/(^|\/)(node_modules\/\.(?!bin\/|(pnpm|bun)\/[^/]+\/node_modules\/)|
  \.[tn]ox\/(?!.*\/site-packages\/)|\.pixi\/(?!envs\/)|\.yarn\/(?!patches\/|unplugged\/)|
  (__pycache__|\.pnpm-store|\.husky\/_|[^/]+\.egg-info)\/|\.pnp\.[^/]+$|\.bundle\/config$)/`;

/** Notes, once, that the packages in a worktree are as set-up has left them. */
export async function notePrepared(root: string): Promise<void> {
  const path = await gitPath(root, PREPARED);
  if (!existsSync(path)) writeFileSync(path, '');
}

/** Those at and below `ignored`. */
export async function findPackageEdits(
  root: string,
  ignored: readonly string[],
): Promise<string[]> {
  const folders = packagesIn(root, [
    ...new Set(ignored.map((top) => IN_NODE_MODULES.exec(top)?.[0] ?? top)),
  ]);
  if (folders.length === 0) return [];
  const [mark, tops] = [await gitPath(root, PREPARED), new Set(ignored)];
  const preparedAt = timeOf(mark);
  const tests = ['-type', 'f', ...(preparedAt ? ['-newer', mark] : []), '-size', '+0'];
  const argv = ['find', ...folders.map((folder) => `./${folder}`), ...tests, '-print0'];
  const { stdout } = await exec({ argv, cwd: root, unsupervised: true });
  const installedAt = installTimes(root, preparedAt);
  return stdout
    .split('\0')
    .map((path) => path.slice(2))
    .filter((path) => path && isWithin(tops, path) && !TOOLS_OWN.test(path))
    .filter((path) => timeOf(join(root, path)) > installedAt(path))
    .sort();
}
