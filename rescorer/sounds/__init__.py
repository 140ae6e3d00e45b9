"""How words sound: the dictionary, rules for words that it lacks, and which sounds are near."""
