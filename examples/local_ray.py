"""A Ray instance of this machine alone, which sends nothing beyond it. Import this before ray."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

if "RAY_ADDRESS" not in os.environ:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # On Linux too, or Ray replaces 127.0.0.1 by an outside address. It reads this on import.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"


@contextmanager
def ray_session(cores):
    """Join the cluster at RAY_ADDRESS if that is set, or else start Ray on loopback."""
    import ray

    with tempfile.TemporaryDirectory() as home:
        if "RAY_ADDRESS" in os.environ:
            ray.init()
        else:
            # Unless this file exists, Ray asks the metadata servers of three clouds where it runs.
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
            with patch.dict(os.environ, HOME=home, XDG_CACHE_HOME=cache):
                ray.init(
                    "local", num_cpus=cores, include_dashboard=False, _node_ip_address="127.0.0.1"
                )
        try:
            yield
        finally:
            ray.shutdown()
