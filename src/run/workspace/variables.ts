// The user's variables point at their own checkout. In a worktree they must point at the item's
// code.
//
// An agent can put any program on the PATH that results. So these are set only inside the boundary,
// and never for a process that belay starts to build it.

import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join, relative } from 'node:path';
import { isAgentVariable } from '../../agents/index.ts';
import { BelayError } from '../../domain/errors.ts';
import { shellQuote } from '../../domain/text.ts';
import { foldersUp, realPath } from '../../git/project.ts';
import { exec } from '../../os/exec.ts';
import { findProgram, listFolder } from '../../os/files.ts';
import { isInside } from '../../os/paths.ts';
import { addLocalFiles, isFree } from './local-files.ts';
import type { OwnWorktree, Workspace } from './types.ts';

const LISTS =
  /^((NODE_|PYTHON|MYPY|CLASS|GO|GEM_|(DY)?LD_LIBRARY_|PKG_CONFIG_)?PATH|RUBYLIB|PERL5LIB)$/;
// These say where a process is or keeps its own files, not where the project's code is.
const KEPT = /^(_|(OLD)?PWD|HOME|TMPDIR|(GIT|XDG|BELAY|DIRENV)_\w+)$|\W/;

/** The variables of `env` that differ in a workspace. */
export function variablesIn(workspace: Workspace, env: NodeJS.ProcessEnv): Record<string, string> {
  return workspace.kind === 'worktree' ? worktreeVariables(workspace, env) : {};
}

export function worktreeVariables(tree: Tree, env: NodeJS.ProcessEnv): Record<string, string> {
  if (tree.repo === tree.root) return {};
  // A checkout that is the home folder holds all of the user's tools too.
  const isHome = tree.repo === realPath(env.HOME ?? '/');
  const changed: Record<string, string> = {};
  for (const [name, value = ''] of Object.entries(env)) {
    if (isHome || KEPT.test(name) || isAgentVariable(name)) continue;
    const isList = LISTS.test(name);
    const moved = (isList ? value.split(delimiter) : [value]).flatMap((path) => {
      const twin = inWorktree(tree, path);
      if (twin && existsSync(twin)) return twin;
      // A build may yet make it. If not, it holds the user's tools rather than the project's code.
      return twin && isList ? [twin, path] : path;
    });
    if (moved.join(delimiter) !== value) changed[name] = moved.join(delimiter);
  }
  const python = environmentOf(tree, env);
  if (!python) return changed;
  const shared = env.UV_PROJECT_ENVIRONMENT && { UV_PROJECT_ENVIRONMENT: python };
  const PATH = [join(python, 'bin'), changed.PATH ?? env.PATH].filter(Boolean).join(delimiter);
  return { ...changed, ...shared, VIRTUAL_ENV: python, PATH };
}

// The user's Python environment holds their packages, but an editable install in it points at their
// own checkout, and a step must not install into it. So a worktree gets an environment of its own
// that lies over theirs.

export type Tree = Pick<OwnWorktree, 'repo' | 'root' | 'cwd'>;

const MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|Pipfile|requirements.*\.txt)$/;
const ENVIRONMENTS = ['.venv', 'venv', 'env'];

// `roots` are the folders that editable installs import from: by a .pth line, or by setuptools'
// finder.
const DESCRIBE = `
import json, os, site, sys, sysconfig
roots = list(sys.path)
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        for package, path in getattr(module, "MAPPING", {}).items():
            roots.append(os.path.normpath(os.path.join(path, *[".."] * len(package.split(".")))))
sites = ([site.getusersitepackages()] if site.ENABLE_USER_SITE else []) + site.getsitepackages()
print(json.dumps({"prefix": sys.prefix, "sites": sites, "roots": roots,
    "scripts": sysconfig.get_path("scripts"), "version": "%d.%d" % sys.version_info[:2]}))`;

interface Python {
  prefix: string;
  sites: string[];
  roots: string[];
  scripts: string;
  version: string;
}

/** The environment that the user has activated, or else keeps in the project's folder. */
export function usersEnvironment(cwd: string, env: NodeJS.ProcessEnv): string | undefined {
  const conda = env.CONDA_DEFAULT_ENV === 'base' ? undefined : env.CONDA_PREFIX;
  return [env.VIRTUAL_ENV, environmentNear(cwd), conda].find(
    (one) => one && existsSync(join(one, 'bin/python')),
  );
}

