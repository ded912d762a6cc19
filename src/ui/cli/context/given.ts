import {
  isContextEnabled,
  listHandoffs,
  readBrief,
  readContext,
  readHandoff,
  takeHandoff,
} from '../../../app/context.ts';
import { tildePath } from '../../../app/process.ts';
import { oneLine, shortId } from '../../../domain/text.ts';
import { type Output, paint, present, print, printJson, timeSince } from '../output.ts';
import { table } from '../table.ts';

const TURNED_OFF = '"context.enabled" is false in the config, so sessions are given nothing.';

export function printContext({ source, json }: Output & { source: 'startup' | 'clear' }): void {
  const given = readContext(source);
  const nothing = 'A session here would be given nothing yet. `belay rules add` records a rule.';
  if (json) printJson(given);
  else printOr(given.text, isContextEnabled() ? nothing : TURNED_OFF);
}

export function printBrief(
  name: string,
  { json, steer = false }: Output & { steer?: boolean },
): void {
  const { sessionId, text } = readBrief(name, { summaryAdvice: steer });
  if (!isContextEnabled()) process.stderr.write(`${TURNED_OFF}\n`);
  if (json) printJson({ sessionId, text });
  else printOr(text, 'Nothing has been said or done in that session.');
}

export function printHandoffs(options: Output & { all?: boolean; allProjects?: boolean }): void {
  const handoffs = listHandoffs(options);
  const rows = handoffs.map(({ id, endedAt, ending, cwd, branch, obstacle, title }) => [
    shortId(id),
    `${timeSince(endedAt)} ago${ending === 'killed' ? ', killed' : ''}`,
    oneLine(tildePath(cwd), 60),
    oneLine(branch ?? '-', 30),
    obstacle ?? 'offered here',
    oneLine(title ?? '', 60),
  ]);
  const heads = ['SESSION', 'ENDED', 'FOLDER', 'BRANCH', 'STATE', 'TITLE'];
  const [heading = '', ...lines] = table([heads, ...rows]);
  const listed = handoffs.map(({ obstacle, ...rest }) => ({ ...rest, offered: !obstacle }));
  present(options, { handoffs: listed }, () =>
    rows.length > 0 ? [paint('dim', heading), ...lines] : 'No handoff is waiting.',
  );
}

export function printHandoff(name: string | undefined, flags: Output): void {
  const handoff = readHandoff(name);
  present(flags, handoff, () => handoff.text);
}

export async function runTake(name: string | undefined, flags: Output): Promise<void> {
  await takeHandoff(name).then((handoff) => present(flags, handoff, () => handoff.text));
}

// Standard output holds exactly what would be given, so the explanation of an empty one goes
// elsewhere.
function printOr(text: string, explanation: string): void {
  if (text) print(text);
  else process.stderr.write(`${explanation}\n`);
}
