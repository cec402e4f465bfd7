import type * as z from 'zod';

/** The messages of one webview. Each side checks what it receives. */
export interface ViewProtocol<ToView, FromView> {
  toView: z.ZodType<ToView>;
  fromView: z.ZodType<FromView>;
}

/** What a webview sends each time it loads, before any message of its own. */
export const VIEW_READY = 'task-replay:ready';

/** What it gets in place of its own messages, when making them failed. Sending VIEW_READY tries again. */
export interface ViewFailure {
  viewFailure: string;
}
