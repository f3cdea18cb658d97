type Method = (...args: never[]) => unknown;

/** Puts what `wrapper` makes of a method in its place. */
export function wrap<Owner, Name extends keyof Owner>(
  prototype: Owner,
  name: Name,
  wrapper: (
    original: Owner[Name],
  ) => Owner[Name] extends Method
    ? (this: Owner, ...args: Parameters<Owner[Name]>) => ReturnType<Owner[Name]>
    : never,
): void {
  prototype[name] = wrapper(prototype[name]) as Owner[Name];
}
