let left: { formId: string; name: string; range: [number | null, number | null] } | undefined;

/** A live update can draw a form anew in another place. The cursor goes with it, so that the typing goes on. */
export function carryFocus(formId: string, form: HTMLFormElement): () => void {
  const field = left?.formId === formId && form.elements.namedItem(left.name);
  if (left && field instanceof HTMLTextAreaElement) {
    field.focus();
    field.setSelectionRange(...left.range);
  }
  return () => {
    const field = document.activeElement;
    if (!(field instanceof HTMLTextAreaElement) || field.form !== form) return;
    left = { formId, name: field.name, range: [field.selectionStart, field.selectionEnd] };
    setTimeout(() => (left = undefined), 2000);
  };
}
