// This version ships its types in a package of their own.
declare module 'onnxruntime-node' {
  export * from 'onnxruntime-common';
}
