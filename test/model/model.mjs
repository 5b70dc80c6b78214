import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Apache 2.0, by Hugging Face. */
export const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
export const folder = resolve(process.env.RETREAD_MODEL_DIR ?? join(homedir(), ".cache/retread-model"));
export const modelFile = join(folder, "model.gguf");
export const server = join(folder, "llama/bin/llama-server");
