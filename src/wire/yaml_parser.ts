import { isRecord } from "./json.ts";
import type { Cursor } from "./yaml_cursor.ts";
import { readBlock, readPlain, readQuoted } from "./yaml_scalars.ts";
import { plainValue, setKey, taggedValue } from "./yaml_values.ts";

/** What aliases may still add, in all the documents of a text. */
export interface Budget {
  values: number;
  characters: number;
}

/** A value as it was written, before a tag or its spelling gives it a type. */
interface Node {
  at: number;
  form: "plain" | "quoted" | "built";
  value: unknown;
  anchor?: string;
  tag?: string;
}

type Properties = Pick<Node, "anchor" | "tag">;

const MAX_DEPTH = 500;
const ANCHOR = /[^\s,:?[\]{}]+/y;
const TAG = /!<[^\s>]*>|![^\s,[\]{}]*/y;
const MERGE = Symbol();

/** Reads the nodes of one document. `parent` is always the column of the enclosing block. */
export class Parser {
  readonly #cursor: Cursor;
  readonly #budget: Budget;
  readonly #anchors = new Map<string, unknown>();
  #depth = 0;
  #written = 0;
  #copied = 0;

  constructor(cursor: Cursor, budget: Budget) {
    this.#cursor = cursor;
    this.#budget = budget;
  }

  /** Reads a top-level value, and moves to whatever follows it. */
  root(): unknown {
    const value = this.#value(this.#block(-1, true));
    this.#cursor.skip(true);
    return value;
  }

  /** Reads a node outside brackets. `opens` says whether a map or list may start on this line. */
  #block(parent: number, opens: boolean, inMap = false, outer?: Properties): Node {
    const cursor = this.#cursor;
    cursor.skip(parent < 0);
    const { at, column, char, startsLine } = cursor;
    const level = column === parent && (char === "|" || char === ">" || inMap && cursor.sees("-"));
    if (!char || startsLine && column <= parent && !level) {
      return { at, form: "plain", value: "", ...outer };
    }
    let key: Node | undefined;
    if (!cursor.sees("-") && !cursor.sees("?")) {
      const own = this.#properties(false);
      if (own && cursor.skipInLine()) {
        if (own.tag && outer?.tag || own.anchor && outer?.anchor) {
          cursor.fail("a value can have one anchor and one tag", at);
        }
        return this.#block(parent, false, inMap, { ...outer, ...own });
      }
      if (cursor.char === "|" || cursor.char === ">") {
        return { at, form: "quoted", value: readBlock(cursor, parent), ...outer, ...own };
      }
      key = this.#inline(parent, false, own);
      if (!this.#takeColon(at)) return outer ? { ...outer, ...key } : key;
    }
    if (!opens && !startsLine) {
      cursor.fail('a map or list cannot start here; quote a value that has ": " or "- " in it', at);
    }
    this.#descend();
    const value = !key && char === "-" ? this.#list(column) : this.#map(column, key);
    this.#depth--;
    return { at, form: "built", value, ...outer };
  }

