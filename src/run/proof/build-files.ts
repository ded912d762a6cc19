// A build file, such as a makefile or `pom.xml`, says both what the product is made of and how it
// is tested. This tells a change to the first from a change to the second. No I/O.

import { posix } from 'node:path';
import { diffArrays } from 'diff';
import { regex } from '../../domain/text.ts';

// Maven's dependency, make's rule for an object, or a line with those that continue it.
const PART = regex`/[ \t]*<dependency>[^]*?<\/dependency>[^\n]*\n?|
  \S+\.l?o *:[^\n]*\n(?:\t[^\n]*\n)*|(?:[^\n]*\\\r?\n)*(?:[^\n]*\n|[^\n]+)/g`;
const RULE = /^(\S+\.l?o) *:/;
const DEPENDENCIES = [
  /^<dependency>[\s\S]*<\/dependency>$|^<([\w.-]+version)>[^<]*<\/\1>$/,
  /^(implementation|api|compileOnly|runtimeOnly|annotationProcessor|kapt|ksp)[ (][^{;]*$/,
  /^(libraryDependencies \+= )?"[^"]+" %+ "[^"]+" % [^;=]+$/, // sbt
  /^\{:\w+, "[~>=< ]*\d[^}]*\},?$/, // Mix
  /^\[[\w./-]+ "\d[^"]*"\][\])]*$/, // Leiningen
  /^\.(package|product)\(.*\),?$/, // Swift
  /^<PackageReference [^>]*\/>$/,
];
const LIBRARY = /^(find_package|target_link_libraries)\([^()]*\)$|^\w+ = dependency\([^()]*\)$/;
// One more framework, or another version of a runner, can keep the old tests from running.
const OF_TESTS = /(?<!la)test|unit(?!y)|surefire|failsafe|jacoco|spock|\b(spec|check|tst|t\/)/i;
// Comparing takes time by the square of this.
const MOST_CHANGES = 2000;
const VERSION = /\d+(\.\d+)+/g;
const WORD = /[^\s\\,()[\]'"]+/g;
const COMPILED = /\.(c|cc|cpp|cxx|m|mm|[sS]|f|f90|cu|java|kt|swift|zig|vala)$/;
const HEADER = /\.(h|hh|hpp)$/;
const LINKS = /LIBS|LDFLAGS|\$[({](CC|CXX)|(^|\s)(cc|gcc|g\+\+|clang(\+\+)?) /;

/** The product's files that the work has added and deleted, and the tests that it has added. */
export interface Sources {
  added: readonly string[];
  deleted: readonly string[];
  tests: readonly string[];
}

type Names = (word: string) => boolean;

/**
 * `before`, with only those of the changes in `after` that declare a dependency of the product or
 * name a source that has come or gone. That is `after` itself if it has no others.
 */
export function withProductChanges(before: string, after: string, sources: Sources): string {
  const [isAdded, isNewTest] = [namesOneOf(sources.added), namesOneOf(sources.tests)];
  const wasSource = namesOneOf(sources.deleted.filter((path) => !OF_TESTS.test(path)));
  const isDeleted: Names = (word) => wasSource(word) && !OF_TESTS.test(word);
  const rest = (part: string, isSource: Names): string[] => {
    const text = isDependency(part) ? part.replace(VERSION, '') : part;
    return (text.match(WORD) ?? []).filter((word) => !isSource(word));
  };
  const isExtended = (old: string, now: string): boolean => {
    const words = rest(old, isDeleted);
    const isNew: Names = (word) =>
      isAdded(word) || (/^-l\w+$/.test(word) && LINKS.test(now) && !words.includes(word));
    return words.join(' ') === rest(now, (word) => isNew(word) || isDeleted(word)).join(' ');
  };
  const isOnlyOf = (part: string, isSource: Names): boolean =>
    rest(part, isSource).length === 0 || isSource(RULE.exec(part)?.[1] ?? '');

  const merge = (old: string[], now: string[]): string[] => {
    const left = old.filter((part) => !isOnlyOf(part, isDeleted));
    // What is put back goes before what is new, so that a recipe stays under its own target.
    const [kept, fresh]: [string[], string[]] = [[], []];
    for (const whole of now) {
      const part = whole.replace(WORD, (word) => (isNewTest(word) && !isAdded(word) ? '' : word));
      const at = left.findIndex((one) => isExtended(one, part));
      if (at >= 0) kept.push(...left.splice(0, at + 1).slice(0, -1), ...fresh.splice(0), part);
      else if (isDependency(part) || isOnlyOf(part, isAdded)) fresh.push(part);
    }
    return [...kept, ...left, ...fresh];
  };

  const changes = diffArrays(partsOf(before), partsOf(after), { maxEditLength: MOST_CHANGES });
  if (!changes) return before;
  const result: string[] = [];
  let [old, now]: [string[], string[]] = [[], []];
  for (const { value, added, removed } of changes) {
    if (removed) old.push(...value);
    else if (added) now.push(...value);
    else {
      result.push(merge(old, now).join(''), value.join(''));
      [old, now] = [[], []];
    }
  }
  return [...result, ...merge(old, now)].join('');
}

function partsOf(text: string): string[] {
  return text.match(PART) ?? [];
}

function isDependency(part: string): boolean {
  const text = part.trim();
  return LIBRARY.test(text) || (DEPENDENCIES.some((one) => one.test(text)) && !OF_TESTS.test(text));
}

/** Whether a word is one of these files, or its object file. */
function namesOneOf(paths: readonly string[]): Names {
  const names = new Set(
    paths.flatMap((path) => {
      const { base, name } = posix.parse(path);
      if (COMPILED.test(base)) return [base, `${name}.o`, `${name}.lo`];
      return HEADER.test(base) ? base : [];
    }),
  );
  return (word) => names.has(posix.basename(word));
}