function environmentNear(cwd: string): string | undefined {
  const folders = foldersUp(cwd).flatMap((folder) =>
    ENVIRONMENTS.map((name) => join(folder, name)),
  );
  return folders.find((folder) => existsSync(join(folder, 'pyvenv.cfg')));
}

/** The worktree's own environment, if it has one. */
function environmentOf(tree: Tree, env: NodeJS.ProcessEnv): string | undefined {
  const twin = env.VIRTUAL_ENV && inWorktree(tree, env.VIRTUAL_ENV);
  return twin && existsSync(join(twin, 'pyvenv.cfg')) ? twin : environmentNear(tree.cwd);
}

/** Where the worktree has what the user's checkout has at `path`. */
export function inWorktree({ repo, root }: Tree, path: string): string | undefined {
  if (!path.startsWith('/') || isInside(root, path)) return undefined;
  const inside = [path, realPath(path)]
    .map((one) => relative(repo, one))
    .find((one) => !/^\.\.(\/|$)/.test(one));
  return inside === undefined ? undefined : join(root, inside);
}

/** For a new worktree, which no agent has worked in. It runs nothing of the worktree's. */
export async function addPythonEnvironment(tree: Tree, env: NodeJS.ProcessEnv): Promise<void> {
  const project = foldersUp(tree.cwd).find((folder) =>
    listFolder(folder).some((name) => MANIFEST.test(name)),
  );
  const users = usersEnvironment(join(tree.repo, relative(tree.root, tree.cwd)), env);
  const program = users ? join(users, 'bin/python') : project && findProgram('python3', env.PATH);
  if (!program || environmentOf(tree, env)) return;
  const run = (...args: string[]) =>
    exec({ argv: [program, ...args], cwd: tree.repo, env, timeoutMs: 60_000 });
  // Not -I, which would hide the user's own packages. An empty path would be the checkout's
  // modules.
  const described = await run('-E', '-c', `import sys; sys.path.remove("")${DESCRIBE}`);
  if (!described.ok) return; // the trial check says what is wrong with it, if that matters
  const python: Python = JSON.parse(described.stdout.trim().split('\n').at(-1) ?? '');
  const own = python.roots.filter((path) => !path.startsWith(`${python.prefix}/`));
  const roots = own.flatMap((path) => inWorktree(tree, path) ?? []).filter(existsSync);
  const twin = users && inWorktree(tree, users);
  if (roots.length === 0 && !twin && !(users && project)) return;

  const folder = twin && !existsSync(twin) ? twin : join(project ?? tree.root, '.venv');
  // Earlier work may have put a link there.
  if (!isFree(tree.root, relative(tree.root, folder))) return;
  await addLocalFiles(tree.root, [relative(tree.root, folder)]);
  const made = await run('-I', '-m', 'venv', '--without-pip', folder);
  if (!made.ok) {
    throw new BelayError(
      `${program} could not make an environment for the worktree: ${made.stderr.trim()}`,
      'Install its venv module, or add --here to work in place.',
    );
  }
  const sites = python.sites.map((site) => `site.addsitedir(${JSON.stringify(site)})`);
  const lines = [...new Set(roots), `import site; ${sites.join('; ')}`];
  // Read last, so that what is installed here later comes first.
  const pathFile = join(folder, `lib/python${python.version}/site-packages/zz-belay.pth`);
  writeFileSync(pathFile, `${lines.join('\n')}\n`);
  writeFileSync(join(folder, '.gitignore'), '*\n');
  addScripts(python, join(folder, 'bin'));
}

/**
 * A script such as `pytest` names the Python that runs it, so each needs a twin that names this
 * one.
 */
function addScripts({ scripts, prefix }: Python, bin: string): void {
  const isEnvironment = existsSync(join(prefix, 'pyvenv.cfg'));
  for (const name of listFolder(scripts).filter((name) => !existsSync(join(bin, name)))) {
    const path = join(scripts, name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) continue;
    const isPython =
      stats.size < 2 ** 16 && /^#!(.*python|.*\n'''exec')/.test(readFileSync(path, 'utf8'));
    const command = (isPython ? [join(bin, 'python'), path] : [path]).map(shellQuote).join(' ');
    if (isPython || isEnvironment)
      writeFileSync(join(bin, name), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  }
}
