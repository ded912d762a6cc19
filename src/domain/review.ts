// Work that has ended, as a person reviews it, and what they can decide.
import type { ChangeSummary, ItemReport, Proof } from './report.ts';
import { costOf, countOf, shellQuote, someOf } from './text.ts';

export type Decision = 'land' | 'revise' | 'discard' | 'undo' | 'retry' | 'pr';

/** Something that a reviewer should not miss. */
export interface Care {
  kind: 'held' | 'proof' | 'tests' | 'manifests' | 'left-out' | 'blocked' | 'unchanged' | 'landing';
  /** A whole sentence. */
  text: string;
  /** The files that it is about. */
  files: string[];
}

/** An item as in its run's report, with all else that a decision needs. Its text is redacted. */
export interface ReviewItem extends ItemReport {
  runId: string;
  /** `RUN/ITEM`, or `RUN` for a single task. Every action takes it. */
  address: string;
  project: string;
  /** All that was asked. */
  task: string;
  /** What its last agent said of the work, which may be Markdown. */
  summary: string | null;
  /** The work has changed since the check, so `proof` is for an earlier commit. */
  proofOutdated: boolean;
  care: Care[];
  /** The branch that it lands on by default. */
  into: string | null;
  /** The tip of its branch. Null for work in place, and once the branch is gone. */
  commit: string | null;
  /** What the person has asked to be changed, oldest first. With any, `sinceLook` has a diff. */
  revisions: string[];
  /** A decision that is being carried out, or was stopped half-way. */
  underway: 'land' | 'revise' | null;
  pullRequest: string | null;
  /** What can be decided now. */
  can: Decision[];
}

export interface FileDiff {
  path: string;
  /** Differs from `path` if it was renamed. */
  oldPath: string;
  change: 'added' | 'deleted' | 'modified' | 'renamed';
  insertions: number;
  deletions: number;
  binary: boolean;
  /** Changes whenever the file's diff does, so that a mark of "seen" can go with it. */
  version: string;
  /** From `diff --git` on, not redacted. Null if it was not asked for, or is over 1 MB. */
  patch: string | null;
}

export interface DiffScope {
  /** Only what has changed since the person last asked for a revision. */
  sinceLook?: boolean | undefined;
  /** Only this file, with its patch however large. */
  path?: string | undefined;
  /** With `path`: all of the file, around its changes. */
  whole?: boolean | undefined;
  /** `false` lists the files alone. */
  patches?: boolean | undefined;
}

export interface LineComment {
  path: string;
  /** Absent for a comment on the whole file. */
  line?: number | undefined;
  endLine?: number | undefined;
  /** `old` counts the lines as they were before the work. */
  side?: 'old' | 'new' | undefined;
  /** The code that it is about. */
  quote?: string | undefined;
  text: string;
}

export interface Revision {
  text?: string | undefined;
  comments?: readonly LineComment[] | undefined;
}

export interface Landing {
  landed: {
    address: string;
    /** Both are null for work that was done in place. */
    into: string | null;
    commit: string | null;
    /** It had landed before this was asked. */
    already: boolean;
    /** Its agent changed it on the way, for a conflict, a failed check or a hook. */
    repaired: boolean;
  }[];
  left: { address: string; reason: string }[];
}

export interface PullRequest {
  address: string;
  url: string;
  /** False if it was open already. Its branch is pushed either way. */
  created: boolean;
}

/** A revision as the agent reads it. */
export function revisionText({ text = '', comments = [] }: Revision): string {
  const notes = comments.map(({ path, line, endLine, side, quote, text }) => {
    const lines = line ? `:${line}${endLine && endLine !== line ? `-${endLine}` : ''}` : '';
    const when = line && side === 'old' ? ' (as it was before your work)' : '';
    const quoted = quote ? quote.split('\n').map((one) => `> ${one}`) : [];
    return [`${path}${lines}${when}`, ...quoted, text].join('\n');
  });
  return [text, ...notes].filter((part) => part.trim()).join('\n\n');
}

