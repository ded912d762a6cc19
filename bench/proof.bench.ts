// All that the proof adds to an item, beside the check's own time, against a bare
// `git worktree add`. The checkout that is made while the agent works is shown apart.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listFolder } from '../src/os/files.ts';
import { worktreesHome } from '../src/os/paths.ts';
import { waitUntil } from '../src/os/wait.ts';
import { sparingPackages } from '../src/run/proof/checkout.ts';
import { asMadeBy } from '../src/run/proof/origins.ts';
import { Prover } from '../src/run/proof/prover.ts';
import { summariseChanges } from '../src/run/workspace/changes.ts';
import { commitWork } from '../src/run/workspace/commit.ts';
import { inspectOrigin } from '../src/run/workspace/origin.ts';
import type { OwnWorktree } from '../src/run/workspace/types.ts';
import { openWorkspace } from '../src/run/workspace/workspace.ts';
import { git, makeRepo } from '../test/support/repo.ts';
import { interleave, median, replaceEnvironment, report, SCALE } from './measure.ts';

const FILES = 20_000 * SCALE;
const INSTALLED = 10_000 * SCALE;
const ROUNDS = 3;

const home = realpathSync(mkdtempSync(join(tmpdir(), 'belay-bench-')));
replaceEnvironment({ PATH: process.env.PATH, HOME: home, BELAY_HOME: join(home, 'belay') });

function fill(folder: string, count: number): void {
  for (let index = 0; index < count; index++) {
    if (index % 20 === 0) mkdirSync(join(folder, `d${index / 20}`), { recursive: true });
    writeFileSync(
      join(folder, `d${Math.floor(index / 20)}`, `f${index}.js`),
      `export const n = ${index};\n`.repeat(80),
    );
  }
}

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const repo = join(home, 'repo');
fill(join(repo, 'src'), FILES);
fill(join(home, 'packages'), INSTALLED);
writeFileSync(join(home, '.gitconfig'), '[gc]\n  autoDetach = false\n');
makeRepo({ '.gitignore': 'node_modules\n' } as never, repo);
git(repo, 'gc', '--quiet');
const options = { timeoutMs: 600_000 };
const request = {
  command: 'test -e node_modules/d0/f0.js',
  options,
  setUp: { command: 'install', options },
  protects: true,
};
const further: number[] = [];
const meanwhile: number[] = [];
let count = 0;

async function proveAnItem(): Promise<number> {
  const origin = await inspectOrigin(repo, {});
  const workspace = (await openWorkspace(origin, {
    runId: 'r1',
    itemId: `item${++count}`,
  })) as OwnWorktree;
  const prover = new Prover(workspace);
  const prove = async (mayRepeat = false): Promise<void> => {
    const { failure } = await prover.prove({ ...request, mayRepeat });
    if (failure) throw new Error(failure);
  };
  let total = 0;
  const install = async (): Promise<void> => {
    total -= await timed(() =>
      execFileSync('cp', ['-a', join(home, 'packages'), join(workspace.root, 'node_modules')]),
    );
  };
  const preparing = await timed(() =>
    asMadeBy('setup', workspace, () => sparingPackages(workspace, 'install', install), true),
  );
  total += preparing + (await timed(() => asMadeBy('check', workspace, async () => {})));
  meanwhile.push(await timed(() => prover.prepare()));
  writeFileSync(join(workspace.root, 'src/d0/f0.js'), 'changed\n');
  total += await timed(prove);
  await commitWork(workspace, 'Change');
  total += await timed(() => prove(true));
  total += await timed(() => prover.look(workspace, request.command));
  writeFileSync(join(workspace.root, 'src/d0/f1.js'), 'changed\n');
  further.push(await timed(prove));
  // An item ends by summing up its changes, with or without a proof.
  const summing = await timed(() => summariseChanges(workspace));
  const ending = await timed(() => Promise.all([summariseChanges(workspace), prover.close()]));
  total += ending - summing;
  // The checkout's files go in the background, which must not slow the next case.
  await waitUntil(() => !listFolder(worktreesHome()).some((name) => name.startsWith('.trash-')));
  return total;
}

try {
  const { bare, proof } = await interleave(
    ROUNDS,
    {
      bare: () => void git(repo, 'worktree', 'add', '--detach', join(home, `bare${++count}`)),
      proof: proveAnItem,
    },
    { long: true },
  );
  report(`The proof on ${FILES} files, with ${INSTALLED} installed, median of ${ROUNDS}`, [
    ['', 'measured', 'target'],
    ['git worktree add, ms', bare, ''],
    ["an item's proof, ms", proof, ''],
    ['ratio', proof / bare, 'at most 3'],
    ['besides, while the agent works, ratio', median(meanwhile) / bare, ''],
    ['each further check, ratio', median(further) / bare, ''],
  ]);
} finally {
  rmSync(home, { recursive: true, force: true });
}
