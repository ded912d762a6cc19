// Credentials that are known by how they look.
import { regex } from '../text.ts';
import { eachMatch, type SecretSpan } from './span.ts';
import { looksGenerated } from './values.ts';

const PREFIXED = regex`/(?<![/.-])(?!sha\d|md5|pk_)
  [A-Za-z][A-Za-z\d]{1,7}(?:_[a-z]{2,7})?[_-](?=[A-Za-z]{0,40}\d)(?=[A-Fa-f\d]{0,40}[G-Zg-z])
  (?![A-Z]?[a-z]{3,20}(?:[A-Z][a-z]{2,20}){2})[A-Za-z\d]{32,128}(?![\w+/=-]|\.\w)/`;

// To stay linear, nothing that could fail follows an open-ended run.
// Lengths are lower bounds, so that a key that was already cut short is still found.
export const SHAPES: Record<string, RegExp> = {
  'Anthropic, OpenAI, OpenRouter, Langfuse':
    /sk-(?:ant|proj|svcacct|admin|or-v1|lf|None)-[\w-]{12,}/,
  'OpenAI (older), DeepSeek and others': /sk-[A-Za-z0-9]{20}[\w-]*/,
  'Hugging Face': /(?:hf|api_org)_[A-Za-z0-9]{24,}/,
  'Groq, Replicate': /(?:gsk|r8)_[A-Za-z0-9]{24,}/,
  'xAI, Perplexity, Tavily': /(?:xai|pplx|tvly(?:-dev|-prod)?)-[A-Za-z0-9]{24,}/,
  'NVIDIA, Pinecone, LangSmith': /(?:nvapi-|pcsk_|lsv2_(?:pt|sk)_)[\w-]{30,}/,
  'AWS key id': /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Z0-9])/,
  'AWS Bedrock key, session token': /(?:ABSK|IQoJb3JpZ2lu|FwoGZXIvYXdz)[A-Za-z0-9+/=]{40,}/,
  'Docker Swarm, Firebase, Salesforce, Amazon':
    /(?:SWMTKN-1-|APA91b|00D\w{12,15}!|5Aep861|Atz[ar]\|)[\w.-]{40,}/,
  'Amazon MWS': /amzn\.mws\.[a-f0-9-]{36}/,
  'A wallet, Nostr': /(?:[xyz]prv[A-Za-z0-9]{100,}|nsec1[a-z0-9]{58,})/,
  'A key that says so':
    /(?<![/.-])(?:sk|sdk|secret|waka)[_-](?:[a-f0-9]{32,}|[a-f0-9]{8}-[a-f0-9-]{27})/,
  'Google API key': /AIza[\w-]{20,}/,
  'Google OAuth': /(?:ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|1\/\/0[\w-]{40,})/,
  'Azure client secret': /[\w~.]{3}\dQ~[\w~.-]{31,}/,
  Alibaba: /LTAI[A-Za-z0-9]{16,}/,
  DigitalOcean: /do[opr]_v1_[a-f0-9]{32,}/,
  'Fly.io': /(?:fo1_[\w-]{40,}|fm[12][ar]?_[A-Za-z0-9+/=]{60,})/,
  Heroku: /HRKU-[\w-]{30,}/,
  'Netlify, Vercel': /(?:nfp|vc[kp])_[A-Za-z0-9]{24,}/,
  Supabase: /(?:sbp_[a-f0-9]{30,}|sb_secret_[\w-]{20,})/,
  PlanetScale: /pscale_(?:tkn|pw|oauth)_[\w.=-]{24,}/,
  Databricks: /dapi[a-f0-9]{32,}/,
  Vault: /hv[sbr]\.[\w-]{24,}/,
  Terraform: /[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}/,
  Pulumi: /pul-[a-f0-9]{40,}/,
  Doppler: /dp\.(?:pt|st|sa|ct)\.[\w.-]{30,}/,
  Tailscale: /tskey-[a-z]{3,8}-[\w-]{20,}/,
  '1Password': /ops_eyJ[\w+/=-]{40,}/,
  age: /AGE-SECRET-KEY-1[A-Z0-9]{30,}/,
  GitHub: /(?:gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{20,})/,
  GitLab: /gl(?:pat|ptt|rt|dt|cbt|oas|soat|ft|imt|agent|ffct)-[\w-]{16,}(?:\.[\w-]+){0,2}/,
  'Atlassian, Bitbucket': /AT(?:ATT|CTT|BB)[\w=-]{24,}/,
  npm: /npm_[A-Za-z0-9]{24,}/,
  PyPI: /pypi-Ag[\w-]{30,}/,
  RubyGems: /rubygems_[a-f0-9]{32,}/,
  NuGet: /oy2[a-z0-9]{43,}/,
  'crates.io': /cio[A-Za-z0-9]{32}(?![A-Za-z0-9])/,
  'Docker Hub': /dckr_[po]at_[\w-]{20,}/,
  Slack: /(?:xox[abeoprs]|xapp)-\d[\w-]{14,}/,
  'Slack webhook': /hooks\.slack\.com\/(?:services|workflows|triggers)\/[\w/]{20,}/,
  Discord: /[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}/,
  'Discord webhook': /discord(?:app)?\.com\/api\/webhooks\/\d{5,25}\/[\w-]{20,}/,
  Telegram: /(?:bot)?\d{6,12}:(?:AA[\w-]{20,}|[\w-]{35}(?![\w-]))/,
  Stripe: /(?:[sr]k_(?:live|test|prod)_[A-Za-z0-9]{12,}|whsec_[A-Za-z0-9+/=]{24,})/,
  Square: /(?:sq0(?:atp|csp)-[\w-]{20,}|EAAA[\w-]{56,})/,
  Braintree: /access_token\$(?:production|sandbox)\$\w{16}\$[a-f0-9]{32}/,
  Shopify: /shp(?:at|ca|pa|ss)_[a-fA-F0-9]{24,}/,
  SendGrid: /SG\.[\w-]{16,32}\.[\w-]{20,}/,
  'Twilio, Mailgun': /(?:SK|key-)[a-f0-9]{32}(?![A-Za-z0-9])/,
  Mailchimp: /[a-f0-9]{32}-us\d{1,2}\b/,
  'Linear, Notion': /(?:lin_(?:api|oauth)|ntn|secret)_[A-Za-z0-9]{36,}/,
  Resend: /re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24,}/,
  'Infura, Alchemy': /(?:infura\.io\/(?:ws\/)?v3|alchemy(?:api)?\.(?:com|io)\/v2)\/[\w-]{20,}/,
  'A stream key': /rtmps?:\/\/[\w.:-]{4,100}\/\w{1,20}\/(?=[\w-]{0,20}\d)[\w-]{20,}/,
  Asana: /[12]\/\d{16}(?:\/\d{16})?:[a-f0-9]{32}/,
  Figma: /figd_[\w-]{30,}/,
  Postman: /PMAK-[a-f0-9-]{40,}/,
  Sentry: /sntry[su]_[\w+/=]{40,}/,
  Grafana: /gl(?:sa|c)_[\w+/=]{32,}/,
  'New Relic': /NR(?:AK|II|IQ|AA)-[\w-]{24,}|[a-z\d]{36}NRAL/,
  '1Password secret key': /A3-[A-Z0-9]{6}-[A-Z0-9]{6,11}(?:-[A-Z0-9]{5}){3,4}/,
  'GitLab runner registration': /GR1348941[\w-]{20,}/,
  Artifactory: /(?:AKCp|cmVmd)[A-Za-z0-9]{56,}/,
  'Slack configuration': /xoxe[.-][\w.-]{30,}/,
  'Teams, Zapier webhook': /(?:IncomingWebhook|zapier\.com\/hooks\/catch)\/[\w/-]{12,}/,
  'Brevo, ReadMe, Shippo, Sonar, Sourcegraph, Buildkite, CircleCI':
    /(?:xkeysib-|rdme_|shippo_(?:live|test)_|sq[upa]_|sgp_|bkua_|CCIPAT_)[A-Za-z0-9_]{36}[\w-]*/,
  'Duffel, Frame.io, Typeform, Contentful, Scalingo, Defined Networking, 42':
    /(?:duffel_(?:live|test)_|fio-u-|tfp_|CFPAT-|tk-us-|dnkey-|s-s4t2(?:ud|af)-)[\w=-]{40,}/,
  'Fireworks, Render, SettleMint': /(?:fw|rnd|sm_[aps]at)_(?=[a-z]{0,12}[A-Z\d])[A-Za-z0-9]{20,}/,
  Airtable: /pat[A-Za-z0-9]{14}\.[a-f0-9]{64}/,
  Harness: /[ps]at\.[\w-]{22}\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{20}/,
  'HubSpot, Plaid': /(?:pat-(?:na|eu)\d|access-(?:sandbox|development|production))-[a-f0-9-]{36}/,
  Dynatrace: /dt0[a-z]\d\d\.[A-Z0-9]{24}\.[A-Z0-9]{64}/,
  EasyPost: /EZ[AT]K[A-Za-z0-9]{54}/,
  Flutterwave: /FLWSECK(?:_TEST)?-[\w-]{12,}/,
  Mapbox: /sk\.eyJ[\w.-]{40,}/,
  OpenShift: /sha256~[\w-]{43}/,
  Yandex: /AQVN[\w-]{35,}/,
  Octopus: /API-[A-Z0-9]{26}[A-Z0-9]*/,
  'Cloudflare origin': /v1\.0-[a-f0-9]{24}-[a-f0-9]{100,}/,
  Dropbox: /sl\.(?:u\.)?[\w=-]{130,}/,
  'Facebook, X':
    /EAA[A-Z][A-Za-z0-9]{100,}|A{21}(?=[^A]{0,2}[B-Za-z\d])[A-Za-z0-9%]{80,112}(?![\w+/=])/,
  'A PEM key in base64': /LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0Eg|FQyBQ|PUEVOU1NI)[A-Za-z0-9+/=]{20,}/,
  // Most newer issuers put a short prefix before a long random part. Public ids are shorter.
  'Any other': PREFIXED,
  JWT: /eyJ[\w-]{8,512}\.[\w-]{8,}(?:\.[\w-]+){0,3}|eyJhbGci[\w.-]{12,}/,
};

