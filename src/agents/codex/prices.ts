import type { Price, PriceList } from '../tokens.ts';

function price(input: number, output: number, cacheRead = input / 10): Price {
  const long = { input: input * 2, output: output * 1.5, cacheRead: cacheRead * 2 };
  return { input, output, cacheRead, fast: 2, long: { ...long, above: 272_000 } };
}

// OpenAI's API prices, at its standard tier.
const listed: Record<string, Price> = {
  'gpt-6.3-astra': price(8, 40, 0.4),
  'gpt-6.2-astra': price(8, 40, 0.4),
  'gpt-6-astra': price(10, 50),
  'gpt-6.2-sol': price(2, 10, 0.1),
  'gpt-6.1-sol': price(2, 10, 0.1),
  'gpt-6-sol': price(2, 10),
  'gpt-5.6-sol': price(4, 20),
  'gpt-6.1-terra': price(1, 5, 0.05),
  'gpt-5.6-terra': price(2, 12),
  'gpt-6-luna': price(0.1, 0.5),
  'gpt-5.6-luna': price(0.2, 1.2),
  'gpt-5.5': price(5, 30),
  'gpt-5.4': price(2.5, 15),
  'gpt-5.4-mini': price(0.75, 4.5),
  'gpt-5.3-codex': price(1.75, 14),
  'gpt-5.2': price(1.75, 14),
  'gpt-5.2-codex': price(1.75, 14),
  'gpt-5.1': price(1.25, 10),
  'gpt-5.1-codex': price(1.25, 10),
  'gpt-5.1-codex-max': price(1.25, 10),
  'gpt-5.1-codex-mini': price(0.25, 2),
  'gpt-5': price(1.25, 10),
  'gpt-5-codex': price(1.25, 10),
  'gpt-5-mini': price(0.25, 2),
  'gpt-5.5-pro': price(30, 180, 30),
};

export const prices: PriceList = {
  names: /^(?:openai\/)?(?:gpt-|o\d|codex-)/,
  base: (model) => model.replace(/^openai\/|-\d{4}-\d\d-\d\d$/g, ''),
  listed,
  // Codex gives no cost of its own, so a guess that is too low would defeat a limit.
  guess(model) {
    const kind = /^gpt-[\d.]+(-[a-z]+)$/.exec(model)?.[1];
    const all = Object.entries(listed);
    const kin = all.filter(([name]) => kind && name.endsWith(kind));
    return (kin.length > 0 ? kin : all)
      .map(([, one]) => one)
      .reduce((dearest, one) => (one.output > dearest.output ? one : dearest));
  },
};
