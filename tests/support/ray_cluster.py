"""Run as a script: a Ray cluster of two nodes on loopback, up until standard input closes."""

import os
import sys
import tempfile

# Without the first, Ray looks up an outside address for each node. It is read on import.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}

if __name__ == "__main__":
    os.environ.update(LOOPBACK_ONLY, RAY_worker_niceness="0")  # or other tests starve them
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Even with no dashboard and no usage reports, that process asks for the cloud's metadata.
    assert hasattr(Node, "start_api_server")
    Node.start_api_server = lambda *arguments, **options: None

    with tempfile.TemporaryDirectory(prefix="ray") as folder:
        os.chdir(folder)
        os.environ["RAY_TMPDIR"] = folder  # or this would become the user's `auto` cluster
        node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "include_log_monitor": False}
        cluster = Cluster(enable_token_auth=False)
        try:
            cluster.add_node(include_dashboard=False, no_monitor=True, **node)
            cluster.add_node(**node)
            print(f"address {cluster.address}", flush=True)
            sys.stdin.read()
        finally:
            cluster.shutdown()
