// The server of `rollscope view`. Its pages are tested in test/views.
import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { serveViews } from '../../src/cli/view/server';
import { fromBody, fromWire } from '../../src/shared/wire';
import { refusal, scratch, startCli } from '../support/cli';
import { put, ROOT, until } from '../support/files';
import { verlLines } from '../support/logs';
import { rolloutOf, runWith } from '../support/runs';

/** `path` is sent as it is written. With `body`, it is a POST. */
async function send(address, path, { body, headers } = {}) {
  const { hostname, port } = new URL(address);
  const sent = request({ hostname, port, path, headers, method: body ? 'POST' : 'GET' });
  const [response] = await once(sent.end(body), 'response');
  const bytes = await buffer(response);
  return {
    status: response.statusCode,
    headers: response.headers,
    text: bytes.toString(),
    decoded: () => fromWire(fromBody(Uint8Array.from(bytes).buffer)),
  };
}

/** Serves a folder that holds one run. Another run lies beside that folder. */
async function serve() {
  const parent = scratch();
  const folder = join(parent, 'served');
  const run = runWith(join(folder, 'run'), [rolloutOf('a', { reward: NaN })]);
  const outside = runWith(join(parent, 'served-not'), [rolloutOf('private')]);
  const { address, close } = await serveViews([folder], 0, join(ROOT, 'dist', 'webview'));
  onTestFinished(close);
  const base = new URL(address).pathname;
  const ask = (path, options) => send(address, base + path, options);
  return { address, folder, run, outside, ask };
}

const naming = (...runs) => `?${new URLSearchParams(runs.map((run) => ['run', run]))}`;
const asking = (method, params = {}) => ({ body: JSON.stringify({ id: 1, method, params }) });

test('view prints only its address on standard output, with a new token each time', async () => {
  const log = put(join(scratch(), 'verl.log'), verlLines(1, 3));
  const addresses = await Promise.all(
    [0, 1].map(async () => String(await once(startCli(['view', log]).child.stdout, 'data'))),
  );
  for (const address of addresses)
    expect(address).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{48}\/\n$/);
  const [first, second] = addresses.map((address) => new URL(address));
  expect((await send(first, `${first.pathname}runs`)).decoded()).toMatchObject([
    { path: log, summary: { lastStep: 3 } },
  ]);
  expect((await send(first, `${second.pathname}runs`)).status).toBe(403);
  expect(await refusal(['view', log, '--port', first.port])).toContain('the port is in use');
});

test('a path that is no run is refused before anything is served', async () => {
  const notes = put(join(scratch(), 'notes.txt'), 'Nothing to see.\n');
  expect(await refusal(['view', notes])).toContain('notes.txt: not a training log');
  expect(await refusal(['view', `${notes}.absent`])).toContain('no such file or folder');
});

test('every route refuses a request with no token or a wrong one', async () => {
  const { address, run, ask } = await serve();
  const routes = [[''], ['runs'], ['assets/panel.js'], ['request', asking('overview')]];
  for (const [route, options] of routes) {
    const path = route + naming(run);
    expect((await ask(path, options)).status).toBe(200);
    for (const base of ['/', '/x/', `/${'0'.repeat(48)}/`])
      expect(await send(address, base + path, options)).toMatchObject({
        status: 403,
        text: expect.stringContaining('token'),
      });
  }
});

test.each([
  [{ host: 'rebound.example' }, 403],
  [{ host: 'localhost.rebound.example:80' }, 403],
  [{ host: '127.0.0.1.rebound.example' }, 403],
  [{ origin: 'http://other.example' }, 403],
  [{ origin: 'null' }, 403],
  [{ host: 'localhost:9000', origin: 'http://localhost:9001' }, 403],
  // The near end of an SSH tunnel.
  [{ host: 'localhost:9000', origin: 'http://localhost:9000' }, 200],
])('a request with the token and the headers %j gets %i', async (headers, status) => {
  const { ask } = await serve();
  expect((await ask('runs', { headers })).status).toBe(status);
});

test('a path outside its runs is refused, however it is written', async () => {
  const { folder, run, outside, ask } = await serve();
  const paths = [outside, `${run}/../../served-not`, `${folder}#../served-not/run.json`, folder];
  for (const path of paths) {
    expect((await ask(naming(path))).status).toBe(403);
    expect((await ask(`runs${naming(run, path)}`)).status).toBe(403);
    expect((await ask(`request${naming(path)}`, asking('overview'))).status).toBe(403);
  }
  for (const name of ['../cli.js', '..%2Fcli.js', '%2e%2e/cli.js'])
    expect((await ask(`assets/${name}`)).status).toBe(404);
});

test('it answers questions, with typed arrays and NaN intact, and takes no actions', async () => {
  const { run, ask } = await serve();
  const reply = async (...message) =>
    (await ask(`request${naming(run)}`, asking(...message))).decoded();
  expect((await reply('overview')).result.steps).toEqual(Float64Array.of(1));
  const rollout = await reply('rollout', { step: 1, split: 'train', index: 0, pass: 'all' });
  expect(rollout.result.reward).toBeNaN();
  for (const method of ['act', 'rescoring', 'revealSetting', 'export', 'constructor'])
    expect(await reply(method)).toMatchObject({
      type: 'error',
      message: expect.stringContaining('read-only'),
    });
  expect((await ask('request', { body: '{' })).status).toBe(400);
});

test('a page has a new nonce each time, and cannot be framed', async () => {
  const { ask } = await serve();
  const pages = [await ask(''), await ask('')];
  const nonces = pages.map(
    ({ text }) => /default-src 'none'; script-src 'nonce-(\w+)';/.exec(text)[1],
  );
  expect(nonces[0]).not.toBe(nonces[1]);
  expect(pages[0].headers['content-security-policy']).toBe("frame-ancestors 'none'");
});

test('a run that starts in its folder joins the list', async () => {
  const { folder, run, ask } = await serve();
  const later = runWith(join(folder, 'later'), [rolloutOf('b')]);
  const listed = async () => (await ask('runs')).decoded().map(({ path }) => path);
  await until(async () => (await listed()).length > 1);
  expect((await listed()).sort()).toEqual([later, run]);
});
