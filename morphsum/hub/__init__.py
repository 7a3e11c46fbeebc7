"""Sharing a model: its card, and the way to and from the Hugging Face Hub."""

from morphsum.hub.fetching import download
from morphsum.hub.publishing import push_to_hub, save_pretrained

__all__ = ["download", "push_to_hub", "save_pretrained"]
