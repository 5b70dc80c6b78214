// Installs llama.cpp from conda-forge and a small instruct model from Hugging Face, apart from the repository.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { toGguf } from "./gguf.mjs";
import { folder, MODEL, modelFile, server } from "./model.mjs";

const run = execa({ stdio: ["ignore", "inherit", "inherit"] });
mkdirSync(folder, { recursive: true });
if (!existsSync(server))
  await run`micromamba create --yes --quiet --prefix ${join(folder, "llama")} --channel conda-forge ${"llama.cpp=*=cpu*"}`;

async function download(name) {
  const path = join(folder, name);
  await run`curl --fail --silent --show-error --location --output ${path} https://huggingface.co/${MODEL}/resolve/main/${name}`;
  return readFileSync(path);
}

if (!existsSync(modelFile)) {
  const [config, tokenizer, { chat_template: chatTemplate }] = await Promise.all(
    ["config.json", "tokenizer.json", "tokenizer_config.json"].map(async (name) => JSON.parse(await download(name))),
  );
  writeFileSync(
    `${modelFile}.part`,
    toGguf({ config, tokenizer, chatTemplate, weights: await download("model.safetensors") }),
  );
  renameSync(`${modelFile}.part`, modelFile);
}
