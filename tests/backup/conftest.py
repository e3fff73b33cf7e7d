from tests.transfer.conftest import other

__all__ = ["other"]
