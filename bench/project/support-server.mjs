import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { answer } from "./support-agent.mjs";

createServer(async (request, response) => response.end(await answer(await json(request)))).listen(
  Number(process.env.PORT),
  "127.0.0.1",
);
