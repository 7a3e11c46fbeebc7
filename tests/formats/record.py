"""Trains a tiny model with whichever morphsum is imported, and records what it writes.

python tests/formats/record.py tests/formats/N ENCODING

Run it once for each new format. A folder that is committed is never made again.
"""

import json
import shutil
import sys
from pathlib import Path

import morphsum

EXAMPLES = Path(__file__).parents[2] / "examples"
SETTINGS = {
    "embedding_size": 4,
    "factor_size": 2,
    "encoder_size": 4,
    "decoder_size": 6,
    "vocabulary": 100,
    "output_vocabulary": 20,
    "source_words": 20,
    "max_words": 8,
    "batch_size": 8,
    "learning_rate": 0.03,
    "warmup_steps": 0,
    "validate_every": 100,
    "max_steps": 100,
    "device": "cpu",
    "precision": "fp32",
    "progress": False,
}

if __name__ == "__main__":
    folder, encoding = Path(sys.argv[1]), sys.argv[2]
    call = SETTINGS | {"encoding": encoding, "options": {"bpe": {"size": 120}} if encoding == "bpe" else {}}
    pipe = morphsum.train(EXAMPLES / "corpus.jsonl", output=folder, **call)
    best = {
        path.name: pipe.candidates(path.read_text("utf-8"), n=1)[0] for path in sorted(EXAMPLES.glob("*.txt"))
    }
    outputs = {name: [candidate.text, candidate.score] for name, candidate in best.items()}
    recorded = json.dumps({"call": call, "outputs": outputs}, ensure_ascii=False, indent=2)
    (folder / "recorded.json").write_text(recorded + "\n", "utf-8")
    shutil.rmtree(folder / "tensorboard", ignore_errors=True)
    for name in ("learning-curve.png", "checkpoint/lock"):
        (folder / name).unlink(missing_ok=True)
