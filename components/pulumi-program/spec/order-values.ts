// The kinds of value that the keys of an order are made of.
import { z } from "zod";
import { MOST_MEMBERS } from "../../common/contract/quorum";
import { moment, subtree } from "./undo";
import * as v from "./values";

export const ORDER_VALUES = {
  ...v,
  moment,
  subtree,
  ordinal: v.wholeNumber(0, MOST_MEMBERS - 1, "a member's ordinal"),
  serverId: z
    .string()
    .regex(/^(0|[1-9]\d?|1\d\d|2[0-4]\d)$/, "is not a server id below 250. Use the N of its server.N line."),
};

export type OrderValues = typeof ORDER_VALUES;
