// Runs whole undos against one server, with what the pod would keep in the record kept here.
import type { BegunUndo, UndoOrder } from "../../components/common/contract/undo";
import { localShell } from "../../components/common/undo/local-shell";
import type { Moment } from "../../components/common/undo/timeline";
import { type Ensemble, undo } from "../../components/common/undo/undo";
import type { standalone } from "./standalone";

interface Options extends Partial<Pick<UndoOrder, "key" | "auth">>, Partial<Pick<Ensemble, "onProgress" | "asAdmin">> {
  /** Is awaited before each request, and ends the undo if it rejects. */
  readonly beforeCall?: () => Promise<void>;
  /** The folder that stands for any backup. */
  readonly backup?: string;
}

export class Undoer {
  begun: readonly BegunUndo[] = [];

  constructor(private readonly server: Awaited<ReturnType<typeof standalone>>) {}

  undo(path: string, to: Moment | string, { key = "undo:1", auth, beforeCall, backup = "", ...rest }: Options = {}) {
    const ensemble: Ensemble = {
      ...{ voters: 1, epoch: 1, begun: this.begun },
      sources: [{ name: "zk-0", shell: localShell, root: this.server.folder }],
      note: (begun) => Promise.resolve(void (this.begun = begun)),
      asAdmin: (work) => this.server.asAdmin(work, beforeCall),
      unpack: (name) => Promise.resolve({ name, shell: localShell, root: backup }),
      onProgress: () => undefined,
      ...rest,
    };
    const text = typeof to === "bigint" ? `0x${to.toString(16)}` : to;
    return undo(ensemble, { key, path, auth, to: typeof text === "number" ? new Date(text).toISOString() : text });
  }
}
