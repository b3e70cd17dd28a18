"""What Kubernetes puts in the environment of every container, for each service of its namespace."""


def service_variables(service):
    host, port = "127.0.0.1", "9"
    address = f"tcp://{host}:{port}"
    endings = {
        "SERVICE_HOST": host,
        "SERVICE_PORT": port,
        "SERVICE_PORT_TCP_CLIENTS": port,
        "PORT": address,
        f"PORT_{port}_TCP": address,
        f"PORT_{port}_TCP_ADDR": host,
        f"PORT_{port}_TCP_PORT": port,
        f"PORT_{port}_TCP_PROTO": "tcp",
    }
    return {f"{service}_{ending}": value for ending, value in endings.items()}
