"""Seats and standings in a league. `live/ranking/leagues.py` says how one works."""
