"""An evaluation for people to read: text for a terminal, and one self-contained HTML file."""
