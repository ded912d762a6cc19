// Tells, by its name, what a tool made from what somebody wrote.

import { join } from 'node:path';
import { regex } from '../../domain/text.ts';
import { listFolder } from '../../os/files.ts';
import { isManifest } from '../workspace/changes.ts';

const anyOf = (names: string): string => names.trim().replaceAll('.', '\\.').split(/\s+/).join('|');
const PACKAGES =
  anyOf(`node_modules .venv venv .tox .nox __pypackages__ .pixi .bundle bower_components Pods .yarn
  .pnpm-store .pnp.cjs .pnp.loader.mjs vendor deps`);
const CACHES =
  anyOf(`.cache __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .eslintcache
  .stylelintcache .parcel-cache .turbo .nx .vite .vite-temp .vitest .next .nuxt .svelte-kit .astro
  .angular .docusaurus .gradle .build .dart_tool .terraform .zig-cache .sass-cache .npm .eggs
  .DS_Store coverage .coverage .nyc_output htmlcov test-results playwright-report .phpunit.cache
  .phpunit.result.cache .rspec_status`);

// A project that ignores its lockfile has said that an install may make it anew.
const LOCKFILES = anyOf(`package-lock.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb uv.lock
  poetry.lock Cargo.lock Gemfile.lock composer.lock`);
const PACKAGE_FOLDER = new RegExp(`(^|/)(${PACKAGES}|[^/]+\\.egg-info|\\.husky/_)(/|$)`);
const CACHE = new RegExp(`(^|/)(${CACHES}|${LOCKFILES})(/|$)|\\.(py[co]|tsbuildinfo|swp|pid)$`);
// Of those, the names that a person or an agent may also give to something of their own.
const EVERYDAY = /^(coverage|test-results|\.cache|\.build)$/;
const INSTALLED = /(^|\/)(node_modules|site-packages)\//;
const BUILD_OUTPUT = regex`/(^|\/)(dist|build|_build|target|obj|_site|\.output|DerivedData|
  cmake-build-[^/]+)(\/|$)|\.(log|o|obj|a|so|dylib|dll|exe|pdb|class|beam|rlib|gcda|gcno|(js|css)
  \.map)$/`;
// People write these, and a build seldom puts one at the top of its folder.
const AUTHORED = /\.(md|rst|adoc|csv|tsv|sql|patch|diff|ipynb|xlsx|docx|sh|py|rb|go)$/;
// Only a compiler writes these, on the way to something else.
const INTERMEDIATE = /\.(o|class|beam|rlib|gcda|gcno)$/;
const COMPILED = /\.(d\.[cm]?ts|[cm]?js|css|d)$/;
const SOURCE = /\.([cm]?ts|[jt]sx|coffee|s[ac]ss|less|c|cc|cpp)$/;

// A Python or conda environment, and packages of Composer, Go and Hex, whatever their folder's name.
const MARKS_OF_PACKAGES = /^(pyvenv\.cfg|autoload\.php|modules\.txt|\.hex|conda-meta)$/;
const MARKS_OF_CACHES = /^(CACHEDIR\.TAG|CMakeCache\.txt)$/;

export const hasMarkOfPackages = (names: string[]): boolean =>
  names.some((one) => MARKS_OF_PACKAGES.test(one));

export const hasMarkOfTool = (names: string[]): boolean =>
  hasMarkOfPackages(names) || names.some((one) => MARKS_OF_CACHES.test(one));

/**
 * What to judge a path by: its own name, as the folders above may be the project's. Output lies
 * beside a manifest. Deeper down, a `build` is a module that a pattern for the output has caught.
 */
export function tellingName(root: string, path: string): string {
  const [, parent] = /^(.+)\/(?:build|target|coverage)$/.exec(path) ?? [];
  if (parent && !listFolder(join(root, parent)).some(isManifest)) return '';
  return /(\.husky\/_|vendor\/bundle)$/.test(path) ? path : path.slice(path.lastIndexOf('/') + 1);
}

/** Where a package manager installs. */
export function isPackageFolder(path: string): boolean {
  return PACKAGE_FOLDER.test(path);
}

export function isCache(path: string): boolean {
  return CACHE.test(path);
}

export function isSurelyCache(name: string): boolean {
  return (isCache(name) && !EVERYDAY.test(name)) || INTERMEDIATE.test(name);
}

export function isAuthored(name: string): boolean {
  return AUTHORED.test(name);
}

export function isInstalledFile(path: string): boolean {
  return INSTALLED.test(path);
}

export function isBuildOutput(path: string): boolean {
  return BUILD_OUTPUT.test(path);
}

/** Whether a path is named as a compiler would name one of `sources`: `lib/a.js` for `src/a.ts`. */
export function compiledFrom(sources: readonly string[]): (path: string) => boolean {
  const stem = (path: string, ending: RegExp): string =>
    path.slice(path.lastIndexOf('/') + 1).replace(ending, '');
  const stems = new Set(
    sources.filter((path) => SOURCE.test(path)).map((path) => stem(path, SOURCE)),
  );
  return (path) => COMPILED.test(path) && stems.has(stem(path, COMPILED));
}
