export const instructions = "You report the weather.";
export const name = "get_weather";
export const description = "The weather in a city.";
export const parameters = {
  type: "object",
  properties: { city: { type: "string" } },
  required: ["city"],
  additionalProperties: false,
};

export const getWeather = ({ city }) => `${process.env.WEATHER ?? "Sunny"} in ${city}`;
