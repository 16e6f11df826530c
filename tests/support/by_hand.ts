// A `Client` as a user would write one: the public members as plain functions, and nothing else.
import { AsyncLocalStorage } from "node:async_hooks";
import { createClient } from "../../mod.ts";

const withinMember = new AsyncLocalStorage();
const member = (call) => withinMember.run(true, call);

/** A generator sends its requests while it is read, long after the call that made it. */
function generatorOf(inner) {
  const generator = {
    next: () => member(() => inner.next()),
    return: () => member(() => inner.return()),
    throw: (error) => member(() => inner.throw(error)),
    [Symbol.asyncIterator]: () => generator,
  };
  return generator;
}

function apiByHand(inner) {
  return {
    resource: inner.resource,
    namespace: inner.namespace,
    get: (...args) => member(() => inner.get(...args)),
    find: (...args) => member(() => inner.find(...args)),
    list: (...args) => member(() => inner.list(...args)),
    iterate: (...args) => generatorOf(member(() => inner.iterate(...args))),
    create: (...args) => member(() => inner.create(...args)),
    replace: (...args) => member(() => inner.replace(...args)),
    patch: (...args) => member(() => inner.patch(...args)),
    apply: (...args) => member(() => inner.apply(...args)),
    delete: (...args) => member(() => inner.delete(...args)),
    deleteCollection: (...args) => member(() => inner.deleteCollection(...args)),
    watch: (...args) => generatorOf(member(() => inner.watch(...args))),
    waitUntil: (...args) => member(() => inner.waitUntil(...args)),
    waitUntilGone: (...args) => member(() => inner.waitUntilGone(...args)),
  };
}

/**
 * Takes the options of `createClient`. It has none of the optional members. A request that is sent
 * while none of its members runs is added to `bypasses`.
 */
export function clientByHand(options, bypasses) {
  const inner = createClient({
    ...options,
    fetch(url, init) {
      if (!withinMember.getStore()) bypasses.push(`${init.method} ${url}`);
      return options.fetch(url, init);
    },
  });
  return {
    server: inner.server,
    namespace: inner.namespace,
    api: (...args) => apiByHand(inner.api(...args)),
    request: (...args) => member(() => inner.request(...args)),
  };
}
