declare module 'launch-editor/get-args.js' {
  export default function argumentsFor(editor: string, file: string, line: number): (string | number)[];
}
