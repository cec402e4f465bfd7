// Makes the tutorials' pictures in media/: it runs each tutorial, and photographs the real editor. Build first.
// tsx scripts/screenshot.ts [FOLDER]   A tutorial that has already run in the folder is not run again.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { packageFile } from '../src/host/package-files.ts';
import { runTutorial } from '../test/support/tutorials.ts';
import { see, Workbench } from '../test/support/workbench.ts';
import { startEngine } from './rig/engine.ts';

const SLOW = { timeout: 240_000 };

async function photograph(editor: Workbench, name: string): Promise<void> {
  await editor.command('Notifications: Clear All Notifications');
  await editor.page.mouse.move(0, 0);
  await editor.theme('light');
  await editor.screenshot(`tutorial-${name}-light`);
  await editor.theme('dark');
  await editor.page.screenshot({ path: packageFile('media', `${name}.png`) });
}

const SCENES: Record<string, (editor: Workbench) => Promise<void>> = {
  async debug(editor) {
    await editor.command('Task Replay: Explain Why It Failed');
    await editor.pick('mini-swe-agent-');
    const explanation = await editor.webview('explain');
    await see(explanation.getByRole('button', { name: 'Fork with This Repair' })).toBeVisible(SLOW);
    await photograph(editor, 'explain');
    await explanation
      .getByRole('button', { name: /step \d/i })
      .first()
      .click();
    await see((await editor.webview('replay')).getByRole('insertion').first()).toBeVisible();
    await photograph(editor, 'replay');
  },
  async validate(editor) {
    await editor.command('Task Replay: Review');
    const page = await editor.webview('review');
    await page.locator('body').press('r');
    await see(page.getByRole('insertion').first()).toBeVisible();
    await photograph(editor, 'review');
  },
  async write(editor) {
    await editor.openFile('tasks/tags/grader/tags.spec.ts');
    await editor.command('Go to Line/Column...');
    await editor.answer(':7');
    await editor.command('Task Replay: Record Test');
    await see((await editor.webview('recorder')).getByText('Recording').first()).toBeVisible(SLOW);
    await photograph(editor, 'record');
  },
};

const root = resolve(process.argv[2] ?? (await mkdtemp(join(tmpdir(), 'tr-screenshot-'))));
const engine = await startEngine();
try {
  for (const [name, scene] of Object.entries(SCENES)) {
    const [folder, store, printed] = [join(root, name), join(root, `${name}-store`), join(root, `${name}.txt`)];
    await mkdir(folder, { recursive: true });
    if (!existsSync(printed))
      await writeFile(printed, await runTutorial(name, folder, { DOCKER_HOST: engine.host, TASK_REPLAY_STORE: store }));
    const opened = name === 'validate' ? join(folder, 'wiki-tasks') : folder;
    const editor = await Workbench.open({
      store,
      folder: opened,
      engine: engine.host,
      settings: { 'taskReplay.reviewer': 'me' },
    });
    try {
      await editor.command('View: Toggle Primary Side Bar Visibility');
      await scene(editor);
    } catch (error) {
      await editor.screenshot(`failed-${name}`);
      throw error;
    } finally {
      await editor.close();
    }
  }
} finally {
  await engine.stop();
  if (!process.argv[2]) await rm(root, { recursive: true, force: true });
}
