"""The real command, on the Ray that it starts."""

import ipaddress
import re
import time

import psutil
from processes import each, family, finish, job, write_shards
from shards import manifest, read_files, write_files


def test_it_gives_the_same_bytes_and_listens_on_loopback_alone(command, source, target, tmp_path, monkeypatch):
    write_shards(source, 3, 20)
    write_files(source, {"README.md": b"# Faces\n", "broken.png": b""})
    command(source, tmp_path / "expected", status=1)

    monkeypatch.delenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER")  # the command sets it
    addresses, programs, seen = set(), set(), set()
    with job(source, target, "--cpus", 2, "--worker-cpus", 1) as process:
        while process.poll() is None:
            seen.update(now := family(process))
            programs.update(word for _, words in each(now, psutil.Process.cmdline) for word in words[:3])
            for _, sockets in each(now, lambda one: one.net_connections("tcp")):
                addresses.update(socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN)
            time.sleep(0.5)
        printed = finish(process, status=1)

    assert (read_files(target), manifest(target)) == (
        read_files(tmp_path / "expected"),
        manifest(tmp_path / "expected"),
    )
    assert addresses and all(ipaddress.ip_address(one.removeprefix("::ffff:")).is_loopback for one in addresses)
    assert any(program.endswith("raylet") for program in programs)
    assert not any(program.endswith("dashboard.py") for program in programs)
    assert re.search(r"%\|.*\d+ images, 1 failed\]", printed)
    assert printed.splitlines()[-2] == "broken.png: it is empty"
    alive = psutil.wait_procs(seen, timeout=60)[1]
    assert [one for one, status in each(alive, psutil.Process.status) if status != psutil.STATUS_ZOMBIE] == []
