// Which files say what a check is, and which parts of them. No I/O.

import { posix } from 'node:path';
import type { JsonObject } from '../../domain/json.ts';
import { asObject, parseObject } from '../../domain/json.ts';
import { regex } from '../../domain/text.ts';

const RUNNER_CONFIG = regex`/(^|\/)((jest|vitest|vite|playwright|cypress|karma|ava|wdio|eslint)
  (\.[\w-]+)?\.(conf|config|setup|workspace)\.[\w.]+|setupTests\.\w+|\.(mocharc|nycrc|c8rc|
  taprc|eslintrc|eslintignore|coveragerc|flake8|rspec|rubocop|golangci|prettierignore|
  oxlintrc|stylelintrc|pylintrc|shellcheckrc|swiftlint|credo|pre-commit-config)[^/]*|biome\.jsonc?|
  \.?(pytest|tox|mypy|ruff|clippy|nextest)\.(ini|toml)|pyrightconfig\.json|(conftest|noxfile)\.py|
  (phpunit\.xml|phpstan\.neon)(\.dist)?|(dart_test|analysis_options)\.yaml|[^/]+\.runsettings|
  bunfig\.toml|deno\.jsonc?)$/`;
// These change how a command is started, so a new one counts even where there were no tests.
const LAUNCHER_CONFIG =
  /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|\.cargo\/config(\.toml)?|(site|user)customize\.py)$/;
const TOOL_FILES: [tool: RegExp, files: RegExp][] = [
  [/\bg?make\b/, /(^|\/)(GNUmakefile|[Mm]akefile(\.am|\.in)?|[^/]+\.mk)$/],
  [/\bcargo make\b/, /(^|\/)Makefile\.toml$/],
  [/\bmage\b/, /(^|\/)magefile\.go$/],
  [/\binv(oke)? /, /^tasks\.py$/],
  [/\bjust\b/, /(^|\/)\.?[Jj]ustfile$/],
  [/\btask\b/, /(^|\/)Taskfile\.ya?ml$/],
  [/\brake\b/, /(^|\/)Rakefile$/],
  [/\b(tsc|tsgo)\b/, /(^|\/)[jt]sconfig[^/]*\.json$/],
  [/\bgradlew?\b/, /\.gradle(\.kts)?$/],
  [/\bmvnw?\b/, /(^|\/)(pom\.xml|\.mvn\/(maven|jvm)\.config|testng[^/]*\.xml)$/],
  [/\bc(test|make)\b/, /(^|\/)CMake(Lists\.txt|Presets\.json)$/],
  [/\bmeson test\b/, /(^|\/)meson\.build$/],
  [/\bmix /, /(^|\/)mix\.exs$/],
  [/\bsbtn?\b/, /(^|\/)build\.sbt$/],
  [/\blein\b/, /(^|\/)project\.clj$/],
  [/\bswift test\b/, /(^|\/)Package\.swift$/],
  [/\bzig build\b/, /(^|\/)build\.zig$/],
  [/\bdotnet test\b/, /\.sln[xf]?$|(^|\/)Directory\.Build\.(props|targets)$/],
  [/\bbazel(isk)?\b/, /(^|\/)\.bazel(rc|ignore)$/],
  [/\b(turbo|nx)\b/, /(^|\/)(turbo|nx|project)\.json$/],
];
const RUNNER_KEYS = 'jest mocha ava tap c8 nyc vitest eslintConfig eslintIgnore wireit'.split(' ');
const RUNNER_SECTION = regex`/^\[+(tool[.:](pytest|coverage|mypy|ruff|pyright|pylint|tox|poe|
  (pdm|rye)\.scripts|(taskipy|pixi)\.tasks|hatch\.envs)|coverage:|flake8|mypy|(test|scripts)\]|
  tasks[.\]]|lints)/`;
// The files in which a tool finds the commands that it runs.
const RECIPES: [tool: RegExp, files: string[]][] = [
  [/\bmake\b/, ['Makefile', 'GNUmakefile', 'makefile']],
  [/\bjust\b/, ['justfile', 'Justfile', '.justfile']],
  [/\btask\b/, ['Taskfile.yml', 'Taskfile.yaml']],
];
const INTERPRETER = regex`/^(\.|source|(ba|da|z)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|
  perl|php|lua|pwsh|Rscript)$/`;
const BEFORE_PROGRAM =
  /^(\w+=.*|-.*|\d+\w?|!|if|then|else|do|while|env|exec|time|timeout|npx|uv|poetry|bundle|run)$/;
