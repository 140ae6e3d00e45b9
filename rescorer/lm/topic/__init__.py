"""Word classes and topics, as dynamic Bayesian networks after Wiggers and Rothkrantz (2006)."""
