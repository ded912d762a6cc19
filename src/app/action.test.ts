import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { refusalOf } from '../domain/authority.ts';
import { actingAs, action } from './action.ts';
import { cleanUp } from './clean.ts';
import { addRule, keepLearnings, learn, listNotes, removeNotes } from './notes.ts';
import { startRun } from './start.ts';

const ACTORS = {
  person: { kind: 'person' },
  device: { kind: 'device', deviceId: 'd1' },
  session: { kind: 'session', sessionId: 's1' },
  step: { kind: 'step', runId: 'r1', sessionId: 's2' },
};

const ALLOWED = {
  'act on the page': 'person device',
  'read a request': 'person device',
  answer: 'person device',
  dismiss: 'person device',
  'send a message': 'person device',
  jump: 'person',
  'start a session': 'person',
  restore: 'person',
  'wrap a program': 'person session',
  'start a run': 'person device session',
  'continue a session': 'person',
  'resume a run': 'person device',
  'drive a run': 'person session',
  'cancel a run': 'person device',
  attach: 'person',
  'clean up': 'person session',
  'discard work': 'person device',
  'land work': 'person device',
  'revise work': 'person device',
  'take work back': 'person device',
  'open a pull request': 'person device',
  'sign a browser in': 'person',
  'start a worker': 'person session',
  'run the demo': 'person session',
  'write a starter pipeline': 'person session step',
  'add a rule': 'person device',
  learn: 'person device session step',
  'keep a learning': 'person device',
  'remove a note': 'person device session step',
  'remove what the user wrote or kept': 'person device',
  'take a handoff': 'person session',
  'import transcripts': 'person session',
  'import an export': 'person',
  forget: 'person',
  repair: 'person session',
  install: 'person session',
  uninstall: 'person session',
  'switch debugging': 'person session',
  'clear complaints': 'person session',
  wipe: 'person',
  'pair a device': 'person',
  'connect a phone': 'person',
  'disconnect a phone': 'person',
  'revoke a device': 'person',
};

// The rest of what the layer exports. Queries change nothing of the user's, and are open to all.
const QUERY = new RegExp(
  '^(list|read|find|describe|preview|search|show|explain|follow|stream|render|export|is|waitFor)' +
    '[A-Z]',
);
const OTHERS = `diagnose missingSearchRules pendingHistory belayHome attachHint
  joinEngine openFollower noteAnswer noteDeviceSeen startViewing handleHook distPath
  closeStores noticeMerges noticeUnread tildePath nothingIn repeat action
  authorize actingAs currentActor`.split(/\s+/);

const files = readdirSync(import.meta.dirname).filter((name) => !name.endsWith('.test.ts'));
const modules = await Promise.all(files.map((name) => import(/* @vite-ignore */ `./${name}`)));
const exported = modules.flatMap(Object.entries).filter(([, value]) => typeof value === 'function');

test('all that the layer exports is a query, or an action with a row in the table', () => {
  const unguarded = exported.filter(
    ([name, value]) => !value.action && !QUERY.test(name) && !OTHERS.includes(name),
  );
  expect(unguarded.map(([name]) => name)).toEqual([]);
  const source = [...files, '../ui/web/routes.ts']
    .map((name) => readFileSync(`${import.meta.dirname}/${name}`, 'utf8'))
    .join('');
  const named = [...source.matchAll(/\b(?:action|authorize)\(\s*'(.+?)'/g)].map(([, name]) => name);
  expect([...new Set(named)].sort()).toEqual(Object.keys(ALLOWED).sort());
});

test('the library has every action but those that take a process or serve a view', async () => {
  const library = await import('../index.ts');
  const missing = exported.filter(([name, value]) => value.action && library[name] !== value);
  expect(missing.map(([name]) => name).sort()).toEqual(
    'attachToStep cleanEngine demo keepSignIn pairDevice takeRunHere work wrapCommand'.split(' '),
  );
});

test.each(Object.entries(ALLOWED))('who may %s: %s', async (name, allowed) => {
  const kinds = Object.keys(ACTORS);
  expect(kinds.filter((kind) => !refusalOf(ACTORS[kind], name)).join(' ')).toBe(allowed);
  for (const kind of kinds.filter((other) => !allowed.includes(other))) {
    for (const [, call] of exported.filter(([, value]) => value.action === name))
      await expect(actingAs(ACTORS[kind], call)).rejects.toThrow(`cannot ${name}`);
  }
});

test("a new action is the person's alone", async () => {
  const done = [];
  const launch = action('launch', (kind) => done.push(kind));
  await Promise.allSettled(
    Object.values(ACTORS).map((actor) => actingAs(actor, () => launch(actor.kind))),
  );
  expect(done).toEqual(['person']);
});

test("a session's own action still refuses it the part that speaks for the user", async () => {
  const asSession = (work) => actingAs(ACTORS.session, work);
  const [rule, guess, kept] = [
    await addRule('a'),
    await asSession(() => learn('b')),
    await asSession(() => learn('c')),
  ];
  await keepLearnings([kept.note.id]);
  for (const work of [
    () => removeNotes('rule', [rule.note.id]),
    () => removeNotes('learning', [guess.note.id, kept.note.id]),
    () => cleanUp({ discard: 'r1' }),
    () => startRun({ task: 'go', resume: 'r1' }),
  ])
    await expect(asSession(work)).rejects.toThrow('speaks for the user');
  await asSession(() => removeNotes('learning', [guess.note.id]));
  expect(listNotes().map(({ text }) => text)).toEqual(['a', 'c']);
});

test.each([{ usd: Number.NaN }, { turns: 0 }, { totalUsd: -1 }, { until: ' ' }, { task: '' }])(
  'a script cannot start a run with %o',
  async (bad) => {
    await expect(startRun({ task: 'go', cwd: process.env.HOME, ...bad })).rejects.toMatchObject({
      exitCode: 2,
    });
  },
);
