"""One reader for each decoder. `rescorer.formats.FORMATS` names them."""
