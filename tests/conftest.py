import ipaddress
import socket

import pytest


@pytest.fixture(autouse=True, scope="session")
def no_network():
    """A test that reaches past this machine fails instead."""
    resolve = socket.getaddrinfo

    def only_loopback(host, *args, **kwargs):
        if host not in (None, "localhost") and not _is_loopback(host):
            raise AssertionError(f"a test tried to reach {host}")
        return resolve(host, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", only_loopback)
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("HF_DATASETS_OFFLINE", "1")
        yield


def _is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
