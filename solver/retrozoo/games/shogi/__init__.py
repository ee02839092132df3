"""Goro goro and Greenwood: shogi with animals, on two sizes of board."""
