import type { Question } from '../claude/tool-request.ts';

/** The choices picked for one question, by position, or the person's own words. */
export type Reply = number[] | string;

export function toggled(picked: number[], choice: number): number[] {
  return picked.includes(choice)
    ? picked.filter((other) => other !== choice)
    : [...picked, choice].sort((a, b) => a - b);
}

/** What `belay answer` takes: with several questions, one line for each. */
export function answerText(questions: readonly Question[], replies: readonly Reply[]): string {
  const answers = replies.map((reply, index) =>
    typeof reply === 'string' ? reply : reply.map((choice) => questions[index]?.choices[choice]).join(', '),
  );
  return answers.map((answer) => (answers.length > 1 ? answer.replace(/[\r\n]+/g, ' ') : answer)).join('\n');
}
