// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell and workflow texts

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { furtherSamples, isWrong, samplesOf } from '../../bench/redaction/corpus.ts';
import { configure } from '../../test/support/config.ts';
import { fakeSecrets, fakeShapes } from '../../test/support/secrets.ts';
import { cutBetweenSecrets, redact, redactBuiltIn, redactCounted, redactValue } from './redact.ts';

test('every shape and place is masked, whatever its random part', () => {
  const missed = [];
  for (let seed = 0; seed < 200; seed++) {
    for (const { name, text, secret } of fakeSecrets(String(seed))) {
      const masked = redactBuiltIn(`Use this:\n${text}\nand go on.`);
      if (masked.includes(secret) || !masked.endsWith('\nand go on.'))
        missed.push(`${name}: ${masked}`);
      if (redactBuiltIn(masked) !== masked) missed.push(`${name}, twice: ${masked}`);
    }
  }
  expect(missed).toEqual([]);
});

test.each(['(%)', '"%"', 'a\\n%', 'x%3D%', '密钥是%。', '\x1b[32m%\x1b[0m', '`%`', 'A=%'])(
  'a shape is found within %j',
  (around) => {
    const at = around.lastIndexOf('%');
    const missed = fakeShapes().filter(({ text, secret }) =>
      redactBuiltIn(around.slice(0, at) + text + around.slice(at + 1)).includes(secret),
    );
    expect(missed).toEqual([]);
  },
);

test('a key that was already cut short is masked', () => {
  for (const { text } of fakeShapes().filter(({ name }) =>
    /^(Anthropic|GitHub|Google API|Slack$)/.test(name),
  )) {
    expect(redact(`${text.slice(0, 32)}…`)).toBe('[redacted]…');
  }
});

test.each([
  ['postgres://u:p@h', 'postgres://u:[redacted]@h'],
  ['postgres://u:p@ss/w@h/db', 'postgres://u:[redacted]@h/db'],
  ['NAME_KEY=hunter npm test', 'NAME_KEY=[redacted] npm test'],
  ['PGPASSWORD=swordfish psql', 'PGPASSWORD=[redacted] psql'],
  ['DB_PASSWORD_PROD=swordfish', 'DB_PASSWORD_PROD=[redacted]'],
  ['DB_PASSWORD=open.sesame', 'DB_PASSWORD=[redacted]'],
  ['DB_PASSWORD=p(a)ss<word', 'DB_PASSWORD=[redacted]'],
  ['password: swordfish', 'password: [redacted]'],
  ['password: correct horse battery\nport: 1', 'password: [redacted]\nport: 1'],
  ['password = "two words"', 'password = "[redacted]"'],
  ['{"password": "a\\"b-c", "n": 1}', '{"password": "[redacted]", "n": 1}'],
  ['?token=abc123&page=2', '?token=[redacted]&page=2'],
  ['run --token sesame --fast', 'run --token [redacted] --fast'],
  ['Authorization: Bearer abcdef', 'Authorization: Bearer [redacted]'],
  ['API_KEY=${API_KEY:-fallback99}', 'API_KEY=${API_KEY:-[redacted]}'],
  ['a <private>b <private>c</private> d</private> e', 'a [redacted] e'],
  ['a <PRIVATE>never closed\nb', 'a [redacted]'],
  ['bob:$apr1$Zk3mQ9xT$0aB1cD2eF3gH4iJ5kL6mN.', 'bob:[redacted]'],
  [
    `bob:$2y$05$${'aB3./'.repeat(10)}abc\nann:{SHA}${'aB3+'.repeat(6)}aB3=`,
    'bob:[redacted]\nann:[redacted]',
  ],
  ['users=bob:$$apr1$$Zk3mQ9xT$$0aB1cD2eF3gH4iJ5kL6mN/,', 'users=bob:[redacted],'],
  [
    'vault login -no-print 305003b8-6f22-46dc-b73b-ddd874df8cc3',
    'vault login -no-print [redacted]',
  ],
  ['Set-Cookie: a=b1; c=d2 is not sent', 'Set-Cookie: [redacted] is not sent'],
  ['<Private>a name</Private> and <Private> <private>open', '[redacted] and [redacted]'],
  ['a <private why="x">b</private> c < private >d</ private > e', 'a [redacted] c [redacted] e'],
  ['url,username,password\nx,me,"two words 9!"', 'url,username,password\nx,me,"[redacted]"'],
  ['a@b.co / Summer.2024 or c@d.co / Grüße2024!', 'a@b.co / [redacted] or c@d.co / [redacted]'],
  ['default login me password swordfish', 'default login me password [redacted]'],
  ['{"auths":{"a.io":{"auth":"Ym9iOndpbnRlcg=="}}}', '{"auths":{"a.io":{"auth":"[redacted]"}}}'],
])('%j keeps all but its secret', (text, masked) => {
  expect(redact(text)).toBe(masked);
});

