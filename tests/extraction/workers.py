"""The example contracts, with their real model and engine. Run by .ci/checks/workers."""

import csv
import json
import shutil
import subprocess

import numpy as np

from tests.extraction.support import RETALLY, Scratch, contents, wait_until


class Examples(Scratch):
    def setUp(self):
        super().setUp()
        for folder in ("contracts", "fixtures/workers"):
            shutil.copytree(folder, self.root / folder)

    def kill_resume_and_verify(self, contract, output):
        """Returns the worker's identity, as the report has it."""
        self.retally("extract", contract, "--output", "clean", "--jobs", "2")
        with subprocess.Popen([RETALLY, "extract", contract], cwd=self.root) as run:
            wait_until(lambda: any(output.glob("*/*.receipt.json")) or run.poll(), pause=0.001)
            run.kill()
        finished = len(list(output.glob("*/*.receipt.json")))
        splits = json.loads(self.retally("extract", contract, "--json"))["extractions"][0]["splits"]
        self.assertGreater(finished, 0)
        self.assertEqual(sum(split["kept"] for split in splits), finished)
        self.assertGreater(sum(split["computed"] for split in splits), 0)
        self.assertEqual(contents(output), contents(self.root / "clean"))

        self.retally("pin", contract)
        report = json.loads(self.retally("verify", contract, "--json"))
        self.assertEqual(report["verdict"], "confirmed")
        (made,) = (held["extraction"] for held in report["inputs"].values() if "extraction" in held)
        return made["worker"]

    def test_embeddings(self):
        output = self.root / "out/embed"
        identity = self.kill_resume_and_verify("contracts/embeddings.toml", output)
        self.assertRegex(identity["revision"], "^[0-9a-f]{40}$")
        self.assertEqual(identity["libraries"]["numpy"], np.__version__)

        train, test = (np.load(output / f"{split}.npz")["vector"] for split in ("train", "test"))
        self.assertEqual((train.shape, test.shape, train.dtype), ((18, 384), (6, 384), np.float32))
        chunks = [np.load(chunk)["vector"] for chunk in sorted(output.glob("train/*.npz"))]
        np.testing.assert_array_equal(np.concatenate(chunks), train)
        # Vectors that were out of step with their rows would not find their own topics.
        with open("fixtures/workers/sentences.csv") as file:
            topics = np.array([row["topic"] for row in csv.DictReader(file)])
        nearest = (test @ train.T).argmax(axis=1)
        np.testing.assert_array_equal(topics[nearest], topics[18:])

    def test_regret(self):
        output = self.root / "out/regret"
        # It exits 1 because the output is not there yet.
        self.retally("pin", "contracts/regret.toml", "--outside", "engine", status=1)
        identity = self.kill_resume_and_verify("contracts/regret.toml", output)
        self.assertRegex(identity["engine"], "^Stockfish")
        receipt = json.loads((output / "games.receipt.json").read_text())
        self.assertEqual(receipt["data"]["tally"]["rows_without_records"], 1)  # The forfeit.
