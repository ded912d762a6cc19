// Everything under /api. A route parses, calls one action or query, and returns what it gave.

import { homedir } from 'node:os';
import { type Context, Hono } from 'hono';
import { stream } from 'hono/streaming';
import { z } from 'zod';
import { authorize, currentActor } from '../../app/action.ts';
import { noteDeviceSeen } from '../../app/devices.ts';
import {
  addRule,
  keepLearnings,
  learn,
  listNotes,
  listProjects,
  removeNotes,
} from '../../app/notes.ts';
import { repeat } from '../../app/process.ts';
import { answer, dismiss, listQueue, readRequest } from '../../app/queue.ts';
import { jump, send } from '../../app/reach.ts';
import { cancelRun, findRun } from '../../app/runs.ts';
import { listSessions } from '../../app/sessions.ts';
import { describePlan, type NewRun, previewRun, resumeRun, startRun } from '../../app/start.ts';
import { readUsageCharts } from '../../app/usage.ts';
import type { Viewing } from '../../app/view.ts';
import { followOverview, readConversation, readLogEnd, searchHistory } from '../../app/view.ts';
import { describeTyped } from '../../domain/delivery.ts';
import { UsageError } from '../../domain/errors.ts';
import type { NoteKind, Recorded } from '../../domain/note.ts';
import type { Overview } from '../../domain/overview.ts';
import type { Answer } from '../../domain/wait.ts';
import type { Gated } from './gate.ts';
import { bodyOf, done, queryOf } from './input.ts';
import { HEARTBEAT_MS, type Memory, type Preview, type Update } from './protocol.ts';
import { reviewRoutes } from './review-routes.ts';

const REVOKED_MS = 250;

const TEXT = z.object({ text: z.string() });
const MESSAGE = TEXT.extend({ resume: z.boolean().optional(), here: z.boolean().optional() });
const NEW_RUN = TEXT.extend({
  folder: z.string(),
  list: z.boolean().optional(),
  until: z.string().optional(),
  usd: z.number().optional(),
  parallel: z.number().int().optional(),
  dirty: z.boolean().optional(),
});
const countUpTo = (most: number, usual: number): z.ZodType<number> =>
  z.coerce.number().int().min(1).max(most).default(usual);