/** A sentence for each item of a landing. */
export function describeLanding({ landed, left }: Landing): string[] {
  return [
    ...landed.map(({ address, into, commit, already, repaired }) => {
      if (!into) return `${address} is accepted. It has no branch to land.`;
      const at = commit ? ` at ${commit.slice(0, 12)}` : '';
      const note = repaired
        ? ` Its agent had to change it first, so look again: belay diff ${shellQuote(address)}`
        : '';
      return `${address} ${already ? 'had already landed' : 'landed'} on ${into}${at}.${note}`;
    }),
    ...left.map(({ address, reason }) => `${address} did not land: ${reason}`),
  ];
}

export function describePullRequest({ url, created }: PullRequest): string {
  return created ? `Opened ${url}` : `Pushed to the pull request that is open: ${url}`;
}

export function describeProof(proof: Proof, isOutdated = false): string {
  const { commit, command, passed, passedWithOriginalTests } = proof;
  const where = commit
    ? ` on ${isOutdated ? 'the earlier commit ' : ''}${commit.slice(0, 12)}`
    : '';
  const tests =
    passed && passedWithOriginalTests === false ? ', but not with the original tests' : '';
  return `\`${command}\` ${passed ? 'passes' : 'fails'}${where}${tests}`;
}

export function describeChanges({ files, insertions, deletions }: ChangeSummary): string {
  return `${countOf(files, 'file')}, +${insertions} -${deletions}`;
}

/** Nothing, if there are no such files. */
export function careOfFiles(kind: Care['kind'], what: string, files: string[] = []): Care[] {
  return files.length > 0 ? [{ kind, text: `${what}: ${someOf(files)}.`, files }] : [];
}

/** What every account of an item's work points out. */
export function careOfWork({ changes, leftOut, steps, unchanged }: ItemReport): Care[] {
  const note = (kind: Care['kind'], text: string): Care => ({ kind, text, files: [] });
  const blocked = steps.flatMap((step) => [
    ...step.blocked.map(({ what }) => `The sandbox blocked ${what}.`),
    ...step.denied.map(({ summary }) => `It was denied: ${summary}`),
  ]);
  return [
    ...careOfFiles('tests', 'Tests were changed', changes?.tests),
    ...careOfFiles('manifests', 'Manifests were changed', changes?.manifests),
    ...careOfFiles('left-out', 'Left out of the commit', leftOut),
    ...[...new Set(blocked)].map((text) => note('blocked', text)),
    ...(unchanged ? [note('unchanged', 'It is done, and changed no file.')] : []),
  ];
}

/** An item's cost is an estimate if that of any step is. */
export function itemCost({ usd, steps }: ItemReport): string {
  return costOf({ usd, estimated: steps.some(({ estimated }) => estimated) });
}

/** All but the diff, in the order in which a reviewer needs it. */
export function reviewSections(
  item: ReviewItem,
): { label: string; text: string; tone?: 'waiting' }[] {
  const { proof, proofOutdated, changes, into } = item;
  const size = changes && describeChanges(changes);
  const target = item.mergedInto
    ? `landed on ${item.mergedInto}`
    : item.can.includes('land') && into && `to land on ${into}`;
  const hasFailed = item.status === 'failed';
  const sections = [
    { label: 'Task', text: item.task },
    ...item.revisions.map((text) => ({ label: 'You asked', text })),
    { label: 'Failed', text: hasFailed ? (item.reason ?? '') : '', tone: 'waiting' as const },
    { label: 'Summary', text: item.summary ?? (hasFailed ? '' : (item.reason ?? 'None.')) },
    {
      label: 'Proof',
      text: proof ? describeProof(proof, proofOutdated) : 'None: no check has run.',
    },
    ...item.care.map(({ text }, index) => ({
      label: index === 0 ? 'Care' : '',
      text,
      tone: 'waiting' as const,
    })),
    { label: 'Cost', text: itemCost(item) },
    { label: 'Changes', text: [size, target, item.pullRequest].filter(Boolean).join(' · ') },
  ];
  return sections.map((one) => ({ ...one, text: one.text.trim() })).filter(({ text }) => text);
}

/** The patches as one text, which says so where one is left out. */
export function diffText({ address }: ReviewItem, files: readonly FileDiff[]): string {
  const instead = ({ path }: FileDiff): string =>
    `(The diff of ${path} is over 1 MB. To see it: belay diff ${shellQuote(address)})\n`;
  const text = files.map((file) => file.patch ?? instead(file)).join('');
  return text.replace(/\n$/, '') || 'No changes.';
}
