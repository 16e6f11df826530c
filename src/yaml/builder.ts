import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap } from "yaml";
import { isRecord } from "../base/json.ts";
import { type Fail, MAX_DEPTH, TOO_DEEP, UNQUOTED } from "./syntax.ts";
import { plainValue, setKey, taggedValue } from "./values.ts";

/** What aliases and merges may still add, in all the documents of a text. */
export interface Budget {
  values: number;
  characters: number;
}

const TOO_MUCH = "its aliases and merges expand to too much data";

/** Turns the nodes of one document into the values that kubectl makes of them. */
export class Builder {
  readonly #budget: Budget;
  readonly #fail: Fail;
  readonly #anchors = new Map<string, { value?: unknown }>();
  #written = 0;
  #copied = 0;

  constructor(budget: Budget, fail: Fail) {
    this.#budget = budget;
    this.#fail = fail;
  }

  value(node: ParsedNode | null, depth = 0): unknown {
    if (!node) return null;
    const [at] = node.range;
    if (isAlias(node)) {
      const anchored = this.#anchors.get(node.source)?.value;
      if (anchored !== undefined) return this.#copy(anchored, at, depth);
      this.#fail('this alias has no anchor before it; quote a value that starts with "*"', at);
    }
    // As narrow as kubectl's, so that a password which starts with "&" is more often noticed.
    if (node.anchor && /[^\w-]/.test(node.anchor)) {
      this.#fail(UNQUOTED, at - node.anchor.length - 1);
    }
    const anchor: { value?: unknown } = {};
    if (node.anchor) this.#anchors.set(node.anchor, anchor);
    let value: unknown;
    if (isMap(node)) value = this.#map(node, depth + 1);
    else if (isSeq(node)) value = node.items.map((item) => this.value(item, depth + 1));
    else if (node.tag) value = taggedValue(node.source, node.tag);
    else value = node.type === "PLAIN" ? plainValue(node.source) : node.source;
    if (value === undefined) this.#fail("this value does not fit its tag", at);
    if (typeof value === "number" && !isFinite(value)) {
      this.#fail("JSON has no infinity and no NaN; quote the value", at);
    }
    this.#written++;
    return anchor.value = value;
  }

  /** As in kubectl, whatever comes later in a map wins, be it a repeated key or a merge. */
  #map(node: YAMLMap.Parsed, depth: number): Record<string, unknown> {
    const map = {};
    for (const { key, value } of node.items) {
      const at = (key ?? value)?.range[0] ?? 0;
      if (isScalar(key) && key.type === "PLAIN" && key.source === "<<" && !key.tag) {
        this.#merge(map, this.value(value, depth), at);
        continue;
      }
      const name = this.value(key, depth);
      if (name === null) this.#fail("a key cannot be null or empty; quote it", at);
      if (typeof name === "object") this.#fail("a map or list cannot be a key", at);
      setKey(map, String(name), this.value(value, depth));
    }
    return map;
  }

  #merge(map: Record<string, unknown>, sources: unknown, at: number): void {
    for (const source of [sources].flat().reverse()) {
      if (!isRecord(source)) this.#fail('"<<" takes a map or a list of maps', at);
      for (const name of Object.keys(source)) {
        if (--this.#budget.values < 0) this.#fail(TOO_MUCH, at);
        setKey(map, name, source[name]);
      }
    }
  }

  /** An alias gives a copy, so that changing one place does not change another. */
  #copy(value: unknown, at: number, depth: number): unknown {
    const budget = this.#budget;
    budget.characters -= typeof value === "string" ? value.length : 1;
    const lopsided = ++this.#copied > 1000 + 100 * this.#written;
    if (lopsided || --budget.values < 0 || budget.characters < 0) this.#fail(TOO_MUCH, at);
    if (typeof value !== "object" || !value) return value;
    if (depth > MAX_DEPTH) this.#fail(TOO_DEEP, at);
    const copy = (Array.isArray(value) ? [] : {}) as Record<string, unknown>;
    for (const [key, item] of Object.entries(value)) {
      budget.characters -= key.length;
      setKey(copy, key, this.#copy(item, at, depth + 1));
    }
    return copy;
  }
}
