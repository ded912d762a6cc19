// What a confined command may touch, as plain data.

import { existsSync, mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { foldersOfRules } from '../../agents/rules.ts';
import { unlessFailing } from '../../domain/errors.ts';
import { GIT_LOGIN, type Openings } from '../../domain/openings.ts';
import { commonDirOf, gitDirAt, realPath } from '../../git/project.ts';
import { readIfPresent } from '../../os/files.ts';
import { isInside } from '../../os/paths.ts';
import { distPath } from '../../os/self.ts';
import { localPorts } from './hosts.ts';
import { adoptPackages, openScratch, type Side } from './scratch.ts';
import { secretPaths, secretVariables, socketsInUse } from './secrets.ts';

/** Every path is real and absolute. */
export interface Policy {
  root: string;
  tmp: string;
  writable: string[];
  /** Inside what is writable. */
  readOnly: string[];
  hidden: string[];
  /** Hidden files that open all the same, since git or a package manager would stop. */
  blanked: string[];
  /** Inside what is hidden. */
  readable: string[];
  hiddenVariables: string[];
  variables: Record<string, string>;
  registries: Record<string, string>;
  /** Ports of this machine that are also found inside. */
  ports: number[];
  sockets: boolean;
}

export interface ItemSetting {
  /** Names the item, whose steps share their temporary and cache folders. */
  owner: string;
  /** The user's checkout. */
  checkout: string | null;
  /** Files of the checkout that are hidden. */
  secrets: readonly string[];
  /** Permission rules. What they let an agent edit, its commands may write. */
  allow: readonly string[];
  readOnly: readonly string[];
}

export interface Area {
  /** The work tree. */
  root: string;
  side: Side;
  writable?: readonly string[];
  hidden?: readonly string[];
  /** Variables that the pipeline itself gave. */
  given?: readonly string[];
}

/** Also makes the folders that it opens. */
export function policyOf(
  place: ItemSetting & Area,
  openings: Openings,
  env: NodeJS.ProcessEnv,
): Policy {
  const { checkout, allow, side, given = [] } = place;
  const scratch = openScratch(place.owner, side, env);
  if (side === 'work' && checkout && place.root !== checkout) adoptPackages(place.root, scratch);
  // The sandbox can open only what exists.
  for (const folder of foldersOfRules(allow.filter((rule) => /^[^*]+\/\*\*\)$/.test(rule))))
    unlessFailing(() => mkdirSync(folder, { recursive: true }));
  const root = realPath(place.root);
  const writable = [...(place.writable ?? []), ...foldersOfRules(allow)];
  const present = (paths: readonly string[]): string[] => [
    ...new Set(paths.filter(existsSync).map(realPath)),
  ];
  const gitDir = checkout && gitDirAt(checkout);
  const readable = present(openings.read);
  const gitConfig = gitDir ? join(commonDirOf(gitDir), 'config') : '';
  const withLogin = GIT_LOGIN.test(readIfPresent(gitConfig) ?? '') ? [gitConfig] : [];
  const usual = secretPaths(env);
  const named = [...usual, ...place.secrets, ...withLogin];
  const secrets = present([...named, ...(openings.sockets ? socketsInUse() : [])]);
  const hidden = [
    ...secrets.filter((path) => !readable.some((opened) => isInside(opened, path))),
    ...present(place.hidden ?? []),
  ];
  const hiddenAmong = (names: RegExp, paths = named): string[] =>
    present(paths.filter((path) => names.test(path))).filter((path) => hidden.includes(path));
  const unread = (names: RegExp, variable: string): object =>
    hiddenAmong(names, [...usual, ...withLogin])[0] ? { [variable]: '/dev/null' } : {};
  const variables = Object.entries({
    ...scratch.variables,
    ...unread(/\/\.npmrc$/, 'npm_config_userconfig'),
    ...unread(/\/\.gitconfig$|\/git\/config$/, 'GIT_CONFIG_GLOBAL'),
  });
  const passed = [...openings.env, ...given];
  return {
    root,
    tmp: scratch.tmp,
    writable: present([root, scratch.tmp, scratch.cache, ...writable]),
    // With a worktree's `.git` file, code could point belay's next git call at a folder of its own.
    readOnly: present([
      ...[root, ...writable].map((folder) => join(folder, '.git')),
      ...(gitDir ? [commonDirOf(gitDir)] : []),
      ...place.readOnly,
    ]),
    hidden,
    blanked: [
      ...hiddenAmong(/\/\.(?:npmrc|yarnrc\.yml)$/),
      ...present(withLogin).filter((path) => hidden.includes(path)),
    ],
    readable: readable.filter((path) => hidden.some((secret) => isInside(secret, path))),
    hiddenVariables: secretVariables(env).filter((name) => !passed.includes(name)),
    variables: Object.fromEntries(variables.filter(([name]) => !given.includes(name))),
    ports: localPorts(openings.hosts),
    registries: openings.registries?.variables ?? {},
    sockets: openings.sockets,
  };
}

/** The nearest rule decides, as it does in the sandbox. */
export function isHidden({ hidden, readable, writable }: Policy, path: string): boolean {
  const nearest = (folders: string[]): number =>
    Math.max(-1, ...folders.filter((folder) => isInside(folder, path)).map(({ length }) => length));
  return nearest(hidden) > nearest([...readable, ...writable]);
}

export function isWritable(policy: Policy, path: string): boolean {
  const holds = (folder: string): boolean => isInside(folder, path);
  return policy.writable.some(holds) && !policy.readOnly.some(holds) && !isHidden(policy, path);
}

/** A PATH for what runs inside the boundary, which finds `git.sh` first. */
export function confinedPath(path = '/usr/bin:/bin'): string {
  return `${distPath('sandbox', 'bin')}:${path}`;
}

/** A PATH for what runs outside the boundary: without the folders that code inside it can write. */
export function trustedPath(path: string | undefined, writable: readonly string[]): string {
  const isTrusted = (folder: string): boolean =>
    isAbsolute(folder) &&
    !writable.some((root) => isInside(root, folder) || isInside(root, realPath(folder)));
  return (path ?? '').split(':').filter(isTrusted).join(':');
}
