/** A value that Postgres has already written as JSON. The API sends it on without reading it. */
export class Json<Value> {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  parse(): Value {
    return JSON.parse(this.text);
  }
}
