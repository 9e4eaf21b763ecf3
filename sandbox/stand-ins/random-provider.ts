// Stands in for pulumi-resource-random, with RandomPassword as its only resource.
import { randomInt } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as proto from "@pulumi/pulumi/proto/provider_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { method, serve } from "./serve";

/** The version of @pulumi/random, filled in by the bundler. */
declare const SDK_VERSION: string;

const INPUTS = ["length", "lower", "upper", "numeric", "special", "overrideSpecial", "keepers"];
const LETTERS = "abcdefghijklmnopqrstuvwxyz";
/** How Pulumi's protocol marks a value as secret. */
const SECRET = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270" };

function check(request: proto.CheckRequest): proto.CheckResponse {
  if (!request.getUrn().includes("random:index/randomPassword:RandomPassword::")) {
    throw new Error("the sandbox's random provider has only RandomPassword");
  }
  const unknown = Object.keys(request.getNews()?.toJavaScript() ?? {}).find((key) => !INPUTS.includes(key));
  if (unknown) throw new Error(`the sandbox's RandomPassword does not support ${unknown}`);
  return new proto.CheckResponse().setInputs(request.getNews());
}

function diff(request: proto.DiffRequest): proto.DiffResponse {
  const olds = request.getOlds()?.toJavaScript() ?? {};
  const news = request.getNews()?.toJavaScript() ?? {};
  const changed = INPUTS.filter((key) => !isDeepStrictEqual(olds[key], news[key]));
  const { DIFF_SOME, DIFF_NONE } = proto.DiffResponse.DiffChanges;
  return new proto.DiffResponse().setChanges(changed.length > 0 ? DIFF_SOME : DIFF_NONE).setReplacesList(changed);
}

function create(request: proto.CreateRequest): proto.CreateResponse {
  const inputs = request.getProperties()?.toJavaScript() ?? {};
  const special = typeof inputs.overrideSpecial === "string" ? inputs.overrideSpecial : "!@#$%&*()-_=+[]{}<>:?";
  const alphabet = Object.entries({ lower: LETTERS, upper: LETTERS.toUpperCase(), numeric: "0123456789", special })
    .map(([kind, characters]) => (inputs[kind] === false ? "" : characters))
    .join("");
  const value = Array.from({ length: Number(inputs.length) }, () => alphabet[randomInt(alphabet.length)]).join("");
  const outputs = Struct.fromJavaScript({ ...inputs, result: { ...SECRET, value } });
  return new proto.CreateResponse().setId("none").setProperties(outputs);
}

function read(request: proto.ReadRequest): proto.ReadResponse {
  return new proto.ReadResponse()
    .setId(request.getId())
    .setInputs(request.getInputs())
    .setProperties(request.getProperties());
}

serve(ResourceProviderService, {
  getPluginInfo: method(() => new PluginInfo().setVersion(SDK_VERSION)),
  configure: method(() => new proto.ConfigureResponse().setAcceptsecrets(true)),
  check: method(check),
  diff: method(diff),
  create: method(create),
  read: method(read),
  delete: method(() => new Empty()),
});
