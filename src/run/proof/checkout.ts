// The checkout in which an item's commits are checked. It lies beside the item's worktree, and
// takes nothing from there once an agent has worked.

import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { git } from '../../git/git.ts';
import { realPath } from '../../git/project.ts';
import { patternFor } from '../../git/repository.ts';
import { readRecord, writeAtomic } from '../../os/files.ts';
import type { CommandOptions } from '../workspace/command.ts';
import { copyIncluded } from '../workspace/local-files.ts';
import { itemBranch } from '../workspace/names.ts';
import { inferSetup, runSetup } from '../workspace/setup.ts';
import { throwAway } from '../workspace/trash.ts';
import type { OwnWorktree, Workspace } from '../workspace/types.ts';
import { addPythonEnvironment } from '../workspace/variables.ts';
import {
  addCheckout,
  addSubmodules,
  hasWorktree,
  removeWorktree,
  worktreePath,
} from '../workspace/worktree.ts';
import { listOutside } from './outside.ts';
import {
  canMove,
  copyTree,
  editsOnlyManifests,
  holdsFor,
  type Install,
  isIntact,
  looseFiles,
  stampOfAll,
  watchInstall,
} from './packages.ts';
import { isBuildOutput, isCache, isPackageFolder } from './tool-files.ts';

export type InGit = Exclude<Workspace, { kind: 'folder' }>;

export interface SetUp {
  /** Null: none. Undefined: what a commit's lockfile implies, if its base had none. */
  command: string | null | undefined;
  options: CommandOptions;
}

const CHECKOUT = '.proof';
const SPARE = '.packages';
const INSTALL = 'install.json';

/**
 * Runs the set-up of a worktree that nobody has worked in, and puts a copy of its packages aside
 * while they are as installed.
 */
export async function sparingPackages(
  workspace: OwnWorktree,
  command: string,
  setUp: () => Promise<void>,
): Promise<void> {
  const { root, base } = workspace;
  const hadPackages = (await looseFiles(root)).some(isPackageFolder);
  const install = await watchInstall(workspace, command, setUp);
  if (hadPackages || install?.commit !== base || !canMove(install, root)) return;
  await throwAway(root + SPARE);
  const [isPlain] = await Promise.all([
    editsOnlyManifests(root),
    ...install.folders.map((folder) => copyTree(join(root, folder), join(root + SPARE, folder))),
  ]);
  if (isPlain) writeAtomic(join(root + SPARE, INSTALL), JSON.stringify(install));
}

/** Removes what the proofs of the worktree at `root` have made. */
export async function removeCheckout(repo: string, root: string): Promise<void> {
  await Promise.all([throwAway(root + SPARE), throwAwayWorktree(repo, root + CHECKOUT)]);
}

async function throwAwayWorktree(repo: string, root: string): Promise<void> {
  if (hasWorktree(root)) await removeWorktree(repo, root, throwAway);
}

export class CleanCheckout {
  /** As a workspace, for the commands that run in it. */
  readonly place: OwnWorktree;
  readonly #of: InGit;
  readonly #beside: string;
  /** What it holds besides a commit, while that may serve again. */
  #kept: { install: Install; paths: string[]; stamp: string } | undefined;
  /** `bare`: it holds the workspace's base, and nothing has run in it. */
  #state: 'absent' | 'bare' | 'used' = 'absent';

  constructor(workspace: InGit) {
    const { runId, base } = workspace;
    const repo = workspace.kind === 'worktree' ? workspace.repo : workspace.root;
    const branch = workspace.branch ?? itemBranch(runId, 'here');
    this.#of = workspace;
    this.#beside = workspace.kind === 'worktree' ? workspace.root : worktreePath(repo, branch);
    const root = this.#beside + CHECKOUT;
    const cwd = join(root, relative(workspace.root, workspace.cwd));
    this.place = { ...workspace, kind: 'worktree', repo, branch, root, cwd, runStart: base };
  }

