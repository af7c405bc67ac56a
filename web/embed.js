// Turns web/NAME/index.html into one self-contained page, as a C++ function.
// usage: node embed.js NAME LIBRARY FOLDER_WITH_NODE_MODULES OUT.cpp
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const [name, library, packages, output] = process.argv.slice(2);
const folder = join(dirname(fileURLToPath(import.meta.url)), name);

/** @param {string} path */
const read = (path) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");

/** A package's file comes with its licence. @param {string} link */
function readLinked(link) {
  const found = /node_modules\/[^/]+/.exec(link);
  if (!found)
    return link.endsWith(".js") ? joinModules(resolve(folder, link), new Set()) : read(join(folder, link));
  const text = read(join(packages, link.slice(found.index)));
  return link.endsWith(".js") ? `/*\n${read(join(packages, found[0], "LICENSE"))}*/\n${text}` : text;
}

/**
 * A module after those that it imports. They share one scope, so top-level names must differ.
 * @param {string} path
 * @param {Set<string>} seen
 * @returns {string}
 */
function joinModules(path, seen) {
  if (seen.has(path)) return "";
  seen.add(path);
  return read(path).replace(/^import \{[^}]*\} from "(.+)";\n/gm, (_, link) =>
    joinModules(resolve(dirname(path), link), seen),
  );
}

/** @type {Record<string, string[]>} */
const hashes = { style: [], script: [] };

/** @param {"style" | "script"} tag @param {string} attributes @param {string} link */
function inline(tag, attributes, link) {
  const text = readLinked(link);
  hashes[tag].push(`'sha256-${createHash("sha256").update(text).digest("base64")}'`);
  return `<${tag}${attributes}>${text}</${tag}>`;
}

const page = read(join(folder, "index.html"))
  .replace(/<link rel="stylesheet" href="(.+?)">/g, (_, link) => inline("style", "", link))
  .replace(/<script([^>]*) src="(.+?)"><\/script>/g, (_, attributes, link) =>
    inline("script", attributes, link),
  )
  .replace("@STYLE_HASHES@", hashes.style.join(" "))
  .replace("@SCRIPT_HASHES@", hashes.script.join(" "));

writeFileSync(
  output,
  `#include <string_view>

namespace quoin::inline ${library} {
std::string_view ${name}_page() { return R"quoin_page(${page})quoin_page"; }
}
`,
);