// `\n` or `%3D` before a key is an escape, not the start of a longer word.
const START = String.raw`(?:\b|(?<=\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{1,8}m))`;
const SOURCES = Object.values(SHAPES).map(({ source }) => source);
const ANY_SHAPE = `${START}(?:${SOURCES.join('|')})`;
// These prefixes occur in no word, so they count even when glued to one.
const GLUED = regex`/sk-ant-[a-z]{3}\d\d-[\w-]{8,}|gh[pousr]_[A-Za-z0-9]{36,}|AKIA[A-Z2-7]{16}\b|
  sk_live_[A-Za-z0-9]{20,}/`;
// A key of no known issuer. Digests are hex or padded, and ids have a prefix, a path or a label.
const BARE = regex`/(?<=^|["'\`=(])(?![a-z]{2,12}[_-]|--|_Z|Qm|AAAA|eyJ)
  (?:[\w-]{32,200}(?:={1,2}(?<=.{60}))?|[A-Za-z\d+/]{40})(?=$|["'\`,;)]|[.?!]$)/g`;
const PUBLIC = regex`/(?:(?:\b|_)(?:u?ids?|sha\d*|md5|state|mint|pub|site|page|next|sync|file|doc)|
  hash|sum|digest|integrity|fingerprint|etag|nonce|cursor|challenge|verification|address|wallet|
  public|recipient|continuation|signature|publishable|folder|sheet|document|base64|
  "(?:n|x|y|kid|x5t)")(?:[ _-]?(?:key|token|is))?\W{1,8}(?:(?:content|value)\W{1,3})?$|
  (?:(?:CERTIFICATE|PUBLIC KEY)-----|[\w+/]{48})\r?\n$/i`;
