"""The scripts that make the fitted files which the package ships."""