test.each([
  ...[
    'user: bob pw: %',
    'the password for the staging db is %',
    'Password:\n%',
    '| password | % |',
    'creds are bob:%',
  ],
  ...[
    '密码是%',
    'Passwort: %',
    'contraseña: %',
    'пароль: %',
    'psk="%"',
    'BASIC_AUTH=%',
    'requirepass %',
  ],
  ...[
    "echo '%' | sudo -S true",
    'echo -n % | docker login -u me --password-stdin',
    'gh secret set A --body "%"',
  ],
  ...[
    "sqlcmd -U sa -P '%'",
    'openssl rsa -passin pass:%',
    'keytool -storepass %',
    'unzip -P % a.zip',
    'ldapsearch -w %',
  ],
  ...[
    'aws ssm put-parameter --name /db --value "%"',
    'ConvertTo-SecureString "%"',
    'docker login ghcr.io -u me -p %',
  ],
  ...[
    'auth=("bob", "%")',
    "env.JWT_SECRET || '%'",
    "alter user a password '%';",
    'root:%@tcp(db:3306)/app',
  ],
  ...[
    'htpasswd -b .htpasswd bob %',
    "htpasswd -nbB -C 10 bob '%' > out",
    'htpasswd -c -b /etc/nginx/users bob % && ls',
  ],
  ...[
    '<add key="ApiKey" value="%" />',
    '#define WIFI_PASSWORD "%"',
    "getByLabel('Password').fill('%')",
  ],
])('a password is masked in %j', (text) => {
  expect(redact(text.replace('%', 'Summer2024!'))).toBe(text.replace('%', '[redacted]'));
});

test.each([
  ...[
    "Here's my API key:\n\n%",
    'the token is:\n```\n%\n```',
    'the API key for Datadog is %',
    'A_TOKEN:\n  %',
  ],
  ...['curl -u %: localhost', "curl -b 'sid=%' localhost", 'echo % | gh auth login --with-token'],
  ...[
    'vault login %',
    'vault login -address=http://localhost:8200 "%"',
    '/weather?appid=%',
    '/weather?q=Oslo&APPID=%&a=b',
  ],
])('a key with no known shape is masked in %j', (text) => {
  expect(redact(text.replace('%', '9f86d081884c7d659a2feaa0c55ad015'))).not.toContain('9f86d081');
});

