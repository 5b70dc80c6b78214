/** What a case or one of its variants is called: in Vitest, in baselines and in reports. */
export function caseName({ id, variant }: { id: string; variant?: string }): string {
  return variant === undefined ? id : `${id} [${variant}]`;
}
