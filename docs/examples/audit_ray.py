#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Audits CAR files on a Ray cluster, a part to each task, and merges the reports.

    audit_ray.py --parts 64 https://example.org/epoch-900.car -- --rpc URL

Every node needs `accel` on its PATH, and must reach the inputs by the same names. What follows
"--" goes to `accel audit --merge`, whose output and exit status are this program's.
"""

import argparse
import json
import subprocess
import sys

import ray  # type: ignore[import-not-found, unused-ignore]

RETRIES = 5


def audit_part(path: str, part: int, parts: int, cluster: str) -> str:
    """Raises an error, so that Ray tries again, unless all of the part was read."""
    options = ["--json", "--cluster", cluster, "--part", f"{part}/{parts}"]
    done = subprocess.run(["accel", "audit", *options, "--", path], capture_output=True, text=True)
    if not done.stdout or json.loads(done.stdout)["verdict"] == "incomplete":
        raise RuntimeError(f"part {part} of {parts}: {done.stderr.strip() or 'no report'}")
    return done.stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--parts", type=int, default=16, help="for each input")
    parser.add_argument("--gpus", type=float, default=1, help="for each task")
    parser.add_argument("--cpus", type=float, default=1, help="for each task")
    parser.add_argument("--cluster", default="any", help="as for accel audit")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args = parser.parse_args(sys.argv[1:split])

    ray.init(address="auto")
    task = ray.remote(audit_part).options(
        num_gpus=args.gpus, num_cpus=args.cpus, max_retries=RETRIES, retry_exceptions=True
    )
    parts = [(path, part) for path in args.inputs for part in range(1, args.parts + 1)]
    try:
        reports = ray.get([task.remote(*part, args.parts, args.cluster) for part in parts])
    except ray.exceptions.RayError as error:
        print(error, file=sys.stderr)
        return 2
    merge = ["accel", "audit", "--merge", *sys.argv[split + 1 :], "-"]
    return subprocess.run(merge, input="".join(reports), text=True).returncode


if __name__ == "__main__":
    sys.exit(main())
