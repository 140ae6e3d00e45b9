"""A client of the HTTP service. It imports neither NumPy nor Numba."""

from rescorer.client.calls import ServiceError
from rescorer.client.sending import DEFAULT_URL, AsyncClient, Client

__all__ = ["DEFAULT_URL", "AsyncClient", "Client", "ServiceError"]
