import { expect, test } from 'vitest';
import { usageText } from '../../src/model/amounts.ts';
import type { AttemptHeader } from '../../src/model/attempt.ts';
import { changesFiles, outlineOf, Summariser, titleOf } from '../../src/model/outline.ts';
import { attemptFacts, replayTitle, rowTitle, UNKNOWN_ENDING } from '../../src/model/replay-wording.ts';
import { rerunOf } from '../../src/model/rerun.ts';
import type { Step } from '../../src/model/step.ts';
import { statedEdit } from '../../src/replay/stated-edit.ts';

const calling = (name: string, input: unknown, kind: Step['kind'] = 'edit'): Step => ({
  kind,
  actor: 'agent',
  call: { name, arguments: JSON.stringify(input) },
});
const MARKS = { added: '+', removed: '-', same: ' ', note: '#' };
const shown = (step: Step) =>
  statedEdit(step)?.map(({ path, lines }) => [path, ...lines.map(({ kind, text }) => MARKS[kind] + text)]);

test('an edit with no checkpoint shows what its call asked for', () => {
  const edits = [
    { old_string: 'a\nb', new_string: 'a\nc' },
    { old_string: 'x', new_string: '' },
  ];
  expect(shown(calling('MultiEdit', { file_path: 'f', edits }))).toEqual([['f', ' a', '-b', '+c', '#…', '-x']]);
  expect(shown(calling('Write', { file_path: 'f', content: 'a\n' }))).toEqual([['f', '+a']]);
  expect(shown(calling('str_replace_editor', { command: 'insert', path: 'f', insert_line: 3, new_str: 'a' }))).toEqual([
    ['f', '#After line 3', '+a'],
  ]);
  const patch = '*** Begin Patch\n*** Update File: f\n@@ one\n a\n-b\n+c\n*** Delete File: g\n*** End Patch\n';
  expect(shown(calling('apply_patch', patch))).toEqual([
    ['f', '#@@ one', ' a', '-b', '+c'],
    ['g', '#Deleted'],
  ]);
  const made = calling('Write', { file_path: 'f', content: 'a' });
  expect(shown({ ...made, files: [{ path: 'f', change: 'added' }] })).toBeUndefined();
});

test('an imported edit is a change to the files, unless it was refused', () => {
  const edit = calling('Write', {});
  expect([edit, { ...edit, failed: true }].map((step) => changesFiles(outlineOf(step, 0, undefined)))).toEqual([
    true,
    false,
  ]);
});

test('a row starts with what tells it from the others', () => {
  expect(rowTitle('cd /srv/shop && grep -n total /srv/shop/src/a.js /srv/shop2', '/srv/shop')).toBe(
    'grep -n total src/a.js /srv/shop2',
  );
  const prompt = '<uploaded_files>\n/srv/shop\n</uploaded_files>\n\nThe total is wrong.';
  expect(titleOf({ kind: 'message', actor: 'user', text: prompt })).toBe('The total is wrong.');
  expect(titleOf({ kind: 'message', actor: 'user', text: '<done>\n' })).toBe('<done>');
  expect(titleOf(calling('think', { thought: 'Try "a"\nthen b' }, 'tool'))).toBe('think Try "a" then b');
});

test('the heading of an import says each thing once', () => {
  const header: AttemptHeader = {
    id: 'codex-1',
    createdAt: '',
    attempter: { type: 'agent', harness: 'codex' },
    source: { format: 'codex', path: 'C:\\logs\\monday.jsonl' },
    ending: { reason: 'stopped', detail: UNKNOWN_ENDING },
  };
  expect(replayTitle(header)).toBe('monday.jsonl');
  expect(attemptFacts(new Summariser(header).summary, [])).toEqual(['codex', 'imported']);
  const limited = new Summariser({ ...header, ending: { reason: 'limit', detail: 'Out of turns' } }).summary;
  expect(attemptFacts(limited, [])).toContain('Out of turns');
  expect(attemptFacts(limited, ['A limit ended it: "Out of turns".'])).not.toContain('Out of turns');
  expect(usageText({ outputTokens: 5, costUsd: 0 })).toBe('5 out');
  const again = { ...header, rerun: { of: 'codex-0' } };
  expect([again, { ...again, parent: { attempt: 'a', step: 1 } }].map(rerunOf)).toEqual(['codex-0', undefined]);
});
