/** A value that is made for each owner when it is first needed, and goes with it: `const checkOf = per(…)`. */
export function per<Owner extends object, Value>(create: (owner: Owner) => Value): (owner: Owner) => Value {
  const made = new WeakMap<Owner, Value>();
  return (owner) => {
    if (!made.has(owner)) made.set(owner, create(owner));
    return made.get(owner)!;
  };
}
