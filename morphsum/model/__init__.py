"""The pointer-generator. It knows only tensors, and imports nothing but torch and numpy.

Shapes: B articles, S source pieces, K hypotheses for each article (1 in training), T target pieces (1 in
search), V tokens that can be generated, F factors. Equation numbers are those of Özkan and Güngör.
"""
