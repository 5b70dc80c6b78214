import { RealDate, RealDateTimeFormat } from "./machine.ts";
import type { ClockSource } from "./types.ts";

type Method = (this: unknown, ...args: unknown[]) => unknown;

const FORMATTERS = [
  "DateTimeFormat",
  "NumberFormat",
  "Collator",
  "PluralRules",
  "RelativeTimeFormat",
  "ListFormat",
  "DisplayNames",
  "Segmenter",
  "DurationFormat",
];

/** Makes the current clock's locale and zone the defaults of `Intl`, and of the methods that are built on it. */
export function pinLocale(current: () => ClockSource): void {
  const withDefaults = ([locales, options]: unknown[], isDate: boolean): unknown[] => {
    const { locale, timeZone } = current();
    const hasLocale = Array.isArray(locales) ? locales.length > 0 : locales !== undefined && locales !== "default";
    const needsZone = isDate && timeZone && (options as Intl.DateTimeFormatOptions | undefined)?.timeZone === undefined;
    return [hasLocale ? locales : locale, needsZone ? { ...(options as object), timeZone } : options];
  };
  const wrap = (holder: object, name: string, change: (args: unknown[]) => unknown[]): void => {
    const methods = holder as Record<string, Method>;
    const original = methods[name]!;
    methods[name] = function (...args) {
      return original.apply(this, change(args));
    };
  };
  for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"])
    wrap(RealDate.prototype, name, (args) => withDefaults(args, true));
  for (const holder of [Number.prototype, BigInt.prototype])
    wrap(holder, "toLocaleString", (args) => withDefaults(args, false));
  for (const name of ["toLocaleLowerCase", "toLocaleUpperCase"])
    wrap(String.prototype, name, (args) => withDefaults(args, false));
  wrap(String.prototype, "localeCompare", ([other, ...rest]) => [other, ...withDefaults(rest, false)]);

  const intl = Intl as unknown as Record<string, (Method & (new (...args: unknown[]) => object)) | undefined>;
  for (const name of FORMATTERS) {
    const isDate = name === "DateTimeFormat";
    intl[name] &&= new Proxy(intl[name], {
      apply: (real, self, args) => real.apply(self, withDefaults(args, isDate)),
      construct: (real, args, target) => Reflect.construct(real, withDefaults(args, isDate), target) as object,
    });
  }

  // A formatter that is given no date formats the present moment.
  const { prototype } = RealDateTimeFormat;
  wrap(prototype, "formatToParts", ([date = Date.now()]) => [date]);
  const format = Object.getOwnPropertyDescriptor(prototype, "format")!;
  Object.defineProperty(prototype, "format", {
    get(this: Intl.DateTimeFormat) {
      const bound = format.get!.call(this) as Method;
      return (date: unknown = Date.now()) => bound(date);
    },
  });
}
