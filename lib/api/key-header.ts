/** Where Artemis's clients put the key. */
export const ARTEMIS_KEY_HEADER = '_AMQ_LVQ_NAME';
