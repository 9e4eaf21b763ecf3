// Serves the component to other languages. Pulumi starts package.json's `main`, while an import gets its `exports`.
import { join } from "node:path";
import { componentProviderHost } from "@pulumi/pulumi/provider/experimental";
import { ZooKeeperEnsemble } from "./ensemble";

// By default Pulumi would use the npm package's name, which is not the one in the component's type token.
void componentProviderHost({ name: "zookeeper", dirname: join(__dirname, "../.."), components: [ZooKeeperEnsemble] });