  async prepare(): Promise<void> {
    if (this.#state !== 'absent') return;
    await this.#checkOut(this.place.base);
    this.#state = 'bare';
  }

  /**
   * Makes it hold `commit`, set up, and nothing that an earlier check left. Throws if set-up fails.
   */
  async show(base: string, commit: string, setUp: SetUp): Promise<void> {
    const { root } = this.place;
    const kept = this.#kept;
    this.#kept = undefined;
    if (kept && !existsSync(join(root, '.gitmodules')) && isIntact(root, kept.paths, kept.stamp)) {
      const spared = kept.paths.map((path) => `--exclude=${patternFor(path)}`);
      await git(root, ['clean', '-ffdxq', ...spared]);
      await this.#switchTo(commit);
      if (await holdsFor(kept.install, this.place, commit)) {
        this.#kept = kept;
        return;
      }
    }
    const install = await this.#makeAfresh(base, commit, setUp);
    if (!install) return;
    const paths = (await looseFiles(root)).filter((path) => !isCache(path));
    this.#kept = { install, paths, stamp: stampOfAll(root, paths) };
  }

  async remove(): Promise<void> {
    this.#kept = undefined;
    this.#state = 'absent';
    await removeCheckout(this.place.repo, this.#beside);
  }

  async #checkOut(commit: string): Promise<void> {
    const { repo, root } = this.place;
    await throwAwayWorktree(repo, root);
    await addCheckout(repo, root, commit);
  }

  async #makeAfresh(
    base: string,
    commit: string,
    { command, options }: SetUp,
  ): Promise<Install | undefined> {
    const { place } = this;
    const { repo, root, cwd } = place;
    const isBare = this.#state === 'bare' && base === place.base && existsSync(root);
    this.#state = 'used';
    // Files are put in at the base, where no link that an agent made can lead them elsewhere.
    await (isBare ? git(root, ['clean', '-ffdxq']) : this.#checkOut(base));
    if (this.#of.kind === 'here') {
      await this.#copyIgnored();
      await this.#switchTo(commit);
      return undefined;
    }
    mkdirSync(cwd, { recursive: true });
    await copyIncluded(repo, root);
    const env = options.env ?? process.env;
    await addPythonEnvironment(place, env);
    const implied = async (start: string): Promise<string | null> =>
      (await inferSetup({ repo: root, cwd, start }, env)).command;
    const mayImply = command === undefined && !(await implied(base));
    await this.#switchTo(commit);
    await addSubmodules(repo, root);
    const setup = mayImply ? await implied(commit) : command;
    if (!setup) return { command: '', commit, folders: [] };
    const spare = await this.#takeSpare(setup, commit);
    if (spare) return spare;
    const install = await watchInstall(place, setup, () => runSetup(place, setup, options));
    return install && (await editsOnlyManifests(root)) ? install : undefined;
  }

  async #switchTo(commit: string): Promise<void> {
    await git(this.place.root, ['checkout', '--quiet', '--force', '--detach', commit]);
    mkdirSync(this.place.cwd, { recursive: true });
  }

  async #takeSpare(command: string, commit: string): Promise<Install | undefined> {
    const [{ root }, spare] = [this.place, this.#beside + SPARE];
    const install = readRecord<Install | null>(join(spare, INSTALL), null);
    const isFree = (path: string): boolean =>
      !existsSync(path) && existsSync(dirname(path)) && realPath(dirname(path)) === dirname(path);
    if (
      install?.command !== command ||
      !install.folders.every((folder) => isFree(join(root, folder)))
    )
      return undefined;
    if (!(await holdsFor(install, this.place, commit))) return undefined;
    rmSync(join(spare, INSTALL));
    for (const folder of install.folders) renameSync(join(spare, folder), join(root, folder));
    return install;
  }

  /** Work in place has no set-up of its own: it uses the user's packages and settings. */
  async #copyIgnored(): Promise<void> {
    const { repo, root } = this.place;
    for (const path of (await listOutside(repo)).ignored) {
      if (isCache(basename(path)) || (isBuildOutput(basename(path)) && basename(path) !== 'dist'))
        continue;
      if (!existsSync(join(root, path))) await copyTree(join(repo, path), join(root, path));
    }
  }
}
