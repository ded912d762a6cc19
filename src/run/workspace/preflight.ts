// Tries the check before anything is spent. It may fail because the work is not done. If it fails
// for want of something that the user's checkout has, no agent can fix that.

import { cpSync, existsSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { isReadByAgent } from '../../agents/index.ts';
import { BelayError } from '../../domain/errors.ts';
import { asObject, parseObject } from '../../domain/json.ts';
import { oneLine, regex, shellQuote, someOf } from '../../domain/text.ts';
import { askGit } from '../../git/git.ts';
import { foldersUp, realPath } from '../../git/project.ts';
import { ignoredEntries, untrackedFiles } from '../../git/repository.ts';
import { listFolder, readLoosely, removeTree } from '../../os/files.ts';
import { isInside, tildePath } from '../../os/paths.ts';
import { redact } from '../../store/redact.ts';
import { beforeWork, type CommandEnd, type CommandOptions, lastLines } from './command.ts';
import { INCLUDE_LIST, includePatterns, isFree } from './local-files.ts';
import { INSTALL_PYTHON_PROJECT, inferSetup } from './setup.ts';
import type { OwnWorktree, Workspace } from './types.ts';
import { inWorktree } from './variables.ts';

/** A fix that belay can make itself, and keep for the project. */
export type Remedy = { include: string[] } | { setup: string };

interface Fixing {
  fix: string;
  remedy?: Remedy;
  /** A run keeps its starting commit, and the fix needs another. */
  needsNewRun?: boolean;
}

export class UnfitCheck extends BelayError {
  readonly remedy: Remedy | undefined;
  readonly needsNewRun: boolean;

  constructor(message: string, { fix, remedy, needsNewRun = false }: Fixing) {
    super(message, fix);
    this.remedy = remedy;
    this.needsNewRun = needsNewRun;
  }
}

interface Lack extends Fixing {
  /** Such as `the package left-pad`. */
  what: string;
}

// What a shell, a package manager or make says when the command itself is missing, rather than
// failing.
const MISSING_COMMAND = regex`/^npm (error|ERR!) (Missing script|code ENOENT)|ERR_PNPM_NO_SCRIPT|
  ^To see a list of supported npm commands|^npm (error|ERR!) No workspaces found|
  ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL\W+Command ".*" not found|
  ^Usage Error: Couldn't find a script named|^error: (Script not found "|
  [Jj]ustfile does not contain recipe|no such command: .[\w-]+.$|Failed to spawn: )|
  ^\S*python[\d.]*: No module named (pytest|mypy|ruff|flake8|pylint|black|tox|nox|coverage)$|
  ^error Command ".*" not found|^make: \*\*\* (No (rule to make target '[^']*'\. |
  targets specified)|.* Error 127$)|^(\S*\/)?(ba)?sh: (-c: )?((line )?\d+: )?([Ss]yntax error|
  unexpected EOF)/m`;
const MISSING_SCRIPT = regex`/(?:Missing script: "?|(?:Command|script named|Script not found) "|
  No rule to make target ')([\w:.-]+)/g`;
const MISSING_PROGRAM = regex`/(?:^|: )([\w.+-]+): (?:command )?not found$|
  ^make: ([\w.+-]+): No such file|(?:Failed to spawn: .|python[\d.]*: No module named )([\w-]+)/gm`;
const MISSING_NODE_PACKAGE = regex`/(?:Cannot find (?:module|package)|Failed to (?:resolve import|
  load url)) ['"]?((?:@[\w.-]+\/)?\w[\w.-]*)/g`;
const MISSING_PYTHON_PACKAGE = /No module named '?(\w+)'?$/gm;
const MISSING_IN_PACKAGES = /((?:\.venv\/|node_modules\/\.)bin\/[\w.-]+): (?:No such|not found)/g;
const MISSING_FILE = regex`/ENOENT|no such file|not found|not exist|missing|(can ?not|can't|
  could ?n.t|could not|failed to|unable to) (find|open|load|read|resolve|stat)/i`;
const IMPORT = /find module|resolve import|load url|could not resolve/i;
const NO_NEIGHBOUR = /^(\.\.\/){3}|(^|\/)(node_modules|\.?venv)\//;
const FAILURE = /error|fail|not ok|✖|✗|×|exception|panic|undefined|required|must|not set/i;
const VARIABLES_FILE = /(^|\/)(\.env(\.[\w.-]+)?|[\w.-]+\.env|\.dev\.vars)$/;
// A version manager's shim reads these to choose the program.
const VERSIONS_FILE = /(^|\/)(\.(python|ruby|node)-version|\.tool-versions|\.nvmrc)$/;
const NEVER_COPIED = /(^|\/)(node_modules|\.?venv|__pycache__|target|\.\w+_cache|\.cache)\/$/;
const FULL_PATH = regex`/(?<=^|[\s=(])(?:(["'])(?:~|\$\{?HOME\}?)?\/[^"']*\1|
  (?:~|\$\{?HOME\}?)?\/(?:\\.|[^\s"';&|()<>])*)/g`;
const OPENS_LOCAL = /^--allow-(?:host localhost:.*|sockets)/;
const COMMIT_FIRST = inNewRun('Commit that or add --dirty');
const BUILT = /(^|\/)(dist|build|lib|out)\/$/;

export async function preflightCheck(
  workspace: Workspace,
  command: string,
  options: CommandOptions & { setup?: string | null },
): Promise<{ passed: boolean }> {
  if (workspace.kind === 'worktree') await refuseUsersCheckout(workspace, command, options.env);
  const run = (): Promise<CommandEnd> => beforeWork(workspace, 'check', command, options);
  const ending = await run();
  if (ending.timedOut || ending.code === 0) return { passed: !ending.timedOut };
  const { code, output } = ending;
  const check = `The check \`${oneLine(redact(command))}\``;
  // An agent can do without a host or a variable, but not give the check a server or a socket.
  const shut = ending.blocked.flatMap(({ flag }) => flag?.match(OPENS_LOCAL) ?? []);
  const unfit = (why: string, fixing: Fixing): UnfitCheck =>
    new UnfitCheck(`${check} cannot run${why}.${lastLines(output)}`, fixing);
  if (shut.length > 0) throw unfit(' in the sandbox', { fix: `Add ${shut.join(' ')}.` });
  const lack =
    workspace.kind === 'worktree' &&
    ((await lackedInPart(workspace, command, output, options)) ??
      (await lackedPackage(workspace, output, options)) ??
      (await lackedFiles(workspace, command, ending, run)) ??
      lackedNeighbour(workspace, output));
  if (lack) throw unfit(` without ${lack.what}`, lack);
  if (!(code === 126 || code === 127 || MISSING_COMMAND.test(output))) return { passed: false };
  const file = workspace.kind === 'worktree' && fileThatDefines(workspace, output);
  if (file) throw unfit(` without your change to ${file}`, COMMIT_FIRST);
  const [program] = namesIn(output, MISSING_PROGRAM);
  const fix = program ? `Install ${program}, or fix` : 'Fix';
  throw unfit('', { fix: `${fix} the --until command. \`belay resume\` takes a new one.` });
}

/** A check that names the project's files by their full path would never see the item's work. */
async function refuseUsersCheckout(
  tree: OwnWorktree,
  command: string,
  env = process.env,
): Promise<void> {
  const { repo, root, cwd, base } = tree;
  for (const [word] of command.matchAll(FULL_PATH)) {
    const path = word.replace(/["'\\]/g, '').replace(/^(~|\$\{?HOME\}?)/, () => env.HOME ?? '~');
    const twin = inWorktree(tree, path);
    if (!twin || !(await askGit(repo, 'rev-parse', '--verify', `${base}:${relative(root, twin)}`)))
      continue;
    const near = shellQuote(relative(cwd, twin) || '.');
    throw new UnfitCheck(`The check names ${word}, so it would test your checkout, not the work.`, {
      fix: `Write ${near} there. \`belay resume\` takes a new --until command.`,
    });
  }
}

/** The file in which only the user's checkout has the script or the target that is missing. */
function fileThatDefines({ repo, root, cwd }: OwnWorktree, output: string): string | undefined {
  const [name] = namesIn(output, MISSING_SCRIPT);
  const defines = (path: string): boolean => mentions(readLoosely(path), name ?? '', '"?\\s*:');
  const files = ['package.json', 'Makefile'].map((file) => relative(root, join(cwd, file)));
  return name && files.find((file) => defines(join(repo, file)) && !defines(join(root, file)));
}

function namesIn(output: string, pattern: RegExp): string[] {
  return [...output.matchAll(pattern)].map((match) => match.slice(1).find(Boolean) ?? '');
}

/**
 * A package counts if the project names it or the user has it. Any other may be the task's to
 * write.
 */
async function lackedPackage(
  { repo, root, cwd, base }: OwnWorktree,
  output: string,
  { setup, env = process.env }: CommandOptions & { setup?: string | null },
): Promise<Lack | undefined> {
  const folders = foldersUp(cwd).map((folder) => relative(root, folder));
  const has = (top: string, path: string): boolean =>
    folders.some((folder) => existsSync(join(top, folder, path)));
  const read = (name: string): string[] =>
    folders.map((folder) => readLoosely(join(root, folder, name)));
  const declared = read('package.json')
    .map(parseObject)
    .flatMap((one) =>
      Object.keys({ ...asObject(one?.dependencies), ...asObject(one?.devDependencies) }),
    );
  const isInstalled = has(root, 'node_modules');
  const isNowhere = !isInstalled && !has(repo, 'node_modules');
  const isWanted = (path: string, name: string): boolean =>
    !has(root, path) && (has(repo, path) || (!isInstalled && declared.includes(name)));
  const program = namesIn(output, MISSING_PROGRAM).find(
    (name) =>
      isWanted(`node_modules/.bin/${name}`, name) || (isNowhere && declared.length > 0 && !setup),
  );
  const node = namesIn(output, MISSING_NODE_PACKAGE).find((name) =>
    isWanted(`node_modules/${name}`, name),
  );
  const lists = folders.flatMap((folder) => [
    ...listFolder(join(root, folder)).filter((name) => /requirements.*\.txt$/.test(name)),
    ...listFolder(join(root, folder, 'requirements')).map((name) => `requirements/${name}`),
  ]);
  const required = ['pyproject.toml', ...new Set(lists)].flatMap(read).join('\n');
  const modules = namesIn(output, MISSING_PYTHON_PACKAGE);
  const isRequired = (name: string): boolean =>
    new RegExp(
      `(^|[[,]\\s*["']|^\\s+["'])(py(thon-)?)?${name.replaceAll('_', '[-_]')}\\s*($|["'<>=~;[])`,
      'im',
    ).test(required);
  const own = modules.find((name) => has(root, `src/${name}/__init__.py`));
  const python = own ?? modules.find(isRequired);
  if (!(program ?? node ?? python)) return undefined;

  const what = program ? `the program ${program}` : `the package ${node ?? python}`;
  const inferred = (await inferSetup({ repo: root, cwd, start: base }, env)).command;
  if (inferred && !setup) return withSetup(what, inferred);
  if (own && !setup) return withSetup(what, INSTALL_PYTHON_PROJECT);
  if (node && !declared.includes(node)) {
    const unlisted = `${what}, which your checkout has and package.json does not list`;
    return { what: unlisted, ...inNewRun('Add it to package.json, commit that') };
  }
  if (inferred && !setup?.includes(inferred)) return withSetup(what, `${inferred} && ${setup}`);
  return { what, fix: 'Give a --setup command that installs it.' };
}

/** The check enters a part of the project, such as `web/`, that has packages of its own. */
async function lackedInPart(
  { repo, root, cwd, base }: OwnWorktree,
  command: string,
  output: string,
  { setup, env = process.env }: CommandOptions & { setup?: string | null },
): Promise<Lack | undefined> {
  const needed = [
    ...namesIn(output, MISSING_PROGRAM).map((name) => `node_modules/.bin/${name}`),
    ...namesIn(output, MISSING_NODE_PACKAGE).map((name) => `node_modules/${name}`),
    ...namesIn(output, MISSING_IN_PACKAGES),
  ];
  if (needed.length === 0) return undefined;
  for (const entry of await ignoredEntries(repo)) {
    const [, part] = entry.match(/^(.+)\/(?:node_modules|\.venv)\/$/) ?? [];
    if (!part || existsSync(join(root, entry))) continue;
    const only = join(root, part);
    const isEntered = only === cwd || mentions(`${command}\n${output}`, basename(part));
    const isThere = (path: string): boolean =>
      `${part}/${path}`.startsWith(entry) && existsSync(join(repo, part, path));
    if (!isEntered || !needed.some(isThere)) continue;
    const tree = { repo: root, cwd, start: base };
    // The usual set-up comes first: it installs a workspace's members too.
    const usual = setup ? null : (await inferSetup(tree, env)).command;
    const next = usual ?? (await inferSetup(tree, env, { only })).command;
    if (!next || setup?.includes(next)) continue;
    return withSetup(`the packages of ${oneLine(part)}`, setup ? `${setup} && ${next}` : next);
  }
  return undefined;
}

function inNewRun(first: string): Fixing {
  return { fix: `${first}, and start a new run.`, needsNewRun: true };
}

function withSetup(what: string, setup: string): Lack {
  return { what, fix: `Add --setup ${shellQuote(setup)}.`, remedy: { setup } };
}

/**
 * A check seldom says that it misses `.env`, and often names files that it can do without. So they
 * are tried.
 */
async function lackedFiles(
  workspace: OwnWorktree,
  command: string,
  first: CommandEnd,
  run: () => Promise<CommandEnd>,
): Promise<Lack | undefined> {
  const { repo, root, cwd } = workspace;
  const complaints = first.output
    .split('\n')
    .filter((line) => MISSING_FILE.test(line))
    .join('\n');
  const isNamed = (path: string): boolean => {
    const name = basename(path).replace(/\.[cm]?[jt]sx?$|\.py$/, '');
    if (path.endsWith('/')) return mentions(complaints, name, '/');
    return mentions(`${command}\n${first.output}`, basename(path)) || mentions(complaints, name);
  };
  const refused = includePatterns(repo).flatMap((line) => line.match(/^!\/?(.+?)\/?$/)?.[1] ?? []);
  const isAbsent = (path: string): boolean =>
    !NEVER_COPIED.test(path) &&
    !isReadByAgent(path) &&
    !refused.includes(path.replace(/\/$/, '')) &&
    isFree(root, path);
  const [ignored, untracked] = await Promise.all([ignoredEntries(repo), untrackedFiles(repo)]);
  const isVariables = (path: string): boolean =>
    (VARIABLES_FILE.test(path) || VERSIONS_FILE.test(path)) &&
    foldersUp(cwd).includes(join(root, path, '..'));
  const suspects = [...ignored, ...untracked].filter(
    (path) => (isNamed(path) || isVariables(path)) && isAbsent(path),
  );
  const helping = await thoseThatHelp(workspace, suspects, first, run);
  if (helping.length === 0) return undefined;

  const uncommitted = helping.filter((path) => untracked.includes(path));
  if (uncommitted.length > 0) {
    const what = `${someOf(uncommitted)}, which you have not committed`;
    return { what, ...COMMIT_FIRST };
  }
  const what = `${someOf(helping)}, which your checkout has and git ignores`;
  const builds = asObject(parseObject(readLoosely(join(cwd, 'package.json')))?.scripts)?.build;
  if (builds && helping.some((path) => BUILT.test(path))) {
    // A copy would be the old code's.
    const building = shellQuote(`npm run build && ${command}`);
    return { what, fix: `Have the check build it: --until ${building}.` };
  }
  const list = shellQuote(relative(join(repo, relative(root, cwd)), join(repo, INCLUDE_LIST)));
  const add = `printf '\\n%s' ${helping.map(shellQuote).join(' ')} >> ${list}`;
  const fix = `Have it copied into each worktree, where the agent can read it: ${add}`;
  return { what, fix, remedy: { include: helping } };
}

/** A path or a link such as `../shared` leads to nothing from a worktree. */
function lackedNeighbour({ repo, root, cwd }: OwnWorktree, output: string): Lack | undefined {
  // An import is relative to its own file, and may be the task's to write.
  const complaints = output
    .split('\n')
    .filter((line) => MISSING_FILE.test(line) && !IMPORT.test(line));
  for (const word of complaints.join('\n').match(/[^\s"'`:,()]*\/[^\s"'`:,()]+/g) ?? []) {
    const path = resolve(cwd, word);
    if (NO_NEIGHBOUR.test(relative(root, path))) continue;
    const users = join(repo, relative(root, path));
    if (existsSync(path) || !existsSync(users) || isInside(repo, realPath(users))) continue;
    const what = `${tildePath(realPath(users))}, which lies outside the repository`;
    return { what, ...inNewRun('Name it by its full path or add --here') };
  }
  return undefined;
}

function mentions(text: string, name: string, next = '(?![\\w-]|\\.\\w)'): boolean {
  return new RegExp(`(?<![\\w.-])${name.replace(/\W/g, '\\$&')}${next}`).test(text);
}

/**
 * The fewest of `suspects` with which the check passes, or at least loses a line of its complaint.
 */
async function thoseThatHelp(
  { repo, root }: OwnWorktree,
  suspects: readonly string[],
  first: CommandEnd,
  run: () => Promise<CommandEnd>,
): Promise<string[]> {
  const runWith = async (paths: readonly string[]): Promise<CommandEnd> => {
    try {
      for (const path of paths)
        cpSync(join(repo, path), join(root, path), {
          recursive: true,
          dereference: !path.endsWith('/'),
        });
      return await run();
    } finally {
      for (const path of paths) removeTree(join(root, path));
    }
  };
  if (suspects.length === 0) return [];
  const withAll = await runWith(suspects);
  const lost = linesOf(first).filter((line) => !linesOf(withAll).includes(line));
  if (withAll.timedOut || (withAll.code !== 0 && lost.length === 0)) return [];
  // A second run can differ by itself: it may be flaky, or have a cache.
  const again = await run();
  const cured = lost.filter((line) => linesOf(again).includes(line));
  const helps = (ending: CommandEnd): boolean =>
    withAll.code === 0 ? ending.code === 0 : !cured.some((line) => linesOf(ending).includes(line));
  if (helps(again)) return [];
  // Nothing is offered that the check does not need: `.env.production` may lie beside `.env`.
  let needed = [...suspects];
  for (const path of suspects.length <= 8 ? [...suspects].reverse() : []) {
    const rest = needed.filter((other) => other !== path);
    if (rest.length > 0 && helps(await runWith(rest))) needed = rest;
  }
  return needed;
}

/** The lines that tell of a failure, less the times and counts that differ each time. */
function linesOf({ output }: CommandEnd): string[] {
  const lines = output.split('\n').map((line) => line.replace(/[\d.]*\d/g, '0').trim());
  return lines.filter((line) => FAILURE.test(line) || MISSING_FILE.test(line));
}
