import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/**
 * The path of a browser that the system has.
 * @param {string[]} names The program's names on PATH.
 * @param {string} onMac
 */
export function installed(names, onMac) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const path = [...names.flatMap((name) => folders.map((folder) => join(folder, name))), onMac].find(
    existsSync,
  );
  assert.ok(path, `${names[0]} is missing; scripts/install test-tools installs it`);
  return path;
}