test.each([
  'List<Private> all = new ArrayList<Private>(); and element={<Private>} too',
  'the password is sha256 hashed, and the password for the db is missing',
  "Unexpected token: 'export'",
  'open the login page and mkdir -p src/login',
  'ACCESS_TOKEN_EXPIRE_MINUTES=300 PASSWORD_HASH_ALGORITHM=argon2',
  'the key commit is 4afa2ed0c1b94f7e8a3d5c6b7e8f9a0b1c2d3e4f',
  'echo "$TOKEN" | docker login --password-stdin; echo hello | wc -c',
  '--- PASS: TestLogin01 (0.00s)',
  'commit 4afa2ed0c1b94f7e8a3d5c6b7e8f9a0b1c2d3e4f',
  'session 305003b8-6f22-46dc-b73b-ddd874df8cc3',
  'key: 305003b8-6f22-46dc-b73b-ddd874df8cc3',
  '/home/me/src/task-runner-with-a-long-name/src/auth/token.ts:12',
  'src/token.ts:120:14',
  'htpasswd -c .htpasswd bob && htpasswd -b .htpasswd bob "$PASSWORD"; htpasswd -nb bob | tee out',
  'use htpasswd -b to give the password as an argument',
  'vault login fails with 403; vault login -method=userpass username=bob2024; ' +
    'vault login $VAULT_TOKEN',
  '/news?appid=440 /a?appid=com.example.app2 ' +
    '/b?appId=305003b8-6f22-46dc-b73b-ddd874df8cc3 /c?appid={API key}',
  "awk '{print $1:$2}' and sed 's/(a):(b)/$2:$1$2/'",
  'max_tokens: 4096',
  'MAX_TOKENS=4096 MAX_THINKING_TOKENS=31999',
  '{"input_tokens": 123456789012}',
  'password: string',
  'login(user: string, password: string, token?: Token): void',
  'const token = await getToken();',
  'const apiKey = process.env.API_KEY;',
  'api_key=os.environ["API_KEY"]',
  'connect(password=password, token=self.token)',
  '{ token: accessToken, secret: config.secret }',
  'API_KEY=$API_KEY npm test',
  'token: ${{ secrets.GITHUB_TOKEN }}',
  'API_KEY=<your key> or API_KEY=your-api-key or API_KEY=...',
  'SSH_KEY=~/.ssh/id_ed25519 TOKEN_FILE=secret.txt PWD=/src/app',
  'curl -H "Authorization: Bearer $TOKEN" http://localhost:3000/@scope/name',
  'Use a Bearer token for authorization: it is simpler.',
  'the password is wrong, and the token: it has expired',
  'git clone git@github.com:a/b.git ssh://git@host:22/a',
  'docker login --password-stdin; mkdir -p out; docker run --name mysql -p3306:3306 mysql',
  'pass the --token flag',
  'fetch(url, { credentials: "include" })',
  '<li key={item.id}> author: Jane, keyboard: "qwerty", tests passed: 120, bypass=true',
  'if (password === confirm) return',
  'Wrap it in `<private>` tags.',
  'It starts with -----BEGIN PRIVATE KEY----- as usual.',
  'pip install scikit-learn sk-learn-is-not-the-name-of-it',
  'permissions:\n  id-token: write',
  'integrity sha512-' +
    '9BakfsO2aUQN2K9Fdbj87RJIEZ82Q9IGim7FqM5OsebfoFC6ZHXgDq/KvniuLTPdeM8wY2o6Dj3WQ7KeQCj3cA==',
])('%j is kept', (text) => {
  expect(redact(text)).toBe(text);
});

test.each([
  'User name,Password,Console sign-in URL\ndeploy,%,https://a.example.com/console',
  '"user","password"\r\n"Lee, Ann","%"\r\n',
  '| Service | User | Password |\n|---|---|---|\n| db | app | `%` |\n\nThat is all.',
  'log in with ann@example.com / %',
  'db.internal:5432:app:app:%',
  'kind: Secret\nstringData:\n  dsn: %\ntype: Opaque\n---\nkind: ConfigMap\ndata:\n  level: debug',
  '{"data":{"smtp":"%"},"kind":"Secret"}',
  '"confirmPassword": "%"',
  'use the <private> tag, and PASSWORD=%',
  // As `cat -n`, a diff or a quotation shows the file.
  '     1\tuser,password\n     2\tbob,%',
  '+user,password\n+bob,%',
  'user,password\nbob,%\nNow, please fix the importer.',
  '> | user | password |\n> |---|---|\n> | bob | % |',
  '8→kind: Secret\n9→data:\n10→  db: %\n11→type: Opaque',
  '+kind: Secret\n+data:\n-  db: ${OLD}\n+  db: %\n+type: Opaque',
  'Benutzer;Rôle;Passwort\nanna;dev;%',
  '| Login | Password (prod) |\n|---|---|\n| app | % |',
  '| user | password |\n|---|---|\n| b | - | gone |\n| c | % |',
  'kind: Secret\ndata: # base64\n\n# the first\n  db: %\n\nThat is all.',
  '{kind: Secret, data: {a: encoded, db: %}, type: Opaque}',
  '{\\"data\\":{\\"db\\":\\"%\\"},\\"kind\\":\\"Secret\\"}',
  'kubectl create secret generic app --from-literal=db=%',
  'machine api.example.com\n  password %\n  login me',
  'db:5432:2024_sales:app:%',
  'db:5432:sales.eu:app:%',
  'doppler secrets set STRIPE %',
  'dotnet user-secrets set "Db:Main" "%"',
  'fly secrets set DB=%',
  ...[' - ', ', ', ' ', '\t', '\n', ' // '].map((gap) => `ann@example.com${gap}%`),
])('a password is known by its format in %j', (text) => {
  expect(redact(text.replace('%', 'Summer2024!'))).toBe(text.replace('%', '[redacted]'));
});

