import { imageTypeOf } from '../../host/image-type.ts';
import type { StepImage, Usage } from '../../model/step.ts';
import { asText, at, fields, number, string, type Fields } from '../../model/loose-json.ts';
import type { ReadContext } from './trajectory-format.ts';

export interface Content {
  text: string;
  reasoning?: string;
  images?: StepImage[];
}

/** Takes base64, bare or as a data URL. */
export function inlineImage(data: string, context: ReadContext): StepImage | undefined {
  const bytes = Buffer.from(data.startsWith('data:') ? data.slice(data.indexOf(',') + 1) : data, 'base64');
  const mediaType = imageTypeOf(bytes);
  return mediaType ? context.image(bytes, mediaType) : undefined;
}

function imageDataOf(part: Fields): string {
  const url = at(part, 'image_url', 'url') ?? part.image_url ?? part.image ?? at(part, 'source', 'url');
  return string(at(part, 'source', 'data') ?? part.data ?? url ?? at(part, 'source', 'path')) ?? '';
}

/** Reads a message's content: a string, or parts in the shape of any model API. A part that we do not know stays as JSON. */
export function contentOf(value: unknown, context: ReadContext): Content {
  if (typeof value !== 'object' || value === null) return { text: asText(value) };
  const [texts, thoughts, images]: [string[], string[], StepImage[]] = [[], [], []];
  const addImage = (data: string): void => {
    const image = inlineImage(data, context);
    if (image) images.push(image);
    else texts.push(data && data.length < 2000 ? `[image: ${data}]` : '[image]');
  };
  for (const item of Array.isArray(value) ? (value as unknown[]) : [value]) {
    const part = fields(item);
    const type = string(part.type) ?? '';
    if (type === 'thinking' || type === 'reasoning') {
      thoughts.push(asText(part.redacted ? part.summary : (part.thinking ?? part.reasoning ?? part.text)));
    } else if (typeof part.text === 'string') texts.push(part.text);
    else if (Array.isArray(part.image_urls)) part.image_urls.map(asText).forEach(addImage);
    else if (type.includes('image')) addImage(imageDataOf(part));
    else if (type !== 'redacted_thinking' && type !== 'encrypted_content') texts.push(asText(item));
  }
  const reasoning = string(thoughts.filter(Boolean).join('\n\n'));
  return { text: texts.join('\n'), reasoning, images: images.length > 0 ? images : undefined };
}

/** Drops the amounts that are absent. With none left it is undefined. */
export function usageOf(amounts: Partial<Record<keyof Usage, unknown>>): Usage | undefined {
  let usage: Usage | undefined;
  for (const key in amounts) {
    const given = amounts[key as keyof Usage];
    const amount = number(string(given) ? Number(given) : given);
    if (amount !== undefined) (usage ??= {})[key as keyof Usage] = amount;
  }
  return usage;
}

/** Reads the usage of OpenAI's two APIs and of Anthropic's, whose `input_tokens` leave the cache out. */
export function apiUsage(value: unknown, cost?: unknown): Usage | undefined {
  const usage = fields(value);
  const input = number(usage.input_tokens);
  const cache = (number(usage.cache_read_input_tokens) ?? 0) + (number(usage.cache_creation_input_tokens) ?? 0);
  const inputDetails = fields(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const outputDetails = fields(usage.completion_tokens_details ?? usage.output_tokens_details);
  return usageOf({
    inputTokens: usage.prompt_tokens ?? (input === undefined ? undefined : input + cache),
    outputTokens: usage.completion_tokens ?? usage.output_tokens,
    cachedTokens: inputDetails.cached_tokens ?? usage.cache_read_input_tokens ?? usage.cached_input_tokens,
    reasoningTokens: outputDetails.reasoning_tokens ?? usage.reasoning_output_tokens,
    costUsd: cost ?? usage.cost,
  });
}
