/** The reason that a design thread has while its manifest is sound and waits to be installed. */
export const NOT_INSTALLED = 'not installed; read it first';
