import { Paperclip } from 'lucide-react';
import type { ComponentProps } from 'react';

export function FileButton({
  label,
  take,
  ...rest
}: { label: string; take(files: File[]): unknown } & ComponentProps<'input'>) {
  return (
    <label className="button">
      <Paperclip />
      {label}
      <input
        className="unseen"
        type="file"
        {...rest}
        onChange={({ target }) => {
          take([...(target.files ?? [])]);
          target.value = '';
        }}
      />
    </label>
  );
}
