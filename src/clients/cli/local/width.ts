export { default as widthOf } from 'string-width';
