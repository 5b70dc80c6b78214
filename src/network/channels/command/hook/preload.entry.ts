// Imported first by a Node program that is a harness, so that what it starts passes through the wrapper.
import { existsSync } from "node:fs";
import { aroundSpawn, aroundSpawnSync, type SpawnRequest } from "../../../node-internals.ts";
import { canWrap, wrapped } from "./wrap.ts";

const wrapper = decodeURIComponent(new URL(import.meta.url).search.slice(1));
const routed = (request: SpawnRequest): SpawnRequest =>
  canWrap(request) && existsSync(wrapper) ? wrapped(request, wrapper, "-") : request;

aroundSpawn((request, spawn) => spawn(routed(request)));
aroundSpawnSync((request, spawn) => spawn(routed(request)));