test.each([
  'S3_KEY=reports/a.csv SORT_ORDER_KEY=date',
  'eos_token="</s>"',
  '"forgotPassword": "Forgot it?"',
  'Wrap it in a <private> tag. Then go on.',
  'It goes between <private> and </private>, always.',
  'Wrap it in <private> and it is hidden. What is <private> for then? Use "<private>" to hide.',
  '<Private path="/a">Hello</Private>',
  'BLOB_KEY=avatars/u123.jpg S3_KEY="raw/dt=2024-01-05/x.json" ISSUE_KEY=ABC-42',
  '"tool_token": "<｜tool▁call｜>"',
  '"password": "Contraseña", "forgotPassword": "Забыли пароль?", "showPassword": "Show"',
  'ann@example.com, user2024 and bob@example.com issue#120',
  'ann@example.com / bob2@example.com',
])('%j only looks like a secret', (text) => {
  expect(redact(text)).toBe(text);
});

test.each([
  'password has been reset to %',
  'Password (again): %',
  'char password[] = "%";',
  'props.put("password", "%");',
  "INSERT INTO users (email, password) VALUES ('a@b.co', '%');",
  '<wsse:Password Type="PasswordText">%</wsse:Password>',
  'user[password]=%',
  'cqlsh -u cassandra -p %',
  'etcdctl --user root:% get a',
  'sqlplus scott/%@orcl',
  'new mysqli("server01", "root", "%");',
  'SSHPASS=% sshpass -e ssh x',
  '│ user │ password │\n│ ann │ % │',
])('a password is found near its name or its account: %j', (text) => {
  expect(redact(text.replace('%', 'Tugboat4821!'))).toBe(text.replace('%', '[redacted]'));
});

test.each([
  "sgMail.setApiKey('%')",
  'let token = String::from("%");',
  'API key (prod): %',
  '% is my token',
  'cohere.Client("%")',
  'https://chat.example.com/hooks/%',
  'JSESSIONID=%',
])('a key is found near its name: %j', (text) => {
  const key = ['q7Xk2LmZ9vTb4NwR', '8sYd3HfJ6cPa1GeU'].join('');
  expect(redact(text.replace('%', key))).toBe(text.replace('%', '[redacted]'));
});

test.each([
  'password hashing broke in python312',
  'password authentication failed for user "admin123"',
  "{ password: hash, role: 'admin01' }",
  'the token was refused, request id 9f3c1a7be2d04856af19c7e3b5d2086c',
  'the password form is fixed by issue#120',
  'LED_PIN=13',
  'docker run -u 1000:1000 -p 8080:80 app',
])('what only stands near such a name is kept: %j', (text) => {
  expect(redact(text)).toBe(text);
});

test('the tuning half of the corpus stays within the goal', () => {
  for (const file of ['secrets', 'harmless']) {
    const samples = samplesOf(file, 'tuning');
    const wrong = samples.filter((sample) => isWrong(sample, redactBuiltIn(sample.text)));
    expect(wrong.length / samples.length).toBeLessThan(0.03);
  }
});

test('unusual syntax is masked, and the ordinary text that lies close to it is not', () => {
  const wrong = (file) =>
    furtherSamples('awkward', file).filter((one) => isWrong(one, redactBuiltIn(one.text)));
  // Of about 1,400 and 700. Those left are mostly passwords that read like a name.
  expect(wrong('secrets').length).toBeLessThanOrEqual(42);
  expect(wrong('harmless').length).toBeLessThanOrEqual(20);
});

