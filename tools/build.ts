// `npm run build`: compiles the component and the command into dist/. It also runs when a git URL is installed.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, rmSync, writeFileSync } from "node:fs";
import { program, PROGRAMS } from "../components/pulumi-program/manifests/programs";

rmSync("dist", { recursive: true, force: true });
for (const folder of ["cli", "components"])
  cpSync(folder, `dist/${folder}`, { recursive: true, filter: (path) => !path.endsWith(".ts") });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" });
chmodSync("dist/cli/main.js", 0o755);

const bundled = Object.fromEntries(PROGRAMS.map((name) => [name, program(name)]));
writeFileSync(
  "dist/components/pulumi-program/manifests/programs.js",
  `exports.program = (name) => (${JSON.stringify(bundled)})[name];\n`,
);
