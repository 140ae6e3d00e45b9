"""The hour, the date and the room as predictors of words (Roy, Vosoughi and Roy, 2014)."""
