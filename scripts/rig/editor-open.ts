import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { userCachePath } from '../../src/host/cache-folder.ts';
import { packageFile } from '../../src/host/package-files.ts';
import { findProgram, isProgram } from '../../src/host/programs.ts';
import {
  hasDisplay,
  installExtension,
  provideEditor,
  runEditorCli,
  startServer,
  writeSettings,
  type Editor,
} from './editor.ts';

/** So that a new profile opens on the replay, and not on the editor's own welcome page, chat and questions. */
const FIRST_SETTINGS = {
  'git.openRepositoryInParentFolders': 'never',
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
};

export interface ReplayToOpen {
  attempt: string;
  store: string;
  /** The folder that the window opens, such as the examples. */
  folder: string;
}

/**
 * Opens a replay in the person's own VS Code, or else in the rig's editor. It uses a profile of its own, so their
 * extensions and settings stay as they are. With code-server it resolves when they press Ctrl+C.
 */
export async function openEditorOn({ attempt, store, folder }: ReplayToOpen): Promise<void> {
  const home = userCachePath('rig', 'profile');
  const [profile, vsix] = [{ home, extensions: join(home, 'extensions') }, join(home, 'task-replay.vsix')];
  if (!existsSync(join(home, 'data', 'User', 'settings.json'))) await writeSettings(profile, FIRST_SETTINGS);
  const [editor] = await Promise.all([ownEditor() ?? provideEditor(), packQuietly(vsix)]);
  installExtension(editor, profile, vsix);
  const env = { TASK_REPLAY_STORE: store, TASK_REPLAY_OPEN_REPLAY: attempt };
  if (editor.type === 'desktop') return runEditorCli(editor, profile, ['--new-window', '--skip-welcome', folder], env);

  const password = randomBytes(9).toString('base64url');
  const server = await startServer(editor.prefix, profile, ['--auth', 'password'], { ...env, PASSWORD: password });
  console.log(`\nOpen ${server.url}/?folder=${encodeURIComponent(folder)}`);
  console.log(`The password is ${password}\nPress Ctrl+C to close the editor.`);
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM'), once(server.process, 'exit')]);
  await server.stop('SIGTERM');
}

/** vsce prints a file list and advice for publishers, and has no way to be told not to. */
async function packQuietly(vsix: string): Promise<void> {
  await promisify(execFile)(process.execPath, ['--import', 'tsx', 'scripts/package.ts', vsix], { cwd: packageFile() });
}

function ownEditor(): Editor | undefined {
  const usualPlaces = [
    '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code',
    join(process.env.LOCALAPPDATA ?? '/', 'Programs', 'Microsoft VS Code', 'bin', 'code.cmd'),
    join(process.env.PROGRAMFILES ?? '/', 'Microsoft VS Code', 'bin', 'code.cmd'),
  ];
  const cli = usualPlaces.find(isProgram) ?? findProgram(['code']);
  return hasDisplay && cli ? { type: 'desktop', executable: cli, cli } : undefined;
}
