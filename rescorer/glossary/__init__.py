"""The names and terms that a speaker may use, as people give them."""

from rescorer.glossary.glossary import Glossary

__all__ = ["Glossary"]
