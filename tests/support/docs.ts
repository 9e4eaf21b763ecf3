// The pages of the manual, and the commands and config that they show.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, scratchFolder } from "./shell";

export const PAGES = [".", "docs"].flatMap((folder) =>
  readdirSync(join(ROOT, folder)).flatMap((name) => (name.endsWith(".md") ? join(folder, name) : [])),
);

export const readPage = (page: string) => readFileSync(join(ROOT, page), "utf8");

const FENCED = /^( *)```(\w*)\n([^]*?)^\1```$/gm;

export const blocksIn = (text: string) =>
  [...text.matchAll(FENCED)].map(([, indent = "", language = "", lines = ""]) => ({
    language,
    text: lines.replaceAll(new RegExp(`^${indent}`, "gm"), ""),
  }));

/** The code in backticks within sentences and tables. */
export const spansIn = (text: string) =>
  [...text.replaceAll(FENCED, "").matchAll(/(`+)(.+?)\1(?!`)/g)].map(([, , code = ""]) => code.replaceAll("\\|", "|"));

/** A page's text below each second-level heading. */
export const sectionsOf = (page: string) =>
  new Map(
    readPage(page)
      .split(/^## /m)
      .slice(1)
      .map((section) => [section.slice(0, section.indexOf("\n")), section]),
  );

/** A section's blocks in this language. There is at least one. */
export function blocksOf(page: string, heading: string, language: string) {
  const blocks = blocksIn(sectionsOf(page).get(heading) ?? "").filter((block) => block.language === language);
  if (blocks.length === 0) throw new Error(`${page} has no ${language} block under "${heading}".`);
  return blocks.map(({ text }) => text) as [string, ...string[]];
}

/** No program runs. Each command is only printed, and kubectl answers as it does for three healthy members. */
const DRY_RUN = `PATH=/nowhere; exec 3>&1
  cd() { :; }
  command_not_found_handle() {
    (IFS=$'\\1' && printf '%s\\2' "$*") >&3
    case "$*" in date*) echo 2027-01-02T03:04:05 ;; *"get pods"*) echo pod/zookeeper-{0,1,2} ;; *spec.replicas*) echo 3 ;; esac
  }`;

const cwd = scratchFolder("docs");

/** The commands that a script would run, each as its words. It rejects if bash cannot parse the script. */
export async function commandsOf(script: string) {
  const printed = await run("bash", ["-c", `${DRY_RUN}\nexec >/dev/null\n${script}\ntrue`], { cwd });
  return printed
    .split("\u0002")
    .slice(0, -1)
    .map((command) => command.split("\u0001") as [string, ...string[]]);
}
