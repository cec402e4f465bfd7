import type { VNode } from 'preact';
import { useFailure } from './bridge.ts';
import { Button, Notice, Spinner } from './controls.tsx';

export function Failure({ message, onRetry }: { message: string; onRetry: () => void }): VNode {
  return (
    <div class="not-yet">
      <Notice kind="error">{message}</Notice>
      <Button secondary icon="refresh" onClick={onRetry}>
        Try Again
      </Button>
    </div>
  );
}

/** Stands for a view until its first message has come. */
export function NotYet({ children }: { children: string }): VNode {
  const [failure, retry] = useFailure();
  if (failure !== undefined) return <Failure message={failure} onRetry={retry} />;
  return (
    <div class="not-yet waiting">
      <Spinner>{children}</Spinner>
    </div>
  );
}
