// Runs one test of our own while an image is made, so that the image holds the runner's compiled code.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Job, RunnerEvent } from './messages.ts';
import { RUNTIME_FOLDER, TESTS_FOLDER } from './run-folder.ts';

const PAGE = '<label>Name <input></label><button>Save</button>';
const SPEC = `import { expect, test, type Page } from '@playwright/test';
test('a form', async ({ page }: { page: Page }) => {
  await page.goto('/');
  await page.getByLabel('Name').fill('Ada');
  await page.getByRole('button').click();
  await expect(page.getByRole('button')).toHaveText('Save');
});`;

async function main(): Promise<void> {
  const server = createServer((_request, response) => response.setHeader('content-type', 'text/html').end(PAGE));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  mkdirSync(TESTS_FOLDER, { recursive: true });
  writeFileSync(join(TESTS_FOLDER, 'first.spec.ts'), SPEC);
  const supervisor = spawn(process.execPath, [join(RUNTIME_FOLDER, 'supervisor.cjs'), 'playwright'], {
    env: { ...process.env, BASE_URL: `http://localhost:${port}` },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const job: Job = { purpose: 'verdict', port, shownPort: port, readyPath: '/', except: [] };
  supervisor.stdin.write(`${JSON.stringify(job)}\n\n`);
  for await (const line of createInterface(supervisor.stdout))
    if ((JSON.parse(line) as RunnerEvent).type === 'closed') break;
  supervisor.kill();
  process.exit(0);
}

void main();
