const call = (name, args) => ({ toolCalls: [{ name, args }] });
const patch = (path, content) => `*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch`;

/** How a model calls each CLI's tools. */
export const tools = {
  dsh: {
    shell: (command) => call("bash", { command, description: "Run a command" }),
    write: (file_path, content) => call("write", { file_path, content }),
    glob: (pattern) => call("glob", { pattern }),
    grep: (pattern) => call("grep", { pattern }),
    delegate: (prompt) => call("subagent", { description: "Helper", prompt, run_in_background: false }),
  },
  pi: {
    shell: (command) => call("bash", { command }),
    write: (path, content) => call("write", { path, content }),
  },
  codex: {
    shell: (cmd) => call("exec_command", { cmd }),
    write: (path, content) => call("apply_patch", patch(path, content)),
  },
  opencode: {
    shell: (command) => call("bash", { command, description: "Run a command" }),
    write: (path, content) => call("apply_patch", { patchText: patch(path, content) }),
    glob: (pattern) => call("glob", { pattern }),
    grep: (pattern) => call("grep", { pattern }),
    delegate: (prompt) => call("task", { description: "Helper", prompt, subagent_type: "general" }),
  },
  "claude-code": {
    shell: (command) => call("Bash", { command }),
    write: (file_path, content) => call("Write", { file_path, content }),
    delegate: (prompt) =>
      call("Agent", { description: "Helper", prompt, subagent_type: "general-purpose", run_in_background: false }),
  },
};

export const lastResult = ({ turns }) => turns.findLast(({ role }) => role === "tool").result;
