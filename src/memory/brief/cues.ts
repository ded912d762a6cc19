// Wording is poor evidence of a standing instruction, so these cues only decide what goes first.
// They are looked up by word: one regular expression of them all takes a hook longer to compile
// than to do its work.

/**
 * `^`: only where a clause starts. `*`: any one word. `$`: the end. A weight of 0 takes back a
 * shorter cue.
 */
const CUES: Record<number, string> = {
  2: `from now on|from here on|going forward|in future|in the future|next time|every time|
    each time|whenever|at all times|under no circumstances|no matter what|as a rule|rest of this|
    rest of the session|throughout this|whole session|keep in mind|bear in mind|reminder|
    don't forget|don't ever|off limits|off-limits|without asking|i prefer|i * prefer|i * * prefer|
    i'd prefer|i'd * prefer|i'd rather|i'd * rather|i would rather|i don't want|i * don't want|
    we don't want|i never want|i'd like it if|i'd appreciate it if|should always|should never|
    must always|must never|must not|you should not|you should only|you can only|we always use|
    we never use|we only use|we don't use|^always|^never|^remember|^rule ,|^important ,|
    ^constraint ,|^note ,|ab jetzt|désormais|a partir de ahora`,
  1: `must|mustn't|^don't|^avoid|^make sure|^be sure|^ensure|^only use|^only touch|^only edit|
    ^only change|^use only|^use * $|^use * instead|^use * not|^use * , not|^use * rather|
    ^use * everywhere|^use * for all|^stop using|^stop adding|^stick to|^stick with|^prefer|
    ^no more|^let's not|^let's keep|^let's avoid|^keep it|^keep the|^keep things|like to keep|
    ^leave the|^leave it`,
  0: `^never mind|^remember when|^don't worry|^don't know|^don't think|^don't you|^don't we|
    ^don't see`,
};
const OPENERS = new Set([',', 'and', 'but', 'also', 'so', 'just', 'please', 'pls']);
// These languages put no spaces between words.
const UNSPACED = /今后|以后|始终|永远不要|记住|不要|今後|常に/;

interface Cue {
  words: string[];
  opens: boolean;
  weight: number;
}

interface CueIndex {
  byFirstWord: Map<string, Cue[]>;
  /** The longest word of each cue. Most sentences have none, and need not be taken apart. */
  telling: RegExp;
}

let index: CueIndex | undefined;

/**
 * 2: it speaks of the future, or is a reminder or a wish. 1: it only forbids or insists. 0:
 * neither.
 */
export function weigh(sentence: string): number {
  const text = sentence.toLowerCase().replaceAll('’', "'").replaceAll('do not', "don't");
  const asks = text.endsWith('?') && !/\b(?:can|could|would|will) (?:you|we)\b/.test(text);
  if (text.length < 8 || asks) return 0;
  if (UNSPACED.test(text)) return 2;
  index ??= indexCues();
  if (!index.telling.test(text)) return 0;
  const words = text
    .replace(/[,:;—]/g, ' , ')
    .replace(/[.!?]*$/, ' $$')
    .split(/[\s*_"()]+/);
  let weight = 0;
  for (let at = 0; at < words.length; at++) {
    const found = index.byFirstWord
      .get(words[at] ?? '')
      ?.find(
        (cue) =>
          (!cue.opens || OPENERS.has(words[at - 1] || ',')) &&
          cue.words.every((word, offset) => word === '*' || word === words[at + offset]),
      );
    if (found && found.weight > weight) weight = found.weight;
  }
  return weight;
}

/** The longest cue comes first. */
function indexCues(): CueIndex {
  const byFirstWord = new Map<string, Cue[]>();
  const longest = new Set<string>();
  const cues = Object.entries(CUES).flatMap(([weight, phrases]) =>
    phrases.split(/\|\s*/).map((phrase) => ({
      words: phrase.replace('^', '').split(' '),
      opens: phrase.startsWith('^'),
      weight: Number(weight),
    })),
  );
  for (const cue of cues.sort((a, b) => b.words.length - a.words.length)) {
    const [first = ''] = cue.words;
    byFirstWord.set(first, [...(byFirstWord.get(first) ?? []), cue]);
    longest.add(cue.words.reduce((a, b) => (b.length > a.length ? b : a)));
  }
  return { byFirstWord, telling: new RegExp(`(?:${[...longest].join('|')})(?![a-z])`) };
}
