"""How each real client is pointed at the scripted model, and what its tools are called."""

import json
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Generator
from pathlib import Path

from home import Home
from model import Call, Json

# Yields calls, is sent their results, and returns the text to judge.
Calls = Generator[Call, str, str]

SAMPLES = [sys.executable, "-B", str(Path(__file__).with_name("samples.py"))]
SERVER = {"command": SAMPLES[0], "args": [*SAMPLES[1:], "server"]}
PROMPT = "run the checks"


def found(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[1] if match else "0"


class Agent(ABC):
    name: str
    title: str
    has_sandbox = False
    # Its transcript has an MCP error as it came, though the model is sent a cleaned one.
    saves_raw_errors = False

    @abstractmethod
    def configure(self, home: Home, url: str, sandbox: bool) -> None:
        """Writes a user's own settings, which deny `rm` and allow the rest."""

    @abstractmethod
    def command(self, home: Home, url: str, sandbox: bool) -> tuple[list[str], dict[str, str]]: ...

    @abstractmethod
    def install(self, plugin: Path) -> str:
        """The line of shell with which a user installs our plugin."""

    @abstractmethod
    def shell(self, line: str) -> Call: ...

    @abstractmethod
    def mcp(self, tool: str) -> Call: ...

    @abstractmethod
    def timed(self, line: str) -> Call:
        """A command that the client waits for only three seconds."""

    def background(self, line: str) -> Calls:
        """With no tool for this, an agent uses the shell's `&`."""
        return (yield self.shell(f"{line} & wait"))

    def running(self, line: str) -> Calls:
        """What the agent sees of a command that has not ended."""
        return (yield self.timed(line))


class Claude(Agent):
    name = "claude"
    title = "Claude Code"
    has_sandbox = True

    def configure(self, home: Home, url: str, sandbox: bool) -> None:
        permissions = {"allow": ["Bash", "Read", "mcp__sample"], "deny": ["Bash(rm *)"]}
        boxed = {"enabled": sandbox, "failIfUnavailable": sandbox}
        home.write(".claude/settings.json", {"permissions": permissions, "sandbox": boxed})
        home.write(".claude.json", {"mcpServers": {"sample": SERVER}})

    def command(self, home: Home, url: str, sandbox: bool) -> tuple[list[str], dict[str, str]]:
        return ["claude", "-p", PROMPT, "--permission-mode", "default"], {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_TMPDIR": str(home.tmp),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def install(self, plugin: Path) -> str:
        return f"claude plugin install ttyward --marketplace {plugin}"

    def shell(self, line: str) -> Call:
        return Call("Bash", {"command": line})

    def mcp(self, tool: str) -> Call:
        return Call(f"mcp__sample__{tool}", {})

    def timed(self, line: str) -> Call:
        return Call("Bash", {"command": line, "timeout": 3000})

    def background(self, line: str) -> Calls:
        started = yield Call("Bash", {"command": line, "run_in_background": True})
        yield self.shell("sleep 3")
        return (yield Call("Read", {"file_path": found(r"(/\S+\.output)", started)}))

    def running(self, line: str) -> Calls:
        return (yield from self.background(line))


class Codex(Agent):
    name = "codex"
    title = "Codex CLI"
    has_sandbox = True

    def configure(self, home: Home, url: str, sandbox: bool) -> None:
        home.write(
            ".codex/config.toml",
            f"""# The user's own comment.
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = {{ apps = false, remote_plugin = false, daemon_auto_start = false }}
sandbox_workspace_write = {{ exclude_slash_tmp = true }}

[projects."{home.work}"]
trust_level = "trusted"

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[mcp_servers.sample]
command = "{SERVER["command"]}"
args = {json.dumps(SERVER["args"])}
required = true
default_tools_approval_mode = "approve"
""",
        )
        rule = 'prefix_rule(pattern=["rm"], decision="forbidden")\n'
        home.write(".codex/rules/default.rules", rule)

    def command(self, home: Home, url: str, sandbox: bool) -> tuple[list[str], dict[str, str]]:
        mode = "workspace-write" if sandbox else "danger-full-access"
        # A person trusts hooks in `/hooks`. This flag does that where there is none.
        trust = "--dangerously-bypass-hook-trust"
        return ["codex", "exec", trust, "-s", mode, PROMPT], {"MOCK_KEY": "made-up"}

    def install(self, plugin: Path) -> str:
        return f"codex plugin marketplace add {plugin} && codex plugin add ttyward@ttyward"

    def shell(self, line: str) -> Call:
        return Call("exec_command", {"cmd": line})

    def mcp(self, tool: str) -> Call:
        return Call(tool, {}, "mcp__sample")

    def timed(self, line: str) -> Call:
        return Call("exec_command", {"cmd": line, "yield_time_ms": 3000})

    def background(self, line: str) -> Calls:
        started = yield Call("exec_command", {"cmd": f"sleep 1; {line}", "yield_time_ms": 250})
        session = int(found(r"session ID (\d+)", started))
        return (yield Call("write_stdin", {"session_id": session, "yield_time_ms": 5000}))

    def running(self, line: str) -> Calls:
        return (yield Call("exec_command", {"cmd": line, "yield_time_ms": 3000, "tty": True}))


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"

    def configure(self, home: Home, url: str, sandbox: bool) -> None:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"shell": {"inactivityTimeout": 4}},
            "mcpServers": {"sample": {**SERVER, "trust": True}},
        }
        text = json.dumps(settings, indent=2).replace("{", "{ // The user's own comment.", 1)
        home.write(".gemini/settings.json", text)
        home.write(".gemini/trustedFolders.json", {str(home.work): "TRUST_FOLDER"})
        home.write(
            ".gemini/policies/own.toml",
            '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "rm"\n'
            'decision = "deny"\npriority = 900\n\n'
            '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 100\n'
            "allowRedirection = true\n",
        )

    def command(self, home: Home, url: str, sandbox: bool) -> tuple[list[str], dict[str, str]]:
        variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "made-up"}
        return ["gemini", "-m", "gemini-2.5-pro", "-p", PROMPT], variables

    def install(self, plugin: Path) -> str:
        return f"yes | gemini extensions install {plugin} --consent"

    def shell(self, line: str) -> Call:
        return Call("run_shell_command", {"command": line})

    def mcp(self, tool: str) -> Call:
        return Call(f"mcp_sample_{tool}", {})

    def timed(self, line: str) -> Call:
        return self.shell(line)

    def background(self, line: str) -> Calls:
        # It keeps no log of a job that ends at once.
        job = {"command": f"sleep 1; {line}", "is_background": True}
        started = yield Call("run_shell_command", job)
        for _ in range(3):
            yield self.shell("sleep 1")
        pid = int(found(r"PID:? (\d+)", started))
        return (yield Call("read_background_output", {"pid": pid}))

    def running(self, line: str) -> Calls:
        return (yield from self.background(line))


