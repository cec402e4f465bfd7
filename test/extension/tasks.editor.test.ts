// A workspace of tasks, first in Restricted Mode and then trusted. Each test goes on from the last.
import type { Frame } from '@playwright/test';
import { existsSync } from 'node:fs';
import { cp, mkdtemp, readFile, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { resolveTask } from '../../src/formats/tasks.ts';
import { packageFile } from '../../src/host/package-files.ts';
import { Store } from '../../src/store/store.ts';
import { writeFiles } from '../support/files.ts';
import { picture, startMediaServer } from '../support/media-server.ts';
import { see, stopAtFirstFailure, Workbench } from '../support/workbench.ts';

const MANAGER = "An employee can read a colleague's expenses";

let bench: Workbench;
let store: Store;
let root: string;
let site: Awaited<ReturnType<typeof startMediaServer>>;
let view: Frame;
const titles = () => bench.view('Tasks').locator('.monaco-list-row .label-name');

function task(id: string, fields: object, issue = 'It is broken.') {
  return {
    [`${id}/task.json`]: JSON.stringify({ formatVersion: 1, id, app: { start: 'node server.js' }, ...fields }),
    [`${id}/issue.md`]: issue,
    [`${id}/snapshot/server.js`]: '',
    [`${id}/grader/a.spec.ts`]: '',
  };
}

async function trustFolder() {
  await bench.page
    .locator('.workspace-trust-editor')
    .getByRole('button', { name: /^Trust(,|$)/ })
    .first()
    .click();
  await see(bench.page.locator('.statusbar')).not.toContainText('Restricted Mode');
  // A tab that opens once the folder is trusted may close it first.
  const close = bench.page.locator('.monaco-modal-editor-block .codicon-close').first();
  await see(async () => {
    if (await close.isVisible()) await close.click({ timeout: 2000 });
    await see(close).toBeHidden({ timeout: 2000 });
  }).toPass();
}

beforeAll(async () => {
  root = await realpath(await mkdtemp(join(tmpdir(), 'tr tâches-')));
  site = await startMediaServer({ '/remote.png': picture(77) });
  const issue = [
    `![beside](shot.png) ![remote](${site.origin}/remote.png) ![gone](${site.origin}/gone.png)`,
    '<video src="clip.webm"></video>',
    `<script>document.title = 'ran'</script><iframe src="${site.origin}/frame"></iframe><b onclick="x()">bold</b>`,
    '[a command](command:workbench.action.closeWindow) [a script](javascript:x())',
  ].join('\n\n');
  await cp(packageFile('examples', 'expenses'), join(root, 'tasks', 'expenses'), {
    recursive: true,
    filter: (path) => !/filtered-total|live-decisions|wrong-amounts/.test(path),
  });
  await writeFiles(join(root, 'tasks'), {
    ...task('media', { title: 'Pictures <b>everywhere</b>', price: 100 }, issue),
    ...task('slow', { title: 'A slow set-up', price: 2000, setup: 'sleep 600' }),
    ...task('broken', { title: 'Broken', price: 'a lot' }),
    'media/shot.png': picture(55),
    'media/clip.webm': await readFile(packageFile('test', 'fixtures', 'media', 'clip.webm')),
  });
  await writeFiles(join(root, 'more'), {
    'shell/task.toml': 'version = "1.0"\n',
    'shell/instruction.md': 'Write hello.txt.\n',
    'shell/environment/Dockerfile': 'FROM scratch\n',
    'shell/tests/test.sh': 'true\n',
  });
  bench = await Workbench.open({ folder: join(root, 'tasks'), untrusted: true });
  store = await Store.open(bench.store);
  await bench.showSideBar();
});
beforeEach(stopAtFirstFailure(() => bench));
afterAll(async () => {
  await bench?.close();
  site?.close();
  await rm(root, { recursive: true, force: true });
});

test('a bad task.json is named, and hides no other task', async () => {
  await see(titles()).toHaveText(['broken/task.json', /\$750/, '$100 · Pictures <b>everywhere</b>', /\$2,000/]);
  await see(bench.treeItem('Tasks', 'broken/task.json')).toContainText('price');
  await see(bench.view('Tasks').locator('.pane-header')).toContainText('3 tasks · $2,850');
});

test('search and filters narrow the list', async () => {
  await bench.command('Task Replay: Search Tasks...');
  await bench.answer('>=750');
  await see(titles()).toHaveText(['broken/task.json', /\$750/, /\$2,000/]);
  await bench.command('Task Replay: Search Tasks...');
  await bench.page.getByRole('button', { name: 'Filter by Price, Kind or Verdict' }).click();
  await bench.pick('pick a proposal');
  await bench.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
  await see(bench.view('Tasks')).toContainText('1 of 3 tasks: ">=750", choice');
  await bench.command('Task Replay: Clear Search and Filters');
  await see(titles()).toHaveCount(4);

  await bench.command('Task Replay: Search Tasks...');
  await see(bench.page.locator('.quick-input-title')).toHaveText('Search Tasks');
  await bench.page.locator('.quick-input-box input').fill('$2,000');
  await see(titles()).toHaveText(['broken/task.json', /\$2,000/]);
  await bench.treeItem('Tasks', 'A slow set-up').click();
  await see((await bench.webview('task')).getByRole('main')).toContainText('needs up to 4 GB of memory');
  await see(titles()).toHaveCount(2);
  await bench.command('Task Replay: Clear Search and Filters');
  await see(titles()).toHaveCount(4);
});

test('an issue shows its own pictures and videos, and nothing in it runs or reaches the web', async () => {
  await bench.treeItem('Tasks', 'Pictures').click();
  view = await bench.webview('task');
  await see(view.getByRole('heading', { level: 1 })).toHaveText('Pictures <b>everywhere</b>');
  await see(view.getByAltText('beside')).toHaveJSProperty('naturalWidth', 55);
  await see(view.locator('video')).toHaveJSProperty('videoWidth', 64);
  await see(view.locator('.markdown').locator('script, iframe, a, [onclick]')).toHaveCount(0);
  expect(site.requests).toEqual([]);
});

test('remote pictures are downloaded with consent, and a dead link is named', async () => {
  await view.getByRole('button', { name: 'Download…' }).click();
  await see(bench.dialog).toContainText(new URL(site.origin).host);
  expect(site.requests).toEqual([]);
  await bench.answerDialog('Download');
  await see(view.getByAltText('remote')).toHaveJSProperty('naturalWidth', 77);
  await see(view.locator('main')).toContainText(`${site.origin}/gone.png: dead link (HTTP 404)`);
  await bench.screenshot('tasks-media');
});

test('an open issue whose task has been spoilt says why, until it is mended', async () => {
  const path = join(root, 'tasks', 'media', 'task.json');
  const sound = await readFile(path, 'utf8');
  await writeFiles(dirname(path), { 'task.json': '{ "id": ' });
  await bench.command('Developer: Reload Webviews');
  await see(async () => {
    view = await bench.webview('task');
    await see(view.locator('.notice')).toContainText('task.json is not valid JSON', { timeout: 2000 });
  }).toPass({ timeout: 60_000 });
  // Or else the tree might show it only after the mend, and move the rows under the next test's mouse.
  await see(bench.treeItem('Tasks', 'media/task.json')).toBeVisible();
  await writeFiles(dirname(path), { 'task.json': sound });
  await view.getByRole('button', { name: 'Try Again' }).click();
  await see(view.getByRole('heading', { level: 1 })).toHaveText('Pictures <b>everywhere</b>');
  await see(bench.treeItem('Tasks', 'Pictures')).toBeVisible();
});

test('Restricted Mode runs nothing', async () => {
  await see(view.getByRole('button', { name: 'Start Attempt' })).toBeDisabled();
  await bench.inMenu(bench.treeItem('Tasks', 'Pictures'), 'Start Attempt', (entry) =>
    see(entry).toBeDisabled({ timeout: 2000 }),
  );
  await bench.page.keyboard.press('Escape');
  await bench.view('Attempts').getByText('Start an attempt').click();
  await bench
    .notification('runs nothing in Restricted Mode')
    .getByRole('button', { name: 'Manage Workspace Trust' })
    .click();
  expect(store.attempts.ids()).toEqual([]);
  await trustFolder();
});

test('Cancel ends a start, and leaves no attempt', async () => {
  await bench.contextMenu(bench.treeItem('Tasks', 'A slow set-up'), 'Start Attempt');
  const progress = bench.notification('Starting slow');
  await see(progress).toContainText('sleep 600');
  await progress.getByRole('button', { name: 'Cancel' }).click();
  await see(bench.page.locator('.notification-list-item')).toHaveCount(0);
  expect(store.attempts.ids()).toEqual([]);
});

test("the panel follows another process's attempt, and says when a task has no user tool", async () => {
  await bench.configure({ 'taskReplay.taskFolders': [join(root, 'more')] });
  await see(bench.treeItem('Tasks', 'Write hello.txt')).toBeVisible();
  const info = (await resolveTask(join(root, 'more', 'shell'))).info;
  const lease = await store.leases.take('theirs', 'It');
  await store.attempts.create({ id: 'theirs', task: info, sandbox: 'local', attempter: { type: 'agent', model: 'm' } });
  await bench.contextMenu(bench.treeItem('Attempts', 'm ·'), 'Show in Side Panel');
  const panel = await bench.webview('panel');
  await see(panel.locator('.top')).toContainText(/Running elsewhere.*isolates nothing.*it has no user tool/s);
  await (await store.attempts.open('theirs')).append({ kind: 'command', actor: 'agent', text: 'echo <i>hi</i>' });
  await see(panel.getByRole('region', { name: 'Steps' })).toContainText('echo <i>hi</i>');
  await bench.screenshot('tasks-elsewhere');
  await lease.release();
  await see(panel.locator('header')).not.toContainText('Running elsewhere');

  await bench.contextMenu(bench.treeItem('Attempts', 'm ·'), 'Delete Attempt...');
  await bench.answerDialog('Delete');
  await see(bench.view('Attempts')).toContainText('Each try at a task');
  expect(existsSync(store.attempts.pathOf('theirs'))).toBe(false);
  await see(bench.page.locator('.part.auxiliarybar')).toBeHidden();
});

test('Doctor reports on this machine', async () => {
  await bench.command('Task Replay: Doctor');
  await see(bench.page.locator('.editor-instance .view-lines')).toContainText(/ok\s+store/);
  await bench.command('View: Close Editor');
});

test('a Manager task shows its proposals side by side and alike, with the snapshot to browse', async () => {
  await bench.throughReload(() => bench.contextMenu(bench.treeItem('Tasks', MANAGER), 'Start Attempt'));
  await see(bench.page.getByRole('tree', { name: 'Files Explorer' })).toContainText('build.js');
  await (await bench.webview('panel')).getByRole('button', { name: 'Manage Workspace Trust' }).click();
  await trustFolder();
  view = await bench.webview('task');
  const cards = view.locator('.proposal');
  await see(cards).toHaveClass(['proposal', 'proposal', 'proposal', 'proposal']);
  const [first, second] = [await cards.nth(0).boundingBox(), await cards.nth(1).boundingBox()];
  expect(second!.y).toBe(first!.y);
  for (const theme of ['light', 'high-contrast', 'dark'] as const) {
    await bench.theme(theme);
    await bench.screenshot(`manager-${theme}`);
    expect(await bench.accessibilityProblems(view), theme).toEqual([]);
  }
});

test('a pick by keyboard needs a reason, outlives hiding the tab, is graded, and ends the attempt, with a way back', async () => {
  await view.getByRole('radio', { name: 'Proposal 2' }).press('ArrowRight');
  await see(view.getByRole('button', { name: 'Submit Proposal 3' })).toBeDisabled();
  await view.getByRole('textbox').fill('It checks on the server.');
  await bench.openFile('build.js');
  await (await bench.webview('panel')).getByRole('button', { name: 'Show Proposals' }).click();
  view = await bench.webview('task');
  await view.getByRole('button', { name: 'Submit Proposal 3' }).press('Enter');
  await see(view.locator('footer')).toContainText('Proposal 3 is the one that the manager chose. $750 earned.');
  await see(view.getByRole('radio', { name: 'Proposal 1' })).toBeDisabled();
  const [summary] = await store.attempts.list();
  expect(summary).toMatchObject({ verdict: 'pass', header: { ending: { reason: 'submitted' } } });
  const choice = await (await store.attempts.open(summary!.header.id)).step(0);
  expect(choice).toMatchObject({ kind: 'choice', proposal: '3', text: 'It checks on the server.' });
  await bench.screenshot('manager-done');
  await bench.throughReload(async () =>
    (await bench.webview('panel')).getByRole('button', { name: 'Back to tasks' }).click(),
  );
  await see(bench.page).toHaveURL(/tasks$/);
});
