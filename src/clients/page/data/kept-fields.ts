type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const fieldsOf = (form: HTMLFormElement) => [...form.querySelectorAll<Field>('[name]')];
// A form is known by its address and its fields.
const keyOf = (form: HTMLFormElement) => `form ${location.pathname} ${fieldsOf(form).map(({ name }) => name)}`;

/** What is filled in outlasts a look at another view, until the form is sent. */
export function keepFields(form: HTMLFormElement): void {
  const values = fieldsOf(form).map((field) =>
    'checked' in field && field.type === 'checkbox' ? field.checked : field.value,
  );
  sessionStorage.setItem(keyOf(form), JSON.stringify(values));
}

export function restoreFields(form: HTMLFormElement | null): void {
  if (!form) return;
  const values: (string | boolean)[] = JSON.parse(sessionStorage.getItem(keyOf(form)) ?? '[]');
  for (const [index, field] of fieldsOf(form).entries()) {
    const value = values[index];
    if (value === undefined) return;
    Object.assign(field, typeof value === 'boolean' ? { checked: value } : { value });
    // A choice that comes back must not be out of sight.
    if (value) field.closest('details')?.setAttribute('open', '');
    // A list's options may be yet to come.
    if (field instanceof HTMLSelectElement && field.value !== value)
      field.add(new Option(String(value), String(value), false, true));
  }
}

export function forgetFields(form: HTMLFormElement): () => void {
  const key = keyOf(form);
  return () => sessionStorage.removeItem(key);
}
