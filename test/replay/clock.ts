/** Environment variables under which every Node process starts its clock at `time`. */
export function clockAt(time) {
  const source = `
    const Real = Date;
    const now = () => Real.now() + ${Date.parse(time) - Date.now()};
    globalThis.Date = new Proxy(Real, {
      construct: (_target, args, newTarget) => Reflect.construct(Real, args.length > 0 ? args : [now()], newTarget),
      get: (target, key) => (key === "now" ? now : Reflect.get(target, key)),
    });`;
  return { NODE_OPTIONS: `--import=data:text/javascript;base64,${Buffer.from(source).toString("base64")}` };
}
