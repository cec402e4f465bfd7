/** The value under a key, made on first use. */
export function kept<Key, Value>(
  cache: { has(key: Key): boolean; get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as Value;
}
