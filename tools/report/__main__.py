"""Open `jeito report` in headless Chromium: markup stays text, and search and sorting work.

    python3 tools/report JEITO SCREENSHOTS

SCREENSHOTS is a folder that gets a picture of the page in light, in dark and on a phone.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

MARKUP = '</script></td><img src="x" onerror="document.title=1"><b>bold</b>'


def write_report(jeito: Path, root: Path) -> Path:
    project = root / "team"
    shutil.copytree(Path(__file__).resolve().parents[2] / "examples/team", project)
    skills = {
        "<i>sly": f"description: {json.dumps(MARKUP)}\nallowed-tools: Bash(echo {MARKUP})",
        "changelog": "description: Writes release notes from the merged pull requests. "
        "Use when a version is about to ship.",
    }
    for name, frontmatter in skills.items():
        (project / ".claude/skills" / name).mkdir()
        (project / ".claude/skills" / name / "SKILL.md").write_text(f"---\n{frontmatter}\n---\nBody.\n")
    line = [str(jeito), "report", "-o", "report.html", "--host", "claude-code,opencode,copilot"]
    subprocess.run(line, cwd=project, env={"HOME": str(root / "home")}, check=True)
    return project / "report.html"


def check(page: Page) -> None:
    expect(page).to_have_title("Skills of team")
    expect(page.locator("img, b, summary i")).to_have_count(0)
    expect(page.locator("#skills")).to_contain_text(MARKUP)
    expect(page.locator("#rivals")).to_contain_text("release-notes")
    names = page.locator("#skills tbody tr:visible summary")
    page.get_by_role("searchbox").fill("DEPLOY prod")
    expect(names).to_have_text(["deploy-prod"])
    expect(page.locator("#skills output")).to_have_text("1 of 9")
    page.get_by_role("searchbox").fill("")
    body = page.get_by_role("button", name="Body")
    body.click()
    expect(names.first).to_have_text("migration-review")
    body.press("Enter")
    expect(names.last).to_have_text("migration-review")


def main() -> None:
    chromium = shutil.which("chromium")
    if len(sys.argv[1:]) != len(("JEITO", "SCREENSHOTS")) or not chromium:
        sys.exit(f"{__doc__}\nIt needs `chromium` on PATH.")
    screenshots = Path(sys.argv[2])
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = write_report(Path(sys.argv[1]).resolve(), Path(folder))
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        page = browser.new_page()
        faults: list[str] = []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on(
            "request", lambda request: None if request.url == report.as_uri() else faults.append(request.url)
        )
        page.goto(report.as_uri())
        check(page)
        page.screenshot(path=screenshots / "light.png", full_page=True)
        page.emulate_media(color_scheme="dark")
        page.screenshot(path=screenshots / "dark.png", full_page=True)
        page.set_viewport_size({"width": 390, "height": 800})
        page.screenshot(path=screenshots / "phone.png")
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append("the page is wider than a phone")
        if faults:
            sys.exit("\n".join(faults))
    print("the report works in Chromium")


main()
