/**
 * The `kubefetch` command, which runs when this is imported. `kubefetch --help` describes it.
 *
 * @module
 */

import { main } from "./main.ts";

main();