// Each has over 500 of both. Those left are mostly keys that look like a hash and have no name.
test.each([
  ['first', 0, 0],
  ['second', 29, 0],
  ['third', 33, 5],
])('what was mended in the %s fresh sample stays right', (set, leaks, masks) => {
  const wrong = (file) =>
    furtherSamples(set, file).filter((one) => isWrong(one, redactBuiltIn(one.text)));
  expect(wrong('secrets').length).toBeLessThanOrEqual(leaks);
  expect(wrong('harmless').length).toBeLessThanOrEqual(masks);
});

test.each([
  'git checkout JIRA-1234-Fix-S3-V2-API-404-on-iOS-17',
  '/Users/JD/Dev/2024/Q3/App/src/v2/UI/ios1',
  'Report2024Q3FinalV2_CustomerAccounts_Export',
  'useGetApiV1UsersByIdOrdersQueryOptions',
  'docs/keys/ADR-0042-S3-KMS-v2-API-2026',
])('a long name is not taken for a key: %s', (text) => {
  expect(redactBuiltIn(text)).toBe(text);
});

test('a long random key needs no name, but one that is called an id stays', () => {
  const key = 'q7Xw2LpR9vKd4TzN'.repeat(3);
  for (const lead of ['try ', 'it is invalid: ', 'then '])
    expect(redactBuiltIn(lead + key)).toBe(`${lead}[redacted]`);
  for (const lead of ['fileId: ', 'SHEET_ID=', 'the cursor is '])
    expect(redactBuiltIn(lead + key)).toBe(lead + key);
});

test('masks are counted, and those that were there are not', () => {
  const once = redactCounted('A_TOKEN=abc123 and https://u:pw1@h');
  expect(once.count).toBe(2);
  expect(redactCounted(once.text)).toEqual({ text: once.text, count: 0 });
});

test('redacting twice changes nothing more', () => {
  const pieces = [
    'password',
    'API_KEY',
    '--token',
    'Bearer ',
    'Cookie: ',
    '=',
    ': ',
    ' ',
    '\n',
    '"',
    "'",
    '\\',
    '@',
  ];
  const more = [
    '://',
    'abc123',
    'word',
    '[redacted]',
    '<private>',
    '</private>',
    ',',
    '&',
    '😀',
    '|',
    'curl -u ',
  ];
  const piece = fc.constantFrom(
    ...pieces,
    ...more,
    ...fakeShapes()
      .map(({ text }) => text)
      .slice(0, 3),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 14 }), (parts) => {
      const once = redactBuiltIn(parts.join(''));
      expect(redactBuiltIn(once)).toBe(once);
      expect(once).not.toMatch(/\p{Surrogate}/u);
    }),
    { seed: 1, numRuns: 20_000 },
  );
});

// Each of these takes minutes if any rule is quadratic, so the test's own time limit is the check.
test.each([
  ...[
    'a',
    'A1',
    '"',
    '\\',
    'eyJ-',
    'sk-',
    'key',
    'token=',
    'token="',
    'password: ',
    'key=a,',
    'a://',
    '://a:@',
    'curl ',
  ],
  ...[
    'echo ',
    'htpasswd -b ',
    'vault login ',
    '?appid=',
    ':$1$',
    'key is ',
    'pw:',
    '密码是',
    'Bearer ',
    'cookie:a=',
    '<private>',
    '-----BEGIN PRIVATE KEY-----',
    'secret: |\n ',
    '1',
    'key=$',
    'sk-ant-api03-',
    'a,password\n',
    'key,',
    'kind: Secret\ndata:\n',
    'login(',
    'a@b.co:',
    ':5432:a:a',
    'ab_1x',
    '%22',
    'token%3Dab12cd34&',
    'name: token\n',
    'secrets: {',
    'password:\n ',
    '(token) VALUES (',
    'yes ',
    'token  a\n',
    '|password|\n|\n',
    'a@b.co 1',
  ],
])('a 1 MB run of %j is read in one go', (unit) => {
  expect(redactBuiltIn(`${unit.repeat(1_000_000 / unit.length)}\nend`).length).toBeGreaterThan(0);
});

