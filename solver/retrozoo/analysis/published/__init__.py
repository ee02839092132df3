"""Published claims about Dōbutsu, each computed again from our table."""
