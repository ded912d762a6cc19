import { homedir } from 'node:os';
import { Hono } from 'hono';
import { z } from 'zod';
import { addNote, findNote, keepLearning, listNotes, type NoteKind, removeNotes } from '../memory/notes/notes.ts';
import { listStoredSessions } from '../memory/store/sessions.ts';
import { bodyOf } from './input.ts';
import type { Done, Memory } from './protocol.ts';

const RECENT_SESSIONS = 500;

/** Rules and learnings. `requireAuthority` throws when this server may not speak for the user. */
export function createNotesApi(requireAuthority: () => unknown): Hono {
  return new Hono()
    .get('/notes', (c) => {
      const notes = listNotes();
      const projects = [...notes, ...listStoredSessions({ limit: RECENT_SESSIONS })].flatMap(
        ({ project }) => project ?? [],
      );
      return c.json({ notes, projects: [...new Set(projects)].sort() } satisfies Memory);
    })
    .post('/rules', async (c) => {
      requireAuthority();
      const project = c.req.query('project');
      const { text } = await bodyOf(c, z.object({ text: z.string() }));
      const { added, masked } = addNote({
        kind: 'rule',
        text,
        author: 'person',
        cwd: project || homedir(),
        global: !project,
      });
      const message = `${added ? 'Rule added.' : 'That rule is already there.'}${masked ? ' A secret in it was masked.' : ''}`;
      return c.json({ message } satisfies Done);
    })
    .post('/notes/learning/:id/keep', (c) => {
      requireAuthority();
      keepLearning(findNote('learning', c.req.param('id')));
      return c.json({ message: 'Kept. Your own sessions in that project now get it.' } satisfies Done);
    })
    .post('/notes/:kind{(?:rule|learning)}/:id/remove', (c) => {
      requireAuthority();
      removeNotes([findNote(c.req.param('kind') as NoteKind, c.req.param('id'))]);
      return c.json({ message: 'Removed.' } satisfies Done);
    });
}
