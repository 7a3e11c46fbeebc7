"""spaCy's parses as a morphsum feature, and morphsum's headlines as a spaCy component.

Nothing is imported here: spaCy imports the component for every pipeline, and morphsum lists the feature.
"""
