import { GoogleGenAI } from "@google/genai";
import { description, getWeather, instructions, name, parameters } from "./weather.ts";

const client = new GoogleGenAI({});

export async function agent(prompt, stream) {
  const tools = [{ functionDeclarations: [{ name, description, parametersJsonSchema: parameters }] }];
  const chat = client.chats.create({ model: "gemini-2.5-flash", config: { systemInstruction: instructions, tools } });
  let message = prompt;
  for (;;) {
    const parts = [];
    const chunks = stream ? await chat.sendMessageStream({ message }) : [await chat.sendMessage({ message })];
    for await (const chunk of chunks) parts.push(...chunk.candidates[0].content.parts);
    const calls = parts.flatMap((part) => part.functionCall ?? []);
    if (calls.length === 0) return parts.map((part) => (part.thought ? "" : part.text)).join("");
    message = calls.map(({ id, args }) => ({ functionResponse: { id, name, response: { output: getWeather(args) } } }));
  }
}
