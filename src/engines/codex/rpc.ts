/** Codex's app-server speaks JSON-RPC without the `jsonrpc` field, which the libraries for it reject. */
export class Rpc {
  private readonly send: (message: object) => void;
  private readonly pending = new Map<unknown, { resolve(result: unknown): void; reject(error: Error): void }>();
  private lastId = 0;

  constructor(send: (message: object) => void) {
    this.send = send;
  }

  request<Result>(method: string, params: object): Promise<Result> {
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      this.pending.set(id, { resolve: (result) => resolve(result as Result), reject });
      this.send({ id, method, params });
    });
  }

  settle({ id, result, error }: { id?: unknown; result?: unknown; error?: { message: string } }): void {
    const waiting = this.pending.get(id);
    this.pending.delete(id);
    if (error) waiting?.reject(new Error(error.message));
    else waiting?.resolve(result);
  }
}
