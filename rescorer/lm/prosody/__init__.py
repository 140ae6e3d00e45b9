"""Speaking rate, pauses, volume and pitch as predictors of the next word (Ward and Vega, 2009)."""
