"""The adviser, against a local mock for its faults, and against llama-server where there is one."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
import unittest
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fake_machine import OnFakeMachine

KEY = "sk-test-4f9a1c77"
ADVICE = '{"ranking": [2, 1], "sequences": [[3, 4]]}'


def message(text):
    return 200, {}, json.dumps({"choices": [{"message": {"content": text}}]})


class Advised(OnFakeMachine):
    def consult(self, url, done, seconds=90):
        """Searches until `done`, and returns what was printed."""
        env = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY + "\r\n"}
        words = ["--workload", "tf32_unit", "--run-dir", "run", "--summary", "output.md"]
        process = self.start(*words, "--llm-model", "a model", env=env)
        self.wait_until(done, seconds)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        printed = self.finish(process)
        self.assertTrue(self.has_a_plan())
        self.assertNotIn(KEY, printed)
        for path in self.root.rglob("*"):
            self.assertFalse(path.is_file() and KEY.encode() in path.read_bytes(), path)
        return printed


class WithAMock(Advised):
    def serve(self, replies):
        """None stands for a reply that never comes."""
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                requests.append((time.monotonic(), self.path, self.headers["Authorization"], body))
                reply = replies[min(len(requests), len(replies)) - 1]
                if reply is None:
                    self.rfile.read()
                    return
                self.send_response(reply[0])
                for name, value in reply[1].items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply[2].encode())

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(lambda: (server.shutdown(), server.server_close()))
        return f"http://127.0.0.1:{server.server_port}/v1/"

    def consult_mock(self, *replies):
        return self.consult(self.serve(replies), lambda: len(self.requests) >= len(replies))

    def test_it_shows_the_program_and_takes_fenced_advice(self):
        printed = self.consult_mock(message(f"Try this:\n```json\n{ADVICE}\n```"))
        self.assertIn("answered 1 of 1 questions, with 3 suggestions", printed)
        _, path, authorization, body = self.requests[0]
        self.assertEqual((path, authorization), ("/v1/chat/completions", f"Bearer {KEY}"))
        self.assertRegex(body["messages"][0]["content"], r"(?s)BtX.*Recent trials.*\n1\. \w+")

    def test_it_waits_as_long_as_it_is_told_while_the_search_goes_on(self):
        printed = self.consult_mock((429, {"Retry-After": "4"}, KEY), message(ADVICE))
        self.assertGreaterEqual(self.requests[1][0] - self.requests[0][0], 4)
        self.assertIn("HTTP status 429", printed)
        self.assertGreater(len(self.candidates()), 10)

    def test_empty_malformed_and_illegal_replies_are_passed_over(self):
        illegal = message('{"ranking": [0, -1, 999, 1.5, "unroll(op=Y)"], "sequences": 7}')
        printed = self.consult_mock((200, {}, ""), message("[" * 5000), illegal, message(ADVICE))
        self.assertEqual(printed.count("The adviser gave no advice"), 3)
        self.assertIn("answered 1 of 4", printed)

    def test_a_server_that_takes_no_schema_is_asked_without(self):
        self.assertIn("answered 1 of 1", self.consult_mock((400, {}, ""), message(ADVICE)))
        self.assertEqual(["response_format" in each[3] for each in self.requests], [True, False])

    def test_a_refused_key_ends_the_asking(self):
        self.assertIn("will not be asked again", self.consult_mock((401, {}, f"bad key {KEY}")))

    def test_a_server_that_never_answers_stalls_nothing(self):
        url = self.serve([None])
        printed = self.consult(url, lambda: self.requests and len(self.candidates()) > 20)
        self.assertIn("answered 0 of 1", printed)

    def test_it_is_off_unless_a_model_is_named(self):
        env = {"OPENAI_BASE_URL": self.serve([message(ADVICE)]), "OPENAI_API_KEY": KEY}
        self.search("--workload", "tf32_unit", "--candidates", 20, env=env)
        self.assertEqual(self.requests, [])
        self.assertNotIn(KEY, "".join(self.noted("environments")))


@unittest.skipUnless(
    shutil.which("llama-server") and os.environ.get("LORA_GGUF"),
    "needs llama-server, and an instruct model in LORA_GGUF",
)
class WithLlamaServer(Advised):
    def test_a_real_model_gives_legal_advice(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        log = self.root / "llama.log"
        command = ["llama-server", "--model", os.environ["LORA_GGUF"], "--ctx-size", "8192"]
        with open(log, "w") as file:
            server = subprocess.Popen(
                [*command, "--host", "127.0.0.1", "--port", str(port)], stderr=file
            )
        self.addCleanup(lambda: (server.kill(), server.wait()))

        def is_up():
            try:
                return urllib.request.urlopen(f"http://127.0.0.1:{port}/health").status == 200
            except OSError:
                return False

        self.wait_until(is_up)
        printed = self.consult(
            f"http://127.0.0.1:{port}/v1", lambda: "total time" in log.read_text(), 300
        )
        print(re.search("The adviser answered.*", printed)[0])
        self.assertRegex(printed, r"answered [1-9]\d* of \d+ questions, with [1-9]")


if __name__ == "__main__":
    unittest.main()
