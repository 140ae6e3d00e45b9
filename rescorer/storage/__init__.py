"""Models on disk: our own folders, other tools' files, and the names of their parts."""
