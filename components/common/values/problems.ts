export interface Problem {
  /** The dotted path of the key at fault. */
  readonly key: string;
  /** The value, what is wrong with it, and the fix. */
  readonly message: string;
  /** Other keys that the verdict rests on. It is withheld while one of them is itself unreadable. */
  readonly restsOn?: readonly string[];
}

export const when = (broken: unknown, key: string, message: string, ...restsOn: string[]): Problem | false =>
  Boolean(broken) && { key, message, restsOn };

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function listProblems(subject: string, problems: readonly Problem[]): string {
  const lines = problems.map(({ key, message }) => `\n  ${key}: ${message}`);
  return `${plural(problems.length, "problem")} in the configuration of "${subject}":${lines.join("")}`;
}

/** For what may be thrown inside `apply`. On such a stack, Pulumi's call of `util.inspect` spins for half a minute. */
export function withoutStack(error: Error): Error {
  return Object.assign(error, { stack: undefined });
}
