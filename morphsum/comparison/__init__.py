"""Trains and scores several systems on equal terms, and reports how they differ."""
