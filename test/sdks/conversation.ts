export const sdks = [
  "openai-chat",
  "openai-responses",
  "anthropic",
  "google-genai",
  "vercel-ai",
  "openai-agents",
  "langchain",
];

export const keys = {
  OPENAI_API_KEY: "dummy-openai-4f9d2c7b1e8a",
  ANTHROPIC_API_KEY: "dummy-anthropic-6b3e0a9c5d1f",
  GEMINI_API_KEY: "dummy-gemini-8c2f7e4a0b6d",
};

export const answer = "Zürich and 東京 are both sunny ☀️.\nEnjoy the day.";

export const script = [
  {
    reasoning: "There are two cities to look up.",
    text: "Let me check.",
    toolCalls: [
      { name: "get_weather", args: { city: "Zürich" } },
      { name: "get_weather", args: { city: "東京" } },
    ],
    usage: { inputTokens: 100, outputTokens: 30, cacheReadTokens: 40, reasoningTokens: 8 },
  },
  { text: answer, usage: { inputTokens: 150, outputTokens: 12 } },
];
