import type { Channel } from "../../cassette/channel.ts";
import { commandChannel } from "./command/index.ts";
import { httpChannel } from "./http/index.ts";
import { toolChannel } from "./tool.ts";
import { webSocketChannel } from "./websocket/index.ts";

/** The channels that a cassette can hold. */
export const CHANNELS: Channel[] = [httpChannel, toolChannel, commandChannel, webSocketChannel];
