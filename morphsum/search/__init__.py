"""Batched beam search. Like the model, it knows only tensors."""
