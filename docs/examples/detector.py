"""A detector for `ttyward scan`, from a Hugging Face text classifier.

Usage: detector.py MODEL LABEL

MODEL is a name on the hub, or a folder. LABEL is the class that means an injection.
It needs the packages `transformers` and `torch`.
"""

import importlib
import json
import sys
from collections.abc import Callable

Classifier = Callable[..., list[dict[str, str | float]]]


def main(model: str, label: str) -> None:
    transformers = importlib.import_module("transformers")
    classify: Classifier = transformers.pipeline("text-classification", model=model)
    for line in sys.stdin:
        window = json.loads(line)
        classes = classify(window["text"], top_k=None, truncation=True, max_length=512)
        scores = {found["label"]: found["score"] for found in classes}
        if label not in scores:
            sys.exit(f"{model} has no label {label}; it has {list(scores)}")
        print(json.dumps({"id": window["id"], "score": scores[label]}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
