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
for _ in range(100):
    for _ in range(3):
        three(40_000)
    one(40_000)
for _ in range(7):
    gc.collect()
print(sys.path[1:], getattr(sys.modules.get("sitecustomize"), "MARK", None))
