// A build file, such as a makefile or `pom.xml`, says both what the product is made of and how it
// is tested. This tells a change to the first from a change to the second. No I/O.

import { posix } from 'node:path';
import { diffArrays } from 'diff';
import { regex } from '../../domain/text.ts';

// A line, or what belongs together over several: Maven's dependency, and make's rule for an object.
const PART = regex`/[ \t]*<dependency>[^]*?<\/dependency>[^\n]*\n?|
  \S+\.l?o *:[^\n]*\n(?:\t[^\n]*\n)*|[^\n]*\n|[^\n]+/g`;
const RULE = /^(\S+\.l?o) *:/;
const DEPENDENCIES = [
  /^<dependency>[\s\S]*<\/dependency>$|^<([\w.-]+version)>[^<]*<\/\1>$|^<module>[^<]*<\/module>$/,
  regex`/^((test)?([iI]mplementation|[aA]pi|[cC]ompileOnly|[rR]untimeOnly)|annotationProcessor|
    kapt|ksp)[ (][^{;]*$/`,
  /^(libraryDependencies \+= )?"[^"]+" %+ "[^"]+" % [^;=]+$/, // sbt
  /^\{:\w+, "[~>=< ]*\d[^}]*\},?$/, // Mix
  /^\[[\w./-]+ "\d[^"]*"\][\])]*$/, // Leiningen
  /^\.(package|product)\(.*\),?$/, // Swift
  /^<PackageReference [^>]*\/>$/,
  /^(find_package|target_link_libraries)\([^()]*\)$|^\w+ = dependency\([^()]*\)$/,
];
// Comparing takes time by the square of this.
const MOST_CHANGES = 2000;
const VERSION = /\d+(\.\d+)+/g;
const PUNCTUATION = /[\s\\,()[\]'"]+/;
const COMPILED = /\.(c|cc|cpp|cxx|h|hh|hpp|m|mm|[sS]|f|f90|cu|l?o|java|kt|swift|zig|vala)$/;
const LINKS = /LIBS|LDFLAGS|\$[({](CC|CXX)|(^|\s)(cc|gcc|g\+\+|clang(\+\+)?) /;

/** The product's files that the work has added and deleted. A test is not among them. */
export interface Sources {
  added: readonly string[];
  deleted: readonly string[];
}

/**
 * `before`, with only those of the changes in `after` that declare a dependency or name a source
 * that has come or gone. That is `after` itself if it has no others.
 */
export function withProductChanges(before: string, after: string, sources: Sources): string {
  const [isAdded, isDeleted] = [namesOneOf(sources.added), namesOneOf(sources.deleted)];
  const rest = (part: string, isSource: (word: string) => boolean): string[] => {
    const text = isDependency(part) ? part.replace(VERSION, '') : part;
    return text.split(PUNCTUATION).filter((word) => word && !isSource(word));
  };
  const isExtended = (old: string, now: string): boolean => {
    const words = rest(old, isDeleted);
    const isNew = (word: string): boolean =>
      isAdded(word) || (/^-l\w+$/.test(word) && LINKS.test(now) && !words.includes(word));
    return words.join(' ') === rest(now, (word) => isNew(word) || isDeleted(word)).join(' ');
  };
  const isOnlyOf = (part: string, isSource: (word: string) => boolean): boolean =>
    rest(part, isSource).length === 0 || isSource(RULE.exec(part)?.[1] ?? '');

  const merge = (old: string[], now: string[]): string[] => {
    const unmatched = old.filter((part) => !isOnlyOf(part, isDeleted));
    const kept = now.filter((part) => {
      if (unmatched[0] && isExtended(unmatched[0], part)) return unmatched.shift();
      return isDependency(part) || isOnlyOf(part, isAdded);
    });
    return unmatched.length === 0 ? kept : old;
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
  return DEPENDENCIES.some((pattern) => pattern.test(part.trim()));
}

/** Whether a word is one of these files, or its object file. */
function namesOneOf(paths: readonly string[]): (word: string) => boolean {
  const stem = (path: string): string => posix.parse(path).name;
  const stems = new Set(paths.filter((path) => COMPILED.test(path)).map(stem));
  return (word) => COMPILED.test(word) && stems.has(stem(word));
}