  /** Steps over the ": " that makes a key of what began at `start`. */
  #takeColon(start: number): boolean {
    const cursor = this.#cursor;
    if (cursor.skipInLine() || !cursor.sees(":")) return false;
    if (cursor.text.lastIndexOf("\n", cursor.at) > start) {
      cursor.fail("a key cannot span lines; check the indentation, and the line before");
    }
    return cursor.take(":");
  }

  /** Moves to the next token, and says whether it belongs to the block at `column`. */
  #continues(column: number): boolean {
    const cursor = this.#cursor;
    cursor.skip();
    if (!cursor.char) return false;
    if (!cursor.startsLine) cursor.fail("unexpected text after a value");
    if (cursor.column > column) cursor.fail("this line's indentation matches no line above it");
    return cursor.column === column;
  }

  #list(column: number): unknown[] {
    const list = [];
    do {
      this.#cursor.at++;
      list.push(this.#value(this.#block(column, true)));
    } while (this.#continues(column) && this.#cursor.sees("-"));
    return list;
  }

  /** `first` is the first key, where it has been read with its colon. */
  #map(column: number, first: Node | undefined): Record<string, unknown> {
    const cursor = this.#cursor;
    const map = {};
    do {
      const { at } = cursor;
      if (!first && cursor.sees("?")) {
        cursor.at++;
        const key = this.#key(this.#block(column, true));
        const valued = this.#continues(column) && cursor.sees(":") && cursor.take(":");
        this.#set(map, key, valued ? this.#block(column, true, true) : undefined);
        continue;
      }
      const key = first ?? this.#inline(column, false, this.#properties(false));
      if (!first && !this.#takeColon(at)) cursor.fail('expected a key, followed by ": "', at);
      first = undefined;
      this.#set(map, this.#key(key), this.#block(column, false, true));
    } while (this.#continues(column));
    return map;
  }

  #properties(inFlow: boolean): Properties | undefined {
    const cursor = this.#cursor;
    for (let found: Properties | undefined;;) {
      if (cursor.char === "!" && !found?.tag) found = { ...found, tag: cursor.match(TAG) };
      else if (!found?.anchor && cursor.take("&")) {
        found = { ...found, anchor: cursor.match(ANCHOR) || cursor.fail("an anchor needs a name") };
      } else return found;
      if (inFlow) cursor.skip(true);
      else cursor.skipInLine();
    }
  }

  /** Reads a scalar, an alias, or a collection in brackets. */
  #inline(parent: number, inFlow: boolean, properties?: Properties): Node {
    const cursor = this.#cursor;
    const { at, char = "" } = cursor;
    const node: Node = { at, form: "built", value: "" };
    if (char === "{" || char === "[") node.value = this.#flow();
    else if (cursor.take("*")) {
      const anchored = this.#anchors.get(cursor.match(ANCHOR));
      if (anchored === undefined) {
        cursor.fail('this alias has no anchor before it; quote a value that starts with "*"', at);
      }
      node.value = this.#copy(anchored, at);
    } else if (char === '"' || char === "'") {
      node.form = "quoted";
      node.value = readQuoted(cursor);
    } else {
      node.form = "plain";
      if (cursor.sees("-")) cursor.fail("a list item cannot stand here; check the indentation");
      if (char && "&!|>%@`".includes(char) || !inFlow && ",]}".includes(char)) {
        cursor.fail("a value that starts with this character must be quoted");
      }
      if (!inFlow || char !== ":") node.value = readPlain(cursor, parent, inFlow);
    }
    return properties ? { ...node, ...properties } : node;
  }

  #flow(): unknown {
    const cursor = this.#cursor;
    const start = cursor.at;
    const close = cursor.text[cursor.at++] === "{" ? "}" : "]";
    const map = close === "}" ? {} : undefined;
    const list = [];
    this.#descend();
    for (cursor.skip(true); !cursor.take(close); cursor.skip(true)) {
      if (!cursor.char) cursor.fail("this bracket is never closed", start);
      const explicit = cursor.take("?");
      const { at } = cursor;
      const item = this.#flowItem();
      if (cursor.at === at) cursor.fail("expected a value");
      if (map || explicit || cursor.char === ":") {
        const pair = map ?? {};
        this.#set(pair, this.#key(item), cursor.take(":") ? this.#flowItem() : undefined);
        if (!map) list.push(pair);
      } else list.push(this.#value(item));
      if (cursor.char && cursor.char !== close && !cursor.take(",")) {
        cursor.fail(`expected "," or "${close}"`);
      }
    }
    this.#depth--;
    return map ?? list;
  }

  #flowItem(): Node {
    this.#cursor.skip(true);
    const node = this.#inline(-1, true, this.#properties(true));
    this.#cursor.skip(true);
    return node;
  }

  #descend(): void {
    if (++this.#depth > MAX_DEPTH) this.#cursor.fail(`nested more than ${MAX_DEPTH} levels deep`);
  }

  #value({ at, form, value, anchor, tag }: Node): unknown {
    if (tag && form !== "built") value = taggedValue(value as string, tag);
    else if (form === "plain") value = plainValue(value as string);
    if (value === undefined) this.#cursor.fail("this value does not fit its tag", at);
    if (typeof value === "number" && !isFinite(value)) {
      this.#cursor.fail("JSON has no infinity and no NaN; quote the value", at);
    }
    this.#written++;
    if (anchor) this.#anchors.set(anchor, value);
    return value;
  }

  #key(node: Node): string | typeof MERGE {
    if (node.form === "plain" && node.value === "<<") return MERGE;
    const key = this.#value(node);
    if (typeof key !== "object") return String(key);
    const problem = key
      ? "a map or list cannot be a key; is this a template that was not filled in?"
      : "a key cannot be null or empty; quote it";
    return this.#cursor.fail(problem, node.at);
  }

  /** As in kubectl, whatever comes later in a map wins, be it a repeated key or a merge. */
  #set(map: Record<string, unknown>, key: string | typeof MERGE, node: Node | undefined): void {
    const value = node ? this.#value(node) : null;
    if (key !== MERGE) return setKey(map, key, value);
    for (const source of [value].flat().reverse()) {
      if (!isRecord(source)) this.#cursor.fail('"<<" takes a map or a list of maps', node?.at);
      else for (const name of Object.keys(source)) setKey(map, name, source[name]);
    }
  }

  /** An alias gives a copy, so that changing one place does not change another. */
  #copy(value: unknown, at: number): unknown {
    const budget = this.#budget;
    budget.characters -= typeof value === "string" ? value.length : 1;
    const lopsided = ++this.#copied > 1000 + 100 * this.#written;
    if (lopsided || --budget.values < 0 || budget.characters < 0) {
      this.#cursor.fail("its aliases expand to too much data", at);
    }
    if (typeof value !== "object" || !value) return value;
    this.#descend();
    const copy = (Array.isArray(value) ? [] : {}) as Record<string, unknown>;
    for (const [key, item] of Object.entries(value)) {
      budget.characters -= key.length;
      setKey(copy, key, this.#copy(item, at));
    }
    this.#depth--;
    return copy;
  }
}
