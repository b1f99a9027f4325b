"""Two functions in a ratio of 3 to 1, and 7 collections."""
import gc
import sys


def three(turns):
    total = 0
    for i in range(turns):
        total ^= i


def one(turns):
    total = 0
    for i in range(turns):
        total ^= i


gc.disable()
# Rounds of one length could fall in step with the sampling period.
for turns in range(20_000, 60_000, 400):
    for _ in range(3):
        three(turns)
    one(turns)
for _ in range(7):
    gc.collect()
print(sys.path[1:], getattr(sys.modules.get("sitecustomize"), "MARK", None))
