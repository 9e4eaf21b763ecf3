// `npm run build`: compiles components/ into dist/. In Node, not a shell, since it also runs when a git URL is installed.
import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { execPath } from "node:process";

rmSync("dist", { recursive: true, force: true });
cpSync("components", "dist", { recursive: true, filter: (path) => !path.endsWith(".ts") });
execFileSync(execPath, ["node_modules/typescript/bin/tsc", "--project", "tsconfig.build.json"], { stdio: "inherit" });
