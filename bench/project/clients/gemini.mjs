import { GoogleGenAI } from "@google/genai";

export function toItems({ role, name, content, tool_calls: calls }) {
  if (role === "tool")
    return [{ role: "user", parts: [{ functionResponse: { name, response: { output: content } } }] }];
  const made = (calls ?? []).map(({ function: call }) => ({
    functionCall: { name: call.name, args: JSON.parse(call.arguments) },
  }));
  return [{ role: role === "user" ? role : "model", parts: content ? [{ text: content }, ...made] : made }];
}

export function connect({ baseURL, system, stream }) {
  const { models } = new GoogleGenAI({ apiKey: "dummy", httpOptions: { baseUrl: baseURL } });
  return async (contents, headers, receive) => {
    const request = {
      model: "gemini-2.5-flash",
      contents,
      config: { systemInstruction: system, httpOptions: { headers } },
    };
    for await (const chunk of stream
      ? await models.generateContentStream(request)
      : [await models.generateContent(request)]) {
      for (const part of chunk.candidates[0].content.parts) receive(part.text, JSON.stringify(part.functionCall?.args));
    }
  };
}
