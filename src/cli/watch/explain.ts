import { tildePath } from '../../system/paths.ts';
import { oneLine, shortDuration } from '../../system/text.ts';
import type { Evidence } from '../../watch/evidence.ts';
import { findObservation } from '../../watch/sessions.ts';
import { shownText } from '../../watch/shown-text.ts';
import { paint, print, printJson } from '../output.ts';
import { table } from '../table.ts';

interface Sign {
  at: string;
  source: 'status file' | 'hook' | 'transcript' | 'hold';
  what: string;
}

const SIGNS_PER_SOURCE = 8;

export function explain(id: string, { json }: { json?: boolean }): void {
  const { session, verdict, evidence } = findObservation(id);
  const signs = evidence ? signsIn(evidence) : [];
  const liveness = evidence?.liveness.is ?? (session.state === 'ended' ? 'gone' : 'alive');
  if (json) {
    printJson({ session, because: verdict.because, process: liveness, evidence: signs });
    return;
  }
  const state = session.blockedOn ? `blocked on a ${session.blockedOn}` : session.state;
  print(`${session.name ?? oneLine(session.id)} is ${paint('bold', state)}, because ${verdict.because}.`);
  if (session.detail && session.detail !== verdict.because) print(session.detail);
  const has = (source: Sign['source']): boolean => signs.some((sign) => sign.source === source);
  const facts = [
    ['session', oneLine(session.id)],
    ['process', `${session.pid ?? 'unknown'}, ${liveness}`],
    ['status file', has('status file') ? 'read' : 'none'],
    ['hooks', has('hook') ? 'heard from' : 'not heard from; `belay doctor` checks them'],
    [
      'transcript',
      evidence?.activity && session.transcriptPath ? oneLine(tildePath(session.transcriptPath)) : 'none yet',
    ],
  ];
  const timeline = signs.map(({ at, source, what }) => [
    `${shortDuration(Date.now() - Date.parse(at))} ago`,
    source,
    what,
  ]);
  print(['', ...table(facts), '', ...table(timeline, [0])].join('\n').trimEnd());
}

function signsIn({ statusFile, facts, activity = [], hold }: Evidence): Sign[] {
  const sign = (source: Sign['source'], at: number, entry: object): Sign => {
    const words = Object.entries(entry).filter(
      ([key, value]) => key !== 'id' && key !== 'tool' && typeof value === 'string',
    );
    return { at: new Date(at).toISOString(), source, what: shownText(words.map(([, value]) => value).join(' '), 100) };
  };
  return [
    ...(statusFile ? [sign('status file', statusFile.statusAt, statusFile.status)] : []),
    ...(hold ? [sign('hold', hold.at, hold)] : []),
    ...facts.slice(-SIGNS_PER_SOURCE).map((fact) => sign('hook', fact.at, fact)),
    ...activity.slice(-SIGNS_PER_SOURCE).map((entry) => sign('transcript', entry.at, entry)),
  ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}
