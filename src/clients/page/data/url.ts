import { useSearchParams } from 'wouter';

/** A path with those of the parameters that have a value. */
export function to(path: string, parameters: Record<string, string | null | undefined>): string {
  const query = new URLSearchParams(
    Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
  return query.size > 0 ? `${path}?${query}` : path;
}

/** State that is part of the address, so that it can be bookmarked and sent. */
export function useParameter<Value extends string = string>(
  name: string,
): [Value | undefined, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  const set = (value: string) => {
    const next = new URLSearchParams(parameters);
    if (value) next.set(name, value);
    else next.delete(name);
    setParameters(next, { replace: true });
  };
  return [(parameters.get(name) ?? undefined) as Value | undefined, set];
}

export const nameOf = (path: string) => path.slice(path.lastIndexOf('/') + 1);
