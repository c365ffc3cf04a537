#!/usr/bin/env python3
"""The products of gemm as a Python user writes them, with torch.matmul.

Prints one JSON object a line: "name" is the rankbench benchmark that it compares with, and
"seconds" is the mean product.
"""

import argparse
import json
import time
from collections.abc import Callable

import torch

TYPES = {
    "bf16": torch.bfloat16,
    "fp16": torch.float16,
    "tf32": torch.float32,
    "fp8": torch.float8_e4m3fn,
}
WARM_UP_PRODUCTS = 2


def product_of(dtype: torch.dtype, size: int) -> Callable[[], object]:
    a, b = (torch.randn(size, size, device="cuda").to(dtype) for _ in range(2))
    if dtype != torch.float8_e4m3fn:
        return lambda: torch.matmul(a, b.T)
    one = torch.ones((), device="cuda")  # torch.matmul has no fp8.
    return lambda: torch._scaled_mm(a, b.T, one, one, out_dtype=torch.bfloat16)


def seconds_each(product: Callable[[], object], count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        product()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=8192)
    parser.add_argument("--products", type=int, default=200)
    flags = parser.parse_args()
    torch.set_float32_matmul_precision("high")
    for name, dtype in TYPES.items():
        if name == "fp8" and torch.cuda.get_device_capability() < (8, 9):
            continue
        product = product_of(dtype, flags.size)
        seconds_each(product, WARM_UP_PRODUCTS)
        row = f"gemm/{name}/size:{flags.size}/ranks:1/manual_time"
        print(json.dumps({"name": row, "seconds": seconds_each(product, flags.products)}))


if __name__ == "__main__":
    main()
