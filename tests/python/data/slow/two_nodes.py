"""A Ray cluster on loopback, of two nodes with one CPU each. It prints its address and the second node's raylet.

`ray start` would report to Ray's makers that usage statistics are off, and would not stay on loopback.
"""

import sys

from iwmf.data._cluster import without_api_server
from ray.cluster_utils import Cluster

with without_api_server():
    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False})
second = cluster.add_node(num_cpus=1)
print(cluster.address, second.all_processes["raylet"][0].process.pid, flush=True)
sys.stdin.read()
