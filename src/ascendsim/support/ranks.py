"""Which rank of a job a process is, and on which server, as its variables say."""

from collections.abc import Mapping

SERVER_VARIABLE = "ASCENDSIM_SERVER_ID"
# As Open MPI, MPICH, `ascendsim run -n` and the launch scripts of rank tables set them.
_RANK_VARIABLES = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("RANK", "WORLD_SIZE"),
    ("RANK_ID", "RANK_SIZE"),
)


def ranks_per_server(size: int, servers: int) -> int:
    return -(-size // servers)


def server_of(environment: Mapping[str, str], servers: int) -> int | None:
    """Ranks fill the servers evenly, in order. None for a process that is no rank. Raises ValueError."""
    if chosen := environment.get(SERVER_VARIABLE, "").strip():
        if not chosen.isdecimal() or int(chosen) >= servers:
            raise ValueError(f"{SERVER_VARIABLE} must be from 0 to {servers - 1}, not {chosen!r}")
        return int(chosen)
    for names in _RANK_VARIABLES:
        rank, size = (environment.get(name, "").strip() for name in names)
        if rank.isdecimal() and size.isdecimal() and int(rank) < int(size):
            return int(rank) // ranks_per_server(int(size), servers)
    return None
