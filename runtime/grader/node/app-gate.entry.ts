// The first global set-up. Playwright runs it after it has read its configuration, and before it loads a spec.
export default async function awaitApp(): Promise<void> {
  await (globalThis as { taskReplayAppIsUp?: () => Promise<unknown> }).taskReplayAppIsUp?.();
}
