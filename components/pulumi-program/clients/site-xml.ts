import { withoutStack } from "../../common/values/problems";
import type { Properties, SiteFiles } from "./outputs";

const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;" };
const NOT_IN_XML = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
const escape = (text: string): string => text.replace(/[&<>\r]/g, (character) => ESCAPES[character] ?? character);

function property(name: string, value: string): string {
  // The value may be a password, so the message leaves it out.
  if (NOT_IN_XML.test(name + value))
    throw withoutStack(
      new Error(`The property ${JSON.stringify(name)} has a character that XML cannot hold. Remove it.`),
    );
  return `  <property>\n    <name>${escape(name)}</name>\n    <value>${escape(value)}</value>\n  </property>\n`;
}

/**
 * One `*-site.xml`, sorted by name. Hadoop expands `${…}` in a value and has no escape for that, so it is passed on
 * unchanged. Your own values may use it, and the ensemble's values never hold it.
 */
export function siteXml(properties: Properties): string {
  const names = Object.keys(properties).sort();
  const body = names.map((name) => property(name, String(properties[name]))).join("");
  return `<?xml version="1.0" encoding="UTF-8"?>\n<configuration>\n${body}</configuration>\n`;
}

/**
 * The XML files by name, such as `core-site.xml`, as the data of a ConfigMap or Secret. If layers have the same
 * property, the last one wins.
 */
export function siteXmlFiles(...layers: SiteFiles[]): Record<string, string> {
  const merged: SiteFiles = {};
  for (const [file, properties] of layers.flatMap((layer) => Object.entries(layer)))
    merged[file] = { ...merged[file], ...properties };
  return Object.fromEntries(Object.entries(merged).map(([file, properties]) => [`${file}.xml`, siteXml(properties)]));
}
