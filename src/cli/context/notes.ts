import { callerSession, requirePerson } from '../../attend/authority.ts';
import { describeRecorded } from '../../memory/notes/describe.ts';
import {
  addNote,
  findNote,
  keepLearning,
  listNotes,
  type Note,
  type NoteKind,
  type Recorded,
  removeNotes,
} from '../../memory/notes/notes.ts';
import { tildePath } from '../../system/paths.ts';
import { projectOf } from '../../system/project.ts';
import { oneLine, shortId, visibleText } from '../../system/text.ts';
import { findStep } from '../../watch/steps.ts';
import { paint, print, printJson } from '../output.ts';

interface Options {
  json?: boolean;
  global?: boolean;
  allProjects?: boolean;
}

export function addRule(text: string, { global, json }: Options): void {
  requirePerson('rules add');
  printRecorded(addNote({ kind: 'rule', text, author: 'person', cwd: process.cwd(), global }), json);
}

export function learn(text: string, { json }: Options): void {
  const caller = callerSession();
  const step = caller?.sessionId ? findStep(caller.sessionId) : undefined;
  const author = !caller ? 'person' : caller.sessionId ? 'agent' : 'program';
  const from = { sessionId: caller?.sessionId ?? undefined, runId: caller?.runId ?? step?.runId, step: step?.name };
  printRecorded(addNote({ kind: 'learning', text, author, cwd: process.cwd(), ...from }), json);
}

export function keep(ids: string[], { json }: Options): void {
  requirePerson('learnings keep');
  const learnings = ids.map((id) => ({ ...findNote('learning', id), kept: true }));
  for (const learning of learnings) keepLearning(learning);
  if (json) printJson({ learnings });
  else for (const { id, text } of learnings) print(`Kept ${id}: ${visibleText(text)}`);
}

export function remove(kind: NoteKind, ids: string[], { json }: Options): void {
  const removed = ids.map((id) => findNote(kind, id));
  // An agent may take back a guess, but not what the user wrote or kept.
  if (removed.some(({ kept }) => kept)) requirePerson(`${kind}s remove`);
  removeNotes(removed);
  if (json) printJson({ removed });
  else for (const { id, text } of removed) print(`Removed ${id}: ${visibleText(text)}`);
}

export function printNotes(kind: NoteKind, { json, global, allProjects }: Options): void {
  const project = allProjects ? undefined : projectOf(process.cwd());
  const notes = listNotes({ kind, project }).filter((note) => !global || note.project === null);
  if (json) {
    printJson({ [`${kind}s`]: notes });
    return;
  }
  for (const note of notes) {
    const indent = ' '.repeat(note.id.length + 2);
    // Keeping a learning is an approval, so nothing in it may be hidden.
    print(`${note.id}  ${visibleText(note.text).replaceAll('\n', `\n${indent}`)}`);
    print(indent + paint(note.kept ? 'dim' : 'yellow', provenance(note)));
  }
  if (notes.length === 0)
    print(`No ${kind}s yet. \`belay ${kind === 'rule' ? 'rules add' : 'learn'} TEXT\` records one.`);
  if (notes.some(({ kept }) => !kept)) print('\n`belay learnings keep ID` lets an unverified one reach your sessions.');
}

function provenance({ project, kept, author, createdAt, cwd, sessionId, runId, step }: Note): string {
  const facts = [
    project === null && 'global',
    author !== 'person' && (kept ? 'kept' : 'unverified'),
    { person: 'by you', agent: 'by an agent', program: 'by a program' }[author],
    createdAt.slice(0, 10),
    `in ${tildePath(cwd)}`,
    runId && `run ${runId}${step ? `, step ${step}` : ''}`,
    sessionId && `session ${shortId(sessionId)}`,
  ];
  return oneLine(facts.filter(Boolean).join(' · '));
}

function printRecorded(recorded: Recorded, json: boolean | undefined): void {
  if (json) printJson({ ...recorded.note, added: recorded.added, masked: recorded.masked });
  else print(describeRecorded(recorded));
}