export function createApi({ readOnly }: Pick<Viewing, 'readOnly'>): Hono<Gated> {
  return new Hono<Gated>()
    .post('*', (_, next) => {
      // A session may start runs, but its page says that it only looks.
      authorize('act on the page');
      return next();
    })
    .route('/review', reviewRoutes)
    .get('/events', (c) => streamUpdates(c, readOnly))
    .get('/status', (c) => c.json({ sessions: listSessions() }))
    .get('/queue', (c) => c.json({ items: listQueue() }))
    .get('/queue/:id/request', async (c) => c.json(await readRequest(c.req.param('id'))))
    .post('/queue/:id/answer', async (c) => {
      // Whether it fits is for the wait to say.
      await answer(c.req.param('id'), (await bodyOf(c, z.looseObject({}))) as Answer);
      return done(c, 'Answered.');
    })
    .post('/queue/:id/dismiss', (c) => dismiss(c.req.param('id')).then(() => done(c, 'Dismissed.')))
    .get('/sessions/:id', (c) => {
      const { limit } = queryOf(c, z.object({ limit: countUpTo(1_000_000, 200) }));
      return c.json(readConversation(c.req.param('id'), limit, c.req.query('hit')));
    })
    .post('/sessions/:id/send', async (c) => {
      const { text, ...how } = await bodyOf(c, MESSAGE);
      const delivery = await send(c.req.param('id'), text, { ...how, typed: true });
      return done(c, describeTyped(delivery));
    })
    .post('/sessions/:id/jump', async (c) => done(c, (await jump(c.req.param('id'))).message))
    .post('/runs/preview', async (c) => {
      const plan = await previewRun(await newRunOf(c));
      return c.json({ ...describePlan(plan), setup: plan.spec.setup } satisfies Preview);
    })
    .post('/runs', async (c) => {
      const { id } = await startRun(await newRunOf(c));
      return done(c, `Run ${id} has started.`, id);
    })
    .get('/runs/:id', (c) => c.json(findRun(c.req.param('id'))))
    .get('/runs/:id/log', (c) => c.json(readLogEnd(findRun(c.req.param('id')).id)))
    .post('/runs/:id/cancel', async (c) =>
      done(c, `Run ${(await cancelRun(c.req.param('id'))).id} is cancelled.`),
    )
    .post('/runs/:id/resume', async (c) => {
      const how = await bodyOf(c, z.object({ failed: z.boolean().optional() }));
      return done(c, `Run ${(await resumeRun(c.req.param('id'), how)).id} goes on.`);
    })
    .get('/search', (c) =>
      c.json(searchHistory(queryOf(c, z.object({ query: z.string().min(1) })).query)),
    )
    .get('/usage', (c) => c.json(readUsageCharts(c.req.query('since') || undefined)))
    .get('/projects', (c) => c.json(listProjects()))
    .get('/notes', (c) =>
      c.json({
        notes: listNotes({ allProjects: true }),
        projects: listProjects(),
      } satisfies Memory),
    )
    .post('/rules', async (c) => {
      const project = c.req.query('project');
      const scope = project ? { cwd: project, project } : { cwd: homedir(), global: true };
      return done(c, recorded(await addRule((await bodyOf(c, TEXT)).text, scope)));
    })
    .post('/learnings', async (c) => {
      const scope = queryOf(c, z.object({ project: z.string().min(1) }));
      return done(c, recorded(await learn((await bodyOf(c, TEXT)).text, scope)));
    })
    .post('/notes/learning/:id/keep', async (c) => {
      await keepLearnings([c.req.param('id')]);
      return done(c, 'Kept. Your own sessions in that project now get it.');
    })
    .post('/notes/:kind{(?:rule|learning)}/:id/remove', async (c) => {
      await removeNotes(c.req.param('kind') as NoteKind, [c.req.param('id')]);
      return done(c, 'Removed.');
    });
}

async function newRunOf(c: Context): Promise<NewRun> {
  const { folder, text, list, ...settings } = await bodyOf(c, NEW_RUN);
  if (!listProjects().some((known) => known.folder === folder))
    throw new UsageError(
      'belay does not know that project.',
      'Start a session or a run there first.',
    );
  const work = list ? { tasks: 'A pasted list', tasksText: text } : { task: text };
  return { cwd: folder, ...work, ...settings };
}

function recorded({ note, added, masked }: Recorded): string {
  const what = added ? `The ${note.kind} is added.` : `That ${note.kind} is already there.`;
  return masked ? `${what} A secret in it was masked.` : what;
}

/** One JSON document on a line for each change, with blank lines as a heartbeat. */
function streamUpdates(c: Context<Gated>, readOnly: string | null): Response {
  const actor = currentActor();
  const device = actor.kind === 'device';
  if (device) noteDeviceSeen(actor.deviceId);
  // nginx would hold the lines back.
  c.header('X-Accel-Buffering', 'no');
  c.header('Content-Type', 'application/x-ndjson');
  return stream(c, async (out) => {
    const gone = new AbortController();
    out.onAbort(() => gone.abort());
    using _watching = repeat(REVOKED_MS, () => c.var.isAdmitted() || gone.abort());
    // A reader that has stalled gets the latest update when it wakes, and no backlog builds up
    // here.
    let latest: string | undefined;
    let writing = false;
    const send = async (line: string): Promise<void> => {
      latest = line || (latest ?? '');
      if (writing || !c.var.isAdmitted()) return;
      writing = true;
      while (latest !== undefined) {
        const next = latest;
        latest = undefined;
        await out.writeln(next);
      }
      writing = false;
    };
    using _heartbeat = repeat(HEARTBEAT_MS, () => send(''));
    const about = { home: homedir(), readOnly, device };
    const show = (now: Overview) => send(JSON.stringify({ ...now, ...about } satisfies Update));
    await followOverview(show, gone.signal);
  });
}
