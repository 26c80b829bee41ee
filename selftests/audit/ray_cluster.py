# SPDX-License-Identifier: MIT
"""Runs a command against two Ray nodes on loopback, and kills one of them while it has a task.

That node's tasks find DOOMED set, and create the file that it names.
"""

import os
import pathlib
import subprocess
import sys
import time

# With usage statistics off, Ray still reports that they are off, and asks cloud metadata services
# where it runs unless the file below exists. Without the last variable it finds its own address by
# the route to a public one.
os.environ |= {
    "HOME": os.getcwd(),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "nowhere:",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
pathlib.Path("ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")

from ray.cluster_utils import Cluster  # noqa: E402

NODE = {"num_cpus": 1, "num_gpus": 1, "node_ip_address": "127.0.0.1", "include_dashboard": False}
busy = pathlib.Path("busy").absolute()

cluster = Cluster()
cluster.add_node(**NODE)
os.environ["DOOMED"] = str(busy)
doomed = cluster.add_node(**NODE)
del os.environ["DOOMED"]
program = subprocess.Popen(sys.argv[1:], env=os.environ | {"RAY_ADDRESS": cluster.address})
while not busy.exists() and program.poll() is None:
    time.sleep(0.05)
cluster.remove_node(doomed, allow_graceful=False)
status = program.wait()
cluster.shutdown()
sys.exit(status)
