"""Each agent is set up by its line in the docs. A scripted model then lists, loads and reads a skill."""

from __future__ import annotations

import json
import re
from pathlib import Path

from fixture import BODY, DESCRIPTION, REFERENCE, SECRET, SKILLS, TOKEN, expect, serving
from gemini import scripted_model
from mock_api import MockApi
from scene import JsonObject, Scene, chat_reply, events, mock_api

DOCS = Path(__file__).resolve().parents[2] / "docs/mcp.md"
PORT = 8765
CALLS: list[tuple[str, JsonObject]] = [
    ("search_skills", {"query": "brew tea"}),
    ("load_skill", {"skill": "brew-tea"}),
    ("read_skill_file", {"skill": "brew-tea", "path": "references/heat.md"}),
]
DONE = "lists, searches, loads and reads"


def add_server(scene: Scene, agent: str, env: dict[str, str], transport: str = "jeito serve") -> None:
    line = re.search(rf"^{agent} mcp add .*{transport}.*$", DOCS.read_text(), re.MULTILINE)
    expect(line, f"the docs have no line for {agent}")
    scene.run(["bash", "-c", line[0] if line else ""], env)


def judge(requests: list[JsonObject]) -> None:
    """Each level must reach the model, and only after it was asked for."""
    texts = [json.dumps(request) for request in requests]
    expect(len(texts) == len(CALLS) + 1, f"the model got {len(texts)} requests")
    expect("- brew-tea" in texts[0], f"the catalog is missing from {texts[0]}")
    expect("Search the skills to find more" in texts[0], "the agent cut the catalog")
    expect(DESCRIPTION in texts[1], f"the search gave {texts[1][-2000:]}")
    for step, text in ((2, BODY), (3, REFERENCE)):
        expect(
            text in texts[step] and text not in texts[step - 1], f"{text!r} is not first in request {step}"
        )
    expect(all(SECRET not in text for text in texts), "the user-only skill reached the model")


def claude(scene: Scene) -> str:
    api = MockApi()
    api.start()
    env = {
        "ANTHROPIC_BASE_URL": api.url,
        "ANTHROPIC_API_KEY": "made-up",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "JEITO_MCP_TOKEN": TOKEN,
    }

    def converse(prompt: str, calls: list[tuple[str, JsonObject]]) -> list[JsonObject]:
        api.log.clear()
        api.script({"turns": [[f"mcp__jeito__{tool}", arguments] for tool, arguments in calls]})
        scene.run(["claude", "-p", prompt, "--allowedTools", "mcp__jeito"], env)
        return [exchange["body"] for exchange in api.log]

    add_server(scene, "claude", env)
    judge(converse("hi", CALLS))
    sent = json.dumps(converse(f"/mcp__jeito__{SECRET} Mars", []))
    expect("To Mars!" in sent, f"the prompt gave {re.findall('Base directory.{200}', sent)}")
    scene.run(["claude", "mcp", "remove", "jeito"], env)
    with serving(SKILLS, TOKEN, PORT):
        add_server(scene, "claude", env, f"{PORT}/mcp")
        judge(converse("hi", CALLS))
    return f"{DONE}, over stdio and HTTP; the user calls a user-only skill"


def codex(scene: Scene) -> str:
    requests: list[JsonObject] = []

    def answer(_: str, request: JsonObject) -> str:
        requests.append(request)
        calls = [
            {
                "type": "function_call",
                "call_id": tool,
                "namespace": "mcp__jeito",
                "name": tool,
                "arguments": json.dumps(arguments),
            }
            for tool, arguments in CALLS[len(requests) - 1 : len(requests)]
        ]
        items = [{"type": "response.output_item.done", "item": call} for call in calls]
        return events(*items, {"type": "response.completed", "response": {"id": "response_1"}})

    add_server(scene, "codex", {})
    with mock_api(answer) as address:
        settings = [
            "features.plugins=false",
            "analytics.enabled=false",
            'model="mock"',
            'model_provider="mock"',
            f'model_providers.mock={{name="mock",base_url="{address}/v1",wire_api="responses"}}',
        ]
        scene.run(["codex", *(f"-c{setting}" for setting in settings), "exec", "--skip-git-repo-check", "hi"])
    judge(requests)
    return DONE


def opencode(scene: Scene) -> str:
    requests: list[JsonObject] = []

    def answer(_: str, request: JsonObject) -> str:
        if "tools" not in request:
            return chat_reply()
        requests.append(request)
        if len(requests) > len(CALLS):
            return chat_reply()
        tool, arguments = CALLS[len(requests) - 1]
        return chat_reply(f"jeito_{tool}", arguments)

    with mock_api(answer) as address:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{address}/v1", "apiKey": "made-up"},
            "models": {"m": {}},
        }
        env = {
            "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"mock": provider}, "model": "mock/m"}),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "PWD": str(scene.cwd),
            "npm_config_offline": "true",
            "npm_config_registry": address,
        }
        add_server(scene, "opencode", env)
        scene.run(["opencode", "run", "hi"], env)
    judge(requests)
    return DONE


def gemini(scene: Scene) -> str:
    with scripted_model([(f"mcp_jeito_{tool}", arguments) for tool, arguments in CALLS]) as (env, requests):
        env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
        add_server(scene, "gemini", env)
        allowed = ",".join(f"mcp_jeito_{tool}" for tool, _ in CALLS)
        scene.run(["gemini", "-m", "gemini-2.5-flash", "--allowed-tools", allowed, "-p", "hi"], env)
    judge(requests)
    return DONE
