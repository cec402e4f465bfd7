import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { exec } from '../../src/sandbox/exec.ts';
import type { Container } from '../../src/sandbox/sandbox.ts';
import { sh, soon, type Subject } from './subject.ts';

const living = (container: Container, pids: string) =>
  sh(container, `for pid in ${pids}; do grep -qs '^State:.[^Z]' /proc/$pid/status && echo $pid; done; :`);

export function processContract(subject: Subject) {
  test('a command has its exit code, both outputs, its folder and its variables', async () => {
    const { container } = subject;
    await container.changeFiles('/a földer', { write: [] });
    const result = await exec(container, 'echo "$PWD $WORD"; echo warning >&2; exit 3', {
      cwd: '/a földer',
      env: { WORD: `it's "$HOME"` },
    });
    expect(result).toMatchObject({ exitCode: 3, stdout: `${container.resolve('/a földer')} it's "$HOME"\n` });
    expect(result.output.replace(result.stdout, '')).toBe('warning\n');
  });

  test('arguments are passed as they are', async () => {
    const words = ['$(id)', '', "a 'b'", '*', '-n', 'é\n\\n'];
    expect(await sh(subject.container, ['printf', '%s|', ...words])).toBe(`${words.join('|')}|`);
  });

  test('commands that a container got ready for behave like any other', async () => {
    const { container } = subject;
    const words = ['$(id)', '', "a 'b'", '*', 'é\n\\n', "\n'\n"];
    await container.getReady?.(3);
    const said = await sh(container, ['sh', '-c', 'printf "%s|" "$WORD" "$@"', 'sh', ...words], {
      env: { WORD: words.join() },
    });
    expect(said).toBe(`${[words.join(), ...words].join('|')}|`);

    const cat = await container.spawn(['cat']);
    cat.stdin.end('first\nsecond');
    expect(String(await buffer(cat.stdout))).toBe('first\nsecond');

    const sleeper = await container.spawn('echo $$; exec sleep 1000');
    const pid = String(await new Promise((resolve) => sleeper.stdout.once('data', resolve))).trim();
    await sleeper.kill();
    await soon(() => living(container, pid)).toBe('');
  });

  test('a missing program is exit code 127, and a missing folder is an error', async () => {
    expect(await exec(subject.container, ['no-such-program'])).toMatchObject({ exitCode: 127 });
    await expect(exec(subject.container, 'true', { cwd: '/nowhere' })).rejects.toMatchObject({
      code: 'no-such-folder',
    });
  });

  test('bytes go in and come out whole', async () => {
    const sent = randomBytes(3_000_000);
    const cat = await subject.container.spawn(['cat']);
    cat.stdin.end(sent);
    expect((await buffer(cat.stdout)).equals(sent)).toBe(true);
    expect(await cat.exited).toBe(0);
  });

  test('the exit code does not wait for a child that keeps the output open', async () => {
    const child = await subject.container.spawn('sleep 600 & exit 5');
    expect(await child.exited).toBe(5);
    await child.kill();
  });

  test('kill ends all that a command started, however it hid, and nothing else', async () => {
    const { container } = subject;
    const bystander = await container.spawn(['cat']);
    const hide = (how: string) => `${how} sh -c 'echo $$; exec sleep 600' &`;
    const child = await container.spawn(
      `trap '' TERM; ${hide('')} (${hide('setsid')}); (${hide('env -i')}); ${hide('setsid env -i')} wait`,
    );
    let pids = '';
    child.stdout.on('data', (chunk) => (pids += String(chunk).replaceAll('\n', ' ')));
    await soon(() => pids).toMatch(/^(\d+ ){4}$/);
    expect((await living(container, pids)).replaceAll('\n', ' ')).toBe(pids);
    await child.kill();
    expect(await child.exited).toBe(137);
    await soon(() => living(container, pids)).toBe('');
    bystander.stdout.resume();
    bystander.stdin.end();
    expect(await bystander.exited).toBe(0);
  });

  test('a command that never ends is ended', async () => {
    expect(await exec(subject.container, 'sleep 600', { timeoutMs: 100 })).toMatchObject({ ended: 'timeout' });
  });

  test('output that nobody reads holds the command up, and does not pile up', async () => {
    const flood = await subject.container.spawn('head -c 200000000 /dev/zero; touch "$HOME/flooded"');
    await soon(() => flood.stdout.readableLength).toBeGreaterThan(0);
    await sh(subject.container, 'sleep 0.5; test ! -e "$HOME/flooded"');
    expect(flood.stdout.readableLength).toBeLessThan(4_000_000);
    await flood.kill();
    expect(await flood.exited).toBe(137);
    flood.stdout.resume();
  });

  test('a terminal has a size, follows a resize, and passes Ctrl+C', async () => {
    const shell = await subject.container.spawn(['sh', '-i'], { terminal: { columns: 91, rows: 17 } });
    let screen = '';
    shell.stdout.on('data', (chunk) => (screen += chunk));
    const shows = (typed: string, wanted: string) =>
      soon(() => (screen.includes(wanted) || shell.stdin.write(typed), screen)).toContain(wanted);
    await shows('stty size\n', '17 91');
    await shell.resize(120, 40);
    await shows('stty size\n', '40 120');
    shell.stdin.write(`sh -c 'echo sleep$((1+1)); exec sleep 600'\n`);
    await soon(() => screen).toContain('sleep2');
    shell.stdin.write('\x03');
    await shows('echo back$((1+2))\n', 'back3');
    shell.stdin.write('exit 7\n');
    expect(await shell.exited).toBe(7);
    expect(screen).not.toContain('\x01');
  });
}
