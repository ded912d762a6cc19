import { existsSync } from 'node:fs';
import { BelayError } from '../domain/errors.ts';
import { requireVersion } from '../domain/version.ts';
import { exec, isNotFound, type Result } from '../os/exec.ts';
import { tildePath } from '../os/paths.ts';
import {
  driversFor,
  filesGitRuns,
  guardedPath,
  isNested,
  parseSettings,
  pinOf,
  type Setting,
  withoutDrivers,
  withoutNamedHooks,
} from './guard.ts';

type Args = readonly string[];

export interface GitOptions {
  input?: string | Uint8Array;
  env?: NodeJS.ProcessEnv;
  timeoutMs?: number;
}

// For `add --sparse`. Before 2.31 git also does not tell which worktrees are locked.
const LEAST_VERSION = '2.34';

// All that belay's commands can fire.
const HOOK_EVENTS =
  `pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit pre-rebase post-rewrite
  post-checkout post-merge pre-push post-index-change reference-transaction`.split(/\s+/);

// Nobody is there to answer a hook, an editor or a signing prompt, and a hook may be a file that an
// agent wrote.
const UNATTENDED = [
  'core.hooksPath=/dev/null',
  // Hooks that are set in the config ignore that path. Git 2.54 has them, but not yet this switch.
  ...HOOK_EVENTS.map((event) => `hook.${event}.enabled=false`),
  'core.fsmonitor=false',
  // It would hide every edit from `add`.
  'core.ignoreStat=false',
  'core.quotePath=false',
  'commit.gpgSign=false',
  // A rebase would drop a subject such as `#12 Fix it`.
  'commit.cleanup=whitespace',
  'i18n.commitEncoding=UTF-8',
  'i18n.logOutputEncoding=UTF-8',
  // The markers that an agent is told to remove.
  'merge.conflictStyle=merge',
  'color.ui=false',
  'gc.auto=0',
  'maintenance.auto=false',
  'rerere.enabled=false',
  'rebase.updateRefs=false',
  'submodule.recurse=false',
];

// These read no file of the work tree, so the config need not be read for them first.
const RUNS_NO_DRIVER = new Set(
  `version var config remote rev-parse rev-list merge-base for-each-ref update-ref symbolic-ref
  check-ref-format check-ignore ls-tree diff-tree mktree commit-tree log cherry worktree
  ls-remote fetch push`.split(/\s+/),
);

// Of those, only these fire hooks.
const MOVES_REFS = new Set(['remote', 'update-ref', 'symbolic-ref', 'worktree', 'fetch', 'push']);

/** Gives each entry of the index after its mark. This form of the command reads no file either. */
export const LIST_INDEX: Args = ['ls-files', '-z', '--stage', '-v'];

// To see whether a submodule has edits, git starts itself in there, with the config that it finds.
const NOT_INTO_SUBMODULES = ['--ignore-submodules=dirty'];
const GUARDS: Record<string, string[]> = {
  status: NOT_INTO_SUBMODULES,
  diff: [...NOT_INTO_SUBMODULES, '--no-ext-diff', '--no-textconv'],
  'diff-files': NOT_INTO_SUBMODULES,
  'diff-index': NOT_INTO_SUBMODULES,
};

// Git sets these for its hooks and aliases. They would aim every command at the user's checkout, or
// at other paths.
const NOT_INHERITED =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|\w+_PATHSPECS)$/;

let run = exec;

/** Has this process's git commands started by `other`, until the result is disposed of. */
export function runGitThrough(other: typeof exec): Disposable {
  run = other;
  return {
    [Symbol.dispose]() {
      run = exec;
    },
  };
}

/** Runs git in `folder`; a failure is a result. */
export async function tryGit(folder: string, args: Args, options?: GitOptions): Promise<Result> {
  const command = commandOf(args);
  const isPlain = RUNS_NO_DRIVER.has(command) || args === LIST_INDEX;
  const drivers = isPlain ? [] : await guardDrivers(folder);
  const isQuiet = isPlain && !MOVES_REFS.has(command);
  const hooks = isQuiet ? [] : await guardNamedHooks(folder);
  const settings = [...UNATTENDED, ...drivers, ...hooks].flatMap((setting) => ['-c', setting]);
  const guarded = args.toSpliced(args.indexOf(command) + 1, 0, ...(GUARDS[command] ?? []));
  return startGit(folder, [...settings, ...guarded], options);
}

function commandOf(args: Args): string {
  return args.find((arg, index) => arg !== '-c' && args[index - 1] !== '-c') ?? '';
}

function startGit(folder: string, args: Args, options: GitOptions = {}): Promise<Result> {
  // A clone would take the variables for the place of the new repository.
  const pin = commandOf(args) === 'clone' ? undefined : pinOf(folder);
  const env = {
    ...withoutGitLocation(process.env),
    ...(process.env.PATH && { PATH: guardedPath(process.env.PATH, pin?.repo ?? folder) }),
    GIT_EDITOR: 'true',
    GIT_TERMINAL_PROMPT: '0',
    GIT_OPTIONAL_LOCKS: '0',
    // A nested repository's config could name a program that fetches what it lacks.
    ...(pin &&
      (isNested(pin, folder)
        ? { GIT_ALLOW_PROTOCOL: '' }
        : { GIT_DIR: pin.gitDir, GIT_WORK_TREE: pin.root })),
    ...options.env,
  };
  // Detached, so that neither Ctrl-C nor the end of this process stops it between two writes.
  const call = { ...options, argv: ['git', ...args], cwd: folder, env };
  return run({ ...call, detached: true, unsupervised: true }).catch((error) => {
    throw isNotFound(error) ? notStarted(folder) : error;
  });
}

