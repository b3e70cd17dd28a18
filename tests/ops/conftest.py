import subprocess

import pytest


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """A folder with a self-signed cert.pem for 127.0.0.1, and its key.pem."""
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 2"
        " -subj /CN=live -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder
