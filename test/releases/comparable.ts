const NEW_CARDS = ['failed', 'paused'];

/** An answer without what the changelog lists: new kinds of card, the option that cancels, and the words of the one beside it. */
export function comparable(answer) {
  const isNew = (one) => NEW_CARDS.includes(one?.kind) || (one?.id === 'cancel' && one.role);
  const replace = (_key, value) => {
    if (Array.isArray(value)) return value.filter((one) => !isNew(one));
    return ['reject', 'revise'].includes(value?.id) ? { id: value.id, key: value.key, role: value.role } : value;
  };
  return JSON.parse(JSON.stringify(answer, replace));
}
