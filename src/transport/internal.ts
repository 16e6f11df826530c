// What the fake borrows to listen on a port. It loads nothing of the client.

export { builtin } from "./builtin.ts";
