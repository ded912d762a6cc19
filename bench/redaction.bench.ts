// How many made-up secrets are masked, and how many harmless look-alikes. It lists the mistakes of
// the tuning half only, so that the other half stays held out.
import { redactBuiltIn } from '../src/store/redact.ts';
import { report } from './measure.ts';
import {
  FURTHER_SETS,
  furtherSamples,
  isWrong,
  type Sample,
  samplesOf,
} from './redaction/corpus.ts';

const wrong = (samples: Sample[]): Sample[] =>
  samples.filter((sample) => isWrong(sample, redactBuiltIn(sample.text)));
const templates = (samples: Sample[]): Map<string, Sample> =>
  new Map(samples.map((sample) => [sample.template, sample]));
const share = (count: number, samples: Sample[]): string =>
  `${((100 * count) / samples.length).toFixed(1)}% of ${templates(samples).size}`;

report('Redaction; goal: 97% of secrets, and at most 3% of harmless texts', [
  ['', 'secrets masked', 'harmless masked'],
  ...(['tuning', 'held-out', ...FURTHER_SETS] as const).map((half) => {
    const of = (file: 'secrets' | 'harmless'): Sample[] =>
      half === 'tuning' || half === 'held-out' ? samplesOf(file, half) : furtherSamples(half, file);
    const [secrets, harmless] = [of('secrets'), of('harmless')];
    return [
      half,
      share(secrets.length - wrong(secrets).length, secrets),
      share(wrong(harmless).length, harmless),
    ];
  }),
]);
for (const file of ['secrets', 'harmless'] as const) {
  for (const { text } of templates(wrong(samplesOf(file, 'tuning'))).values())
    console.log(`  wrong in ${file}: ${JSON.stringify(redactBuiltIn(text).slice(0, 120))}`);
}