const CHECK_LIKE = /check|test|verif|valid|lint|assert|(^|\/)(ci|\.ci|scripts?)\//i;
const OWN_IMPORT = /['"](\.\.?\/(?:[\w.-]+\/)*(?:checks?|assert\w*|harness)\b[\w./-]*)['"]/g;
const PRODUCT = /^(src|lib|app)\//;

/** The words of a command that it runs as programs or scripts: `a.sh` in `sh a.sh b.txt`. */
function scriptsRunBy(command: string): string[] {
  let folder = '';
  return command.split(/[\n;&|()`{}]+/).flatMap((part) => {
    const words = (part.match(/(?:"[^"]*"|'[^']*'|[^\s"'<])+/g) ?? []).map((word) =>
      word.replace(/^@|["']/g, ''),
    );
    const first = words.findIndex((word) => !BEFORE_PROGRAM.test(word));
    const [program = '', ...rest] = words.slice(Math.max(0, first));
    const here = (paths: string[]): string[] =>
      paths.flatMap((word) => (BEFORE_PROGRAM.test(word) ? [] : posix.join(folder, word)));
    if (program === 'cd') folder = posix.join(folder, rest[0] ?? '');
    if (program === 'for')
      return here(rest.filter((word) => /(check|test|verif).*\.sh$/.test(word)));
    if (!INTERPRETER.test(posix.basename(program)))
      return program.includes('/') ? here([program]) : [];
    if (rest[0] === '-c') return scriptsRunBy(rest[1] ?? '');
    if (rest[0] === '-m') return here([`${rest[1]?.replaceAll('.', '/')}.py`]);
    if (rest.includes('--test')) return here(rest.map((word) => word.replace(/\/$/, '/*')));
    if (/^(--check|-n|-p)$/.test(rest[0] ?? '')) return [];
    // What follows the script is its input. A word before it may be the value of an option.
    const isValue = (at: number): boolean =>
      /^(-r|-\w*o|--(require|import|loader))$/.test(rest[at - 1] ?? '');
    const script = rest.findIndex((word, at) => !BEFORE_PROGRAM.test(word) && !isValue(at));
    return here(rest.slice(0, script + 1));
  });
}

interface Definition {
  /** The scripts that the check runs, from the top of the work tree. One may hold a `*`. */
  scripts: Set<string>;
  /** The command, and the text of all that it was seen to run. */
  text: string;
}

/** Follows a command, run in `folder`, through `package.json`, makefiles and shell scripts. */
export async function followCheck(
  command: string,
  folder: string,
  read: (path: string) => Promise<string | undefined>,
): Promise<Definition> {
  const entries =
    asObject(parseObject((await read(posix.join(folder, 'package.json'))) ?? '')?.scripts) ?? {};
  const found: Definition = { scripts: new Set(), text: '' };
  const seen = new Set<string>();
  const isFirst = (key: string): boolean => seen.size < seen.add(key).size;
  const follow = async (text: string, direct: boolean): Promise<void> => {
    found.text += `${text}\n`;
    const names = /\b(npm|pnpm|yarn|bun|run-[sp]|npm-run-all|--run)\b/.test(text)
      ? text.split(/[\s;&|"']+/)
      : [];
    for (const name of names
      .flatMap((one) => (one === 't' ? 'test' : one))
      .flatMap((one) => [`pre${one}`, one, `post${one}`])) {
      if (typeof entries[name] === 'string' && isFirst(`entry ${name}`))
        await follow(entries[name], direct);
    }
    for (const name of RECIPES.flatMap(([tool, files]) => (tool.test(text) ? files : [])))
      if (isFirst(`recipes ${name}`))
        await follow((await read(posix.join(folder, name))) ?? '', false);
    for (const path of scriptsRunBy(text).map((script) => posix.join(folder, script))) {
      // A check also runs the program that it checks, which the work is meant to change.
      if (CHECK_LIKE.test(path) || (direct && !PRODUCT.test(path))) await add(path);
    }
  };
  const add = async (path: string): Promise<void> => {
    if (!isFirst(path)) return;
    const script = path.includes('*') ? '' : await read(path);
    if (script === undefined) return;
    found.scripts.add(path);
    if (/\.(ba)?sh$/.test(path) || /^#!.*sh\b/.test(script)) await follow(script, false);
    for (const [, name = ''] of script.matchAll(OWN_IMPORT)) {
      const helper = posix.join(posix.dirname(path), name);
      if (!PRODUCT.test(helper))
        await add(posix.extname(name) ? helper : helper + posix.extname(path));
    }
  };
  await follow(command, true);
  return found;
}

/**
 * Whether the whole file defines the check. `isNew`: the work added it to a project that `hadTests`
 * or not.
 */
export function definesCheck(
  path: string,
  { scripts, text }: Definition,
  isNew: boolean,
  hadTests: boolean,
): boolean {
  const fits = ([start = '', ...more]: string[]): boolean =>
    !isNew && more.length > 0 && path.startsWith(start) && path.endsWith(more.at(-1) ?? '');
  if (scripts.has(path) || LAUNCHER_CONFIG.test(path)) return true;
  if ([...scripts].some((script) => fits(script.split('*')))) return true;
  if (isNew && !hadTests) return /(^|\/)(GNUm|m)akefile$/.test(path);
  return RUNNER_CONFIG.test(path) || isBuildFile(path, { text });
}

/** Whether a build tool that the check runs is set up by this file. */
export function isBuildFile(path: string, { text }: Pick<Definition, 'text'>): boolean {
  return TOOL_FILES.some(([tool, files]) => files.test(path) && tool.test(text));
}

const RUST_TESTS = /^#\[cfg\((all\()?test\b.*?\)\]\s*(#\[[^\]]*\]\s*)*(pub\S* )?mod \w+( \{|;)/;

type Restore = (before: string, after: string) => string;

/**
 * For a file of which only a part defines the check: gives the work's text with that part as it
 * was.
 */
export function partRestorer(path: string): Restore | undefined {
  if (/(^|\/)(package|composer)\.json$/.test(path)) return restoreScripts;
  if (/(^|\/)((pyproject|Cargo|pixi|\.?mise)\.toml|setup\.cfg|Pipfile)$/.test(path))
    return restoreParts(/^(?=\[)/m, (part) => RUNNER_SECTION.test(part));
  // Rust keeps unit tests in a module of the file that they test.
  if (path.endsWith('.rs'))
    return restoreParts(
      /^(?=#\[cfg\((?:all\()?test\b)|(?<=^(?:\}|(?:#\[.*\] )?(?:pub\S* )?mod \w+;)\r?\n)/m,
      (part) => RUST_TESTS.test(part),
      { areTests: true },
    );
  if (path.endsWith('.zig'))
    return restoreParts(/^(?=test\b)|(?<=^\}\r?\n)/m, (part) => /^test\b.*\{/.test(part), {
      areTests: true,
    });
  // Bazel and Buck declare a test beside the rules that build the product.
  if (/(^|\/)(BUILD(\.bazel)?|BUCK)$/.test(path))
    return restoreParts(/^(?=\w)|(?<=^\)\r?\n)/m, (part) => /^(\w+_)?test(_suite)?\(/.test(part), {
      areTests: true,
    });
  return undefined;
}

function restoreParts(
  separator: RegExp,
  defines: (part: string) => boolean,
  { areTests = false } = {},
): Restore {
  return (before, after) => {
    const own = (text: string): string[] =>
      text
        .split(separator)
        .filter(defines)
        .map((part) => part.trim());
    if (own(before).join() === own(after).join() || (areTests && own(before).length === 0))
      return after;
    const rest = after.split(separator).filter((part) => !defines(part));
    return `${[rest.join(''), ...own(before)].join('\n')}\n`;
  };
}

function restoreScripts(beforeText: string, afterText: string): string {
  const [before, after] = [parseObject(beforeText), parseObject(afterText)];
  if (!before) return afterText;
  if (!after) return beforeText;
  const [old = {}, now = {}] = [asObject(before.scripts), asObject(after.scripts)];
  // A new entry is left alone, unless it runs by itself.
  const isHook = (name: string): boolean => {
    const of = name.replace(/^(pre|post)/, '');
    return of === 'install' || name === 'prepare' || (of !== name && of in old);
  };
  const kept = Object.entries(now).filter(([name]) => name in old || !isHook(name));
  const restored: JsonObject = {
    ...after,
    scripts: after.scripts || before.scripts ? { ...Object.fromEntries(kept), ...old } : undefined,
  };
  for (const key of RUNNER_KEYS) if (before.scripts || key in before) restored[key] = before[key];
  return JSON.stringify(restored) === JSON.stringify(after)
    ? afterText
    : `${JSON.stringify(restored, null, 2)}\n`;
}