test('a key with a tail of 20 MB is masked whole', () => {
  expect(redactBuiltIn(fakeShapes()[0].text + 'a'.repeat(20_000_000))).toBe('[redacted]');
});

describe("the user's own patterns", () => {
  test('are masked, beside the built-in kinds, and never eat a mask', () => {
    configure({ redact: { patterns: ['ACME-\\d+', 'password', 'act', 'x*'] } });
    const once = redact('ACME-42 password=abc123');
    expect(once).toBe('[redacted] [redacted]=[redacted]');
    expect(redact(once)).toBe(once);
  });

  test('match an accent however it is encoded', () => {
    configure({ redact: { patterns: ['Cafe\u0301-\\d'] } });
    expect(redact('Caf\u00e9-1 Cafe\u0301-2')).toBe('[redacted] [redacted]');
  });

  test('must compile, or nothing is written', () => {
    configure({ redact: { patterns: ['(unclosed'] } });
    expect(() => redact('text')).toThrow(
      '"redact.patterns.0": not a regular expression (unterminated group)',
    );
    expect(redactBuiltIn('A_TOKEN=abc123')).toBe('A_TOKEN=[redacted]');
  });
});

test('a value is redacted in its strings, its keys and its secret-named fields', () => {
  const [{ text }] = fakeShapes();
  expect(
    redactValue({
      list: [text, 1, null],
      [text]: true,
      db: { password: 'sesame' },
      maxTokens: 9,
      key: 'name',
    }),
  ).toEqual({
    list: ['[redacted]', 1, null],
    '[redacted]': true,
    db: { password: '[redacted]' },
    maxTokens: 9,
    key: 'name',
  });
});

test('a text that is cut between secrets shows no part of one once it is masked', () => {
  const body = 'MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj';
  const text =
    'start\nDB_PASSWORD=hunter2hunter2\n-----BEGIN PRIVATE KEY-----\n' +
    `${`${body}\n`.repeat(3)}-----END PRIVATE KEY-----\nend`;
  for (let limit = 1; limit <= text.length; limit++) {
    const [start, end] = ['start', 'end'].map((keep) => cutBetweenSecrets(text, keep, limit));
    expect(
      text.startsWith(start) && text.endsWith(end) && Math.max(start.length, end.length) <= limit,
    ).toBe(true);
    expect(`${redact(start)} ${redact(end)}`).not.toMatch(/hu|r2|MIIE|8cKj/);
  }
  expect(cutBetweenSecrets(text, 'end', text.length)).toBe(text);
  expect(cutBetweenSecrets('plain words', 'end', 5)).toBe('words');
});

test.each([
  'DB_PASSWORD="§"',
  '{"password": "§"}',
  'password = §',
  'spring.datasource.password=§',
  "mysql -u root -p'§' db",
  "tool --password '§'",
  'postgres://app:§@db/x',
  'the password is §',
  'bob@corp.io / §',
])('a generated password is masked in %s, whatever sign it has', (place) => {
  const passwords = [
    'kP8XAbVUQ<>YX,.2vP',
    ';4aB;eqJ{axD:bSZiN',
    '-aeiD~.w5A^N)vH(xv',
    'B9[buR+SXW|)m4pL',
  ];
  for (const password of passwords)
    expect(redact(place.replace('§', () => password))).toBe(place.replace('§', '[redacted]'));
});

test.each([
  'password = b64decode(s3Config[0])',
  'secret: Hmac<Sha256>::new(k8sKey)',
  'password: z.string().regex(/^[A-Za-z0-9]{8,}$/)',
  'postgres://app:<YourPassword123>@db/x',
])('code with digits and signs is kept: %s', (text) => {
  expect(redact(text)).toBe(text);
});

test('a no-break space parts words as any other does, and is kept', () => {
  expect(redact('Authorization:\u00a0Bearer\u00a0abcdef')).toBe(
    'Authorization:\u00a0Bearer\u00a0[redacted]',
  );
});
