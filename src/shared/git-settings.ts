const [NAME, EMAIL] = ["Agent", "agent@example.com"];
const DATE = "2025-01-01T12:00:00Z";

/** With these and `GIT_CONFIG`, the same commands give the same commits and output on every machine. */
export const GIT_VARIABLES = {
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ATTR_NOSYSTEM: "1",
  GIT_AUTHOR_DATE: DATE,
  GIT_COMMITTER_DATE: DATE,
};

/** For a program that keeps the user's home, and so has no `GIT_CONFIG`. */
export const GIT_IDENTITY = {
  GIT_AUTHOR_NAME: NAME,
  GIT_AUTHOR_EMAIL: EMAIL,
  GIT_COMMITTER_NAME: NAME,
  GIT_COMMITTER_EMAIL: EMAIL,
};

/** The `.gitconfig` of a fresh home. */
export const GIT_CONFIG: string = `[user]
\tname = ${NAME}
\temail = ${EMAIL}
[init]
\tdefaultBranch = master
[core]
\teditor = true
\tpager = cat
[gc]
\tauto = 0
[maintenance]
\tauto = false
[advice]
\tdetachedHead = false
`;
