import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commit, git, makeRepo, read } from '../../../test/support/repo.ts';
import { landedOn } from './landed.ts';

const BLOCK = '1\n2\n3\noff\n4\n5\n6\n';

/** A repository on the branch `work`, which starts at `main`. */
function branched() {
  const repo = makeRepo({ 'a.ini': `[a]\n${BLOCK}[b]\n${BLOCK}` });
  const base = git(repo, 'rev-parse', 'HEAD');
  git(repo, 'switch', '-qc', 'work');
  return {
    repo,
    base,
    setLine: (number, text) =>
      commit(repo, {
        'a.ini': read(repo, 'a.ini')
          .split('\n')
          .with(number - 1, text)
          .join('\n'),
      }),
    onMain(act) {
      git(repo, 'switch', '-q', 'main');
      commit(repo, {}, 'Meanwhile');
      act();
      git(repo, 'switch', '-q', 'work');
    },
    squash() {
      git(repo, 'merge', '--squash', 'work');
      commit(repo, {}, 'Squash');
    },
    isLanded: async (from = base) =>
      (await landedOn(repo, { base: from, tip: git(repo, 'rev-parse', 'work') }, ['main'])) !==
      undefined,
  };
}

describe('work that only looks landed is not', () => {
  test('the same edit in another place', async () => {
    const { setLine, onMain, isLanded } = branched();
    setLine(5, 'on');
    onMain(() => setLine(13, 'on'));
    expect(await isLanded()).toBe(false);
  });

  test.each([
    ['changes only white space', 5, '  on'],
    ['takes back one of its edits', 13, 'off'],
  ])('a revision after a squash that %s', async (_, line, text) => {
    const { setLine, onMain, squash, isLanded } = branched();
    setLine(5, 'on');
    setLine(13, 'yes');
    onMain(squash);
    expect(await isLanded()).toBe(true);
    setLine(line, text);
    expect(await isLanded()).toBe(false);
  });

  test('work that was tried and reverted', async () => {
    const { repo, setLine, onMain, squash, isLanded } = branched();
    setLine(5, 'on');
    onMain(squash);
    onMain(() => git(repo, 'revert', '--no-edit', 'HEAD^'));
    expect(await isLanded()).toBe(false);
  });

  test.each([[['y']], [['x', 'y']]])("work that deletes its dependency's %j", async (files) => {
    const { repo, onMain, isLanded } = branched();
    const dependency = commit(repo, { x: 'x\n', y: 'y\n' });
    git(repo, 'rm', ...files);
    commit(repo, {});
    expect(await isLanded(dependency)).toBe(false);
    onMain(() => git(repo, 'cherry-pick', dependency));
    expect(await isLanded(dependency)).toBe(false);
    onMain(() => git(repo, 'cherry-pick', 'work'));
    expect(await isLanded(dependency)).toBe(true);
  });
});

test.each(['squashed', 'picked'])(
  'work %s among other edits to its file is landed',
  async (how) => {
    const { repo, base, setLine, onMain, squash, isLanded } = branched();
    const latin1 = (text) => {
      writeFileSync(join(repo, 'a.ini'), text, 'latin1');
      commit(repo, {});
    };
    setLine(5, 'first');
    latin1(read(repo, 'a.ini').replace('first', 'café '));
    onMain(() => setLine(15, 'mine'));
    onMain(how === 'squashed' ? squash : () => git(repo, 'cherry-pick', `${base}..work`));
    expect(await isLanded()).toBe(true);
    onMain(() => setLine(5, 'changed since'));
    expect(await isLanded()).toBe(true);
  },
);
