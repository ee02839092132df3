"""The three data files in which Tetsuro Tanaka published his solution of Dōbutsu."""
