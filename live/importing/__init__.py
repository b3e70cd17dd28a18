"""Imports users' results files and rosters, for the command line and the console alike."""
