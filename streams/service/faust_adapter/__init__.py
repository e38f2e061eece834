"""All that touches the insides of Faust and aiokafka. tests/service/test_faust_adapter.py fails when those change."""

from streams.service.faust_adapter.app import BatchApp
from streams.service.faust_adapter.consumer import Batch

__all__ = ["Batch", "BatchApp"]
