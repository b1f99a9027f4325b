"""Keeps many parts of CPython busy for SECONDS of CPU time."""
import json
import random
import re
import sys
import time


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def one_round(chance: random.Random) -> None:
    words = ["".join(chance.choices("abcdefgh", k=5)) for _ in range(2000)]
    counts: dict[str, int] = {}
    for word in sorted(words * 5):
        counts[word] = counts.get(word, 0) + 1
    text = json.dumps(counts)
    re.findall(r"[a-d]+\W+(\d+)", text)
    json.loads(text)
    sum(x * 0.5 + x ** 2 for x in range(10000))
    str(3 ** 5000)
    fibonacci(19)


def main() -> None:
    chance = random.Random(1)
    while time.process_time() < float(sys.argv[1]):
        one_round(chance)


if __name__ == "__main__":
    main()
