// How programs word their failures, their test results and their commits.
import { regex } from './text.ts';

/** git's first line after a commit: the branch, the hash and the subject. */
export const COMMIT = /^\[(detached HEAD|[^\s\]]+)(?: \([^)\n]{1,30}\))? ([\da-f]{7,40})\] (.+)/m;
// Follows a number's last digit and a space. The number counts something, unlike those in "port 5432
// failed", "12:00:15 failed to connect" or "returns 404 error".
const IS_COUNT = regex`/(?:(?<=(?:^ ?|[^\w\s] |\(|\t| {2}|
  \b(?:[Tt]ests?|Files|Suites|Snapshots|Errors|Found|passed|and) )\d{1,7} )(?!failed to )|
  (?=fail\w{0,4}[ ,;|]{1,3}\d{1,7} pass))/`.source;
const OTHER_SUMMARY = regex`/\d (?:passed|passing|examples?, \d+ failures?)\b|^(?:Tests run: \d|
  [#ℹ] (?:pass|fail) \d|Ran \d+ tests?|FAILED \(|(?:ok|FAIL)\s+\S+\s+[\d.]+s)/`.source;
export const TEST_SUMMARY = new RegExp(
  `\\d (?=fail(?:ed|ing)\\b)${IS_COUNT}|${OTHER_SUMMARY}`,
  'm',
);
const TEST_FAILURE = new RegExp(
  `\\b[1-9]\\d{0,6} (?=fail|errors?\\b)${IS_COUNT}|(?:fail|Failures:|Errors:) [1-9]|^FAIL`,
  'm',
);

const OTHER_FAILURE = regex`/^(?:Traceback \(most|error(?:\[E\d+\])?: |fatal: |panic: |npm (?:ERR!|
  error) |[\w.]{0,80}(?:Error|Exception)(?: \[\w+\])?: |ERROR: |FATAL: |\[ERROR\] |│ Error: |
  Error response from |Exception in thread |thread '.{1,80} panicked at |curl: \(\d|
  make(?:\[\d+\])?: \*\*\* |✖ \d+ problems? \([1-9]|\S{1,200}\.go:\d+:\d+: |E: [A-Z]|
  error during |Error from server |BUILD FAILED|Failed to compile|(?:PHP )?Fatal error: |
  Found [1-9]\d* errors?\b|[= ]*[1-9]\d* errors? in \d|[\w.-]{1,60} +\| (?:FATAL|ERROR): |
  \S{1,200}:\d+:in .{1,300}Error\)$)|
  : (?:error [A-Z]{2,6}\d|(?:fatal )?error: |
  (?:(?:command )?not found|Permission denied|No such file or directory)$)/m`;
const NAMES_A_CAUSE = regex`/\b\w{0,40}(?:Error|Exception)\b ?[:[]|\b(?:error|fatal|panic)
  \b(?:\[\w+\]| [A-Z]+\d+)?:|\bERROR\b|panicked at|\bE[A-Z]{4,12}:|^E {1,8}\S|Segmentation fault/`;
const SOUNDS_BAD = regex`/\b(?:errors?|err!|fail(?:s|ed|ure)?|cannot|can't|could not|couldn't|
  unable|denied|refused|rejected|not found|no such|invalid|unexpected|undefined|unknown|missing|
  timed out|conflict|expected|received|assert\w*)\b|[✗✘×]/i`;
const FRAME = /^(?:at |File "|Traceback )|\bPASSED\b|^[✓✔]/;

/** For when the exit code cannot tell: `make 2>&1 | tail` exits 0 whatever happened. */
export function showsFailure(output: string, isOfTests = TEST_SUMMARY.test(output)): boolean {
  return (isOfTests ? TEST_FAILURE : OTHER_FAILURE).test(output);
}

/** 2: the trimmed line names a cause. 1: it speaks of a failure. 0: neither. */
export function errorWeight(line: string): number {
  if (FRAME.test(line)) return 0;
  if (NAMES_A_CAUSE.test(line)) return 2;
  return SOUNDS_BAD.test(line) ? 1 : 0;
}

/** The first of these trimmed lines that names a cause, or else speaks of a failure. */
export function causeIn(lines: readonly string[]): string | undefined {
  return lines.find((line) => errorWeight(line) === 2) ?? lines.find(errorWeight);
}
