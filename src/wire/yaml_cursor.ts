/** Gives up at an offset. The problem never quotes the text, which may hold a credential. */
export type Fail = (problem: string, offset: number) => never;

/** Whether a character separates tokens. The end of the text does too. */
export function isBlank(char: string | undefined): boolean {
  return char === " " || char === "\n" || char === "\t" || char === undefined;
}

/** A place in one document, whose lines all end in "\n". */
export class Cursor {
  readonly text: string;
  at = 0;
  /** The offset of the line that the last {@link skip} ended on. */
  lineStart = 0;
  #firstOnLine = 0;
  readonly #fail: Fail;

  constructor(text: string, fail: Fail) {
    this.text = text;
    this.#fail = fail;
  }

  get char(): string | undefined {
    return this.text[this.at];
  }

  get column(): number {
    return this.at - this.lineStart;
  }

  /** Whether only indentation precedes the cursor on its line. */
  get startsLine(): boolean {
    return this.at === this.#firstOnLine;
  }

  fail(problem: string, offset = this.at): never {
    return this.#fail(problem, offset);
  }

  /** Whether `char` stands here with a blank after it, as in "- " and ": ". */
  sees(char: string): boolean {
    return this.text[this.at] === char && isBlank(this.text[this.at + 1]);
  }

  /** Steps over `char`, if it stands here. */
  take(char: string): boolean {
    return this.text[this.at] === char && ++this.at > 0;
  }

  /** Steps over what a sticky pattern matches here. */
  match(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0] ?? "";
    this.at += found.length;
    return found;
  }

  /** Steps over blanks and a comment, and says whether that ends the line. */
  skipInLine(): boolean {
    while (this.char === " " || this.char === "\t") this.at++;
    if (this.char === "#") this.at = this.text.indexOf("\n", this.at);
    return this.char === "\n" || this.char === undefined;
  }

  /** Moves to the next token. Only inside brackets may a tab indent it. */
  skip(inFlow = false): void {
    const from = this.at;
    let fresh = from === 0 || this.text[from - 1] === "\n";
    if (fresh) this.lineStart = from;
    for (;;) {
      while (this.char === " ") this.at++;
      const indented = this.at;
      if (this.skipInLine() && this.take("\n")) {
        fresh = true;
        this.lineStart = this.at;
        continue;
      }
      if (!fresh) return;
      this.#firstOnLine = this.at;
      if (inFlow || this.at === indented) return;
      this.fail("a tab cannot indent YAML; use spaces", indented);
    }
  }
}
