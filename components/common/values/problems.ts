export interface Problem {
  /** The dotted path of the key at fault. */
  readonly key: string;
  /** The value, what is wrong with it, and the fix. */
  readonly message: string;
  /** Other keys that this problem depends on. The problem is not reported while one of them is itself invalid. */
  readonly restsOn?: readonly string[];
}

export const when = (broken: unknown, key: string, message: string, ...restsOn: string[]): Problem | false =>
  Boolean(broken) && { key, message, restsOn };

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function listProblems(subject: string, problems: readonly Problem[]): string {
  const lines = problems.map(({ key, message }) => `\n  ${key}: ${message}`);
  return `${plural(problems.length, "problem")} in the configuration of "${subject}":${lines.join("")}`;
}

/**
 * Removes the stack trace from an error that may be thrown inside `apply`. On such a trace, Pulumi's call of
 * `util.inspect` takes half a minute.
 */
export function withoutStack(error: Error): Error {
  return Object.assign(error, { stack: undefined });
}
