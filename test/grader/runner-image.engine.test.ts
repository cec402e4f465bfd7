import { randomUUID } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { inContainer } from '../../src/environment/image-commands.ts';
import { withRunner } from '../../src/grading/browser/runner-image.ts';
import { exec } from '../../src/sandbox/exec.ts';
import type { Container } from '../../src/sandbox/sandbox.ts';
import { engineHost } from '../support/engine.ts';
import { newContext } from '../support/store.ts';

test("a first run that is cut short leaves nothing in the runner's image", async () => {
  const context = await newContext({ kind: 'docker', dockerHost: engineHost() });
  const { sandbox } = context;
  const [extend, cut] = [sandbox.extend.bind(sandbox), new AbortController()];
  // As when another grading still waits for the image.
  vi.spyOn(sandbox, 'extend').mockImplementation((base, layer) => {
    const make = async (container: Container) => {
      const begun = exec(container, 'until [ -e /grader/tests/first.spec.ts ]; do sleep 0.01; done');
      await Promise.all([layer.make(container), begun.then(() => cut.abort())]);
    };
    return extend(base, { ...layer, key: randomUUID(), make }, {});
  });
  const image = await sandbox.image({ type: 'default' }, {});
  const { spec } = await withRunner({ ...context, signal: cut.signal }, { image, role: 'grader' });
  const listed = await inContainer(context, spec, (container) => exec(container, 'ls -A /grader'));
  expect(listed.stdout).toBe('node_modules\n');
});
