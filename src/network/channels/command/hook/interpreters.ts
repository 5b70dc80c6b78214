import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { builtFile } from "../../../../shared/built-file.ts";
import { importOption } from "../../../children/link.ts";
import type { Variables } from "../types.ts";
import type { Mailbox } from "./mailbox.ts";

/** Starts what `subprocess` starts through the wrapper, and then loads the `sitecustomize` that this one hides. */
const SITECUSTOMIZE = `
import inspect, os, shutil, subprocess, sys

def _hook(here=os.path.dirname(__file__), start=subprocess.Popen._execute_child, bash=shutil.which("bash", path=os.defpath)):
    signature = inspect.signature(start)

    def execute_child(*positional, **named):
        call = signature.bind(*positional, **named)
        given = call.arguments
        words = [given["args"]] if isinstance(given["args"], (str, bytes, os.PathLike)) else list(given["args"])
        if given["shell"]:
            words = [given["executable"] or "/bin/sh", "-c", *words]
        words = [os.fsdecode(word) for word in words]
        env = os.environ if given["env"] is None else given["env"]
        program = os.path.join(os.fsdecode(given["cwd"] or ""), words[0]) if "/" in words[0] else words[0]
        is_plain = (given["shell"] or not given["executable"]) and not given["pass_fds"] and "=" not in words[0]
        if is_plain and shutil.which(program, path=os.pathsep.join(os.get_exec_path(env))):
            own = ("_", "PWD", "OLDPWD", "SHLVL")
            restore = ["-u" + name for name in own if name not in env] + [f"{name}={env[name]}" for name in own if name in env]
            wrapper = [bash, "-p", os.path.join(os.path.dirname(here), "wrap"), "-", str(len(restore))]
            given.update(args=wrapper + restore + words, shell=False, executable=None)
        return start(*call.args, **call.kwargs)

    if bash:
        subprocess.Popen._execute_child = execute_child
    sys.path[:] = [folder for folder in sys.path if folder != here]
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize
    except ImportError:
        sys.modules["sitecustomize"] = this

_hook()
`;

/** The variables that make a Node or Python program start its children through the wrapper, since `sh` reads no hook. */
export function interpreterVariables({ folder, wrapper }: Mailbox, env: Variables): Variables {
  const python = join(folder, "python");
  mkdirSync(python);
  writeFileSync(join(python, "sitecustomize.py"), SITECUSTOMIZE);
  const preload = `${pathToFileURL(builtFile("network/channels/command/hook/preload")).href}?${encodeURIComponent(wrapper)}`;
  return {
    NODE_OPTIONS: [env.NODE_OPTIONS, importOption(preload)].filter(Boolean).join(" "),
    PYTHONPATH: [python, env.PYTHONPATH].filter(Boolean).join(delimiter),
  };
}
