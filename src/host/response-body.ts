/** A successful response's bytes. It stops reading at the limit, whatever length the server stated. */
export async function bodyOf(response: Response, limitBytes: number): Promise<Buffer> {
  if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body as unknown as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > limitBytes) throw new Error(`larger than ${limitBytes / 2 ** 20} MB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
