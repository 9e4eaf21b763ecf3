// Pulumi's mocks, as a user's unit test would set them up.
import * as pulumi from "@pulumi/pulumi";

export const valueOf = <T>(output: pulumi.Output<T>) => new Promise<T>((resolve) => output.apply(resolve));

/** Returns the resources as they are registered. `extra` is what a provider would add to a resource's inputs. */
export async function mockResources(extra: (resource: pulumi.runtime.MockResourceArgs) => object = () => ({})) {
  const registered: pulumi.runtime.MockResourceArgs[] = [];
  await pulumi.runtime.setMocks({
    newResource(resource) {
      registered.push(resource);
      return { id: resource.name, state: { ...(resource.inputs as object), ...extra(resource) } };
    },
    call: () => ({}),
  });
  return registered;
}
