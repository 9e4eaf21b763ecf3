// A Java class that the members load, so that the login lets a client in and gives it no identity.
//
// ZooKeeper fills a CREATOR_ALL_ACL with every identity of the creator. All clients share one login, so with ZooKeeper's
// own provider each tenant's private znodes would be open to every other tenant. No setting turns that off, and the image
// has no Java compiler. So this module writes the class file of these three lines, by chapter 4 of the JVM specification:
//
//   public class LoginProvider extends SASLAuthenticationProvider {
//     public boolean isAuthenticated() { return false; }
//   }

export const LOGIN_PROVIDER = "LoginProvider";
export const SASL_PROVIDER = "org.apache.zookeeper.server.auth.SASLAuthenticationProvider";

const JAVA_8 = 52;
const ACCESS = { public: 0x01, super: 0x20 };
const TAG = { text: 1, class: 7, method: 10, nameAndType: 12 };
const OP = { pushZero: 0x03, pushThis: 0x2a, returnInt: 0xac, return: 0xb1, invokeSpecial: 0xb7 };

type Bytes = number[];
const u2 = (...numbers: number[]): Bytes => numbers.flatMap((number) => [number >> 8, number & 0xff]);
const withLength = (bytes: Bytes): Bytes => [...u2(0, bytes.length), ...bytes];
const table = (...rows: Bytes[]): Bytes => [...u2(rows.length), ...rows.flat()];

export function loginProviderClass(): Buffer {
  const pool: Bytes[] = [];
  /** Each of these two adds an entry to the constant pool, and returns its index, which counts from 1. */
  const constant = (tag: number, ...indexes: number[]): number => pool.push([tag, ...u2(...indexes)]);
  const text = (words: string): number => pool.push([TAG.text, ...u2(words.length), ...Buffer.from(words)]);

  const method = (name: string, type: string, instructions: Bytes): Bytes => {
    const [stackSlots, localVariables] = [1, 1];
    const [exceptions, attributes] = [table(), table()];
    const code = [...u2(stackSlots, localVariables), ...withLength(instructions), ...exceptions, ...attributes];
    return [...u2(ACCESS.public, text(name), text(type)), ...table([...u2(text("Code")), ...withLength(code)])];
  };

  const self = constant(TAG.class, text(LOGIN_PROVIDER));
  const parent = constant(TAG.class, text(SASL_PROVIDER.replaceAll(".", "/")));
  const parentConstructor = constant(TAG.method, parent, constant(TAG.nameAndType, text("<init>"), text("()V")));
  const methods = table(
    method("<init>", "()V", [OP.pushThis, OP.invokeSpecial, ...u2(parentConstructor), OP.return]),
    method("isAuthenticated", "()Z", [OP.pushZero, OP.returnInt]),
  );
  const [interfaces, fields, attributes] = [table(), table(), table()];
  return Buffer.from(
    [
      u2(0xcafe, 0xbabe, 0, JAVA_8, pool.length + 1),
      ...pool,
      u2(ACCESS.public | ACCESS.super, self, parent),
      ...[interfaces, fields, methods, attributes],
    ].flat(),
  );
}
