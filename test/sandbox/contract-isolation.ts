import { expect, test } from 'vitest';
import { exec } from '../../src/sandbox/exec.ts';
import { file, sh, type Subject } from './subject.ts';

export function isolationContract(subject: Subject) {
  test('a container has no capabilities, cannot gain any, and holds no socket or token', async () => {
    const status = await sh(subject.container, 'cat /proc/self/status');
    expect(status).toMatch(/^CapBnd:\s0{16}$/m);
    expect(status).toMatch(/^NoNewPrivs:\s1$/m);
    expect(await sh(subject.container, 'cat /proc/mounts')).not.toMatch(/docker\.sock|secrets/);
  });

  test('a pair shares no files and no processes', async () => {
    const { container, grader } = subject;
    await grader.changeFiles('/', {
      write: ['grader', 'tmp', 'dev/shm'].map((folder) => file(`${folder}/secret`, 'x')),
    });
    const runner = await grader.spawn(['sleep', '4242']);
    const look = 'ls /grader/secret /tmp/secret /dev/shm/secret 2>/dev/null; pgrep -c -x -f "sleep 4242"; :';
    expect(await sh(grader, look)).toBe('/dev/shm/secret\n/grader/secret\n/tmp/secret\n1\n');
    expect(await sh(container, look)).toBe('0\n');
    await runner.kill();
  });

  test('a container outlives a command that kills all that it can, and reaps its orphans', async () => {
    // The shells that wait for a listing and for a command are killed too.
    await subject.container.getReady?.(2);
    await exec(subject.container, '(sleep 600 &); kill -TERM 1; kill -INT 1; kill -KILL 1; kill -KILL -1');
    expect((await subject.container.listFiles('/etc/apt')).size).toBeGreaterThan(0);
    expect(await sh(subject.container, 'ps -eo stat=')).not.toContain('Z');
  });

  test('a process that takes too much memory is killed, and the container says so', async () => {
    const container = await subject.sandbox.start({ image: subject.image, role: 'app', memoryMb: 48 }, {});
    expect(await container.ranOutOfMemory()).toBe(false);
    const ending = await exec(container, 'head -c 300000000 /dev/zero | tail').catch((error) => error);
    // Where the kernel kills a container as a whole, the command fails with that cause.
    expect([137, 'out-of-memory']).toContain(ending.exitCode ?? ending.code);
    expect(await container.ranOutOfMemory()).toBe(true);
    await container.remove();
  });
}
