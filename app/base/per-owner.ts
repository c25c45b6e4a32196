/** A value that is made for each owner when it is first needed, and goes with it: `const checkOf = per(…)`. */
export function per<Owner extends object, Value>(create: (owner: Owner) => Value): (owner: Owner) => Value {
  const made = new WeakMap<Owner, Value>();
  return (owner) => {
    if (!made.has(owner)) made.set(owner, create(owner));
    return made.get(owner)!;
  };
}

/** Computes the value for each key once. Unlike `per`, it takes any key, and keeps them all as long as it lives. */
export function memoize<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key)!;
}
