"""Other tools' n-gram files: ARPA and CMU Sphinx."""
