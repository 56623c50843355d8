import stringWidth from 'string-width';

/** The number of terminal columns that the text takes. Plain ASCII skips the slower, general measurement. */
export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}
