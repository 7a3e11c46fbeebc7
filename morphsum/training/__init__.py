"""Training. `trainer`, `batches`, `loop` and `checkpoint` need only encoded data, not the plugins."""