class Opencode(Agent):
    name = "opencode"
    title = "opencode"
    saves_raw_errors = True

    def configure(self, home: Home, url: str, sandbox: bool) -> None:
        options = {"baseURL": f"{url}/v1", "apiKey": "made-up"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {}}}
        settings = {
            "$schema": "https://opencode.ai/config.json",
            "model": "mock/mock",
            "share": "disabled",
            "permission": {"*": "allow", "bash": {"*": "allow", "rm *": "deny"}},
            "provider": {"mock": provider},
            "mcp": {"sample": {"type": "local", "command": [*SAMPLES, "server"]}},
        }
        home.write(".config/opencode/opencode.json", settings)

    def command(self, home: Home, url: str, sandbox: bool) -> tuple[list[str], dict[str, str]]:
        off = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"]
        variables = {f"OPENCODE_DISABLE_{name}": "1" for name in off}
        return ["opencode", "run", PROMPT], variables | {"npm_config_offline": "true"}

    def install(self, plugin: Path) -> str:
        return f"install -D {plugin}/ttyward.ts ~/.config/opencode/plugins/ttyward.ts"

    def shell(self, line: str) -> Call:
        return Call("bash", {"command": line, "description": "check"})

    def mcp(self, tool: str) -> Call:
        return Call(f"sample_{tool}", {})

    def timed(self, line: str) -> Call:
        return Call("bash", {"command": line, "description": "check", "timeout": 3000})


class Copilot(Agent):
    name = "copilot"
    title = "Copilot CLI"

    def configure(self, home: Home, url: str, sandbox: bool) -> None:
        server: Json = {**SERVER, "type": "local", "tools": ["*"]}
        home.write(".copilot/mcp-config.json", {"mcpServers": {"sample": server}})

    def command(self, home: Home, url: str, sandbox: bool) -> tuple[list[str], dict[str, str]]:
        rules = ["--allow-all-tools", "--allow-all-paths", "--deny-tool", "shell(rm)"]
        return ["copilot", "-p", PROMPT, *rules], {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "mock",
        }

    def install(self, plugin: Path) -> str:
        return f"copilot plugin install {plugin}"

    def shell(self, line: str) -> Call:
        return Call("bash", {"command": line, "description": "check"})

    def mcp(self, tool: str) -> Call:
        return Call(f"sample-{tool}", {})

    def timed(self, line: str) -> Call:
        return Call("bash", {"command": line, "description": "check", "initial_wait": 3})

    def background(self, line: str) -> Calls:
        started = yield Call("bash", {"command": line, "description": "job", "mode": "async"})
        shell = found(r"shellId: (\w+)", started)
        return (yield Call("read_bash", {"shellId": shell, "delay": 3}))

    def running(self, line: str) -> Calls:
        return (yield from self.background(line))


class Pi(Agent):
    name = "pi"
    title = "pi"

    def configure(self, home: Home, url: str, sandbox: bool) -> None:
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "made-up"}
        models = {"providers": {"mock": {**provider, "models": [{"id": "mock"}]}}}
        home.write(".pi/agent/models.json", models)
        server = {**SERVER, "exposure": "direct"}
        home.write(".pi/agent/mcp.json", {"mcpServers": {"sample": server}})
        # It has no rules of its own, so its users write them as an extension.
        home.write(
            ".pi/agent/extensions/own.js",
            'export default (pi) => pi.on("tool_call", ({ input }) =>\n'
            '  input.command?.startsWith("rm ") ? { block: true, reason: "no" } : undefined);\n',
        )

    def command(self, home: Home, url: str, sandbox: bool) -> tuple[list[str], dict[str, str]]:
        command = ["pi", "--provider", "mock", "--model", "mock", "-p", PROMPT]
        return command, {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def install(self, plugin: Path) -> str:
        return f"pi install {plugin}"

    def shell(self, line: str) -> Call:
        return Call("bash", {"command": line})

    def mcp(self, tool: str) -> Call:
        return Call(f"mcp__sample__{tool}", {})

    def timed(self, line: str) -> Call:
        return Call("bash", {"command": line, "timeout": 3})


AGENTS = [Claude(), Codex(), Gemini(), Opencode(), Copilot(), Pi()]
