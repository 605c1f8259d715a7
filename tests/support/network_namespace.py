"""Plays on `uno play --web --host ADDRESS` in a browser, and prints what the page showed.

It is for a network namespace of its own, in which nothing else can reach that address.
"""

import json
import subprocess
import sys

from browser import launched

address, folder = sys.argv[1:]
flags = ["--no-browser", "--against=casual", "--hint=none", "--host", address, "--record", folder]
command = [sys.executable, "-m", "uno_env", "play", "--web", *flags]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        with launched() as browser:
            page = browser.new_page()
            page.set_default_timeout(120_000)
            seen = {"link": server.stdout.readline().split()[-1], "refusals": []}
            for address in (seen["link"].partition("?")[0], seen["link"] + "x"):
                page.goto(address)
                seen["refusals"].append(page.wait_for_selector("#notice").inner_text())
            page.goto(seen["link"])
            page.wait_for_selector("#setup[open]")
            page.dispatch_event("#deal", "click")
            page.wait_for_selector("#near .card")
            page.reload()
            seen["opponent"] = page.wait_for_selector("#far .name").inner_text()
            seen["seat"] = page.evaluate("location.href")
    finally:
        server.terminate()
print(json.dumps(seen))
