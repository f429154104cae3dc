"""The report of a recorded run, in Chromium, driven by WebDriver."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import urllib.request
from pathlib import Path

from harness import lora_mcts

RECORDED = Path(__file__).parents[1] / "released" / "run_0.2"
HOSTILE = '</style></title><img src=x onerror="document.title=1"><script>document.title=1</script>'


class InChromium(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.run_folder = Path(shutil.copytree(RECORDED, Path(folder.name) / "run"))
        driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        self.addCleanup(lambda: (driver.terminate(), driver.communicate()))
        started = next(line for line in driver.stdout if "successfully" in line)
        self.url = f"http://127.0.0.1:{re.search(r'port ([0-9]+)', started)[1]}/session"
        flags = ["--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"]
        wishes = {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}
        self.url += "/" + self.post("", capabilities=wishes)["sessionId"]
        self.addCleanup(urllib.request.urlopen, urllib.request.Request(self.url, method="DELETE"))

    def post(self, path, **body):
        with urllib.request.urlopen(self.url + path, json.dumps(body).encode()) as reply:
            return json.load(reply)["value"]

    def evaluate(self, expression):
        return self.post("/execute/sync", script=f"return {expression}", args=[])

    def count(self, selector):
        return self.evaluate(f"document.querySelectorAll({json.dumps(selector)}).length")

    def open_report(self):
        lora_mcts("report", self.run_folder).check_returncode()
        self.post("/url", url=(self.run_folder / "report.html").as_uri())

    def test_it_shows_every_part_and_fetches_nothing(self):
        self.open_report()
        log = (RECORDED / "measurements.jsonl").read_text()
        self.assertEqual(self.count(".candidate, .rejected"), log.count('"event":"measure"'))
        for part in (".best", ".interval", "meter", ".published path", "details.step small"):
            self.assertGreater(self.count(f"#fp32_unit {part}"), 0, part)
        self.assertRegex(self.evaluate("document.body.innerText"), "(?s)bound by.*were rejected")
        self.assertEqual(self.evaluate("performance.getEntriesByType('resource').length"), 0)

    def test_a_click_opens_a_steps_change(self):
        self.open_report()
        shown = "document.querySelector('details.step ins').checkVisibility()"
        self.assertFalse(self.evaluate(shown))
        (step,) = self.post("/element", using="css selector", value=".step > summary").values()
        self.post(f"/element/{step}/click")
        self.assertTrue(self.evaluate(shown))

    def test_it_fits_a_narrow_window(self):
        self.open_report()
        self.post("/window/rect", width=500, height=800)
        self.assertTrue(self.evaluate("document.documentElement.scrollWidth <= innerWidth"))

    def test_text_from_a_trace_stays_text(self):
        trace = json.loads((RECORDED / "trace.json").read_text())
        trace["card"] = trace["plans"][0]["steps"][0]["evidence"] = HOSTILE
        (self.run_folder / "trace.json").write_text(json.dumps(trace))
        self.open_report()
        self.assertEqual(self.count("img, script"), 0)
        self.assertEqual(self.evaluate("document.body.innerText").count(HOSTILE), 2)

    @unittest.skipUnless(shutil.which("dot"), "needs Graphviz")
    def test_graphviz_draws_the_tree(self):
        graph = lora_mcts("trace", RECORDED, "--format", "dot").stdout
        self.assertIn("#c2410c", subprocess.check_output(["dot", "-Tsvg"], input=graph, text=True))


if __name__ == "__main__":
    if not shutil.which("chromedriver"):
        print("Skipped: chromedriver is not installed.")
        sys.exit(77)
    unittest.main()
