// `node scripts/run.mjs bench/search/locomo.ts locomo10.json FOLDER` writes LoCoMo's conversations
// as transcripts, a project each, and its questions as FOLDER/queries.jsonl, for `eval:search`.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

interface Turn {
  speaker: string;
  text: string;
  blip_caption?: string;
}

interface Sample {
  qa: { question: string; evidence: string[] }[];
  conversation: Record<string, string | Turn[]>;
}

const [source, folder] = process.argv.slice(2);
if (!source || !folder) throw new Error('Give locomo10.json, and a folder to write to.');
const samples: Sample[] = JSON.parse(readFileSync(source, 'utf8'));

function writeLines(path: string, values: readonly unknown[]): void {
  writeFileSync(path, values.map((value) => `${JSON.stringify(value)}\n`).join(''));
}

/** From "1:56 pm on 8 May, 2023". */
function timeOf(text: string): number {
  const [time, day] = text.split(' on ');
  return Date.parse(`${day} ${time} UTC`);
}

const queries = samples.flatMap(({ qa, conversation }, index) => {
  const project = `/locomo/${index}`;
  const home = `${folder}/projects/-locomo-${index}`;
  mkdirSync(home, { recursive: true });
  const ids = new Map<string, string>();
  for (const [key, turns] of Object.entries(conversation)) {
    if (typeof turns === 'string') continue;
    const sessionId = randomUUID();
    ids.set(key, sessionId);
    const start = timeOf(conversation[`${key}_date_time`] as string);
    const records = turns.map(({ speaker, text, blip_caption: caption }, at) => {
      const role = speaker === conversation.speaker_a ? 'user' : 'assistant';
      const said = `${speaker}: ${text}${caption ? ` [${caption}]` : ''}`;
      const uuid = randomUUID();
      const message = { role, id: uuid, content: [{ type: 'text', text: said }] };
      const timestamp = new Date(start + at * 1000).toISOString();
      return { type: role, message, uuid, timestamp, sessionId, cwd: project };
    });
    writeLines(`${home}/${sessionId}.jsonl`, records);
  }
  return qa.flatMap(({ question: query, evidence }) => {
    const numbers = evidence.join().match(/(?<=D)\d+(?=:)/g) ?? [];
    const sessions = numbers.flatMap((number) => ids.get(`session_${number}`) ?? []);
    return sessions.length > 0 ? { split: 'locomo', query, sessions, project } : [];
  });
});
writeLines(`${folder}/queries.jsonl`, queries);
