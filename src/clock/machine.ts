/** The platform's own, taken before anything is pinned. */
export const RealDate = Date;
export const RealDateTimeFormat = Intl.DateTimeFormat;

export function realNow(): number {
  return RealDate.now();
}

let known: { variable: string | undefined; timeZone: string; locale: string } | undefined;

/** The machine's time zone and locale. The first call loads the locale data, which takes longer than a small replay. */
export function machinePlace(): { timeZone: string; locale: string } {
  const variable = process.env.TZ;
  if (!known || known.variable !== variable) {
    const { timeZone = "UTC", locale } =
      new RealDateTimeFormat().resolvedOptions() as Partial<Intl.ResolvedDateTimeFormatOptions>;
    known = { variable, timeZone: timeZone === "Etc/Unknown" ? "UTC" : timeZone, locale: locale! };
  }
  return known;
}

/** The time as the system has it, whatever has been put in place of `Date`. */
export function systemNow(): number {
  return Math.round(performance.timeOrigin + performance.now());
}