export function withoutGitLocation(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !NOT_INHERITED.test(name)));
}

/** The config as the user has it, the setting that wins last. Names are in lower case. */
export async function readSettings(folder: string): Promise<Setting[]> {
  const args = ['config', '--list', '-z', '--show-scope', '--show-origin'];
  return parseSettings((await startGit(folder, args)).stdout, folder);
}

async function guardDrivers(folder: string): Promise<string[]> {
  const pin = pinOf(folder);
  const settings = await readSettings(folder);
  if (pin && isNested(pin, folder)) return withoutDrivers(settings);
  await refuseEditedScripts(pin?.repo ?? folder, settings);
  return pin ? driversFor(pin, settings) : [];
}

let versionLine: string | undefined;

/** Git 2.54 can switch off a hook of its config only by that hook's own name. */
async function guardNamedHooks(folder: string): Promise<string[]> {
  versionLine ??= (await startGit('/', ['version'])).stdout;
  return versionLine.includes(' 2.54.') ? withoutNamedHooks(await readSettings(folder)) : [];
}

/** With --here, an agent edits the user's own checkout. */
export async function refuseEditedScripts(
  checkout: string,
  settings: readonly Setting[],
): Promise<void> {
  for (const path of filesGitRuns(checkout, settings)) {
    const committed = await askGit(checkout, 'rev-parse', '--quiet', '--verify', `HEAD:./${path}`);
    if (!committed) continue;
    const found = await startGit(checkout, ['hash-object', '--no-filters', '--', path]);
    if (!found.ok || found.stdout.trim() === committed) continue;
    throw new BelayError(
      `Your git config runs or includes ${path}, ` +
        `which has uncommitted changes in ${tildePath(checkout)}.`,
      'An agent may have made them. Read them, commit or undo them, then try again.',
    );
  }
}

/** What git prints, without the last line end. Throws when it fails. */
export async function git(folder: string, args: Args, options?: GitOptions): Promise<string> {
  return (await gitResult(folder, args, options)).stdout.replace(/\n$/, '');
}

/** What git prints, trimmed. Undefined when it fails. */
export async function askGit(folder: string, ...args: string[]): Promise<string | undefined> {
  const { ok, stdout } = await tryGit(folder, args);
  return ok ? stdout.trim() : undefined;
}

/** Throws when it fails. */
export async function gitResult(folder: string, args: Args, options?: GitOptions): Promise<Result> {
  const result = await tryGit(folder, args, options);
  if (result.ok) return result;
  const why = (result.stderr || result.stdout).trim();
  throw new BelayError(`git ${commandOf(args)} failed in ${tildePath(folder)}: ${why}`);
}

/** The entries that git prints, one a line or (with `-z`) between NULs. */
export async function gitList(folder: string, args: Args, options?: GitOptions): Promise<string[]> {
  return (await git(folder, args, options))
    .split(args.includes('-z') ? '\0' : '\n')
    .filter(Boolean);
}

/** Git's version. Throws if it is missing or too old. */
export async function requireGit(): Promise<string> {
  return requireVersion('git', await git('/', ['version']), LEAST_VERSION);
}

export function resolveCommit(folder: string, name: string): Promise<string | undefined> {
  return askGit(folder, 'rev-parse', '--quiet', '--verify', `${name}^{commit}`);
}

/** Undefined if there is no such branch. */
export function branchTip(folder: string, branch: string): Promise<string | undefined> {
  return resolveCommit(folder, `refs/heads/${branch}`);
}

/** Whether `commit` is `tip` or in its history. */
export async function isAncestor(folder: string, commit: string, tip: string): Promise<boolean> {
  return (await tryGit(folder, ['merge-base', '--is-ancestor', commit, tip])).ok;
}

/**
 * Options for a command that makes commits: the user's identity, or belay's where git knows none.
 */
export async function asCommitter(folder: string): Promise<GitOptions> {
  if ((await tryGit(folder, ['var', 'GIT_COMMITTER_IDENT'])).ok) return {};
  const [name, email] = ['belay', 'belay@localhost'];
  const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email };
  return { env: { ...author, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email } };
}

/** Makes a commit of `tree` that no branch points at. */
export async function commitTree(
  folder: string,
  tree: string,
  parents: string | readonly string[],
  message: string,
): Promise<string> {
  const input = `${message.replaceAll('\0', '').trim()}\n`;
  const args = ['commit-tree', tree, ...[parents].flat().flatMap((parent) => ['-p', parent])];
  const asUser = await tryGit(folder, args, { input });
  if (asUser.ok) return asUser.stdout.trim();
  return git(folder, args, { ...(await asCommitter(folder)), input });
}

export interface Worktree {
  path: string;
  /** Null when HEAD is detached. */
  branch: string | null;
  locked: boolean;
}

/** Every checkout of the repository, the main one first. */
export async function listWorktrees(folder: string): Promise<Worktree[]> {
  const records = (await git(folder, ['worktree', 'list', '--porcelain'])).split('\n\n');
  return records
    .filter((record) => record.startsWith('worktree ') && !/^bare$/m.test(record))
    .map((record) => ({
      path: record.match(/^worktree (.*)/)?.[1] ?? '',
      branch: record.match(/^branch refs\/heads\/(.*)/m)?.[1] ?? null,
      locked: /^locked\b/m.test(record),
    }));
}

function notStarted(folder: string): BelayError {
  if (!existsSync(folder)) return new BelayError(`The folder ${tildePath(folder)} is gone.`);
  return new BelayError('git is not on PATH.', 'Install git, then try again.');
}
