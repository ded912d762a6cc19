import { expect, test } from 'vitest';
import { withProductChanges } from './build-files.ts';

const SOURCES = {
  added: ['src/new.c', 'src/new.h', 'src/b.h', 'easy.py'],
  deleted: ['src/old.c', 'check_parse.c'],
  tests: ['tests/more.c'],
};
const dependency = (name, version = '1.0') =>
  `  <dependency>\n    <artifactId>${name}</artifactId>\n    <version>${version}</version>\n` +
  '  </dependency>\n';
const pom = (...parts) => `<project>\n${parts.join('')}</project>\n`;
const junit = dependency('junit');

test.each([
  [pom(junit), pom(dependency('guava'), junit)],
  [pom(dependency('gson')), pom(dependency('gson', '2.10'), '<guava.version>33</guava.version>\n')],
  ['dependencies {\n}\n', 'dependencies {\n  implementation("a:b:1.2")\n}\n'],
  ['  "a" %% "b" % "1.0"\n)\n', '  "a" %% "b" % "1.0",\n  "c" %% "d" % "2.0"\n)\n'],
  ['  {:a, "~> 1.0"}\n]\n', '  {:a, "~> 1.1"},\n  {:b, "~> 2.0"}\n]\n'],
  [':dependencies [[a "1.0"]])\n', ':dependencies [[a "1.0"]\n  [b/c "2.0"]])\n'],
  ['OBJS = a.o old.o\n', 'OBJS = a.o new.o\n'],
  ['OBJS = a.o \\\r\n  b.o\r\n', 'OBJS = a.o \\\r\n  b.o \\\r\n  new.o\r\n'],
  ['a.o: a.c\n\tcc -c a.c\n', 'a.o: a.c new.h\n\tcc -c a.c\n\nnew.o: new.c a.h\n\tcc -c new.c\n'],
  ['app:\n\t$(CC) a.c', 'app:\n\t$(CC) a.c src/new.c -lm'],
  ['add_library(a a.c)\n', 'find_package(ZLIB)\nadd_library(a a.c src/new.c)\n'],
  ["library('a', 'a.c')\n", "library('a', 'a.c', 'new.c')\n"],
])('a change to what the product is made of stays: %j to %j', (before, after) => {
  expect(withProductChanges(before, after, SOURCES)).toBe(after);
});

test.each([
  [pom(junit), pom()],
  [pom(junit), pom(junit, '<skipTests>true</skipTests>\n')],
  [pom(junit), pom(junit.replace('</version>', '</version><scope>provided</scope>'))],
  [pom(junit), pom(junit, dependency('testng'))],
  [pom(junit), pom(dependency('junit', '5.10'))],
  [pom(junit), pom(junit, '<surefire.version>2.12</surefire.version>\n')],
  [pom(), pom('<module>more</module>\n')],
  ['RUN = a.o check_parse.o\n', 'RUN = a.o\n'],
  ['RUN = tests/a.o tests/old.o\n', 'RUN = tests/a.o\n'],
  ['test:\n\techo Testing\n\t./a\n', 'test:\n\techo Testing \\\n\t./a\n'],
  ['OBJS = a.o\nRUN = a\n', 'OBJS = a.o \\\n  other.o\nRUN = a\n'],
  ['<minimum>0.80</minimum>\n', '<minimum>0.10</minimum>\n'],
  ['dependencies {\n}\n', 'dependencies {\n  api("a:b:1"); test.enabled = false\n}\n'],
  ['CHECKS = a.o b.o\n', 'CHECKS = a.o\n'],
  ['SKIP = a.c\n', 'SKIP = a.c b.c\n'],
  ['test:\n\tpytest\n', 'test:\n\t-pytest\n'],
  ['test:\n\tpytest\n', 'test:\n\tpytest easy.py\n'],
  ['test:\n\tpytest\n', 'test:\n\t: pytest\n'],
  ['test:\n\tgo test\n', 'test:\n\tgo test -list\n'],
  ['test:\n\t./a\n', 'test:\n\t./a || true\n'],
  ['add_test(a a)\n', '#add_test(a a)\n'],
])('any other is put back: %j to %j', (before, after) => {
  expect(withProductChanges(before, after, SOURCES)).toBe(before);
});

test.each([
  [
    pom(junit),
    pom(junit, dependency('guava'), '<skipTests>true</skipTests>\n'),
    pom(junit, dependency('guava')),
  ],
  ['OBJS = a.o\nRUN = a\n', 'OBJS = a.o new.o\nRUN = a more\n', 'OBJS = a.o new.o\nRUN = a\n'],
  ['RUN = a\nOBJS = a.o\n', 'RUN =\nOBJS = a.o new.o\n', 'RUN = a\nOBJS = a.o new.o\n'],
  ['cc a.c\n', 'cc a.c tests/more.c new.c\n', 'cc a.c  new.c\n'],
  ['api("a:b:1")\n', 'api("c:d:1")\n', 'api("a:b:1")\napi("c:d:1")\n'],
  ['test:\n\t./a\n', 'test:\n\t-./a\nnew.o: new.c\n', 'test:\n\t./a\nnew.o: new.c\n'],
])('of both kinds, only the first stays: %j to %j', (before, after, kept) => {
  expect(withProductChanges(before, after, SOURCES)).toBe(kept);
});
