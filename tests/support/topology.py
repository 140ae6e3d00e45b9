"""What docker/compose.yaml runs, as plain processes on loopback: nginx, replicas and Redis."""

import re
import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.serving import free_port, running, wait_until

NGINX_CONF = Path(__file__).parents[2] / "docker" / "nginx.conf"


def installed(program):
    found = shutil.which(program) or shutil.which(program, path="/usr/sbin")
    return found or pytest.skip(f"needs {program}")


@contextmanager
def redis_server(port, *options):
    with tempfile.TemporaryDirectory() as folder:
        command = [installed("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
        with running([*command, "--dir", folder, *options], port, Path(folder) / "log") as process:
            yield process


@contextmanager
def redis_cluster():
    """Two nodes with half of the slots each. Yields the port of one."""
    import redis

    with ExitStack() as stack:
        nodes, ports = [], [(free_port(), free_port()) for _ in range(2)]
        for half, (port, bus) in enumerate(ports):
            stack.enter_context(
                redis_server(port, "--cluster-enabled", "yes", "--cluster-port", bus)
            )
            nodes.append(stack.enter_context(redis.Redis("127.0.0.1", port)))
            nodes[-1].execute_command("CLUSTER", "ADDSLOTSRANGE", half * 8192, half * 8192 + 8191)
        nodes[0].execute_command("CLUSTER", "MEET", "127.0.0.1", *ports[1])
        for node in nodes:
            wait_until(lambda n=node: "state:ok" in str(n.execute_command("CLUSTER", "INFO")))
        yield ports[0][0]


@contextmanager
def nginx(replica_ports):
    """The shipped nginx.conf, with loopback addresses in place of Docker's. Yields its port."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # nginx's workers drop their privileges
        conf = NGINX_CONF.read_text().replace("/tmp/", f"{folder}/")
        servers = "".join(rf"server 127.0.0.1:{replica} \1;" for replica in replica_ports)
        for pattern, replacement in {
            r"resolver .*;": "",
            r"server replica:8000 resolve (.*);": servers,
            r"listen 8080;": f"listen 127.0.0.1:{port};",
        }.items():
            conf, found = re.subn(pattern, replacement, conf)
            assert found == 1, pattern
        (Path(folder) / "nginx.conf").write_text(conf)
        program = installed("nginx")
        command = [program, "-c", f"{folder}/nginx.conf", "-e", "stderr", "-g", "daemon off;"]
        with running(command, port, Path(folder) / "log"):
            yield port
