import { imageTypeOf } from '../host/image-type.ts';

export function imageUrlOf(bytes: Buffer, statedType = ''): string {
  const type = imageTypeOf(bytes) ?? (/^image\/[\w+.-]+$/.test(statedType) ? statedType : 'image/png');
  return `data:${type};base64,${bytes.toString('base64')}`;
}
