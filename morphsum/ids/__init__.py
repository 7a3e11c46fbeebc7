"""From strings to the arrays of ids that the model reads."""