const SHORTEST = 20;
const LONG_RUN = /[\w-]{12}/;
let patterns: RegExp[] | undefined;

export function findShapes(text: string, spans: SecretSpan[]): void {
  eachLongWord(text, (start, word) => {
    const isPath = word.startsWith('/') && word.length > 41;
    if (word.length >= 32 && !isPath && /[A-Z]/.test(word)) {
      eachMatch(BARE, word, ({ index, 0: found }) => {
        const at = start + index;
        const lead = text.slice(Math.max(0, at - 50), at).replace(/[a-z](?=I[dD]s?\W)/g, '_');
        if (looksGenerated(found) && !PUBLIC.test(lead)) spans.push([at, at + found.length]);
      });
    }
    // Most long words are paths, and compiling the shapes costs a hook two milliseconds.
    if (!LONG_RUN.test(word)) return;
    const add = ({ index, 0: found }: RegExpExecArray): void => {
      spans.push([start + index, start + index + found.length]);
    };
    patterns ??= [ANY_SHAPE, GLUED.source].map(compile);
    for (const pattern of patterns) eachMatch(pattern, word, add);
  });
}

/** No shape is short or holds a space, so most of a text is stepped over without being read. */
function eachLongWord(text: string, visit: (start: number, word: string) => void): void {
  let start = 0;
  while (start + SHORTEST <= text.length) {
    let end = start + SHORTEST;
    let back = end - 1;
    while (back >= start && text.charCodeAt(back) > 32) back--;
    if (back < start) {
      while (end < text.length && text.charCodeAt(end) > 32) end++;
      visit(start, text.slice(start, end));
      back = end;
    }
    start = back + 1;
  }
}

function compile(source: string): RegExp {
  // V8 runs out of stack on `x{9,}` over a run of several megabytes, but not on `x{9}x*`.
  const pattern = new RegExp(source.replace(/(\[[^[\]]+\]|\\w)\{(\d+),\}/g, '$1{$2}$1*'), 'g');
  // A first text this long makes V8 go straight to machine code. By way of bytecode it takes three
  // times as long.
  pattern.test(' '.repeat(1000));
  return pattern;
}
