import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { matchCount, PICK_LABELS, PickUse, type Picked } from '../../src/model/recorder.ts';
import { Button, IconButton, TextField } from '../shared/controls.tsx';
import { bridge } from './state.ts';

export function Picker({ picked }: { picked?: Picked }): VNode {
  const [typed, setTyped] = useState<string>();
  useEffect(
    () => setTyped((text) => (document.activeElement?.classList.contains('locator') ? text : undefined)),
    [picked],
  );
  const onInput = (locator: string): void => {
    setTyped(locator);
    bridge.post({ type: 'locate', locator });
  };
  const button = (use: PickUse): VNode => (
    <Button
      key={use}
      secondary
      disabled={!picked?.uses.includes(use)}
      onClick={() => bridge.post({ type: 'use', use })}
    >
      {PICK_LABELS[use]}
    </Button>
  );
  return (
    <section class="picker" aria-label="The picked element">
      <div class="bar">
        <TextField
          class="grow locator"
          label="Locator"
          hideLabel
          placeholder="Click an element, or type a locator"
          value={typed ?? picked?.locator ?? ''}
          onInput={onInput}
        />
        <span role="status">{picked && (picked.problem ?? matchCount(picked.count))}</span>
        <IconButton
          icon="arrow-up"
          label="Pick the element around it"
          disabled={picked?.count !== 1}
          onClick={() => bridge.post({ type: 'parent' })}
        />
        <IconButton
          icon="list-flat"
          label="Pick all like it"
          disabled={!picked?.hasSimilar}
          onClick={() => bridge.post({ type: 'similar' })}
        />
      </div>
      <div class="bar">
        <span class="muted">Insert</span>
        {PickUse.options.map(button)}
      </div>
    </section>
  );
}
