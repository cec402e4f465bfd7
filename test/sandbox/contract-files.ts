import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { file, read, sh, type Subject } from './subject.ts';

const names = (listing: Map<string, string>) => [...listing.keys()].sort();

export function fileContract(subject: Subject) {
  test('files of every kind and name go in and come back', async () => {
    const odd = [
      '-rf',
      "it's $(here)",
      'back\\nslash',
      'new\nline',
      'é/日本 語',
      '*',
      ...(process.platform === 'linux' ? ['caf\udce9/\udcff'] : []),
      `${'long/'.repeat(40)}${'n'.repeat(150)}`,
    ];
    const write = [
      file('binary', randomBytes(2000)),
      file('empty', ''),
      file('bin/run', '#!/bin/sh\necho ran', 'executable'),
      file('crlf', 'a\r\nb'),
      file('link', 'bin/run', 'symlink'),
      file('dangling', '/no/such', 'symlink'),
      ...odd.map((name) => file(name, name)),
    ];
    const paths = write.map(({ path }) => path);
    await subject.container.changeFiles("/kinds o'files", { write });
    expect(names(await subject.container.listFiles("/kinds o'files"))).toEqual(paths.toSorted());
    expect(await read(subject.container, "/kinds o'files", paths)).toEqual(write);
    expect(await sh(subject.container, './link', { cwd: "/kinds o'files" })).toBe('ran\n');
  });

  test('many files go in from a stream', async () => {
    const all = Array.from({ length: 450 }, (_, index) => file(`${index % 7}/${index}`, String(index)));
    await subject.container.changeFiles(
      '/many',
      (async function* () {
        yield* all;
      })(),
    );
    const paths = all.map(({ path }) => path);
    expect(await read(subject.container, '/many', paths)).toEqual(all);
    await subject.container.changeFiles('/many', { remove: paths });
    expect(await sh(subject.container, 'ls -A', { cwd: '/many' })).toBe('');
  });

  test('a stamp changes with its file alone, and skipped folders are left out', async () => {
    const { container } = subject;
    const write = ['same', 'edited', 'mode', 'node_modules/x', 'lib/node_modules/y', '[a]/z', 'a/z'].map((name) =>
      file(name, 'one'),
    );
    await container.changeFiles('/stamps', { write });
    const before = await container.listFiles('/stamps', ['node_modules', '[a]']);
    expect(names(before)).toEqual(['a/z', 'edited', 'lib/node_modules/y', 'mode', 'same']);
    await sh(container, 'sleep 0.02; printf two >edited; touch -r same edited; chmod +x mode; mkfifo pipe', {
      cwd: '/stamps',
    });
    const after = await container.listFiles('/stamps', ['node_modules', '[a]']);
    expect(names(after).filter((path) => after.get(path) !== before.get(path))).toEqual(['edited', 'mode']);
    expect(await container.listFiles('/no such folder')).toEqual(new Map());
  });

  test('a file, a folder and a symlink can each take the place of another', async () => {
    const { container } = subject;
    const kept = file('target/kept', 'kept');
    const first = [
      file('a', ''),
      file('b/deep/c', ''),
      file('d', 'target', 'symlink'),
      file('e', 'target/kept', 'symlink'),
    ];
    await container.changeFiles('/swap', { write: [kept, ...first] });
    const write = [file('a/x', '1'), file('b', '2'), file('d/kept', '3'), file('e', '4')];
    await container.changeFiles('/swap', { remove: ['a', 'b/deep/c', 'd', 'never-there'], write });
    expect(await read(container, '/swap', names(await container.listFiles('/swap')))).toEqual([...write, kept]);
  });

  test('reading leaves out what has gone, follows no symlink, and gives both names of a hard link', async () => {
    await subject.container.changeFiles('/links', { write: [file('real/one', 'content')] });
    await sh(subject.container, 'ln real/one two; ln -s real alias; mkfifo pipe', { cwd: '/links' });
    const entries = await read(subject.container, '/links', ['gone', 'alias/one', 'pipe', 'real', 'real/one', 'two']);
    expect(entries).toEqual([file('real/one', 'content'), file('two', 'content')]);
  });

  test('a path that leaves its folder is refused', async () => {
    const refusal = { code: 'unsafe-path' };
    await expect(subject.container.changeFiles('/links', { write: [file('../out', '')] })).rejects.toMatchObject(
      refusal,
    );
    await expect(subject.container.changeFiles('/links', { remove: ['../swap'] })).rejects.toMatchObject(refusal);
    const tooLong = { write: [file('x'.repeat(2100), '')] };
    await expect(subject.container.changeFiles('/links', tooLong)).rejects.toThrow(/too long|ENAMETOOLONG/i);
    await expect(read(subject.container, '/links', ['/swap/b'])).rejects.toMatchObject(refusal);
  });
}
